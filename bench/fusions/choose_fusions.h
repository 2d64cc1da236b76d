#pragma once

#include "vm/interp/fusions.h"

namespace codicil::vm::interp {

/// One instruction of a profiled program. Those of a method lie in a row.
struct Executed {
    Opcode opcode;
    std::uint64_t count = 0;
    std::uint64_t passes = 0; ///< How often control went straight on to the next.
};
using ProgramProfile = std::vector<Executed>;

/// The sequences that save the most dispatches, given the fused pairs; the best come first.
std::vector<std::vector<Opcode>> chooseFusions(std::span<const ProgramProfile> programs, std::size_t count);

} // namespace codicil::vm::interp
