#include "vm/debug/profiler.h"

#include "vm/runtime/domain_environment.h"
#include "vm/runtime/native_call.h"
#include "vm/runtime/stack_trace.h"

namespace codicil::vm {
namespace {

constexpr double kMeanStepsPerSample = 4000;
constexpr std::int64_t kQuantum = 20'000;
// A script could otherwise make a profile of any size, outside its own heap limit.
constexpr std::size_t kMaxStacks = 100'000;

} // namespace

Profiler::Profiler(Domain& domain) : domain_(domain) {
    domain.observers.push_back(this);
    domain.heap.observer = this;
    Probes& probes = domain.environment->probes;
    probes.beforeHostCall = {reinterpret_cast<const void*>(&nativeCall<beforeHostCall>), this};
    probes.afterHostCall = {reinterpret_cast<const void*>(&nativeCall<afterHostCall>), this};
    forgetCode(domain.types, *domain.environment);
    drawPollInterval();
}

Profiler::~Profiler() {
    std::erase(domain_.observers, static_cast<Observer*>(this));
    domain_.heap.observer = nullptr;
    domain_.environment->probes.beforeHostCall = domain_.environment->probes.afterHostCall = {};
    forgetCode(domain_.types, *domain_.environment);
    domain_.budget.pollInterval = Budget::kPollInterval;
}

/// The distribution has no memory, so starting afresh with each call favours no part of it.
void Profiler::drawPollInterval() {
    domain_.budget.pollInterval = 1 + std::geometric_distribution<std::uint32_t>(1 / kMeanStepsPerSample)(random_);
}

void Profiler::book(std::int64_t& account) {
    const std::int64_t now = monotonicNanoseconds();
    account += now - std::exchange(lastReading_, now);
}

void Profiler::record(std::optional<Method*> leaf, Cost cost) {
    Stack stack;
    if (leaf) stack.push_back(*leaf);
    for (const TraceEntry& entry : liveFrames(domain_))
        if (entry.method->kind == MethodKind::Declared) stack.push_back(entry.method);
    if (samples_.size() >= kMaxStacks && !samples_.contains(stack))
        stack.resize(std::min<std::size_t>(stack.size(), 1));
    if (stack.empty()) return;
    Cost& total = samples_[std::move(stack)];
    total.nanoseconds += cost.nanoseconds;
    total.bytes += cost.bytes;
    // Sampling is not the script's doing.
    lastReading_ = monotonicNanoseconds();
}

void Profiler::callBegins() { lastReading_ = monotonicNanoseconds(); }

void Profiler::callEnds() {
    // A call that takes no step, such as one that only collects, has no stack to blame.
    if (domain_.budget.spent() != 0) book(scriptTime_);
    hostCaller_ = nullptr;
    drawPollInterval();
}

void Profiler::polled() {
    book(runningAccount());
    record(std::nullopt, {std::exchange(scriptTime_, 0), 0});
    drawPollInterval();
}

void Profiler::threw(Object*, bool, std::byte*) {
    book(runningAccount());
    hostCaller_ = nullptr;
}

void Profiler::beforeHostCall(Profiler* self, void*) {
    self->book(self->scriptTime_);
    self->hostCaller_ = self->domain_.frame;
}

void Profiler::afterHostCall(Profiler* self, Method* function) {
    self->book(self->hostTime_);
    self->hostCaller_ = nullptr;
    if (self->hostTime_ >= kQuantum) self->record(function, {std::exchange(self->hostTime_, 0), 0});
}

void Profiler::beforeRefill() { book(runningAccount()); }

void Profiler::afterRefill(std::size_t bytes) {
    book(collectorTime_);
    record(std::nullopt, {0, bytes});
    if (collectorTime_ >= kQuantum) record(nullptr, {std::exchange(collectorTime_, 0), 0});
}

} // namespace codicil::vm
