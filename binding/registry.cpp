#include "binding/registry.h"

#include "binding/reflective_call.h"

#include <fmt/core.h>

#include <utility>

namespace codicil::binding {
namespace {

constexpr std::string_view kNullFunction = "the function is null";

std::string refusal(std::string_view typeName, std::string_view methodName, std::string_view reason) {
    return fmt::format("cannot bind {}::{}: {}", typeName, methodName, reason);
}

std::string malformed(std::string_view shape, std::string_view problem) {
    return fmt::format("the shape '{}' is malformed: {}", shape, problem);
}

/// The punctuation of a canonical signature inside a name would make the text ambiguous.
bool isName(std::string_view name) { return !name.empty() && name.find_first_of(" (),:") == std::string_view::npos; }

std::optional<Binding> byTrampoline(const Shape& shape, void* address, TrampolineFactory* factory) {
    const SharedCall trampoline = factory != nullptr ? factory->trampolineFor(shape) : nullptr;
    if (trampoline == nullptr) {
        return std::nullopt;
    }
    Binding binding;
    binding.route = Route::Trampoline;
    binding.shared = trampoline;
    binding.target = address;
    return binding;
}

std::optional<Binding> byThunk(DirectCall thunk) {
    if (thunk == nullptr) {
        return std::nullopt;
    }
    Binding binding;
    binding.direct = thunk;
    return binding;
}

std::optional<Binding> byReflection(const Shape& shape, void* address) {
    Binding binding;
    binding.route = Route::Reflective;
    binding.targetOwner = prepareReflectiveCall(shape, address);
    binding.shared = &callReflectively;
    binding.target = binding.targetOwner.get();
    return binding.target != nullptr ? std::optional(std::move(binding)) : std::nullopt;
}

/// A hand-written call may set only `int8` or `int16`, and the VM reads all 32 bits.
template <class T>
void callAndWiden(Stack stack, int offset, void* call) {
    reinterpret_cast<DirectCall>(call)(stack, offset);
    storeScalar(stack[offset], loadScalar<T>(stack[offset]));
}

} // namespace

AddError Registry::addFunction(std::string_view typeName, std::string_view methodName, const HostFunction& function,
                               std::optional<Route> route) {
    if (function.address == nullptr) {
        return refusal(typeName, methodName, kNullFunction);
    }
    Shape shape{function.result, {function.parameters.begin(), function.parameters.end()}};
    const auto allows = [&](Route candidate) { return !route || route == candidate; };
    std::optional<Binding> binding;
    if (allows(Route::Trampoline)) {
        binding = byTrampoline(shape, function.address, trampolines_);
    }
    if (!binding && allows(Route::Direct)) {
        binding = byThunk(function.thunk);
    }
    if (!binding && allows(Route::Reflective)) {
        binding = byReflection(shape, function.address);
    }
    if (!binding) {
        return refusal(typeName, methodName, "the route that was asked for cannot call it");
    }
    binding->shape = std::move(shape);
    return insert(typeName, methodName, std::move(*binding));
}

AddError Registry::addDirectCall(std::string_view typeName, std::string_view methodName, std::string_view shape,
                                 DirectCall call) {
    if (call == nullptr) {
        return refusal(typeName, methodName, kNullFunction);
    }
    std::string problem;
    auto parsed = parseShape(shape, problem);
    if (!parsed) {
        return refusal(typeName, methodName, malformed(shape, problem));
    }
    Binding binding;
    binding.shape = std::move(*parsed);
    binding.direct = call;
    visitScalar(binding.shape.result.code(), [&]<class T>(T) {
        if constexpr (sizeof(T) < sizeof(std::int32_t)) {
            binding.shared = &callAndWiden<T>;
            binding.target = reinterpret_cast<void*>(std::exchange(binding.direct, nullptr));
        }
    });
    return insert(typeName, methodName, std::move(binding));
}

AddError Registry::addFunctionPointer(std::string_view typeName, std::string_view methodName, std::string_view shape,
                                      void* address, std::optional<Route> route) {
    std::string problem;
    const auto parsed = parseShape(shape, problem);
    if (!parsed) {
        return refusal(typeName, methodName, malformed(shape, problem));
    }
    if (!parsed->isScalar()) {
        return refusal(typeName, methodName, "a function known only at run time can take and return only scalars");
    }
    return addFunction(typeName, methodName, {address, parsed->result, parsed->parameters}, route);
}

AddError Registry::insert(std::string_view typeName, std::string_view methodName, Binding binding) {
    if (!isName(typeName) || !isName(methodName)) {
        return refusal(typeName, methodName, "the names should look like 'Game.Host' and 'Add'");
    }
    const std::string signature =
        canonicalSignature(fmt::format("{}::{}", typeName, methodName), binding.shape.result, binding.shape.parameters);
    binding.signature = signature;
    if (!bindings_.add(signature, std::move(binding))) {
        return refusal(typeName, methodName, fmt::format("'{}' is already bound", signature));
    }
    return std::nullopt;
}

} // namespace codicil::binding
