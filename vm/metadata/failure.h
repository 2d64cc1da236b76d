#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace codicil::vm {

enum class FailureKind : std::uint8_t {
    BadImage,     ///< Malformed, or of a kind that cannot run.
    Missing,      ///< An assembly, type or member that is referred to does not exist.
    Refused,      ///< Untrusted code cannot be verified, or uses what the policy does not allow.
    ClassLibrary, ///< The class library is not one that this VM can run.
    OutOfFuel,
    Timeout,
    Interrupted,
    OutOfMemory,
    StackOverflow,
    Fatal,  ///< The script called Environment.FailFast, or waits for something that cannot happen.
    Exit,   ///< The script called Environment.Exit.
    Misuse, ///< The host has asked for something that cannot be done.
};

/// Ends the whole script call: no script handler sees it. It is thrown through the VM's own C++ code, and becomes a
/// value at the public API.
struct Failure {
    FailureKind kind;
    std::string message;
    std::string trace = {}; ///< The script's stack at the time, if there was one.

    /// The assembly is at fault, so the same request will always fail in the same way.
    [[nodiscard]] bool isPermanent() const { return kind <= FailureKind::ClassLibrary; }
};

[[noreturn]] void throwFailure(FailureKind kind, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
[[noreturn]] void fail(FailureKind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throwFailure(kind, format, fmt::make_format_args(arguments...));
}

/// Fails with StackOverflow rather than let the VM's own recursion overrun the host's stack.
void checkNativeStack();

} // namespace codicil::vm
