#include "vm/runtime/budget.h"

#include "vm/metadata/failure.h"
#include "vm/platform/platform.h"

#include <algorithm>

namespace codicil::vm {

std::int64_t Budget::grant() {
    // Some tens of microseconds: reading the clock that often costs about a thousandth.
    constexpr std::uint64_t kPollInterval = 10'000;
    return granted_ =
               static_cast<std::int64_t>(std::min(kPollInterval, limits_.fuel.value_or(~std::uint64_t{0}) - spent_));
}

std::int64_t Budget::start(const Limits& limits) {
    limits_ = limits;
    spent_ = 0;
    if (limits.nanoseconds) startTime_ = monotonicNanoseconds();
    return grant();
}

std::optional<std::int64_t> Budget::remainingNanoseconds() const {
    if (!limits_.nanoseconds) return std::nullopt;
    return *limits_.nanoseconds - (monotonicNanoseconds() - startTime_);
}

std::int64_t Budget::renew(std::int64_t countdown) {
    spent_ += static_cast<std::uint64_t>(granted_ - countdown);
    granted_ = countdown;
    if (limits_.fuel && spent_ > *limits_.fuel)
        fail(FailureKind::OutOfFuel, "out of fuel: the call took more than {} steps", *limits_.fuel);
    if (remainingNanoseconds().value_or(1) <= 0)
        fail(FailureKind::Timeout, "timed out: the call took more than {:g} seconds",
             static_cast<double>(*limits_.nanoseconds) / 1e9);
    return grant();
}

} // namespace codicil::vm
