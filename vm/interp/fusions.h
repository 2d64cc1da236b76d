// One handler serves several instructions in a row where it can. It stands in the first of them and the rest stay as
// they are, so that a branch can still land on any.
//
// That saves dispatches. It saves as much again by wiring the instructions together: one takes its input straight from
// a register in which an earlier one had it, and a result that nothing else reads is never stored.
#pragma once

#include "vm/interp/opcodes.h"

namespace codicil::vm::interp {

inline constexpr std::size_t kMaxFusedInstructions = 6;
inline constexpr std::size_t kMaxWiredInputs = 3;

/// A sequence of opcodes. Each takes ten bits, and the last is in the lowest.
using FusionKey = std::uint64_t;
inline constexpr unsigned kFusionKeyBits = 10;
static_assert(kOpcodeCount < 1 << kFusionKeyBits);

constexpr FusionKey extend(FusionKey key, Opcode opcode) {
    return key << kFusionKeyBits | (static_cast<FusionKey>(opcode) + 1);
}

/// How one instruction of a fusion is wired, as hexadecimal digits. The lowest three are for its inputs: 0 reads the
/// slot, N takes the result from N instructions back, and 8 + N takes that instruction's first input. The fourth is 1
/// if its own result is not stored.
using Wiring = std::uint16_t;
inline constexpr Wiring kSharesInput = 8, kDropsResult = 0x1000;

constexpr unsigned sourceOf(Wiring wiring, std::size_t input) {
    return input < kMaxWiredInputs ? wiring >> 4 * input & 0xF : 0;
}

struct FusionPattern {
    FusionKey key = 0;
    std::array<Wiring, kMaxFusedInstructions> wirings = {};

    auto operator<=>(const FusionPattern&) const = default;
};

struct Fusion {
    FusionPattern pattern;
    Handler handler = nullptr;
};

/// Every pair of the commonest opcodes, which serves code that no profile has seen.
std::span<const Fusion> fusedPairs();
/// What bench/fusions has chosen from a profile of varied code.
std::span<const Fusion> fusedSequences();

/// What fusion needs to know of one instruction.
struct FusionInput {
    Opcode opcode;
    float chanceOfPassing; ///< To the next instruction. Zero ends a fusion.
    Wiring results = 0;    ///< The instructions just before it that make its inputs.
    Wiring sharedInput = 0;
    std::uint8_t droppableUses = 0; ///< If this many inputs are wired to its result, that need not be stored.
};

/// Opcodes that differ only in the tag of a slot do the same. Fusions are written with one of each such set.
Opcode representativeOf(Opcode opcode);
bool canFuse(Opcode opcode);
bool canFuseOnward(Opcode opcode);

/// The pattern that wires all that it can in this row.
FusionPattern fullPatternOf(std::span<const FusionInput> row);
/// In dispatches, apart from those that it saves.
float savingOf(const FusionPattern& pattern);

class FusionTable {
public:
    /// The table of all fusions that are built in.
    static const FusionTable& instance();

    explicit FusionTable(std::size_t capacity) : entries_(std::bit_ceil(2 * capacity)) {}
    /// The fusion must outlive the table.
    void add(const Fusion& fusion);

    struct Choice {
        const Fusion* fusion = nullptr;
        std::size_t length = 1;
    };
    /// For each instruction, the fusion to start there that makes the code from there on cheapest.
    [[nodiscard]] std::vector<Choice> choose(std::span<const FusionInput> code) const;

private:
    [[nodiscard]] std::size_t homeOf(FusionKey key) const {
        return (key * 0x9E3779B97F4A7C15 >> 40) & (entries_.size() - 1);
    }

    std::vector<const Fusion*> entries_; ///< Open addressing. Several may have one key.
};

} // namespace codicil::vm::interp
