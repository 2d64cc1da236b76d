// Samples a domain from within, with no signal or thread.
//
// Time goes into one of three accounts: script code, host functions and the collector. Script time is charged to the
// stack at the next poll, and polls come after a random number of steps, so that neither short calls nor the period of
// a loop can hide from them. The other two have probes at each end, and are charged to the call that fills a quantum.
#pragma once

#include "vm/runtime/domain.h"

#include <map>
#include <random>

namespace codicil::vm {

class Profiler final : Observer, AllocationObserver {
public:
    /// The innermost first. Null stands for the collector.
    using Stack = std::vector<Method*>;
    struct Cost {
        std::int64_t nanoseconds = 0;
        std::uint64_t bytes = 0;
    };

    /// Both need the domain to be between calls, as its code is translated afresh with probes and then without.
    explicit Profiler(Domain& domain);
    ~Profiler();
    Profiler(const Profiler&) = delete;
    Profiler& operator=(const Profiler&) = delete;

    /// Around each outermost call from the host.
    void callBegins();
    void callEnds();

    [[nodiscard]] const std::map<Stack, Cost>& samples() const { return samples_; }

private:
    static void beforeHostCall(Profiler* self, void*);
    static void afterHostCall(Profiler* self, Method* function);
    void polled() override;
    void threw(Object* exception, bool isFresh, std::byte* boundary) override;
    void beforeRefill() override;
    void afterRefill(std::size_t bytes) override;

    /// Books the time since the last reading of the clock.
    void book(std::int64_t& account);
    std::int64_t& runningAccount() { return hostCaller_ && hostCaller_ == domain_.frame ? hostTime_ : scriptTime_; }
    void record(std::optional<Method*> leaf, Cost cost);
    void drawPollInterval();

    Domain& domain_;
    std::map<Stack, Cost> samples_;
    std::minstd_rand random_;
    std::int64_t lastReading_ = 0;
    std::int64_t scriptTime_ = 0, hostTime_ = 0, collectorTime_ = 0;
    std::byte* hostCaller_ = nullptr; ///< The frame whose host call is running.
};

} // namespace codicil::vm
