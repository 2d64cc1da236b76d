#include "vm/types/type_system.h"

#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <strings.h>
#include <xxhash.h>

namespace codicil::vm {
namespace {

using namespace column;

struct BuiltIn {
    ElementType type;
    std::string_view name;
};

// clang-format off
constexpr BuiltIn kBuiltIns[] = {
    {ElementType::Void, "Void"}, {ElementType::Boolean, "Boolean"}, {ElementType::Char, "Char"},
    {ElementType::I1, "SByte"}, {ElementType::U1, "Byte"}, {ElementType::I2, "Int16"}, {ElementType::U2, "UInt16"},
    {ElementType::I4, "Int32"}, {ElementType::U4, "UInt32"}, {ElementType::I8, "Int64"}, {ElementType::U8, "UInt64"},
    {ElementType::R4, "Single"}, {ElementType::R8, "Double"}, {ElementType::I, "IntPtr"}, {ElementType::U, "UIntPtr"},
    {ElementType::String, "String"}, {ElementType::Object, "Object"}, {ElementType::TypedByRef, "TypedReference"},
};
// clang-format on

bool sameAssemblyName(std::string_view a, std::string_view b) {
    return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

void classify(Type& type, bool isCoreLibrary) {
    const Image& image = *type.module->image;
    const TypeName name = image.typeName({Table::TypeDef, type.row});
    const TypeName base = image.typeName(type.module->metadata.token(kTypeExtends, type.row));
    const bool isSystem = isCoreLibrary && name.space == "System";

    // Going by the base's name loads nothing; layOut() confirms it.
    if ((type.flags & flag::kTypeInterface) != 0) type.kind = TypeKind::Interface;
    else if (base == TypeName{"System", "Enum"}) type.kind = TypeKind::Enum;
    else if (base == TypeName{"System", "ValueType"} && !(isSystem && name.name == "Enum"))
        type.kind = TypeKind::Struct;
    type.elementType = type.isValueType() ? ElementType::ValueType : ElementType::Class;
    if (!isSystem) return;

    type.isNullable = name.name == "Nullable`1";
    for (const BuiltIn& builtIn : kBuiltIns) {
        if (builtIn.name != name.name) continue;
        type.elementType = builtIn.type;
        if (type.isValueType() && builtIn.type != ElementType::TypedByRef) type.kind = TypeKind::Primitive;
    }
}

void noteComponents(Type& type, TypeList components) {
    for (const Type* component : components) {
        type.isOpen |= component->isOpen;
        type.nesting = std::max<std::uint16_t>(type.nesting, component->nesting + 1);
    }
    if (type.nesting > TypeSystem::kMaxTypeNesting)
        fail(FailureKind::BadImage, "a type in {} nests more than {} levels deep", type.module->image->name(),
             TypeSystem::kMaxTypeNesting);
}

void checkArguments(TypeList parameters, TypeList arguments, std::string_view owner) {
    if (parameters.size() != arguments.size())
        fail(FailureKind::BadImage, "{} takes {} generic arguments, and was given {}", owner, parameters.size(),
             arguments.size());
    for (const Type* argument : arguments)
        if (argument->kind == TypeKind::ByRef || argument->elementType == ElementType::Void)
            fail(FailureKind::BadImage, "{} cannot be a generic argument of {}", nameOf(argument), owner);
}

} // namespace

bool TypeSystem::Key::operator==(const Key& other) const {
    return head == other.head && variant == other.variant && std::ranges::equal(arguments, other.arguments);
}

std::size_t TypeSystem::KeyHash::operator()(const Key& key) const {
    return XXH3_64bits_withSeed(key.arguments.data(), key.arguments.size_bytes(),
                                reinterpret_cast<std::uintptr_t>(key.head) + key.variant);
}

template <class Record, class Initialize>
Record* TypeSystem::intern(Key key, const Initialize& initialize) {
    charge(1 + key.arguments.size());
    if (const auto found = interned_.find(key); found != interned_.end()) return static_cast<Record*>(found->second);
    auto* record = arena_.make<Record>();
    record->arguments = key.arguments = arena_.copy(key.arguments);
    record->definition = record;
    initialize(*record);
    interned_.emplace(key, record);
    return record;
}

TypeSystem::TypeSystem(Arena& arena, AssemblySource& source, Meter& meter, TypeGuard& guard, const Code* untranslated)
    : arena_(arena), source_(source), meter_(meter), guard_(guard) {
    unresolved_.code = untranslated;
    if (!findAssembly(kCoreLibraryName))
        fail(FailureKind::ClassLibrary, "the class library has no {}", kCoreLibraryName);
}

Module& TypeSystem::add(std::shared_ptr<const Image> image, Origin origin) {
    const Metadata& metadata = image->metadata();
    for (const auto& module : modules_)
        if (sameAssemblyName(module->image->name(), image->name()))
            fail(FailureKind::BadImage, "cannot load {}: an assembly named {} is loaded already", metadata.file(),
                 image->name());
    if (origin == Origin::Untrusted && source_.isInFramework(image->name()))
        fail(FailureKind::Refused, "cannot load {}: {} is the name of one of the class library's assemblies",
             metadata.file(), image->name());
    const auto size = [&](Table table) { return metadata.rowCount(table) + std::size_t{1}; };
    return *modules_.emplace_back(std::make_unique<Module>(
        Module{*this, std::move(image), metadata, origin == Origin::Framework, origin != Origin::Untrusted,
               arena_.array<Type*>(size(Table::TypeDef)), arena_.array<Type*>(size(Table::TypeRef)),
               arena_.array<Module::Member>(size(Table::MemberRef))}));
}

Module* TypeSystem::findAssembly(std::string_view name) {
    charge(modules_.size());
    for (const auto& module : modules_)
        if (sameAssemblyName(module->image->name(), name)) return module.get();
    AssemblySource::Found found = source_.findAssembly(name);
    if (!found.image) return nullptr;
    if (!sameAssemblyName(found.image->name(), name))
        fail(FailureKind::Missing, "{} should hold the assembly {}, but holds {}", found.image->metadata().file(), name,
             found.image->name());
    return &add(std::move(found.image), found.origin);
}

Module& TypeSystem::requireAssembly(const Module& from, std::uint32_t assemblyRef) {
    const std::string_view name = from.metadata.string(kAssemblyRefName, assemblyRef);
    Module* module = findAssembly(name);
    if (!module || (from.isFramework && !module->isTrusted))
        fail(FailureKind::Missing, "{} needs the assembly {}, which was not found", from.image->name(), name);
    // Nothing checks that trusted code still fits an assembly that has been swapped for another.
    if (from.isTrusted && !module->isTrusted)
        fail(FailureKind::Refused, "{} is trusted and needs {}, which is not: load that first, as trusted",
             from.image->name(), name);
    return *module;
}

Type* TypeSystem::findType(Module& module, TypeName name, const Type* enclosing) {
    Module* home = enclosing ? enclosing->module : &module;
    for (std::size_t hops = 0; hops <= modules_.size(); ++hops) {
        const Token token = home->image->findType(name, enclosing ? enclosing->row : 0);
        if (!token) return nullptr;
        if (token.table() == Table::TypeDef) return definition(*home, token.row());
        home = &requireAssembly(*home, home->metadata.token(kExportedImplementation, token.row()).row());
    }
    fail(FailureKind::BadImage, "the type {} is forwarded in a circle", name.full());
}

Type* TypeSystem::findType(Module& module, std::string_view fullName) {
    for (Type* type = nullptr;;) {
        const std::size_t plus = fullName.find('+');
        type = findType(module, TypeName::parse(fullName.substr(0, plus)), type);
        if (!type || plus == std::string_view::npos) return type;
        fullName.remove_prefix(plus + 1);
    }
}

Type* TypeSystem::core(std::string_view fullName) {
    if (const auto found = coreTypes_.find(fullName); found != coreTypes_.end()) return found->second;
    Type* type = findType(coreLibrary(), fullName);
    if (!type) fail(FailureKind::ClassLibrary, "the class library has no type {}", fullName);
    coreTypes_.emplace(std::string_view(arena_.copy(fullName).data(), fullName.size()), type);
    return type;
}

Type* TypeSystem::loadPrimitive(ElementType type) {
    const auto index = static_cast<std::size_t>(type);
    for (const BuiltIn& builtIn : kBuiltIns)
        if (builtIn.type == type) return primitives_[index] = core(TypeName{"System", builtIn.name}.full());
    return nullptr;
}

TypeList TypeSystem::genericParameters(Module& module, Token owner) {
    const RowRange rows = module.metadata.find(kGenericParamOwner, owner);
    const std::span<Type*> parameters = arena_.array<Type*>(rows.size());
    const bool ofType = owner.table() == Table::TypeDef;
    for (const std::uint32_t row : rows) {
        parameters[row - rows.first] = intern<Type>({&module, row, {}}, [&](Type& type) {
            type.kind = ofType ? TypeKind::TypeParameter : TypeKind::MethodParameter;
            type.elementType = ofType ? ElementType::Var : ElementType::MethodVar;
            type.isOpen = true;
            type.flags = module.metadata.number(kGenericParamFlags, row);
            type.row = row;
            type.rank = row - rows.first;
            type.module = &module;
        });
    }
    return parameters;
}

Type* TypeSystem::definition(Module& module, std::uint32_t row) {
    const std::uint32_t flags = module.metadata.number(kTypeFlags, row);
    if (module.definitions[row]) return module.definitions[row];
    auto* type = arena_.make<Type>();
    type->flags = flags;
    type->row = row;
    type->module = &module;
    type->definition = type;
    type->arguments = genericParameters(module, {Table::TypeDef, row});
    type->isOpen = !type->arguments.empty();
    classify(*type, &module == &coreLibrary());
    return module.definitions[row] = type;
}

Type* TypeSystem::resolveTypeRef(Module& module, std::uint32_t row) {
    const Token scope = module.metadata.token(kTypeRefScope, row);
    if (module.typeRefs[row]) return module.typeRefs[row];
    checkNativeStack();
    const TypeName name = module.image->typeName({Table::TypeRef, row});
    const Type* enclosing = scope.table() == Table::TypeRef ? resolveTypeRef(module, scope.row()) : nullptr;
    Module& home = scope.table() == Table::AssemblyRef ? requireAssembly(module, scope.row()) : module;
    Type* type = findType(home, name, enclosing);
    if (!type)
        fail(FailureKind::Missing, "{} needs the type {}, which {} does not have", module.image->name(), name.full(),
             enclosing ? nameOf(enclosing) : std::string(home.image->name()));
    return module.typeRefs[row] = type;
}

Type* TypeSystem::instantiate(Type* definition, TypeList arguments) {
    if (definition->isDeclared() && std::ranges::equal(definition->arguments, arguments)) return definition;
    return intern<Type>({definition, 0, arguments}, [&](Type& type) {
        if (!definition->isGenericDefinition())
            fail(FailureKind::BadImage, "{} is given generic arguments, but takes none", nameOf(definition));
        checkArguments(definition->arguments, arguments, simpleNameOf(definition));
        type.kind = definition->kind;
        type.elementType = definition->elementType;
        type.isNullable = definition->isNullable;
        if (type.isNullable &&
            (arguments[0]->isNullable || !(arguments[0]->isValueType() || arguments[0]->isParameter())))
            fail(FailureKind::BadImage, "{} cannot be made nullable", nameOf(arguments[0]));
        type.flags = definition->flags;
        type.row = definition->row;
        type.module = definition->module;
        type.definition = definition;
        noteComponents(type, arguments);
    });
}

Type* TypeSystem::derive(TypeKind kind, Type* element, std::uint32_t rank) {
    return intern<Type>({element, static_cast<std::uint32_t>(kind) << 8 | rank, {}}, [&](Type& type) {
        type.kind = kind;
        if (element->kind == TypeKind::ByRef && type.isArray())
            fail(FailureKind::BadImage,
                 "Could not create array type '{}' from assembly '{}' because the element type is ByRef.",
                 nameOf(element), displayNameOf(*element->module));
        if (element->kind == TypeKind::ByRef || (type.isArray() && element->elementType == ElementType::Void))
            fail(FailureKind::BadImage, "{} cannot be the element of another type", nameOf(element));
        type.elementType = kind == TypeKind::SzArray   ? ElementType::SzArray
                           : kind == TypeKind::MdArray ? ElementType::Array
                           : kind == TypeKind::Pointer ? ElementType::Pointer
                                                       : ElementType::ByRef;
        type.element = element;
        type.rank = rank;
        type.module = element->module;
        noteComponents(type, {&element, 1});
    });
}

Type* TypeSystem::arrayOf(Type* element, std::uint32_t rank) {
    if (rank == 0 || rank > kMaxArrayRank) fail(FailureKind::BadImage, "an array cannot have {} dimensions", rank);
    return derive(TypeKind::MdArray, element, rank);
}

Type* TypeSystem::functionPointer(TypeList resultThenParameters) {
    return intern<Type>({this, 0, resultThenParameters}, [&](Type& type) {
        type.kind = TypeKind::FunctionPointer;
        type.elementType = ElementType::FunctionPointer;
        type.module = &coreLibrary();
        noteComponents(type, resultThenParameters);
    });
}

Method* TypeSystem::method(Type* owner, std::uint32_t row) {
    const Metadata& metadata = owner->module->metadata;
    const RowRange rows = methodRows(owner);
    if (!rows.contains(row)) metadata.malformed("a method is used as a member of the wrong type");
    if (owner->methods.empty()) owner->methods = arena_.array<Method*>(rows.size());
    Method*& cached = owner->methods[row - rows.first];
    if (cached) return cached;

    auto* method = arena_.make<Method>();
    method->code = unresolved_.code;
    method->owner = owner;
    method->name = metadata.string(kMethodName, row);
    method->flags = static_cast<std::uint16_t>(metadata.number(kMethodFlags, row));
    method->implFlags = static_cast<std::uint16_t>(metadata.number(kMethodImplFlags, row));
    method->row = row;
    method->definition = method;
    if ((metadata.blob(kMethodSignature, row).byte() & flag::kCallGeneric) != 0)
        method->arguments = genericParameters(*owner->module, {Table::MethodDef, row});
    return cached = method;
}

Method* TypeSystem::instantiate(Method* definition, TypeList arguments) {
    if (std::ranges::equal(definition->arguments, arguments)) return definition;
    return intern<Method>({definition, 0, arguments}, [&](Method& method) {
        checkArguments(definition->arguments, arguments, definition->name);
        method.code = unresolved_.code;
        method.owner = definition->owner;
        method.name = definition->name;
        method.flags = definition->flags;
        method.implFlags = definition->implFlags;
        method.row = definition->row;
        method.definition = definition;
    });
}

Method* TypeSystem::stub(MethodKind kind, Method* target) {
    return intern<Method>({target, static_cast<std::uint32_t>(kind), {}}, [&](Method& method) {
        method.code = unresolved_.code;
        method.owner = target->owner;
        method.name = target->name;
        method.kind = kind;
        method.target = target;
        method.signature = &signatureOf(target);
    });
}

Method* TypeSystem::arrayMethod(Type* array, MethodKind kind, std::uint32_t parameterCount) {
    const std::uint32_t variant = static_cast<std::uint32_t>(kind) << 24 | parameterCount;
    return intern<Method>({array, variant, {}}, [&](Method& method) {
        constexpr std::string_view kNames[] = {"", ".ctor", "Get", "Set", "Address"};
        std::vector<Type*> parameters(parameterCount, primitive(ElementType::I4));
        if (kind == MethodKind::ArraySet) parameters.back() = array->element;
        auto* signature = arena_.make<Signature>();
        *signature = {kind == MethodKind::ArrayGet       ? array->element
                      : kind == MethodKind::ArrayAddress ? byRefTo(array->element)
                                                         : primitive(ElementType::Void),
                      arena_.copy(parameters), true};
        method.code = unresolved_.code;
        method.owner = array;
        method.name = kNames[static_cast<std::size_t>(kind)];
        method.kind = kind;
        method.flags = flag::kPublic | (kind == MethodKind::ArrayConstructor ? flag::kMethodIsConstructor : 0);
        method.signature = signature;
    });
}

} // namespace codicil::vm
