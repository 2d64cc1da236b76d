#include "vm/debug/debugger.h"

#include "vm/debug/generated_code.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/native_call.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

constexpr std::int64_t kListenInterval = 5'000'000;

/// Null unless the object is the state machine of an async method.
Field* asyncStateOf(const Object* object) {
    // By now the type is laid out, and its state has been used.
    Field* state =
        isStateMachine(object->type) && !isIterator(object->type) ? findField(object->type, kStateField) : nullptr;
    return state && state->type && state->type->elementType == ElementType::I4 && !state->isStatic() ? state : nullptr;
}

} // namespace

Debugger::Debugger(Domain& domain, Client& client, Settings& settings)
    : domain_(domain), client_(client), settings_(settings) {
    domain.observers.push_back(this);
    domain.environment->probes.statement = {reinterpret_cast<const void*>(&nativeCall<onStatement>), this};
    forgetCode(domain.types, *domain.environment);
}

Debugger::~Debugger() {
    std::erase(domain_.observers, static_cast<Observer*>(this));
    domain_.environment->probes.statement = {};
    forgetCode(domain_.types, *domain_.environment);
}

/// Looking at values loads types, which is charged for like any other work.
template <class Run>
void Debugger::offBudget(const Run& run) {
    const std::int64_t countdown = std::exchange(domain_.countdown, INT64_MAX), start = monotonicNanoseconds();
    run();
    domain_.budget.excuse(monotonicNanoseconds() - start);
    domain_.countdown = countdown;
}

void Debugger::callEnds() {
    // There is no frame left to come back to, so the step ends wherever scripts next run.
    if (step_ != Resume::Run && !stepMachine_) step_ = Resume::StepIn;
}

void Debugger::polled() {
    if (!settings_.isEnabled || monotonicNanoseconds() < nextListen_) return;
    offBudget([&] { client_.listen(); });
    nextListen_ = monotonicNanoseconds() + kListenInterval;
}

void Debugger::onStatement(Debugger* self, const SequencePoint* statement) {
    Settings& settings = self->settings_;
    if (!settings.isEnabled) return;
    if (const std::size_t count = self->domain_.types.modules().size();
        std::exchange(self->moduleCount_, count) != count)
        self->offBudget([&] { self->client_.assembliesLoaded(); });
    bool isHit = false;
    if (settings.breakpoints.contains(statement))
        self->offBudget([&] { isHit = self->client_.wantsToStopAt(*statement); });
    if (isHit) self->stop(Cause::Breakpoint);
    else if (settings.isPauseWanted) self->stop(Cause::Pause);
    else if (self->step_ != Resume::Run && self->hasStepEnded()) self->stop(Cause::Step);
}

void Debugger::threw(Object* exception, bool isFresh, std::byte* boundary) {
    const bool isNew = std::exchange(lastException_, exception) != exception || isFresh;
    // Past any other boundary, the exception may yet be thrown on to a handler.
    const bool isUncaught = boundary && !headerOf(boundary).caller;
    if (settings_.isEnabled && !domain_.abort &&
        ((settings_.stopsAtThrown && isNew) || (settings_.stopsAtUncaught && isUncaught)))
        stop(Cause::Exception, exception);
}

Object* Debugger::runningMachine() const {
    const Method* method = headerOf(domain_.frame).code->method;
    if (!method || method->isStatic() || method->name != "MoveNext" || method->owner->isValueType()) return nullptr;
    auto* self = readAs<Object*>(domain_.frame);
    return self && domain_.heap.objectAt(self) == self && asyncStateOf(self) ? self : nullptr;
}

bool Debugger::hasStepEnded() {
    constexpr I32 kFinished = -2;
    if (stepMachine_) {
        const Field* state = domain_.heap.objectAt(stepMachine_) == stepMachine_ ? asyncStateOf(stepMachine_) : nullptr;
        return !state || readAs<I32>(stepMachine_->bytes() + state->offset) == kFinished ||
               (step_ == Resume::StepOver && runningMachine() == stepMachine_);
    }
    // The stack grows upward.
    return step_ == Resume::StepIn || domain_.frame < stepFrame_ ||
           (step_ == Resume::StepOver && domain_.frame == stepFrame_);
}

void Debugger::stop(Cause cause, Object* exception) {
    settings_.isPauseWanted = false;
    offBudget([&] { step_ = client_.stopped(cause, exception); });
    stepFrame_ = domain_.frame;
    stepMachine_ = step_ >= Resume::StepOver && cause != Cause::Exception ? runningMachine() : nullptr;
}

std::vector<DebugFrame> debugFramesOf(Domain& domain, std::size_t limit) {
    std::vector<DebugFrame> frames;
    const std::byte* address = domain.ip;
    for (std::byte* frame = domain.frame; frame && frames.size() < limit; frame = headerOf(frame).caller) {
        const Code& code = *headerOf(frame).code;
        std::vector<TraceEntry> places;
        if (code.method) appendToTrace(places, code, code.siteAt(address).site);
        for (const TraceEntry& place : places) {
            const bool hasProbes = &place == &places.back() && statementAt({place.method, UINT32_MAX});
            if (place.method->kind == MethodKind::Declared)
                frames.push_back({place, {frame, hasProbes ? code.frameSize : 0}});
        }
        address = headerOf(frame).returnAddress;
    }
    return frames;
}

} // namespace codicil::vm
