// The slow halves of instructions, written once for every back end. Each may collect, run script code, throw Thrown
// or fail.
#pragma once

#include "vm/runtime/domain.h"
#include "vm/runtime/exceptions.h"

namespace codicil::vm {

DirectCall functionFor(Helper helper);

/// Runs the static constructor unless it has started. If it failed, throws its TypeInitializationException.
void initializeType(Domain& domain, Type* type);

bool isInstanceOf(Domain& domain, Object* object, Type* type);
void checkUnbox(Domain& domain, Object* object, Type* type);
void checkArrayStore(Domain& domain, Object* array, Object* value);

/// `object` is not null. Unless it `kThrows`, it gives null for one of another type.
template <bool kThrows>
Object* castObject(Domain& domain, Object* object, Type* type) {
    if (isInstanceOf(domain, object, type)) return object;
    if (kThrows) throwInvalidCast(domain, object->type, type);
    return nullptr;
}

/// Returns false, having done nothing, if an address is null. It cannot collect or throw.
template <bool kHoldsReferences>
[[gnu::always_inline]] inline bool moveMemory(Domain& domain, void* to, const void* from, std::size_t size) {
    if (size == 0) return true;
    if (!to || !from) [[unlikely]]
        return false;
    std::memmove(to, from, size);
    if (kHoldsReferences) domain.heap.recordStores(to, size);
    return true;
}

Object* newObject(Domain& domain, Type* type);
/// Fills the slot of the vtable, and returns its entry.
Method* resolveVirtual(Type* type, std::uint32_t slot);

/// Boxes a value of any type; a reference is returned as it is.
Object* boxValue(Domain& domain, Type* type, const void* value);
/// Writes the value in a box of `type`, or a reference, to `to`.
void unboxValue(Domain& domain, Type* type, Object* object, void* to);

/// A one-dimensional array, or a string.
Object* newArray(Domain& domain, Type* type, std::int64_t length);
/// `lowerBounds` is empty for zeros.
Object* newMdArray(Domain& domain, Type* type, std::span<const I32> lengths, std::span<const I32> lowerBounds);

/// Takes the arguments of an array's constructor: the lengths, or a lower bound and a length for each dimension.
Object* newMdArrayFromArguments(Domain& domain, Type* type, const I32* sizes, I32 count);

/// The method to call, with an object as its receiver, for `declared` on an object of `type`.
Method* findVirtualEntry(Domain& domain, Type* type, Method* declared);

void constructDelegate(Domain& domain, Object* delegate, Object* target, Method* method);

} // namespace codicil::vm
