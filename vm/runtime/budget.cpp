#include "vm/runtime/budget.h"

#include "vm/metadata/failure.h"
#include "vm/platform/platform.h"

#include <algorithm>
#include <utility>

namespace codicil::vm {

std::int64_t Budget::grant() {
    return granted_ =
               static_cast<std::int64_t>(std::min(pollInterval, limits_.fuel.value_or(~std::uint64_t{0}) - spent_));
}

std::int64_t Budget::start(const Limits& limits) {
    limits_ = limits;
    spentEarlier_ += std::exchange(spent_, 0);
    isInterrupted_.store(false, std::memory_order_relaxed);
    if (limits.nanoseconds) startTime_ = monotonicNanoseconds();
    return grant();
}

std::optional<std::int64_t> Budget::remainingNanoseconds() const {
    if (!limits_.nanoseconds) return std::nullopt;
    return *limits_.nanoseconds - (monotonicNanoseconds() - startTime_);
}

void Budget::settle(std::int64_t& countdown) {
    spent_ += static_cast<std::uint64_t>(std::exchange(granted_, 0) - std::exchange(countdown, 0));
}

std::optional<Failure> Budget::overrunBy(std::int64_t extraNanoseconds) const {
    if (isInterrupted_.load(std::memory_order_relaxed))
        return Failure{FailureKind::Interrupted, "interrupted: the host has ended the call"};
    if (remainingNanoseconds().value_or(1) > -extraNanoseconds) return std::nullopt;
    return Failure{FailureKind::Timeout, fmt::format("timed out: the call took more than {:g} seconds",
                                                     static_cast<double>(*limits_.nanoseconds) / 1e9)};
}

std::optional<Failure> Budget::overrun() const {
    if (!limits_.fuel || spent_ <= *limits_.fuel) return overrunBy(0);
    return Failure{FailureKind::OutOfFuel, fmt::format("out of fuel: the call took more than {} steps", *limits_.fuel)};
}

std::optional<Failure> Budget::overrunWhileLoading() const {
    constexpr std::int64_t kAllowance = 5'000'000'000;
    return overrunBy(kAllowance);
}

} // namespace codicil::vm
