#pragma once

#include "vm/metadata/failure.h"

#include <atomic>
#include <cstdint>
#include <optional>

namespace codicil::vm {

/// The fuel and the time that one call from the host may take. Running code only counts down, at calls and back edges,
/// and comes here each time the count runs out.
class Budget {
public:
    struct Limits {
        std::optional<std::uint64_t> fuel;
        std::optional<std::int64_t> nanoseconds;
        std::uint64_t grace = 0; ///< The steps that trusted code may still take once the call must end.
    };

    /// Some tens of microseconds: reading the clock that often costs about a thousandth.
    static constexpr std::uint64_t kPollInterval = 10'000;
    /// The most steps that the next countdown has. A profiler varies it.
    std::uint64_t pollInterval = kPollInterval;

    /// Returns the first countdown.
    std::int64_t start(const Limits& limits);
    /// Books the steps since the last call, and makes `countdown` zero.
    void settle(std::int64_t& countdown);
    /// The next countdown.
    std::int64_t grant();
    /// OutOfFuel, Timeout or Interrupted, if the call must end.
    [[nodiscard]] std::optional<Failure> overrun() const;
    /// Likewise, for work that runs no script and so takes no fuel. It always gets a few seconds.
    [[nodiscard]] std::optional<Failure> overrunWhileLoading() const;

    [[nodiscard]] std::uint64_t spent() const { return spent_; }
    /// By this call and all earlier ones, given the countdown as it stands.
    [[nodiscard]] std::uint64_t spentInAll(std::int64_t countdown) const {
        return spentEarlier_ + spent_ + (granted_ - countdown);
    }
    /// The time left before the deadline, if there is one.
    [[nodiscard]] std::optional<std::int64_t> remainingNanoseconds() const;
    /// Moves the deadline back by time that was not the script's.
    void excuse(std::int64_t nanoseconds) { startTime_ += nanoseconds; }

    /// Any thread may call this.
    void interrupt() { isInterrupted_.store(true, std::memory_order_relaxed); }

private:
    [[nodiscard]] std::optional<Failure> overrunBy(std::int64_t extraNanoseconds) const;

    Limits limits_;
    std::uint64_t spent_ = 0, spentEarlier_ = 0;
    std::int64_t granted_ = 0;
    std::int64_t startTime_ = 0;
    std::atomic<bool> isInterrupted_ = false;
};

} // namespace codicil::vm
