#include "vm/interp/host_handlers.h"

#include "binding/binding.h"

namespace codicil::vm::interp {

Handler hostHandlerFor(Domain&, Opcode opcode, const void*) { return infoOf(opcode).handler; }

Opcode hostOpcodeAt(const std::byte* ip) {
    // The binding follows the offsets of the result and of the window.
    const auto* binding = readAs<const binding::Binding*>(ip + sizeof(Handler) + 2 * sizeof(U32));
    return Opcode::CallHost0 + std::min(binding->shape.parameters.size(), kMaxFusedPieces);
}

} // namespace codicil::vm::interp
