#pragma once

#include "vm/interp/fusions.h"

namespace codicil::vm::interp {

/// The hot code of one program. The instructions of a method lie in a row.
struct ProgramProfile {
    std::vector<FusionInput> code; ///< With the chances that were measured.
    std::vector<std::uint64_t> counts;
};

/// The patterns that save the most, given the fused pairs; the best come first.
std::vector<FusionPattern> chooseFusions(std::span<const ProgramProfile> programs, std::size_t count);

} // namespace codicil::vm::interp
