// Decides where a call ends once it must.
//
// Trusted code may be halfway through changing state that its unsafe parts rely on. So an abort waits for untrusted
// code, and trusted code meanwhile runs on a grace allowance, polling at every step. The unwinder then runs the trusted
// finally blocks on the way out, on the same allowance. If that runs out, the domain is poisoned.
//
// A full heap and a missing member are raised where they happen, as .NET throws there too.
#include "vm/runtime/domain.h"

#include <algorithm>

namespace codicil::vm {
namespace {

constexpr std::size_t kWorkPerStep = 32;

bool isUntrusted(const Method* method) {
    return method->kind == MethodKind::Declared && !method->owner->module->isTrusted;
}

} // namespace

void Domain::beginCall() {
    abort.reset();
    stackLimit = reinterpret_cast<std::uintptr_t>(stack.data() + stack.size() - kStackReserve);
    budget.settle(countdown);
    countdown = budget.start(options.budget);
}

bool Domain::isInUntrustedCode() const {
    const Code* code = frame ? headerOf(frame).code : nullptr;
    return code && code->method && isUntrusted(code->frames[code->siteAt(ip).site.frame].method);
}

void Domain::scheduleAbort(const Failure& failure) {
    budget.settle(countdown);
    if (abort) return;
    abort = failure;
    graceEnd_ = budget.spent() + options.budget.grace;
    stackLimit = reinterpret_cast<std::uintptr_t>(stack.data() + stack.size());
}

void Domain::poison() {
    isPoisoned = true;
    throw Failure(*abort);
}

void Domain::renew(bool isSafeToAbort) {
    for (Observer* observer : observers) observer->polled();
    budget.settle(countdown);
    if (!abort) {
        const std::optional<Failure> overrun = budget.overrun();
        if (!overrun) {
            countdown = budget.grant();
            return;
        }
        scheduleAbort(*overrun);
    }
    if (isSafeToAbort || isPoisoned) throw Failure(*abort);
    if (budget.spent() > graceEnd_) poison();
}

void Domain::pollAtInstruction() {
    const Code& code = *headerOf(frame).code;
    const std::byte* next = ip;
    const bool isInScript =
        !code.abortPoints.empty() &&
        std::binary_search(code.abortPoints.begin(), code.abortPoints.end(), next - code.instructions());
    // Traces and the unwinder take `ip` to be past the start of an instruction.
    ++ip;
    renew(isInScript);
    if (heap.hasObjectsToFinalize() && !abort) [[unlikely]]
        seams->offerToFinalize();
    ip = next;
}

void Domain::poll() { renew(isInUntrustedCode()); }

void Domain::pollWhileWaiting() { renew(true); }

void Domain::chargeForWork(std::size_t units) {
    if (!frame) {
        if (const std::optional<Failure> overrun = budget.overrunWhileLoading()) throw Failure(*overrun);
        return;
    }
    // Loading can fail at any call, and trusted code must bear that. But it should not happen just to save a little
    // work.
    if ((countdown -= static_cast<std::int64_t>(units / kWorkPerStep)) >= 0) return;
    budget.settle(countdown);
    renew(abort && budget.spent() > graceEnd_ - options.budget.grace * 15 / 16);
}

void Domain::handleStackOverflow(const Method* callee) {
    if ((callee && isUntrusted(callee)) || !frame || !headerOf(frame).caller || isInUntrustedCode())
        failStackOverflow();
    if (abort) poison();
    scheduleAbort(stackOverflow());
}

} // namespace codicil::vm
