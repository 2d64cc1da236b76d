#include "vm/translate/intrinsics.h"

#include "vm/heap/object.h"
#include "vm/ir/fold.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/access.h"
#include "vm/verify/contract.h"

namespace codicil::vm {
namespace {

using ir::Inst;
using ir::Op;
using Call = const IntrinsicCall&;
using Result = std::optional<Value>;

Inst* argument(Call call, std::size_t index) { return call.emitter.scalar(call.arguments[index]); }
Inst* word(Call call, std::size_t index) { return call.emitter.coerce(call.arguments[index], ValueType::I64); }
Type* typeArgument(Call call) { return call.method->arguments[0]; }
Type* parameter(Call call, std::size_t index) { return signatureOf(call.method).parameters[index]; }
Value boolean(Call call, bool value) { return call.emitter.graph.int32(value ? 1 : 0); }

Inst* checkedAddress(Call call, std::size_t index) {
    call.emitter.checkNull(word(call, index));
    return word(call, index);
}

Result nothing(Call) { return Value(); }
Result identity(Call call) { return call.arguments[0]; }
Result alwaysFalse(Call call) { return boolean(call, false); }

// Unsafe and its relatives.

Result sizeOfType(Call call) { return call.emitter.graph.int32(valueSizeOf(typeArgument(call))); }

template <bool kSubtracts, bool kScales>
Result moveAddress(Call call) {
    Emitter& emitter = call.emitter;
    Inst* distance = kSubtracts ? emitter.unary(Op::NegI64, word(call, 1)) : word(call, 1);
    return emitter.elementAddress(word(call, 0), distance, kScales ? valueSizeOf(typeArgument(call)) : 1, 0);
}

Result byteOffset(Call call) { return call.emitter.binary(Op::SubI64, word(call, 1), word(call, 0)); }

template <Condition kCondition>
Result compareArguments(Call call) {
    return call.emitter.compare(kCondition, argument(call, 0), argument(call, 1));
}

Result read(Call call) { return call.emitter.loadValue(typeArgument(call), checkedAddress(call, 0)); }

Result write(Call call) {
    call.emitter.storeValue(typeArgument(call), checkedAddress(call, 0), 0, call.arguments[1]);
    return Value();
}

Result copyValue(Call call) {
    const Value value = call.emitter.loadValue(typeArgument(call), checkedAddress(call, 1));
    call.emitter.storeValue(typeArgument(call), checkedAddress(call, 0), 0, value);
    return Value();
}

template <bool kMayHoldReferences>
Result moveBytes(Call call) {
    call.emitter.moveBytes(word(call, 0), word(call, 1), argument(call, 2), kMayHoldReferences);
    return Value();
}

Result moveElements(Call call) {
    if (call.method->arguments.empty()) return std::nullopt;
    Emitter& emitter = call.emitter;
    Inst* size = emitter.binary(Op::MulI64, word(call, 2), emitter.graph.int64(valueSizeOf(typeArgument(call))));
    emitter.moveBytes(word(call, 0), word(call, 1), size, holdsReferences(typeArgument(call)));
    return Value();
}

Result fillBytes(Call call) {
    Inst* size = call.emitter.coerce(call.arguments[2], ValueType::I64, true);
    call.emitter.callHelper(Helper::FillBytes, ValueType::Void, {word(call, 0), argument(call, 1), size});
    return Value();
}

Result unbox(Call call) { return call.emitter.unbox(typeArgument(call), word(call, 0)); }
Result nullReference(Call call) { return call.emitter.graph.int64(0); }
Result isNullReference(Call call) {
    return call.emitter.compare(Condition::Eq, word(call, 0), call.emitter.graph.int64(0));
}

Result bitCast(Call call) {
    Type* from = call.method->arguments[0];
    Type* to = call.method->arguments[1];
    if (!from->isValueType() || !to->isValueType() || valueSizeOf(from) != valueSizeOf(to)) return std::nullopt;
    if (from == to) return call.arguments[0];
    Emitter& emitter = call.emitter;
    if (from->storage != Storage::Struct && to->storage != Storage::Struct)
        return emitter.reinterpret(emitter.coerce(call.arguments[0], ir::valueTypeOf(from->storage)), to->storage);
    Inst* address = emitter.temporary(from).inst;
    emitter.storeValue(from, address, 0, call.arguments[0]);
    return emitter.loadValue(to, address);
}

// Objects, strings and spans.

Result methodTableOf(Call call) { return call.emitter.emit(Op::TypeOf, ValueType::I64, {checkedAddress(call, 0)}); }
Result getType(Call call) { return call.emitter.typeObject(methodTableOf(call)->inst); }
Result containsReferences(Call call) {
    return boolean(call, holdsReferences(typeArgument(call)) || layOut(typeArgument(call))->isByRefLike);
}

Result isBitwiseEquatable(Call call) {
    Type* type = typeArgument(call);
    return boolean(call, type->kind == TypeKind::Enum ||
                             (type->kind == TypeKind::Primitive && storageOf(type) <= Storage::I64));
}

Result arrayData(Call call) {
    if (call.method->arguments.empty()) return std::nullopt;
    return call.emitter.offset(checkedAddress(call, 0), kArrayDataOffset);
}

Result length(Call call) { return call.emitter.lengthOf(word(call, 0)); }

Result stringElement(Call call) {
    Inst* address = call.emitter.elementOf(word(call, 0), call.arguments[1], sizeof(char16_t), kStringDataOffset);
    return call.emitter.load(Storage::U16, address);
}

Result allocateString(Call call) {
    return call.emitter.allocateArray(call.method->owner, call.emitter.scalar(call.arguments.back()));
}

Result spanElement(Call call) {
    Emitter& emitter = call.emitter;
    Type* span = call.method->owner;
    Inst* address = checkedAddress(call, 0);
    Inst* index = emitter.coerce(call.arguments[1], ValueType::I32);
    Inst* data = emitter.load(Storage::I64, address, requireField(span, "_reference")->offset);
    Inst* count = emitter.load(Storage::I32, address, requireField(span, "_length")->offset);
    emitter.emit(Op::CheckRange, ValueType::Void, {index, count});
    return emitter.elementAddress(data, index, valueSizeOf(span->arguments[0]), 0);
}

Result inlineArrayAccess(Call call) {
    Emitter& emitter = call.emitter;
    Type* array = layOut(typeArgument(call));
    Type* element = call.method->arguments[1];
    const std::uint32_t length = inlineArrayLengthOf(array);
    const auto field = std::ranges::find(array->fields, false, &Field::isStatic);
    if (length == 0 || std::ranges::count(array->fields, false, &Field::isStatic) != 1 || typeOf(&*field) != element ||
        array->isByRefLike || !(isPublic(array) || !array->module->isTrusted))
        fail(FailureKind::Refused, "{} is not an inline array of {}", nameOf(array), nameOf(element));

    Inst* address = checkedAddress(call, 0);
    const InlineArrayHelper helper = inlineArrayHelperOf(call.method);
    if (helper == InlineArrayHelper::FirstElement) return address;
    Inst* index = emitter.coerce(call.arguments[1], ValueType::I32);
    emitter.emit(Op::CheckRange, ValueType::Void,
                 {index, emitter.graph.int32(length + (helper == InlineArrayHelper::Span))});
    if (helper == InlineArrayHelper::Element) return emitter.elementAddress(address, index, valueSizeOf(element), 0);
    return emitter.makeSpan(signatureOf(call.method).result, address, index);
}

Result hasFlag(Call call) {
    Emitter& emitter = call.emitter;
    const Inst* flag = word(call, 1);
    Type* type = ir::exactTypeOf(word(call, 0));
    if (!type || type != ir::exactTypeOf(flag) || !flag->known.isNonNull || storageOf(type) > Storage::I64)
        return std::nullopt;
    Inst* value = emitter.load(type->storage, checkedAddress(call, 0), kObjectHeaderSize);
    Inst* mask = emitter.load(type->storage, word(call, 1), kObjectHeaderSize);
    Inst* common = emitter.binary(mask->type == ValueType::I32 ? Op::AndI32 : Op::AndI64, value, mask);
    return emitter.compare(Condition::Eq, common, mask);
}

// Questions about types.

Type* constantType(Call call, std::size_t index) {
    const Inst* value = argument(call, index);
    Type* type =
        value->op == Op::TypeObject && value->inputs[0]->isConstant() ? value->inputs[0]->pointer<Type>() : nullptr;
    return type && !type->isOpen && type->elementType != ElementType::Void ? type : nullptr;
}

template <Condition kCondition>
Result compareTypes(Call call) {
    // No subclass of Type can claim to equal a runtime type.
    if (argument(call, 0)->op != Op::TypeObject && argument(call, 1)->op != Op::TypeObject &&
        !argument(call, 0)->isZero() && !argument(call, 1)->isZero())
        return std::nullopt;
    return compareArguments<kCondition>(call);
}

template <bool (*kTest)(Type*)>
Result testType(Call call) {
    Type* type = constantType(call, 0);
    return type ? Result(boolean(call, kTest(type))) : std::nullopt;
}

bool isValueType(Type* type) { return type->isValueType(); }
bool isEnum(Type* type) { return type->kind == TypeKind::Enum; }
bool isPrimitive(Type* type) { return type->kind == TypeKind::Primitive; }
bool isByRefLike(Type* type) { return type->isValueType() && layOut(type)->isByRefLike; }

template <std::size_t kFrom>
Result isAssignableType(Call call) {
    Type* from = constantType(call, kFrom);
    Type* to = constantType(call, 1 - kFrom);
    return from && to && !to->isNullable ? Result(boolean(call, isAssignable(from, to))) : std::nullopt;
}

Result enumUnderlyingType(Call call) {
    Type* type = constantType(call, 0);
    if (!type || !isEnum(type)) return std::nullopt;
    Emitter& emitter = call.emitter;
    return emitter.typeObject(emitter.graph.pointer(emitter.types.primitive(layOut(type)->elementType)));
}

// Numbers.

template <Op k32, Op k64>
Result unaryByWidth(Call call) {
    Inst* value = call.emitter.coerce(call.arguments[0], ir::valueTypeOf(storageOf(parameter(call, 0))));
    return call.emitter.unary(sizeOf(ir::storageOf(value->type)) == 4 ? k32 : k64, value);
}

Result absolute(Call call) {
    const Storage storage = storageOf(parameter(call, 0));
    return storage == Storage::F32 || storage == Storage::F64 ? unaryByWidth<Op::AbsF32, Op::AbsF64>(call)
                                                              : std::nullopt;
}

template <Op kOfI32, Op kOfI64, Op kOfF32, Op kOfF64>
Result minimumOrMaximum(Call call) {
    const auto apply = [&](Op op) {
        const ValueType type = infoOf(op).result;
        return call.emitter.binary(op, call.emitter.coerce(call.arguments[0], type),
                                   call.emitter.coerce(call.arguments[1], type));
    };
    switch (parameter(call, 0)->elementType) {
    case ElementType::I4: return apply(kOfI32);
    case ElementType::I8: return apply(kOfI64);
    case ElementType::R4: return apply(kOfF32);
    case ElementType::R8: return apply(kOfF64);
    default: return std::nullopt;
    }
}

/// The library finds a hash bucket with two multiplications, which here cost more than one division.
Result fastModulo(Call call) {
    return call.emitter.binary(Op::RemU32, call.emitter.coerce(call.arguments[0], ValueType::I32),
                               call.emitter.coerce(call.arguments[1], ValueType::I32));
}

Result log2(Call call) {
    Emitter& emitter = call.emitter;
    const bool is32 = storageOf(parameter(call, 0)) == Storage::I32;
    Inst* one = is32 ? emitter.graph.int32(1) : emitter.graph.int64(1);
    Inst* nonZero = emitter.binary(is32 ? Op::OrI32 : Op::OrI64, emitter.coerce(call.arguments[0], one->type), one);
    Inst* zeros = emitter.unary(is32 ? Op::LeadingZerosI32 : Op::LeadingZerosI64, nonZero);
    return emitter.binary(Op::XorI32, zeros, emitter.graph.int32(is32 ? 31 : 63));
}

Result rotateLeft(Call call) {
    const ValueType type = ir::valueTypeOf(storageOf(parameter(call, 0)));
    return call.emitter.binary(type == ValueType::I32 ? Op::RotateLeftI32 : Op::RotateLeftI64,
                               call.emitter.coerce(call.arguments[0], type),
                               call.emitter.coerce(call.arguments[1], ValueType::I32));
}

Result bigMultiply(Call call) {
    if (call.arguments.size() != 3 || parameter(call, 0)->elementType != ElementType::U8) return std::nullopt;
    Emitter& emitter = call.emitter;
    emitter.store(Storage::I64, checkedAddress(call, 2), 0, emitter.binary(Op::MulI64, word(call, 0), word(call, 1)));
    return emitter.binary(Op::MulHighU64, word(call, 0), word(call, 1));
}

Result convertToInteger(Call call) {
    const ElementType type = typeArgument(call)->elementType;
    if (typeArgument(call)->kind != TypeKind::Primitive) return std::nullopt;
    const Numeric to = type == ElementType::I   ? Numeric::I64
                       : type == ElementType::U ? Numeric::U64
                       : type == ElementType::Char
                           ? Numeric::U16
                           : Numeric(static_cast<int>(type) - static_cast<int>(ElementType::I1));
    return call.emitter.convert(argument(call, 0), to, false);
}

struct Entry {
    std::string_view name;
    Intrinsic intrinsic;
};

// clang-format off
constexpr Entry kUnsafe[] = {
    {"As", identity}, {"AsRef", identity}, {"AsPointer", identity}, {"SizeOf", sizeOfType}, {"BitCast", bitCast},
    {"Add", moveAddress<false, true>}, {"AddByteOffset", moveAddress<false, false>}, {"ByteOffset", byteOffset},
    {"Subtract", moveAddress<true, true>}, {"SubtractByteOffset", moveAddress<true, false>},
    {"AreSame", compareArguments<Condition::Eq>}, {"NullRef", nullReference}, {"IsNullRef", isNullReference},
    {"IsAddressGreaterThan", compareArguments<Condition::GtUn>}, {"IsAddressLessThan", compareArguments<Condition::LtUn>},
    {"Read", read}, {"ReadUnaligned", read}, {"Write", write}, {"WriteUnaligned", write}, {"Copy", copyValue},
    {"CopyBlock", moveBytes<true>}, {"CopyBlockUnaligned", moveBytes<true>}, {"InitBlock", fillBytes},
    {"InitBlockUnaligned", fillBytes}, {"SkipInit", nothing}, {"Unbox", unbox}};
constexpr Entry kRuntimeHelpers[] = {
    {"GetMethodTable", methodTableOf}, {"IsReferenceOrContainsReferences", containsReferences},
    {"IsBitwiseEquatable", isBitwiseEquatable}, {"EnumEquals", compareArguments<Condition::Eq>},
    {"IsKnownConstant", alwaysFalse}};
constexpr Entry kType[] = {
    {"op_Equality", compareTypes<Condition::Eq>}, {"op_Inequality", compareTypes<Condition::Ne>},
    {"get_IsValueType", testType<isValueType>}, {"get_IsEnum", testType<isEnum>},
    {"get_IsPrimitive", testType<isPrimitive>}, {"get_IsByRefLike", testType<isByRefLike>},
    {"IsAssignableTo", isAssignableType<0>}, {"IsAssignableFrom", isAssignableType<1>},
    {"GetEnumUnderlyingType", enumUnderlyingType}};
constexpr Entry kString[] = {{"get_Length", length}, {"get_Chars", stringElement}, {"FastAllocateString", allocateString}};
constexpr Entry kSpan[] = {{"get_Item", spanElement}};
constexpr Entry kMath[] = {{"Sqrt", unaryByWidth<Op::SqrtF32, Op::SqrtF64>}, {"Abs", absolute}, {"BigMul", bigMultiply},
    {"Min", minimumOrMaximum<Op::MinI32, Op::MinI64, Op::MinF32, Op::MinF64>},
    {"Max", minimumOrMaximum<Op::MaxI32, Op::MaxI64, Op::MaxF32, Op::MaxF64>}};
constexpr Entry kHashHelpers[] = {{"FastMod", fastModulo}};
constexpr Entry kBitOperations[] = {
    {"LeadingZeroCount", unaryByWidth<Op::LeadingZerosI32, Op::LeadingZerosI64>}, {"Log2", log2},
    {"TrailingZeroCount", unaryByWidth<Op::TrailingZerosI32, Op::TrailingZerosI64>},
    {"PopCount", unaryByWidth<Op::PopCountI32, Op::PopCountI64>}, {"RotateLeft", rotateLeft}};
constexpr Entry kFloat[] = {{"ConvertToIntegerNative", convertToInteger}};
constexpr Entry kBuffer[] = {{"Memmove", moveElements}, {"BulkMoveWithWriteBarrier", moveBytes<true>}};
constexpr Entry kSpanHelpers[] = {{"Memmove", moveBytes<false>}};
constexpr Entry kMemoryMarshal[] = {{"GetArrayDataReference", arrayData}};
constexpr Entry kObject[] = {{"GetType", getType}};
constexpr Entry kEnum[] = {{"HasFlag", hasFlag}};
// A domain runs on one thread at a time.
constexpr Entry kBarriers[] = {
    {"ReadBarrier", nothing}, {"WriteBarrier", nothing}, {"MemoryBarrier", nothing}, {"FastPollGC", nothing}};

constexpr struct {
    TypeName type;
    std::span<const Entry> methods;
} kIntrinsics[] = {
    {{"System.Runtime.CompilerServices", "Unsafe"}, kUnsafe},
    {{"System.Runtime.CompilerServices", "RuntimeHelpers"}, kRuntimeHelpers},
    {{"System.Runtime.InteropServices", "MemoryMarshal"}, kMemoryMarshal},
    {{"System.Numerics", "BitOperations"}, kBitOperations},
    {{"System", "Type"}, kType}, {{"System", "String"}, kString}, {{"System", "Object"}, kObject},
    {{"System", "Span`1"}, kSpan}, {{"System", "ReadOnlySpan`1"}, kSpan}, {{"System", "Enum"}, kEnum},
    {{"System", "Math"}, kMath}, {{"System", "MathF"}, kMath}, {{"System", "Single"}, kFloat},
    {{"System", "Double"}, kFloat}, {{"System", "Buffer"}, kBuffer}, {{"System", "SpanHelpers"}, kSpanHelpers},
    {{"System.Threading", "Volatile"}, kBarriers}, {{"System.Threading", "Interlocked"}, kBarriers},
    {{"System.Threading", "Thread"}, kBarriers}, {{"System.Collections", "HashHelpers"}, kHashHelpers},
};
// clang-format on

} // namespace

bool isProcessorIntrinsic(const Method* method) {
    const Module& module = *method->owner->module;
    if (!module.isFramework) return false;
    std::uint32_t row = method->owner->row;
    // A nested type has no namespace.
    while (module.metadata.hasString(column::kTypeNamespace, row, "") && module.image->enclosingType(row) != 0)
        row = module.image->enclosingType(row);
    return module.metadata.string(column::kTypeNamespace, row).starts_with("System.Runtime.Intrinsics.");
}

Intrinsic findIntrinsic(Method* method) {
    const Type* owner = method->owner;
    if (!owner->module->isFramework)
        return inlineArrayHelperOf(method) == InlineArrayHelper::None ? nullptr : inlineArrayAccess;
    // With no SIMD hardware to see, the library takes its scalar paths, and its vector types are never loaded.
    if (method->name == "get_IsHardwareAccelerated" ||
        (method->name == "get_IsSupported" && isProcessorIntrinsic(method)))
        return alwaysFalse;

    const TypeName name = owner->module->image->typeName({Table::TypeDef, owner->row});
    for (const auto& [type, methods] : kIntrinsics)
        if (type.name == name.name && type.space == name.space)
            for (const Entry& entry : methods)
                if (entry.name == method->name) return entry.intrinsic;
    return findVectorIntrinsic(name, method->name);
}

Result arrayIntrinsic(Call call) {
    Emitter& emitter = call.emitter;
    Type* type = complete(call.method->owner);
    const MethodKind kind = call.method->kind;
    if (kind == MethodKind::ArrayConstructor) return std::nullopt;
    const auto indexAt = [&](std::size_t dimension) {
        return emitter.coerce(call.arguments[dimension + 1], ValueType::I32);
    };
    const bool isGrid = type->rank == 2;
    Inst* array = isGrid ? word(call, 0) : checkedAddress(call, 0);
    // A T[] converts to a T[*], but has no bounds to read.
    if (type->kind == TypeKind::MdArray && type->rank == 1)
        emitter.emit(Op::CheckArrayType, ValueType::Void, {array}, type);

    Inst* position = isGrid ? emitter.emit(Op::GridPosition, ValueType::I32, {array, indexAt(0), indexAt(1)})
                            : emitter.graph.int32(0);
    for (std::uint32_t dimension = 0; !isGrid && dimension < type->rank; ++dimension) {
        // The bounds never change, so they get an alias that nothing stores to.
        const auto bound = [&](std::uint32_t index) {
            return emitter.load(Storage::I32, array, kArrayDataOffset + 4 * index, type);
        };
        Inst* index = indexAt(dimension);
        const bool hasBounds = type->kind == TypeKind::MdArray;
        if (hasBounds) index = emitter.binary(Op::SubI32, index, bound(type->rank + dimension));
        Inst* count = hasBounds ? bound(dimension) : emitter.lengthOf(array);
        emitter.emit(Op::CheckRange, ValueType::Void, {index, count});
        position = emitter.binary(Op::AddI32, emitter.binary(Op::MulI32, position, count), index);
    }

    Inst* address = emitter.elementAddress(array, position, type->elementSize, type->baseSize);
    if (kind == MethodKind::ArrayGet) return emitter.loadValue(type->element, address, 0, ir::kElementAlias);
    const bool isCovariant = type->element->isReference() && !hasNoSubtypes(type->element);
    if (kind == MethodKind::ArrayAddress) {
        if (isCovariant) emitter.emit(Op::CheckArrayType, ValueType::Void, {array}, type);
        return address;
    }
    if (isCovariant) emitter.callHelper(Helper::CheckArrayStore, ValueType::Void, {array, word(call, type->rank + 1)});
    emitter.storeValue(type->element, address, 0, call.arguments.back(), ir::kElementAlias);
    return Value();
}

} // namespace codicil::vm
