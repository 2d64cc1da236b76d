#pragma once

#include "binding/shape.h"

namespace codicil::binding {

/// Works out once how libffi calls a function of that shape. Null if it cannot.
std::shared_ptr<void> prepareReflectiveCall(const Shape& shape);

/// The reflective route, for a Binding whose `reflectiveCall` has been prepared. It boxes every scalar, and throws if a
/// slot's tag disagrees with the shape or the heap is full.
void callReflectively(Stack stack, int offset, const NativeCall& call);

} // namespace codicil::binding
