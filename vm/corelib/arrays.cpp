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
    table.entryPoints()
        .add<createInstance>("Array_CreateInstance")
        .add("Array_GetElementConstructorEntrypoint",
             [](const TypeArgument& array) { return findMethod(array->element, ".ctor", 0); })
        .add("GCInterface_AllocateNewArray", [](Domain& domain, Type* type, I32 length, I32, Variable result) {
            result = newArray(domain, type, length);
        });
}

} // namespace codicil::vm::corelib
