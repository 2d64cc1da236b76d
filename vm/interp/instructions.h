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

/// One instruction of a fusion.
struct Part {
    Opcode opcode;
    Wiring wiring = 0;
};

template <Part... kParts>
constexpr Fusion fusionOf() {
    FusionKey key = 0;
    ((key = extend(key, kParts.opcode)), ...);
    return {{key, {kParts.wiring...}}, &handler<Wired<typename Implementation<kParts.opcode>::Type, kParts.wiring>...>};
}

} // namespace codicil::vm::interp
