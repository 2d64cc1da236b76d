#include "vm/interp/fusions.h"

#include "vm/interp/conditions.h"

namespace codicil::vm::interp {
namespace {

/// Open addressing; an empty entry has a zero key.
class FusionTable {
public:
    FusionTable() : entries_(std::bit_ceil(2 * (fusedPairs().size() + fusedSequences().size()))) {
        for (const std::span<const Fusion> list : {fusedPairs(), fusedSequences()})
            for (const Fusion& fusion : list) entries_[indexOf(fusion.key)] = fusion;
    }

    [[nodiscard]] Handler find(FusionKey key) const { return entries_[indexOf(key)].handler; }

private:
    [[nodiscard]] std::size_t indexOf(FusionKey key) const {
        std::size_t index = key * 0x9E3779B97F4A7C15 >> 40;
        while (entries_[index &= entries_.size() - 1].key != key && entries_[index].key != 0) ++index;
        return index;
    }

    std::vector<Fusion> entries_;
};

/// About how likely control is to pass on to the next instruction.
float chanceOfPassing(const FusionInput& input) {
    if (isConditionalBranch(input.opcode)) return input.branchesBack ? 0.15F : 0.8F;
    return canFuseOnward(input.opcode) ? 1 : 0;
}

} // namespace

Opcode representativeOf(Opcode opcode) {
    using enum Opcode;
    if (opcode >= ConstantI32 && opcode <= ConstantF64) return ConstantI64;
    if (opcode == LoadFrameI64 || opcode == LoadFrameF64 || opcode == StoreFrameI64 || opcode == StoreFrameF64)
        return Move;
    if (opcode < LoadFrameI8 || opcode >= LoadChar) return opcode;
    const Opcode inFrame = LoadFrameI8 + (opcode - LoadFrameI8) % (LoadFieldI8 - LoadFrameI8);
    const bool isOfFloat =
        inFrame == LoadFrameF32 || inFrame == LoadFrameF64 || inFrame == StoreFrameF32 || inFrame == StoreFrameF64;
    return isOfFloat ? Opcode{} + (opcode - Opcode{} - (LoadFrameF32 - LoadFrameI32)) : opcode;
}

bool canFuse(Opcode opcode) {
    using enum Opcode;
    return opcode <= Switch && opcode != NewSlowly && (opcode < CallHost0 || opcode > CallHost5);
}

bool canFuseOnward(Opcode opcode) { return canFuse(opcode) && opcode < Opcode::Call0; }

void fuse(std::span<const FusionInput> code, std::span<Handler> handlers) {
    if (code.empty()) return;
    static const FusionTable table;
    // The dispatches to expect from each instruction on, until control leaves the row.
    std::vector<float> costs(code.size() + 1);
    for (std::size_t first = code.size(); first-- > 0;) {
        FusionKey key = 0;
        float chance = 1;
        for (std::size_t last = first; last < std::min(code.size(), first + kMaxFusedInstructions) && chance > 0;
             ++last) {
            key = extend(key, representativeOf(code[last].opcode));
            chance *= chanceOfPassing(code[last]);
            const float cost = 1 + chance * costs[last + 1];
            if (last == first) {
                costs[first] = cost;
            } else if (const Handler fused = cost <= costs[first] ? table.find(key) : nullptr) {
                handlers[first] = fused;
                costs[first] = cost;
            }
        }
    }
}

} // namespace codicil::vm::interp
