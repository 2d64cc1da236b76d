// The functions that the routes are tried on. Each notes the bytes that it is given, and returns those that it is told.
#pragma once

#include "binding/catalog.h"

#include <codicil/api.h>

namespace codicil::stack_layout {

using Bytes = std::vector<std::uint8_t>;

/// Turns the input into decisions. Past its end, they are all zero.
class Choices {
public:
    explicit Choices(std::span<const std::uint8_t> input) : input_(input) {}

    std::size_t below(std::size_t limit) { return next_ < input_.size() ? input_[next_++] % limit : 0; }
    Bytes bytes(std::size_t count) {
        Bytes result(count);
        for (std::uint8_t& byte : result) byte = below(256);
        return result;
    }

private:
    std::span<const std::uint8_t> input_;
    std::size_t next_ = 0;
};

struct Callee {
    Bytes result;
    std::function<void()> whileRunning;
    std::vector<Bytes> arguments;
    bool wasAligned = false;

    void note(const void* argument, std::size_t size);
    void finish(void* to, std::size_t size);
};
inline Callee callee;

/// The class of instances and of handles.
struct Target {
    std::int64_t value;
};

enum class Level : std::int16_t {};

struct Subject {
    binding::HostFunction function;
    bool hasInstance = false;
    /// Has the C++ compiler make the call, if it knows the signature.
    void (*callNatively)(void* const* arguments, void* result) = nullptr;
    /// If it does not, the callee notes all 32 bits of a narrow argument, and leaves noise above a narrow result.
    std::shared_ptr<void> closure = {};
};

constexpr std::size_t kMostArguments = 20;

/// One of a fixed family that is compiled as C++. Declares the family's structs.
Subject compiledSubject(Api& api, Choices& choices);
/// Any signature, with structs of its own, as a libffi closure.
Subject generatedSubject(binding::Catalog& catalog, Choices& choices);

/// Calls `function` with four words, and returns whether it kept every callee-saved register.
bool keepsRegisters(const void* function, const void* a, const void* b, std::intptr_t c, std::intptr_t d);

} // namespace codicil::stack_layout
