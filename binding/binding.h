#pragma once

#include "binding/shape.h"

#include <codicil/stack.h>

#include <cstdint>
#include <memory>
#include <string>

namespace codicil::binding {

enum class Route : std::uint8_t { Trampoline, Direct, Reflective };

/// Code that serves many bindings: a DirectCall that is also told which function to call.
using SharedCall = void (*)(Stack stack, int offset, void* target);

/// One host function that scripts can call.
struct Binding {
    std::string signature;
    Shape shape;
    Route route = Route::Direct;

    // Either `direct` is set, or `shared` and `target` are.
    DirectCall direct = nullptr;
    SharedCall shared = nullptr;
    void* target = nullptr;
    std::shared_ptr<void> targetOwner; ///< Set where `target` is data and not a function.

    /// Takes the arguments from `offset` on, each tagged as objectTypeOf says, and leaves the
    /// result, widened and tagged, at `offset`. Whatever the host function throws passes through.
    void call(Stack stack, int offset) const {
        if (shared != nullptr) {
            shared(stack, offset, target);
        } else {
            direct(stack, offset);
        }
    }
};

} // namespace codicil::binding
