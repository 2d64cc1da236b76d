// Calls from a script to the functions that the host has bound.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::binding {
struct Binding;
}

namespace codicil::vm {

/// The binding of a script's `static extern` internal call; nothing for any other method, or if it is not bound.
NativeTarget findHostFunction(Domain& domain, Method* method);

/// Tags the arguments at `slots`, and calls. An exception from the host becomes a script exception.
void callHost(Domain& domain, const binding::Binding& binding, StackData* slots);

} // namespace codicil::vm
