#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace codicil {

namespace binding {
class ScriptReference;
}

enum class ErrorKind : std::uint8_t {
    BadImage,     ///< An assembly cannot be read, is malformed, or is of a kind that cannot run.
    Missing,      ///< An assembly, type, member or host function does not exist.
    Refused,      ///< Untrusted code cannot be verified, or uses what the policy does not allow.
    ClassLibrary, ///< The class library is not one that Codicil can run.
    OutOfFuel,
    Timeout,
    Interrupted, ///< See Domain::interrupt.
    OutOfMemory,
    StackOverflow,
    Fatal, ///< The script called Environment.FailFast, or waits for something that cannot happen.
    Exit,  ///< The script called Environment.Exit; see Domain::exitCode.

    Misuse,    ///< The host asked for something that cannot be done.
    Exception, ///< The script threw, and did not catch.
    Poisoned,  ///< An earlier call had to be ended inside trusted code. The domain can only be destroyed.
};

struct Error {
    ErrorKind kind;
    std::string message;
    std::string trace = {};         ///< The script's stack, after any inner exceptions. It may be empty.
    std::string exceptionType = {}; ///< For ErrorKind::Exception, such as "System.FormatException".
    /// The script's own exception. A bound function that throws or returns this error throws that object again.
    std::shared_ptr<binding::ScriptReference> exception = {};

    /// All of the above, for a log. It has no final newline.
    [[nodiscard]] std::string toString() const {
        return (exceptionType.empty() ? message : exceptionType + ": " + message) + (trace.empty() ? "" : '\n' + trace);
    }
};

/// A value, or the reason why there is none. Reading the one that it does not hold aborts.
template <class T = void>
class [[nodiscard]] Result {
    using Value = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

public:
    Result() requires std::is_void_v<T>
    = default;
    Result(Value value) : content_(std::move(value)) {}
    Result(Error error) : content_(std::move(error)) {}

    explicit operator bool() const { return content_.index() == 0; }

    Value& operator*() & { return get<0>(content_); }
    const Value& operator*() const& { return get<0>(content_); }
    Value operator*() && { return std::move(get<0>(content_)); }
    Value* operator->() { return &get<0>(content_); }
    const Value* operator->() const { return &get<0>(content_); }
    [[nodiscard]] const Error& error() const { return get<1>(content_); }

private:
    template <std::size_t kIndex>
    static auto& get(auto& content) {
        if (content.index() != kIndex) std::abort();
        return *std::get_if<kIndex>(&content);
    }

    std::variant<Value, Error> content_;
};

} // namespace codicil
