// Calls from a script to the functions that the host has bound.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

/// The binding of a script's `extern` internal call; nothing for any other method, or if it is not bound.
NativeTarget findHostFunction(Domain& domain, Method* method);

/// Tags the arguments at `slots`, and calls. An exception from the host becomes a script exception.
void callHost(Domain& domain, const binding::Binding& binding, StackData* slots);

/// Raises the C++ exception that is being handled, which a host function has thrown.
void raiseHostException(Domain& domain);

/// Throws what a host function has raised, as a Failure or as Thrown.
[[noreturn]] void throwRaised(Domain& domain);

} // namespace codicil::vm
