#pragma once

#include "binding/shape.h"

#include <codicil/stack.h>

#include <memory>

namespace codicil::binding {

/// Works out once how libffi calls the function at `address`. Null if it cannot.
std::shared_ptr<void> prepareReflectiveCall(const Shape& shape, void* address);

/// The SharedCall of the reflective route. `prepared` comes from prepareReflectiveCall.
/// It boxes every scalar, and raises if a slot's tag disagrees with the shape.
void callReflectively(Stack stack, int offset, void* prepared);

} // namespace codicil::binding
