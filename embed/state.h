// What lies behind the public handles, and the one way in from the host.
#pragma once

#include "binding/registry.h"
#include "vm/runtime/class_library.h"
#include "vm/runtime/invocation.h"

#include <codicil/codicil.h>

namespace codicil::embed {

struct RuntimeState {
    RuntimeState(std::string directory, std::unique_ptr<binding::TrampolineFactory> factory, std::size_t maxHostObjects)
        : library(std::move(directory)), trampolines(std::move(factory)), registry(trampolines.get(), maxHostObjects) {}

    vm::ClassLibrary library;
    std::unique_ptr<binding::TrampolineFactory> trampolines;
    binding::Registry registry;
};

class Bridge;

/// Handles share this, so it outlives the domain proper.
struct DomainState : std::enable_shared_from_this<DomainState> {
    explicit DomainState(std::shared_ptr<RuntimeState> shared);
    ~DomainState();

    // These three are null once the domain is destroyed.
    std::shared_ptr<RuntimeState> runtime;
    std::unique_ptr<vm::Domain> domain;
    std::unique_ptr<Bridge> bridge;

    bool isClosed = false; ///< It is destroyed, or will be when the running call returns.
    std::size_t depth = 0; ///< How many calls from the host are running.
    std::vector<std::filesystem::path> folders;
    std::function<void(std::string_view message)> warn;

    /// Any thread may drop a Root, so its handle waits here for the domain's own.
    std::mutex droppedMutex;
    std::vector<vm::Handle*> droppedHandles;
    std::atomic<bool> hasDroppedHandles = false;

    void close();
};

/// Converts the C++ exception that is being handled.
Error currentError();
/// Reads the script's exception. That runs script code, and so may throw.
Error errorFrom(vm::Domain& domain, Object* exception);

/// Runs `body` under the domain's budget, with the native stack below as a root.
std::optional<Error> enter(DomainState& state, void (*body)(vm::Domain& domain, const void* context),
                           const void* context);

/// The same for a lambda. It may throw an Error.
template <class Body>
std::optional<Error> tryEnter(DomainState& state, const Body& body) {
    return enter(
        state, [](vm::Domain& domain, const void* context) { (*static_cast<const Body*>(context))(domain); }, &body);
}

template <class Body, class Value = std::invoke_result_t<Body, vm::Domain&>>
Result<Value> enter(DomainState& state, const Body& body) {
    if constexpr (std::is_void_v<Value>) {
        std::optional<Error> error = tryEnter(state, body);
        return error ? Result<>(*std::move(error)) : Result<>();
    } else {
        std::optional<Value> value;
        const Result<> outcome = enter(state, [&](vm::Domain& domain) { value.emplace(body(domain)); });
        return outcome ? Result<Value>(*std::move(value)) : Result<Value>(outcome.error());
    }
}

} // namespace codicil::embed
