// The names that a stopped method can see.
#pragma once

#include "vm/debug/debugger.h"
#include "vm/debug/values.h"

namespace codicil::vm {

/// `this`, the parameters and the locals that are in scope, wherever the compiler has moved them for a lambda, an
/// iterator or an await.
std::vector<Variable> localsOf(const Inspector& inspector, const DebugFrame& frame);

/// The class in whose source the method is written, and then those around it.
std::vector<Type*> enclosingClassesOf(Method* method);

} // namespace codicil::vm
