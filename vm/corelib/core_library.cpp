#include "vm/corelib/core_library.h"

#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

struct AssumedOffset {
    std::string_view type;
    std::string_view field;
    std::size_t offset;
};

constexpr std::string_view kMethodTableName = "System.Runtime.CompilerServices.MethodTable";

constexpr AssumedOffset kAssumedOffsets[] = {
    {"System.String", "_stringLength", kLengthOffset},
    {"System.String", "_firstChar", kStringDataOffset},
    {"System.Runtime.CompilerServices.RawArrayData", "Length", kLengthOffset},
    {"System.Runtime.CompilerServices.RawArrayData", "Data", kArrayDataOffset},
    {kMethodTableName, "BaseSize", offsetof(MethodTable, baseSize)},
    {kMethodTableName, "ParentMethodTable", offsetof(MethodTable, parent)},
    {kMethodTableName, "AuxiliaryData", offsetof(MethodTable, auxiliary)},
    {kMethodTableName, "ElementType", offsetof(MethodTable, elementHandle)},
    {kMethodTableName, "NullableValueAddrOffset", offsetof(MethodTable, nullableValueOffset)},
    {"System.Runtime.CompilerServices.MethodTableAuxiliaryData", "ExposedClassObjectRaw",
     offsetof(MethodTable::Auxiliary, runtimeType)},
    {"System.Runtime.CompilerServices.QCallTypeHandle", "_handle", offsetof(TypeArgument, handle)},
    {"System.ReadOnlySpan`1", "_length", offsetof(Span<char>, length)},
};

void checkLayouts(TypeSystem& types) {
    for (const auto& [type, field, offset] : kAssumedOffsets)
        if (requireField(types.core(type), field)->offset != offset)
            fail(FailureKind::ClassLibrary, "wrong class library: {}.{} is not at offset {}", type, field, offset);
}

} // namespace

void CoreLibrary::install(Domain& domain) {
    domain.seams = std::make_unique<CoreLibrary>(domain);
    checkLayouts(domain.types);
    domain.heap.store(staticOf(domain, "System.String", "Empty"), domain.environment->literal({}));

    // The library's cache of casts, in a form that always misses: a hash shift, a mask, then two empty entries.
    Object* casts = newVector(domain, domain.types.primitive(ElementType::I4), 18);
    elementsOf<I32>(casts)[0] = 63;
    elementsOf<I32>(casts)[1] = 1;
    domain.heap.store(staticOf(domain, "System.Runtime.CompilerServices.CastHelpers", "s_table"), casts);
}

NativeTarget CoreLibrary::find(Method* method) { return SeamTable::instance().find(method); }

} // namespace codicil::vm::corelib
