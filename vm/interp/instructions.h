#pragma once

#include "vm/interp/call_instructions.h"
#include "vm/interp/fusions.h"
#include "vm/interp/object_instructions.h"
#include "vm/interp/value_instructions.h"

namespace codicil::vm::interp {

/// The struct that implements each opcode.
template <Opcode kOpcode>
struct Implementation;

#define CODICIL_OPCODE(name, ...)         \
    template <>                           \
    struct Implementation<Opcode::name> { \
        using Type = __VA_ARGS__;         \
    };
CODICIL_OPCODES
#undef CODICIL_OPCODE

template <Opcode... kOpcodes>
constexpr Fusion fusionOf() {
    FusionKey key = 0;
    ((key = extend(key, kOpcodes)), ...);
    return {key, &handler<typename Implementation<kOpcodes>::Type...>};
}

} // namespace codicil::vm::interp
