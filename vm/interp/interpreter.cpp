#include "vm/interp/interpreter.h"

#include "vm/interp/checker.h"
#include "vm/interp/host_handlers.h"
#include "vm/interp/machine.h"
#include "vm/interp/program.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/host_calls.h"
#include "vm/runtime/unwinder.h"

namespace codicil::vm::interp {
namespace {

class Interpreter final : public Backend {
public:
    const Code* generate(Domain& domain, ir::Graph& graph, const TranslationRequest& request) const override {
        Program program = selectInstructions(domain, graph);
        assignSlots(program);
        return encode(domain, program, request);
    }

    void execute(Domain& domain) const override {
        [[maybe_unused]] Checker checker(domain);
        bool hostThrew = false;
        for (Object* thrown = nullptr; domain.ip;) {
            try {
                if (std::exchange(hostThrew, false)) throwRaised(domain);
                if (thrown) raiseException(domain, std::exchange(thrown, nullptr), ThrowKind::Propagate);
                while (domain.ip) {
                    if (CODICIL_CHECKED) checker.checkNextInstruction();
                    handlerAt(domain.ip)(domain.ip, domain.frame, &domain, domain.countdown);
                }
            } catch (const Thrown& caught) {
                thrown = caught.exception;
            } catch (const Failure& failure) {
                unwindForAbort(domain, failure);
            } catch (...) {
                catchHostException(domain);
                hostThrew = true;
            }
        }
    }

    [[nodiscard]] const std::byte* exit() const override {
        return reinterpret_cast<const std::byte*>(&infoOf(Opcode::Exit).handler);
    }
};

constexpr Interpreter kInterpreter;

} // namespace

const Backend& interpreter() { return kInterpreter; }

void pollHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown) {
    domain->ip = ip;
    domain->frame = frame;
    domain->countdown = countdown;
    domain->pollAtInstruction();
}

template <Fault kFault>
void faultHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown) {
    domain->ip = ip + 1;
    domain->frame = frame;
    domain->countdown = countdown;
    raiseFault(*domain, kFault);
}

template void faultHandler<Fault::NullReference>(const std::byte*, std::byte*, Domain*, std::int64_t);
template void faultHandler<Fault::IndexOutOfRange>(const std::byte*, std::byte*, Domain*, std::int64_t);
template void faultHandler<Fault::DivideByZero>(const std::byte*, std::byte*, Domain*, std::int64_t);
template void faultHandler<Fault::Overflow>(const std::byte*, std::byte*, Domain*, std::int64_t);
template void faultHandler<Fault::ArrayTypeMismatch>(const std::byte*, std::byte*, Domain*, std::int64_t);

} // namespace codicil::vm::interp
