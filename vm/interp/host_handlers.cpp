#include "vm/interp/host_handlers.h"

#include "binding/binding.h"
#include "binding/trampoline_factory.h"
#include "vm/runtime/host_calls.h"

namespace codicil::vm::interp {
namespace {

using binding::InstructionLayout;

static_assert(std::is_same_v<Handler, void (*)(const std::byte*, std::byte*, Domain*, std::int64_t)> &&
                  kMaxFusedPieces == InstructionLayout::kMostPieces,
              "Trampolines are emitted for this form of handler.");

// The operands of CallHost: the result, the window, the binding, and the pieces.
constexpr std::int32_t kResultOperand = sizeof(Handler), kWindowOperand = kResultOperand + sizeof(U32),
                       kBindingOperand = kWindowOperand + sizeof(U32), kFirstPiece = kBindingOperand + sizeof(void*),
                       kPieceSize = 2 * sizeof(U32);

void raisedHandler(const std::byte*, std::byte*, Domain* domain, std::int64_t) { throwRaised(*domain); }

InstructionLayout layoutOf(Domain& domain, Opcode opcode) {
    const auto offsetOf = [&](const auto& field) {
        return static_cast<std::int32_t>(reinterpret_cast<const char*>(&field) -
                                         reinterpret_cast<const char*>(&domain));
    };
    return {.resultOperand = kResultOperand,
            .windowOperand = kWindowOperand,
            .bindingOperand = kBindingOperand,
            .firstPiece = kFirstPiece,
            .pieceSize = kPieceSize,
            .instructionField = offsetOf(domain.ip),
            .frameField = offsetOf(domain.frame),
            .countdownField = offsetOf(domain.countdown),
            .raisedField = offsetOf(domain.hasRaised),
            .keyField = kObjectHeaderSize,
            .slowHandler = reinterpret_cast<const void*>(infoOf(opcode).handler),
            .raisedHandler = reinterpret_cast<const void*>(&raisedHandler),
            // The checker looks at each instruction between dispatches.
            .returnsToLoop = CODICIL_CHECKED != 0};
}

bool isJustPastHostCall(const Domain& domain) {
    const Code& code = *headerOf(domain.frame).code;
    if (!code.method || domain.ip > code.instructions() + code.size) return false;
    if (!code.machineCode.empty()) return std::ranges::count(code.hostCalls, domain.ip - code.instructions()) != 0;
    for (const std::byte* ip = code.instructions(); ip < domain.ip;) {
        const Opcode opcode = opcodeAt(ip);
        ip += infoOf(opcode).size;
        if (ip == domain.ip) return opcode >= Opcode::CallHost0 && opcode <= Opcode::CallHost5;
    }
    return false;
}

} // namespace

Handler hostHandlerFor(Domain& domain, Opcode opcode, const void* target) {
    const auto& binding = *static_cast<const binding::Binding*>(target);
    void* emitted =
        binding.trampolines ? binding.trampolines->handlerFor(binding.shape, layoutOf(domain, opcode)) : nullptr;
    return emitted ? reinterpret_cast<Handler>(emitted) : infoOf(opcode).handler;
}

Opcode hostOpcodeAt(const std::byte* ip) {
    return Opcode::CallHost0 +
           std::min(readAs<const binding::Binding*>(ip + kBindingOperand)->tags.size(), kMaxFusedPieces);
}

void catchHostException(Domain& domain) {
    if (!isJustPastHostCall(domain)) throw;
    raiseHostException(domain);
}

} // namespace codicil::vm::interp
