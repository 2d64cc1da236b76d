// Lets a binding's own machine code be the handler of the CallHost instruction that calls it.
#pragma once

#include "vm/interp/opcodes.h"

namespace codicil::vm::interp {

/// The handler for a CallHost of `target`, a binding. That instruction moves its last pieces itself, up to
/// kMaxFusedPieces of them; any before those are already in the callee's window.
Handler hostHandlerFor(Domain& domain, Opcode opcode, const void* target);

/// The opcode of an instruction whose handler is not one of the interpreter's own.
Opcode hostOpcodeAt(const std::byte* ip);

/// Emitted code catches nothing, so the dispatch loop calls this while it handles a foreign C++ exception. If the host
/// threw it, this arranges for the script to get it. Else it throws it on.
void catchHostException(Domain& domain);

} // namespace codicil::vm::interp
