// The slow halves of instructions, written once for every back end. Each may collect, run script code, throw Thrown
// or fail.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

DirectCall functionFor(Helper helper);

/// Runs the static constructor unless it has started. If it failed, throws its TypeInitializationException.
void initializeType(Domain& domain, Type* type);

bool isInstanceOf(Domain& domain, Object* object, Type* type);
void checkUnbox(Domain& domain, Object* object, Type* type);
void checkArrayStore(Domain& domain, Object* array, Object* value);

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
