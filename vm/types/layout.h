// Takes a type from its name to its full shape, one stage at a time.
#pragma once

#include "vm/types/type.h"

namespace codicil::vm {

inline constexpr std::uint32_t kMaxInstanceSize = 16U << 20;
inline constexpr std::uint32_t kMaxClassDepth = 1024;

namespace detail {
void layOutSlowly(Type* type);
void completeSlowly(Type* type);
} // namespace detail

/// Null for System.Object, interfaces, pointers and generic parameters.
Type* parentOf(Type* type);

/// Gives the type its size and field offsets.
inline Type* layOut(Type* type) {
    if (type->state < LoadState::LaidOut) detail::layOutSlowly(type);
    return type;
}

/// Makes the type ready to have instances, and to be seen by the class library.
inline Type* complete(Type* type) {
    if (type->state != LoadState::Complete) detail::completeSlowly(type);
    return type;
}

/// Unlike layOut(type)->storage, this loads nothing for a reference type.
inline Storage storageOf(Type* type) { return type->isReference() ? Storage::Ref : layOut(type)->storage; }
inline std::uint32_t valueSizeOf(Type* type) {
    return type->isReference() ? sizeOf(Storage::Ref) : layOut(type)->valueSize();
}
inline bool holdsReferences(Type* type) { return type->isReference() || layOut(type)->valueHoldsReferences(); }

/// Whether any bytes make a harmless value of the type. The private fields of a trusted struct may hold a handle, or a
/// number that its unsafe code relies on.
bool isPlainData(Type* type);

/// Zero unless the struct is an inline array.
std::uint32_t inlineArrayLengthOf(const Type* type);

/// The class library's TypeHandle: a method table, or a TypeDesc with bit 1 set.
void* handleOf(Type* type);
Type* typeFromHandle(void* handle);

/// The offset of the value inside a Nullable<T>; its flag is at 0.
inline std::uint32_t nullableValueOffset(Type* nullable) { return layOut(nullable)->fields[1].offset; }

} // namespace codicil::vm
