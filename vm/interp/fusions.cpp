#include "vm/interp/fusions.h"

namespace codicil::vm::interp {
namespace {

// Measured against a dispatch.
constexpr float kSavingPerWire = 0.4F, kSavingPerDrop = 0.3F;

/// How many inputs in the pattern take the result of its instruction at `index`.
std::size_t wiresFrom(const FusionPattern& pattern, std::size_t index) {
    std::size_t count = 0;
    for (std::size_t user = index + 1; user < kMaxFusedInstructions; ++user)
        for (std::size_t input = 0; input < kMaxWiredInputs; ++input)
            count += sourceOf(pattern.wirings[user], input) == user - index;
    return count;
}

bool canDrop(const FusionPattern& pattern, std::span<const FusionInput> row, std::size_t index) {
    return row[index].droppableUses != 0 && wiresFrom(pattern, index) == row[index].droppableUses;
}

bool matches(const FusionPattern& pattern, std::span<const FusionInput> row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
        for (std::size_t input = 0; input < kMaxWiredInputs; ++input) {
            const unsigned source = sourceOf(pattern.wirings[i], input);
            if (source != 0 && source != sourceOf(source > kSharesInput ? row[i].sharedInput : row[i].results, input))
                return false;
        }
        if ((pattern.wirings[i] & kDropsResult) != 0 && !canDrop(pattern, row, i)) return false;
    }
    return true;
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

FusionPattern fullPatternOf(std::span<const FusionInput> row) {
    FusionPattern pattern;
    for (std::size_t i = 0; i < row.size(); ++i) {
        pattern.key = extend(pattern.key, row[i].opcode);
        for (std::size_t input = 0; input < kMaxWiredInputs; ++input) {
            const unsigned result = sourceOf(row[i].results, input), shared = sourceOf(row[i].sharedInput, input);
            pattern.wirings[i] |= (result != 0 && result <= i                  ? result
                                   : shared != 0 && shared - kSharesInput <= i ? shared
                                                                               : 0)
                                  << 4 * input;
        }
    }
    for (std::size_t i = 0; i < row.size(); ++i)
        if (canDrop(pattern, row, i)) pattern.wirings[i] |= kDropsResult;
    return pattern;
}

float savingOf(const FusionPattern& pattern) {
    float saving = 0;
    for (const Wiring wiring : pattern.wirings) {
        for (std::size_t input = 0; input < kMaxWiredInputs; ++input)
            saving += sourceOf(wiring, input) != 0 ? kSavingPerWire : 0;
        saving += (wiring & kDropsResult) != 0 ? kSavingPerDrop : 0;
    }
    return saving;
}

const FusionTable& FusionTable::instance() {
    static const FusionTable instance = [] {
        FusionTable table(fusedPairs().size() + fusedSequences().size());
        for (const std::span<const Fusion> list : {fusedPairs(), fusedSequences()})
            for (const Fusion& fusion : list) table.add(fusion);
        return table;
    }();
    return instance;
}

void FusionTable::add(const Fusion& fusion) {
    std::size_t index = homeOf(fusion.pattern.key);
    while (entries_[index]) index = (index + 1) & (entries_.size() - 1);
    entries_[index] = &fusion;
}

std::vector<FusionTable::Choice> FusionTable::choose(std::span<const FusionInput> code) const {
    std::vector<Choice> choices(code.size());
    // What to expect from each instruction on, until control leaves the row.
    std::vector<float> costs(code.size() + 1);
    for (std::size_t first = code.size(); first-- > 0;) {
        FusionKey key = extend(0, code[first].opcode);
        float chance = code[first].chanceOfPassing;
        costs[first] = 1 + chance * costs[first + 1];
        for (std::size_t length = 2; length <= std::min(code.size() - first, kMaxFusedInstructions) && chance > 0;
             ++length) {
            const std::span<const FusionInput> row = code.subspan(first, length);
            const float chanceOfLast = chance;
            key = extend(key, row.back().opcode);
            chance *= row.back().chanceOfPassing;
            for (std::size_t index = homeOf(key); const Fusion* fusion = entries_[index];
                 index = (index + 1) & (entries_.size() - 1)) {
                if (fusion->pattern.key != key || !matches(fusion->pattern, row)) continue;
                const float cost = 1 - chanceOfLast * savingOf(fusion->pattern) + chance * costs[first + length];
                if (cost > costs[first]) continue;
                costs[first] = cost;
                choices[first] = {fusion, length};
            }
        }
    }
    return choices;
}

} // namespace codicil::vm::interp
