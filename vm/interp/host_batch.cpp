#include "vm/interp/host_batch.h"

#include "vm/interp/opcodes.h"

namespace codicil::vm::interp {
namespace {

/// What each call returns to: an instruction that starts the next.
struct StartNext {
    Handler handler;
    Batch* batch;
    std::byte* window;
    FrameHeader header;
    bool isFinished;
};

void startNextHandler(const std::byte* ip, std::byte*, Domain* domain, std::int64_t countdown) {
    auto& start = *reinterpret_cast<StartNext*>(const_cast<std::byte*>(ip));
    domain->frame = start.header.caller;
    domain->countdown = countdown;
    const Code* code = start.batch->prepareNext();
    if (!code) {
        start.isFinished = true;
        domain->ip = nullptr;
        return;
    }
    if (reinterpret_cast<std::uintptr_t>(start.window) + code->frameSize > domain->stackLimit)
        domain->failStackOverflow();
    headerOf(start.window) = {start.header.caller, start.header.returnAddress, code, start.header.result};
    domain->frame = start.window;
    domain->ip = code->instructions();
}

} // namespace

Object* Batch::run(Domain& domain, Invocation& invocation) {
    struct {
        Code code;
        StartNext start;
    } program;
    // The checker must be told of each new frame, which only leaving the loop does.
    const std::byte* returnAddress = CODICIL_CHECKED ? domain.backend.exit() : program.code.instructions();
    const FrameHeader header = {domain.frame, returnAddress, nullptr,
                                reinterpret_cast<std::byte*>(&invocation.result())};
    program.start = {&startNextHandler, this, invocation.arguments(), header, false};
    while (!program.start.isFinished)
        if (Object* exception = invocation.tryRun(&program.code, 0)) return exception;
    return nullptr;
}

} // namespace codicil::vm::interp
