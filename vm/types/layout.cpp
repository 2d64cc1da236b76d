#include "vm/types/layout.h"

#include "vm/types/dispatch.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::size_t kMaxLeaves = 8;
constexpr std::uint32_t kWordSize = 8;
constexpr std::uint32_t kArrayHeaderSize = 16;
constexpr std::uintptr_t kTypeDescBit = 2;
constexpr std::size_t kTypeDescOffset = offsetof(Type, auxiliary) + offsetof(MethodTable::Auxiliary, typeDescKind);

[[noreturn]] void failLayout(const Type* type, std::string_view problem) {
    fail(FailureKind::BadImage, "the type {} cannot be loaded: {}", nameOf(type), problem);
}

Storage primitiveStorage(ElementType type) {
    using enum ElementType;
    switch (type) {
    case Void: return Storage::Void;
    case I1: return Storage::I8;
    case Boolean:
    case U1: return Storage::U8;
    case I2: return Storage::I16;
    case Char:
    case U2: return Storage::U16;
    case I4:
    case U4: return Storage::I32;
    case R4: return Storage::F32;
    case R8: return Storage::F64;
    default: return Storage::I64;
    }
}

/// The laid-out type of a field. A reference counts as `object`, so that its class is not loaded.
Type* shapeOf(Field& field) {
    Module& module = *field.owner->module;
    ByteReader signature = module.metadata.blob(kFieldSignature, field.row).seek(1);
    skipModifiers(signature);
    ElementType kind{signature.byte()};
    if (kind == ElementType::GenericInst) kind = ElementType{signature.byte()};
    if (kind == ElementType::Class || kind == ElementType::SzArray || kind == ElementType::Array ||
        typeOf(&field)->isReference())
        return layOut(module.types.primitive(ElementType::Object));
    if (storageOf(field.type) == Storage::Void) failLayout(field.owner, "a field has the type void");
    return field.type;
}

bool holdsByRefs(const Type* shape) { return shape->kind == TypeKind::ByRef || shape->isByRefLike; }

std::uint32_t alignmentOf(const Type* shape) {
    return shape->storage == Storage::Struct ? shape->alignment : sizeOf(shape->storage);
}

/// Places the instance fields of one class or struct.
class FieldPlacer {
public:
    explicit FieldPlacer(Type& type) : type_(type), metadata_(type.module->metadata) {
        if (type.kind == TypeKind::Class && type.table.parent) {
            const Type& parent = *type.table.parent;
            start_ = size_ = parent.dataSize;
            references_.assign(parent.referenceOffsets.begin(), parent.referenceOffsets.end());
        }
        for (const std::uint32_t row : metadata_.find(kLayoutParent, {Table::TypeDef, type.row})) {
            if (const std::uint32_t packing = metadata_.number(kLayoutPacking, row)) packing_ = packing;
            declaredSize_ = metadata_.number(kLayoutSize, row);
        }
        for (Field& field : type.fields)
            if (!field.isStatic()) members_.push_back({&field, shapeOf(field)});
    }

    void place() {
        const std::uint32_t layout = type_.flags & flag::kTypeLayoutMask;
        const bool hasReferences = std::ranges::any_of(members_, [](const Member& member) {
            return member.shape->valueHoldsReferences() || holdsByRefs(member.shape);
        });
        if (!type_.isByRefLike && std::ranges::any_of(members_, holdsByRefs, &Member::shape))
            failLayout(&type_, "only a ref struct can hold a ref or a ref struct");
        if (hasReferences) packing_ = kWordSize;
        // Like CoreCLR, ignore the declared order where native code cannot rely on it, and save the padding.
        if (layout != flag::kTypeExplicit && (layout != flag::kTypeSequential || hasReferences) && !type_.isNullable)
            std::ranges::stable_sort(members_, std::greater{}, [](const Member& m) { return alignmentOf(m.shape); });

        for (const Member& member : members_) {
            const std::uint32_t alignment = std::min(alignmentOf(member.shape), packing_);
            type_.alignment = std::max(type_.alignment, alignment);
            const std::uint64_t offset =
                layout == flag::kTypeExplicit ? start_ + explicitOffset(*member.field) : alignUp(size_, alignment);
            occupy(member.shape, offset);
            member.field->offset = static_cast<std::uint32_t>(offset) + (type_.isValueType() ? 0 : kObjectHeaderSize);
        }
        if (layout == flag::kTypeExplicit) checkReferencesStandAlone();
        if (layout == flag::kTypeExplicit && !type_.module->isTrusted) checkOnlyPlainDataOverlaps();
        if (type_.isValueType()) repeatInlineArray();
        if (type_.module == &typesOf(&type_).coreLibrary()) applyBuiltInRules();
        finish();
    }

private:
    struct Member {
        Field* field;
        Type* shape;
    };

    std::uint64_t explicitOffset(const Field& field) const {
        for (const std::uint32_t row : metadata_.find(kFieldLayoutField, {Table::Field, field.row}))
            return metadata_.number(kFieldLayoutOffset, row);
        failLayout(&type_, "its layout is explicit, and a field has no offset");
    }

    void grow(std::uint64_t end) {
        if (end > kMaxInstanceSize) failLayout(&type_, fmt::format("it is larger than {} bytes", kMaxInstanceSize));
        size_ = std::max(size_, static_cast<std::uint32_t>(end));
    }

    void occupy(const Type* shape, std::uint64_t start) {
        typesOf(&type_).charge(1 + shape->referenceOffsets.size() / 8);
        if (references_.size() > kMaxInstanceSize / kWordSize) grow(kMaxInstanceSize + 1);
        isFlat_ &= start >= size_ && (shape->storage != Storage::Struct || shape->isFlat);
        grow(start + shape->valueSize());
        const auto offset = static_cast<std::uint32_t>(start);
        if (shape->storage == Storage::Ref) references_.push_back(offset);
        if (shape->storage != Storage::Struct) leaves_.push_back({offset, shape->storage});
        else {
            for (const std::uint32_t inner : shape->referenceOffsets) references_.push_back(offset + inner);
            for (const Leaf& leaf : shape->leaves) leaves_.push_back({offset + leaf.offset, leaf.storage});
        }
        if (leaves_.size() > kMaxLeaves) isFlat_ = false;
        if (!isFlat_) leaves_.clear();
    }

    /// The collector would follow whatever was written over a reference.
    void checkReferencesStandAlone() {
        std::ranges::sort(references_);
        references_.erase(std::unique(references_.begin(), references_.end()), references_.end());
        if (std::ranges::any_of(references_, [](std::uint32_t offset) { return offset % kWordSize != 0; }))
            failLayout(&type_, "a reference field is misaligned");
        for (const auto& [field, shape] : members_) {
            const std::uint32_t begin = field->offset - (type_.isValueType() ? 0 : kObjectHeaderSize);
            const auto covered = std::ranges::lower_bound(references_, begin + shape->valueSize()) -
                                 std::ranges::lower_bound(references_, begin / kWordSize * kWordSize);
            const std::size_t own = shape->storage == Storage::Struct ? shape->referenceOffsets.size()
                                                                      : (shape->storage == Storage::Ref ? 1 : 0);
            if (static_cast<std::size_t>(covered) != own) failLayout(&type_, "a reference field overlaps other data");
        }
    }

    void checkOnlyPlainDataOverlaps() {
        if (!type_.arguments.empty() || inlineArrayLengthOf(&type_) != 0)
            failLayout(&type_, "a generic type or an inline array cannot have explicit layout");
        std::ranges::sort(members_, {}, [](const Member& member) { return member.field->offset; });
        const Member* furthest = nullptr;
        const auto endOf = [](const Member& member) { return member.field->offset + member.shape->valueSize(); };
        for (const Member& member : members_) {
            if (holdsByRefs(member.shape) && member.field->offset % kWordSize != 0)
                failLayout(&type_, "a ref field is misaligned");
            const bool overlaps = furthest && endOf(*furthest) > member.field->offset;
            if (overlaps && !(isPlainData(typeOf(member.field)) && isPlainData(typeOf(furthest->field))))
                fail(FailureKind::Refused,
                     "the type {} is refused: the fields {} and {} overlap, and are not both plain data",
                     nameOf(&type_), furthest->field->name, member.field->name);
            if (!furthest || endOf(member) > endOf(*furthest)) furthest = &member;
        }
    }

    void repeatInlineArray() {
        const std::uint32_t length = members_.size() == 1 ? inlineArrayLengthOf(&type_) : 0;
        if (length == 0) return;
        const std::uint64_t stride = members_[0].shape->valueSize();
        if (length * stride > kMaxInstanceSize) grow(length * stride);
        for (std::uint32_t i = 1; i < length; ++i) occupy(members_[0].shape, i * stride);
    }

    void applyBuiltInRules() {
        const std::string_view name = simpleNameOf(&type_);
        if (name == "Int128" || name == "UInt128") type_.alignment = 2 * kWordSize;
        // It is declared as one ulong, but used as lanes, which can then live in slots of their own.
        if (name == "Vector64`1" && type_.arguments[0]->kind == TypeKind::Primitive &&
            valueSizeOf(type_.arguments[0]) == sizeof(float))
            leaves_ = {{0, storageOf(type_.arguments[0])}, {sizeof(float), storageOf(type_.arguments[0])}};
    }

    void finish() {
        if (type_.isValueType()) size_ = alignUp(std::max(size_, 1U), type_.alignment);
        // Bytes that only the declared size accounts for hold data too, as in a fixed buffer.
        if (declaredSize_ > size_ - start_) isFlat_ = false;
        grow(std::uint64_t{start_} + declaredSize_);
        if (!references_.empty() && type_.isValueType()) size_ = alignUp(size_, kWordSize);

        Arena& arena = typesOf(&type_).arena();
        type_.dataSize = size_;
        type_.referenceOffsets = arena.copy(references_);
        type_.isFlat = isFlat_ && type_.isValueType();
        if (type_.isFlat) type_.leaves = arena.copy(leaves_);
    }

    Type& type_;
    const Metadata& metadata_;
    std::vector<Member> members_;
    std::vector<std::uint32_t> references_;
    std::vector<Leaf> leaves_;
    std::uint32_t start_ = 0;
    std::uint32_t size_ = 0;
    std::uint32_t packing_ = 2 * kWordSize;
    std::uint32_t declaredSize_ = 0;
    bool isFlat_ = true;
};

void loadFields(Type& type) {
    const Metadata& metadata = type.module->metadata;
    const RowRange rows = metadata.list(kTypeFields, type.row);
    type.fields = typesOf(&type).arena().array<Field>(rows.size());
    for (const std::uint32_t row : rows)
        type.fields[row - rows.first] = {
            &type, metadata.string(kFieldName, row), row, metadata.number(kFieldFlags, row), 0, nullptr, nullptr};
}

void layOutEnum(Type& type) {
    const auto value = std::ranges::find_if(type.fields, [](const Field& field) { return !field.isStatic(); });
    if (std::ranges::count(type.fields, false, &Field::isStatic) != 1 || typeOf(&*value)->kind != TypeKind::Primitive ||
        value->type->elementType == ElementType::Void)
        failLayout(&type, "an enum needs one field of a primitive type");
    type.elementType = value->type->elementType;
}

void layOutDeclared(Type& type) {
    loadFields(type);
    if (type.kind == TypeKind::Enum) layOutEnum(type);
    if (type.kind == TypeKind::Enum || type.kind == TypeKind::Primitive) {
        type.storage = primitiveStorage(type.elementType);
        type.dataSize = type.alignment = std::max(sizeOf(type.storage), 1U);
        return;
    }
    type.storage = type.kind == TypeKind::Struct ? Storage::Struct : Storage::Ref;
    type.alignment = 1;
    type.isByRefLike =
        type.kind == TypeKind::Struct &&
        type.module->image->findAttribute({Table::TypeDef, type.row}, {kCompilerServices, "IsByRefLikeAttribute"});
    FieldPlacer(type).place();
}

Type* loadParent(Type* type) {
    TypeSystem& types = typesOf(type);
    if (type->isArray()) return types.core("System.Array");
    if (!type->isDeclared() || type->isInterface()) return nullptr;
    const Token token = type->module->metadata.token(kTypeExtends, type->row);
    if (!token) return type->elementType == ElementType::Object ? nullptr : types.primitive(ElementType::Object);

    Type* parent = resolveUsedType(*type->module, token, contextOf(type));
    if (parent->kind != TypeKind::Class || (parent->flags & flag::kTypeSealed) != 0)
        failLayout(type, fmt::format("it cannot derive from {}", nameOf(parent)));
    if (type->isValueType() && parent->module != &types.coreLibrary())
        failLayout(type, "its base only has the name of System.ValueType or System.Enum");
    return parent;
}

std::uint32_t categoryOf(const Type& type) {
    switch (type.kind) {
    case TypeKind::Interface: return MethodTable::kInterface;
    case TypeKind::Struct: return type.isNullable ? MethodTable::kNullable : MethodTable::kStruct;
    case TypeKind::Enum: return MethodTable::kEnum;
    case TypeKind::Primitive: return MethodTable::kPrimitive;
    case TypeKind::SzArray: return MethodTable::kSzArray;
    case TypeKind::MdArray: return MethodTable::kArray;
    default: return 0;
    }
}

void fillMethodTable(Type& type) {
    MethodTable& table = type.table;
    table.flags = categoryOf(type) | (type.isOpen ? MethodTable::kContainsGenericVariables : 0);
    type.baseSize = kObjectHeaderSize + type.dataSize;
    bool hasReferences = !type.referenceOffsets.empty();

    if (type.isArray()) {
        table.elementHandle = handleOf(type.element);
        type.elementSize = type.element->valueSize();
        if (type.elementSize > 0xFFFF || type.element->isByRefLike)
            failLayout(&type, "an array cannot hold its elements");
        type.baseSize = kArrayHeaderSize + (type.kind == TypeKind::MdArray ? 2 * 4 * type.rank : 0);
        hasReferences = type.element->valueHoldsReferences();
    } else if (type.elementType == ElementType::String) {
        type.elementSize = sizeof(char16_t); // Its one declared character is the terminator.
    } else {
        if (!type.arguments.empty())
            table.flags |= type.isGenericDefinition() ? MethodTable::kGenericDefinition : MethodTable::kInstantiation;
        if (type.isByRefLike) table.flags |= MethodTable::kIsByRefLike;
        if (findMethod(&type, ".ctor", 0)) table.flags |= MethodTable::kHasDefaultConstructor;
    }
    if (type.elementSize != 0) table.flags |= MethodTable::kHasComponentSize | type.elementSize;
    if (hasReferences) table.flags |= MethodTable::kContainsReferences;
    // The class library assumes CoreCLR's extra word before each object, and whole words in a plain one.
    table.baseSize = kWordSize + (type.elementSize != 0 ? type.baseSize : alignUp(type.baseSize, kWordSize));

    if (type.isNullable) {
        // PerInstInfo, in the place of an array's element: the first of a list of dictionaries starts with T.
        auto** dictionary = typesOf(&type).arena().make<Type* const*>();
        *dictionary = type.arguments.data();
        table.elementHandle = dictionary;
        complete(type.arguments[0]);
        table.nullableValueOffset = nullableValueOffset(&type);
        table.nullableValueSize = valueSizeOf(type.arguments[0]);
    }
}

} // namespace

Type* parentOf(Type* type) { return layOut(type)->table.parent; }

void detail::layOutSlowly(Type* type) {
    if (type->state == LoadState::LayingOut) failLayout(type, "it contains or derives from itself");
    checkNativeStack();
    // Also for the way back: a failure is not remembered, and unwinds through all that wait for this type.
    constexpr std::size_t kWorkPerType = 32;
    typesOf(type).charge(kWorkPerType);
    type->state = LoadState::LayingOut;
    try {
        Type* parent = type->table.parent = loadParent(type);
        type->depth = parent ? layOut(parent)->depth + 1 : 0;
        if (type->depth > kMaxClassDepth) failLayout(type, fmt::format("it has over {} base classes", kMaxClassDepth));
        if (type->isDeclared() && !type->module->isTrusted && !type->definition->isChecked) {
            Type* definition = type->definition;
            if (type != definition) definition->table.parent = loadParent(definition);
            typesOf(type).guard().checkDefinition(definition);
            definition->isChecked = true;
        }
        if (type->isDeclared()) layOutDeclared(*type);
        else type->storage = type->isArray() || type->isParameter() ? Storage::Ref : Storage::I64;
    } catch (...) {
        type->state = LoadState::Named;
        throw;
    }
    type->state = LoadState::LaidOut;
}

void detail::completeSlowly(Type* type) {
    checkNativeStack();
    TypeSystem& types = typesOf(type);
    Type* parent = parentOf(type);
    type->table.auxiliary = &type->auxiliary;
    type->auxiliary.typeDescKind = static_cast<std::uint64_t>(type->elementType);
    type->ancestors = types.arena().array<Type*>(type->depth + 1).data();
    if (parent) std::copy_n(complete(parent)->ancestors, type->depth, type->ancestors);
    type->ancestors[type->depth] = type;

    if (type->hasMethodTable()) {
        fillMethodTable(*type);
        type->slotCount = static_cast<std::uint32_t>(virtualSlotsOf(type).size());
        type->vtable = types.arena().array<Method*>(type->slotCount).data();
        std::fill_n(type->vtable, type->slotCount, types.unresolved());
        if (type->kind == TypeKind::Class &&
            virtualSlotsOf(type)[slotOf(requireMethod(type->ancestors[0], "Finalize"))].depth != 0)
            type->table.flags |= MethodTable::kHasFinalizer;
    }
    type->state = LoadState::Complete;
}

std::uint32_t inlineArrayLengthOf(const Type* type) {
    if (type->kind != TypeKind::Struct) return 0;
    auto attribute =
        type->module->image->findAttribute({Table::TypeDef, type->row}, {kCompilerServices, "InlineArrayAttribute"});
    return attribute ? attribute->read<std::uint32_t>() : 0;
}

bool isPlainData(Type* type) {
    if (type->kind != TypeKind::Struct)
        return !type->isReference() && !type->isParameter() && type->kind != TypeKind::ByRef;
    checkNativeStack();
    typesOf(type).charge(layOut(type)->fields.size());
    constexpr std::string_view kOpaqueButPlain[] = {
        "Guid", "Half", "Int128", "UInt128", "TimeSpan", "Vector64`1", "Vector128`1", "Vector256`1", "Vector512`1"};
    if (type->module == &typesOf(type).coreLibrary() && std::ranges::count(kOpaqueButPlain, simpleNameOf(type)) != 0)
        return true;
    return std::ranges::all_of(type->fields, [&](Field& field) {
        const bool isWritable = (field.flags & (flag::kAccessMask | flag::kFieldInitOnly)) == flag::kPublic;
        return field.isStatic() || ((isWritable || !type->module->isTrusted) && isPlainData(typeOf(&field)));
    });
}

void* handleOf(Type* type) {
    auto* address = reinterpret_cast<std::byte*>(complete(type));
    return type->hasMethodTable() ? address : address + kTypeDescOffset + kTypeDescBit;
}

Type* typeFromHandle(void* handle) {
    const bool isTypeDesc = (reinterpret_cast<std::uintptr_t>(handle) & kTypeDescBit) != 0;
    return reinterpret_cast<Type*>(static_cast<std::byte*>(handle) - (isTypeDesc ? kTypeDescOffset + kTypeDescBit : 0));
}

} // namespace codicil::vm
