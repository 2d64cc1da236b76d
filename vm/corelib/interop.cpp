// Nothing is marshalled to native code, but scripts that pack binary data ask how a struct would be.
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

struct NativeLayout {
    U32 size = 0;
    U32 alignment = 1;
    U32 wantedOffset = 0;
    bool isBlittable = true; ///< Its bytes need no conversion.
};

NativeLayout nativeLayoutOf(Domain& domain, Type* type, const Field* wanted = nullptr) {
    constexpr U32 kIsUnicode = 0x10000, kHasMarshalling = 0x1000;
    const U32 layout = type->flags & flag::kTypeLayoutMask;
    if (!type->isDeclared() || layout == 0)
        throwNew(domain, "System.ArgumentException",
                 fmt::format("Type '{}' cannot be marshaled as an unmanaged structure; no meaningful size or offset "
                             "can be computed.",
                             nameOf(type)));
    checkNativeStack();
    const Metadata& metadata = type->module->metadata;
    NativeLayout result;
    U32 packing = 0, declaredSize = 0;
    for (const std::uint32_t row : metadata.find(column::kLayoutParent, {Table::TypeDef, type->row})) {
        packing = metadata.number(column::kLayoutPacking, row);
        declaredSize = metadata.number(column::kLayoutSize, row);
    }
    for (Field& field : layOut(type)->fields) {
        if (field.isStatic()) continue;
        if ((field.flags & kHasMarshalling) != 0)
            throwUnsupported(domain, "The native size of a field with [MarshalAs]");
        const ElementType kind = layOut(typeOf(&field))->elementType;
        const U32 size = kind == ElementType::Boolean                                   ? 4
                         : kind == ElementType::Char && (type->flags & kIsUnicode) == 0 ? 1
                                                                                        : valueSizeOf(field.type);
        const bool isScalar =
            field.type->storage < Storage::Ref || kind == ElementType::String || isDelegate(field.type);
        const NativeLayout inner = isScalar ? NativeLayout{size, size} : nativeLayoutOf(domain, field.type);
        const U32 alignment = packing == 0 ? inner.alignment : std::min(inner.alignment, packing);
        const U32 offset = layout == flag::kTypeExplicit ? field.offset - (type->isValueType() ? 0 : kObjectHeaderSize)
                                                         : alignUp(result.size, alignment);
        result = {std::max(result.size, offset + inner.size), std::max(result.alignment, alignment),
                  &field == wanted ? offset : result.wantedOffset,
                  result.isBlittable && inner.isBlittable && size == valueSizeOf(field.type) &&
                      field.type->storage != Storage::Ref &&
                      field.offset == offset + (type->isValueType() ? 0 : kObjectHeaderSize)};
    }
    result.size = std::max({alignUp(result.size, result.alignment), declaredSize, 1U});
    return result;
}

} // namespace

void addInteropSeams(SeamTable& table) {
    table.entryPoints()
        .add("MarshalNative_SizeOfHelper",
             [](Domain& domain, const TypeArgument& type, I32) { return nativeLayoutOf(domain, type).size; })
        .add("MarshalNative_TryGetStructMarshalStub",
             [](Domain& domain, void* handle, void*& stub, U64& size) {
                 Type* type = typeFromHandle(handle);
                 const NativeLayout layout = nativeLayoutOf(domain, type);
                 if (!layout.isBlittable || layout.size != layOut(type)->dataSize)
                     throwUnsupported(domain, fmt::format("Marshalling {}, which is not blittable,", nameOf(type)));
                 stub = nullptr; // The library then copies the bytes.
                 size = layout.size;
                 return I32{1};
             })
        .add("MarshalNative_OffsetOf", [](Domain& domain, Field* field) {
            return U64{nativeLayoutOf(domain, field->owner, field).wantedOffset};
        });
}

} // namespace codicil::vm::corelib
