// Where the C calling convention puts each argument and the result. asmjit classifies no structs, so this does.
#pragma once

#include "binding/architecture.h"
#include "binding/shape.h"

namespace codicil::binding {

/// Part of a value, in one register.
struct Piece {
    std::uint32_t offset;
    std::uint32_t size;
    bool isFloat;
    unsigned index; ///< Among the argument or the result registers of its kind.
};

struct Location {
    std::vector<Piece> pieces; ///< Empty if it is on the stack.
    std::uint32_t stackOffset = 0;
    /// It is the address of a copy that is passed. For a result, the address at which the callee builds it.
    bool isIndirect = false;
};

struct CallPlan {
    Location result;
    std::vector<Location> parameters;
    unsigned stateRegister = 0;
    std::uint32_t stackBytes = 0;
};

CallPlan planCall(Architecture architecture, const Shape& shape);

} // namespace codicil::binding
