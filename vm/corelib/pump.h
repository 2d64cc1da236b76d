#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm::corelib {

/// Stands in for the library's threads. Thread-pool work and timers run on the domain's one thread, whenever the script
/// waits for something.
class Pump {
public:
    static constexpr I32 kForever = -1;

    explicit Pump(Domain& domain) : domain_(domain) {}

    void requestWorker() { isWorkerWanted_ = true; }
    void setTimer(Object* timerQueue, std::uint32_t milliseconds);

    /// The clock of timers and waits, in nanoseconds. Game time moves with tick(), and leaps to the end of a wait.
    [[nodiscard]] std::int64_t now() const {
        return domain_.options.timersFollowRealTime ? monotonicNanoseconds() : gameTime_;
    }
    /// Fires the timers that are due, then runs the work that is queued by then. What that queues waits for the next.
    void tick(std::int64_t nanoseconds);

    /// Runs work until `isDone` holds, and returns false if the time runs out first. Fails with Fatal if it can never
    /// hold, or if the work throws.
    bool runUntil(const std::function<bool()>& isDone, I32 milliseconds);
    /// Returns false if no work was ready.
    bool runOne();

    void runFinalizers();
    void offerToFinalize();

    Object* currentThread();

    /// The object whose timers are due next; null before the first timer.
    [[nodiscard]] Object* timerQueue() const { return timerQueue_; }
    /// Goes on from where the pump of a reloaded domain has stopped. `timerQueue` is this domain's copy of its own.
    void takeOver(const Pump& old, Object* timerQueue);

    // Monitors. With one thread, entering always succeeds.
    void enter(Object* object);
    /// Returns false if the object has not been entered.
    bool exit(Object* object);
    /// After an abort, which has skipped the finally blocks of locks.
    void exitAll();
    bool isEntered(Object* object);
    bool waitForPulse(Object* object, I32 milliseconds);
    void pulse(Object* object, bool wakesAll);

private:
    struct Waiter {
        Object* object; ///< The waiting frame keeps it alive.
        bool isPulsed;
    };

    bool fireTimers();
    void runAsWorker(Method* method, Object* self);
    std::vector<Handle*>::iterator findEntered(Object* object);

    Domain& domain_;
    Object* thread_ = nullptr;
    std::int64_t gameTime_ = 0;
    bool isWorkerWanted_ = false;
    bool isFinalizing_ = false;
    Object* timerQueue_ = nullptr; ///< A static of the library keeps it alive.
    std::optional<std::int64_t> timerDue_;
    std::vector<Handle*> entered_; ///< Once for each entry; the latest is last.
    std::vector<Waiter> waiters_;
};

} // namespace codicil::vm::corelib
