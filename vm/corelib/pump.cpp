#include "vm/corelib/pump.h"

#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

constexpr std::int64_t kNanosecondsPerMillisecond = 1'000'000;

/// Runs an action when the scope ends, in any way.
template <class Action>
struct Finally {
    Action action;
    explicit Finally(Action action) : action(action) {}
    Finally(const Finally&) = delete;
    ~Finally() { action(); }
};

} // namespace

Object* Pump::currentThread() {
    if (thread_) return thread_;
    constexpr I32 kNormalPriority = 2;
    Object* thread = allocateCore(domain_, "System.Threading.Thread");
    fieldOf<I32>(thread, "_managedThreadId") = 1;
    fieldOf<I32>(thread, "_priority") = kNormalPriority;
    fieldOf<void*>(thread, "_DONT_USE_InternalThread") = this;
    return thread_ = domain_.heap.keepForever(thread);
}

void Pump::setTimer(Object* timerQueue, std::uint32_t milliseconds) {
    timerQueue_ = timerQueue;
    timerDue_ = now() + milliseconds * kNanosecondsPerMillisecond;
}

void Pump::takeOver(const Pump& old, Object* timerQueue) {
    gameTime_ = old.gameTime_;
    isWorkerWanted_ = old.isWorkerWanted_;
    timerQueue_ = timerQueue;
    if (timerQueue) timerDue_ = old.timerDue_;
}

/// The work must not see, or disturb, the contexts of the code that is waiting.
void Pump::runAsWorker(Method* method, Object* self) {
    Object*& execution = fieldOf<Object*>(currentThread(), "_executionContext");
    Object*& synchronization = fieldOf<Object*>(currentThread(), "_synchronizationContext");
    const Finally restore(
        [&, first = std::exchange(execution, nullptr), second = std::exchange(synchronization, nullptr)] {
            domain_.heap.store(&execution, first);
            domain_.heap.store(&synchronization, second);
        });
    Invocation invocation(domain_, sizeof(StackData));
    invocation.argument(0).refValue = self;
    if (Object* exception = invocation.tryRun(method))
        fail(FailureKind::Fatal, "unhandled exception in background work: {}", describeException(domain_, exception));
}

void Pump::runFinalizers() {
    if (std::exchange(isFinalizing_, true)) return;
    const Finally done([&] { isFinalizing_ = false; });
    while (Object* object = domain_.abort ? nullptr : domain_.heap.takeObjectToFinalize())
        runAsWorker(findVirtualEntry(domain_, object->type, requireMethod(object->type->ancestors[0], "Finalize")),
                    object);
}

/// A finalizer then interrupts only the script's own code outside any lock, as another thread could. The library is
/// in no worse a state than during any callback.
void Pump::offerToFinalize() {
    const Code& code = *headerOf(domain_.frame).code;
    if (!code.method || !entered_.empty()) return;
    if (!code.frames[code.siteAt(domain_.ip).site.frame].method->owner->module->isFramework) runFinalizers();
}

bool Pump::fireTimers() {
    if (!timerDue_ || *timerDue_ > now()) return false;
    timerDue_.reset();
    runAsWorker(requireMethod(timerQueue_->type, "FireNextTimers"), timerQueue_);
    return true;
}

void Pump::tick(std::int64_t nanoseconds) {
    gameTime_ += nanoseconds;
    runFinalizers();
    fireTimers();
    if (!isWorkerWanted_) return;
    Method* countWork = requireMethod(domain_.types.core("System.Threading.ThreadPool"), "get_PendingWorkItemCount");
    for (I64 count = invoke(domain_, countWork).primitive.int64; count > 0; --count) {
        // A reload leaves null for work that it has lost, which the library takes for the end of the queue.
        isWorkerWanted_ = true;
        runOne();
    }
}

bool Pump::runOne() {
    if (fireTimers()) return true;
    if (!std::exchange(isWorkerWanted_, false)) return false;
    runAsWorker(requireMethod(domain_.types.core("System.Threading.ThreadPoolWorkQueue"), "Dispatch"), nullptr);
    return true;
}

bool Pump::runUntil(const std::function<bool()>& isDone, I32 milliseconds) {
    constexpr std::int64_t kNever = INT64_MAX;
    const std::int64_t end = milliseconds == kForever ? kNever : now() + milliseconds * kNanosecondsPerMillisecond;
    while (!isDone()) {
        --domain_.countdown;
        if (milliseconds != 0) domain_.pollWhileWaiting();
        const bool hasRun = runOne();
        if (now() >= end) return isDone();
        if (hasRun) continue;
        const std::int64_t wake = std::min(end, timerDue_.value_or(kNever));
        if (wake == kNever) fail(FailureKind::Fatal, "deadlock: the script waits for something that can never happen");
        // In slices, so that an interrupt is noticed.
        constexpr std::int64_t kLongestSleep = 10 * kNanosecondsPerMillisecond;
        if (!domain_.options.timersFollowRealTime) gameTime_ = wake;
        else
            sleepNanoseconds(std::clamp<std::int64_t>(
                std::min(wake - now(), domain_.budget.remainingNanoseconds().value_or(kNever)), 0, kLongestSleep));
    }
    return true;
}

std::vector<Handle*>::iterator Pump::findEntered(Object* object) {
    const auto found = std::ranges::find(entered_.rbegin(), entered_.rend(), object, &Handle::target);
    domain_.chargeForBytes((found - entered_.rbegin()) * sizeof(Handle));
    return found == entered_.rend() ? entered_.end() : found.base() - 1;
}

void Pump::enter(Object* object) { entered_.push_back(domain_.heap.newHandle(Handle::Kind::Strong, object)); }

void Pump::exitAll() {
    for (Handle* handle : std::exchange(entered_, {})) domain_.heap.freeHandle(handle);
}

bool Pump::isEntered(Object* object) { return findEntered(object) != entered_.end(); }

bool Pump::exit(Object* object) {
    const auto found = findEntered(object);
    if (found == entered_.end()) return false;
    domain_.heap.freeHandle(*found);
    entered_.erase(found);
    return true;
}

bool Pump::waitForPulse(Object* object, I32 milliseconds) {
    const std::size_t index = waiters_.size();
    waiters_.push_back({object, false});
    const Finally leave([&] { waiters_.pop_back(); });
    return runUntil([&] { return waiters_[index].isPulsed; }, milliseconds);
}

void Pump::pulse(Object* object, bool wakesAll) {
    // Waits nest, so only the latest can go on at once.
    for (auto waiter = waiters_.rbegin(); waiter != waiters_.rend(); ++waiter)
        if (waiter->object == object && !std::exchange(waiter->isPulsed, true) && !wakesAll) return;
}

} // namespace codicil::vm::corelib
