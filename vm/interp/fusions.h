// Time follows the number of dispatches, so one handler serves several instructions in a row where it can. It stands in
// the first of them and the rest stay as they are, so that a branch can still land on any.
#pragma once

#include "vm/interp/opcodes.h"

namespace codicil::vm::interp {

inline constexpr std::size_t kMaxFusedInstructions = 6;

/// A sequence of opcodes. Each takes ten bits, and the last is in the lowest.
using FusionKey = std::uint64_t;
inline constexpr unsigned kFusionKeyBits = 10;
static_assert(kOpcodeCount < 1 << kFusionKeyBits);

constexpr FusionKey extend(FusionKey key, Opcode opcode) {
    return key << kFusionKeyBits | (static_cast<FusionKey>(opcode) + 1);
}

struct Fusion {
    FusionKey key;
    Handler handler;
};

/// Every pair of the commonest opcodes, which serves code that no profile has seen.
std::span<const Fusion> fusedPairs();
/// What bench/fusions has chosen from a profile of varied code.
std::span<const Fusion> fusedSequences();

/// Opcodes that differ only in the tag of a slot do the same. Fusions are written with one of each such set.
Opcode representativeOf(Opcode opcode);
/// Whether it can be part of a fusion, and whether more can follow it there.
bool canFuse(Opcode opcode);
bool canFuseOnward(Opcode opcode);

struct FusionInput {
    Opcode opcode;
    bool branchesBack;
};

/// Replaces handlers with the fused ones that make for the fewest dispatches.
void fuse(std::span<const FusionInput> code, std::span<Handler> handlers);

} // namespace codicil::vm::interp
