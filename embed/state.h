// What lies behind the public handles, and the one way in from the host.
#pragma once

#include "binding/registry.h"
#include "vm/runtime/class_library.h"
#include "vm/runtime/invocation.h"

#include <codicil/codicil.h>

namespace codicil::embed {

struct RuntimeState {
    RuntimeState(std::string directory, std::unique_ptr<binding::TrampolineFactory> factory)
        : library(std::move(directory)), trampolines(std::move(factory)), registry(trampolines.get()) {}

    vm::ClassLibrary library;
    std::unique_ptr<binding::TrampolineFactory> trampolines;
    binding::Registry registry;
};

/// Handles share this, so it outlives the domain proper.
struct DomainState {
    std::shared_ptr<RuntimeState> runtime;
    std::unique_ptr<vm::Domain> domain = {}; ///< Null once it is destroyed.
    bool isClosed = false;                   ///< It is destroyed, or will be when the running call returns.
    std::vector<std::filesystem::path> folders = {};

    void close();
};

/// Converts the C++ exception that is being handled.
Error currentError();
/// Reads the script's exception. That runs script code, and so may throw.
Error errorFrom(vm::Domain& domain, Object* exception);

/// Runs `body` under the domain's budget, with the native stack below as a root.
std::optional<Error> enter(DomainState& state, void (*body)(vm::Domain& domain, const void* context),
                           const void* context);

template <class Body, class Value = std::invoke_result_t<Body, vm::Domain&>>
Result<Value> enter(DomainState& state, const Body& body) {
    if constexpr (std::is_void_v<Value>) {
        std::optional<Error> error = enter(
            state, [](vm::Domain& domain, const void* context) { (*static_cast<const Body*>(context))(domain); },
            &body);
        return error ? Result<>(*std::move(error)) : Result<>();
    } else {
        std::optional<Value> value;
        const Result<> outcome = enter(state, [&](vm::Domain& domain) { value.emplace(body(domain)); });
        return outcome ? Result<Value>(*std::move(value)) : Result<Value>(outcome.error());
    }
}

} // namespace codicil::embed
