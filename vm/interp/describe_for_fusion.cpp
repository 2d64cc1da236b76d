#include "vm/interp/conditions.h"
#include "vm/interp/fusions.h"

namespace codicil::vm::interp {
namespace {

constexpr std::uint32_t kNoSlot = ~0U;

/// The slots that an instruction reads and writes.
struct Slots {
    std::array<std::uint32_t, kMaxWiredInputs> inputs{kNoSlot, kNoSlot, kNoSlot};
    std::uint32_t result = kNoSlot;
    bool rereadsInputs = false; ///< A slow path may read them again.

    explicit Slots(const Instruction& instruction) {
        const OpcodeInfo& info = infoOf(instruction.opcode);
        std::size_t count = 0;
        for (std::size_t i = 0; i < info.operands.size(); ++i) {
            const Role role = info.operands[i].role;
            if (role == Role::Out) result = instruction.operands[i].id;
            if (isInput(role) && count < inputs.size()) inputs[count++] = instruction.operands[i].id;
            rereadsInputs |= role == Role::In && info.hasSlowPath;
        }
    }
};

bool accessesField(Opcode opcode) {
    return (opcode >= Opcode::LoadFieldI8 && opcode < Opcode::LoadStaticI8) || opcode == Opcode::StoreMemberRef;
}

} // namespace

std::vector<FusionInput> describeForFusion(std::span<const Instruction> code) {
    const std::vector<Slots> slots(code.begin(), code.end());
    std::vector<FusionInput> inputs;
    std::vector<std::uint8_t> wiredUses(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
        const Opcode opcode = code[i].opcode;
        const float chance = !canFuseOnward(opcode)         ? 0
                             : !isConditionalBranch(opcode) ? 1
                             : code[i].branchesBack         ? 0.15F
                                                            : 0.8F;
        FusionInput& input = inputs.emplace_back(FusionInput{representativeOf(opcode), chance});
        for (std::size_t n = 0; n < kMaxWiredInputs && slots[i].inputs[n] != kNoSlot; ++n) {
            // After a slow path the instructions go on one by one, and read their slots.
            bool mayBeReadFromSlot = slots[i].rereadsInputs;
            for (std::size_t back = 1; back <= std::min(i, kMaxFusedInstructions - 1); ++back) {
                const std::size_t earlier = i - back;
                if (slots[earlier].result == slots[i].inputs[n]) {
                    input.results |= back << 4 * n;
                    if (!mayBeReadFromSlot && ++wiredUses[earlier] == code[earlier].localUses)
                        inputs[earlier].droppableUses = code[earlier].localUses;
                    break;
                }
                if (n == 0 && input.sharedInput == 0 && accessesField(opcode) && accessesField(code[earlier].opcode) &&
                    slots[earlier].inputs[0] == slots[i].inputs[0])
                    input.sharedInput = kSharesInput + back;
                mayBeReadFromSlot |= infoOf(code[earlier].opcode).hasSlowPath;
            }
        }
    }
    return inputs;
}

} // namespace codicil::vm::interp
