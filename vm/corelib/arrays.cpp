#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

void createInstance(Domain& domain, const TypeArgument& argument, I32 rank, const I32* lengths, const I32* lowerBounds,
                    bool isArrayType, Variable result) {
    const auto count = static_cast<std::size_t>(rank);
    Type* type = argument;
    if (type->isOpen) throwNew(domain, "System.NotSupportedException", "Cannot create arrays of open type.");
    type = orThrow(domain, "System.NotSupportedException",
                   [&] { return complete(isArrayType ? type : domain.types.arrayOf(type, count)); });
    result = newMdArray(domain, type, {lengths, count}, {lowerBounds, lowerBounds ? count : 0});
}

void clear(Domain& domain, void* address, std::size_t size) {
    if (size != 0) std::memset(address, 0, size);
    domain.chargeForBytes(size);
}

template <class T>
void fill(Domain& domain, std::byte* address, std::size_t count, T value) {
    for (std::size_t i = 0; i < count; ++i) writeAs(address + i * sizeof(T), value);
    domain.chargeForBytes(count * sizeof(T));
}

// ArrayPool<T>.Shared. The library's own is built for many threads, and each interpolated string goes through it. This
// one keeps a few arrays of each size in the pool's `_buckets`, which nothing else then reads.
constexpr U32 kSmallestPooled = 16, kSizesPooled = 13, kPooledPerSize = 4;

/// Empty for a length that is not pooled.
std::span<Object*> pooledArrays(Domain& domain, Object* pool, U32 length) {
    const U32 size = std::countr_zero(length / kSmallestPooled);
    if (size >= kSizesPooled) return {};
    Object*& places = fieldOf<Object*>(pool, "_buckets");
    if (lengthOf(places) != kSizesPooled * kPooledPerSize)
        domain.heap.store(
            &places, newVector(domain, domain.types.primitive(ElementType::Object), kSizesPooled * kPooledPerSize));
    return elementsOf<Object*>(places).subspan(std::size_t{size} * kPooledPerSize, kPooledPerSize);
}

constexpr U32 kLongestRounded = 1U << 30;

Object* rent(Domain& domain, Object* pool, I32 minimum) {
    if (minimum < 0)
        throwNew(domain, "System.ArgumentOutOfRangeException",
                 fmt::format("minimumLength ('{0}') must be a non-negative value. (Parameter 'minimumLength')\nActual "
                             "value was {0}.",
                             minimum));
    auto length = static_cast<U32>(minimum);
    if (length != 0 && length <= kLongestRounded) length = std::bit_ceil(std::max(length, kSmallestPooled));
    for (Object*& place : length <= kLongestRounded ? pooledArrays(domain, pool, length) : std::span<Object*>())
        if (place) return std::exchange(place, nullptr);
    return newVector(domain, pool->type->arguments[0], length);
}

void giveBack(Domain& domain, Object* pool, Object* array, bool clears) {
    if (!array) throwNew(domain, "System.ArgumentNullException", "Value cannot be null. (Parameter 'array')");
    const U32 length = lengthOf(array);
    // An array of a derived class would come back to code that stores into it unchecked.
    if (length == 0 || length > kLongestRounded || array->type->element != pool->type->arguments[0]) return;
    if (clears) clear(domain, elementsOf<std::byte>(array).data(), std::size_t{length} * array->type->elementSize);
    if (length < kSmallestPooled || !std::has_single_bit(length))
        throwNew(domain, "System.ArgumentException",
                 "The buffer is not associated with this pool and may not be returned to it. (Parameter 'array')");
    for (Object*& place : pooledArrays(domain, pool, length))
        if (!place) return domain.heap.store(&place, array);
}

} // namespace

void addArraySeams(SeamTable& table) {
    table.in("System.Array")
        .add("System.Reflection.CorElementType GetCorElementTypeOfElementType()", [](Object* array) {
            Type* element = layOut(array->type->element);
            return element->isReference() ? ElementType::Class : element->elementType;
        });
    table.in("System.SpanHelpers")
        .add<clear>("void ClearWithoutReferences(byte&,nuint)")
        .add("void ClearWithReferences(nint&,nuint)",
             [](Domain& domain, void* address, std::size_t words) { clear(domain, address, words * sizeof(void*)); })
        .add<fill<std::uint8_t>>("void Fill(!!0&,nuint,!!0) for byte")
        .add<fill<std::uint8_t>>("void Fill(!!0&,nuint,!!0) for bool")
        .add<fill<char16_t>>("void Fill(!!0&,nuint,!!0) for char")
        .add<fill<U32>>("void Fill(!!0&,nuint,!!0) for int")
        .add<fill<U32>>("void Fill(!!0&,nuint,!!0) for float")
        .add<fill<U64>>("void Fill(!!0&,nuint,!!0) for long")
        .add<fill<U64>>("void Fill(!!0&,nuint,!!0) for double");
    table.in("System.Buffers.SharedArrayPool`1").add<rent>("!0[] Rent(int)").add<giveBack>("void Return(!0[],bool)");
    table.entryPoints()
        .add<createInstance>("Array_CreateInstance")
        .add("Array_GetElementConstructorEntrypoint",
             [](const TypeArgument& array) { return findMethod(array->element, ".ctor", 0); })
        .add("GCInterface_AllocateNewArray", [](Domain& domain, Type* type, I32 length, I32, Variable result) {
            result = newArray(domain, type, length);
        });
}

} // namespace codicil::vm::corelib
