#pragma once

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
    };

    /// Returns the first countdown.
    std::int64_t start(const Limits& limits);
    /// Takes the countdown as it stands, and returns the next. Fails with OutOfFuel or Timeout.
    std::int64_t renew(std::int64_t countdown);

    /// The time left before the deadline, if there is one.
    [[nodiscard]] std::optional<std::int64_t> remainingNanoseconds() const;

private:
    std::int64_t grant();

    Limits limits_;
    std::uint64_t spent_ = 0;
    std::int64_t granted_ = 0;
    std::int64_t startTime_ = 0;
};

} // namespace codicil::vm
