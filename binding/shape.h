// A native function's signature, as far as the machine cares.
#pragma once

#include "binding/catalog.h"

namespace codicil::binding {

struct NativeType {
    enum class Form : std::uint8_t {
        Value,   ///< The slot's payload: a scalar, a script reference, or nothing.
        Address, ///< The slot's `byRef`.
        Handle,  ///< The same, but in a script's own frame the slot holds the object's stand-in.
        Struct,  ///< The bytes at the slot's `byRef`.
    };

    Form form = Form::Value;
    TypeCode code = TypeCode::IntPtr;
    std::uint32_t size = sizeof(void*);
    std::span<const Leaf> leaves = {}; ///< Of a struct.
};

struct Shape {
    NativeType result;
    std::vector<NativeType> parameters; ///< One for each slot.
    bool hasState = false;              ///< NativeCall::state is passed before them.

    /// A struct result adds the slot of its buffer.
    [[nodiscard]] std::size_t slotCount() const {
        return parameters.size() + (result.form == NativeType::Form::Struct);
    }
    /// Equal for shapes that need the same code.
    [[nodiscard]] std::string key() const;
};

/// See <codicil/function.h> for how a callable becomes a native function.
Shape shapeOf(const Prototype& prototype, bool hasState);

} // namespace codicil::binding
