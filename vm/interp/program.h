// A method on its way from IR to threaded code: opcodes are chosen, then values get slots, then all is encoded.
#pragma once

#include "vm/interp/fusions.h"
#include "vm/runtime/code.h"

namespace codicil::vm::interp {

struct Operand {
    enum class Kind : std::uint8_t {
        Value,  ///< `id` is an SSA value, until slots are assigned; then it is a Frame operand.
        Local,  ///< `id` is an ir::Local; likewise.
        Window, ///< In the callee's arguments; likewise.
        Frame,  ///< `id` is an offset.
        Immediate,
        Block, ///< `id` is an index into Program::blocks.
    };

    Kind kind;
    std::uint32_t id = 0;
    /// An immediate; an offset into a local or the window; or, with a piece's value, where that goes.
    I64 number = 0;
};

struct Instruction {
    Opcode opcode;
    ir::Site site;
    std::span<Operand> operands;
    std::uint8_t localUses = 0; ///< Of its result, if they are all in its own block.
    bool branchesBack = false;
};

struct ProgramBlock {
    const ir::Block* source; ///< Null for a block that only holds the moves of an edge.
    std::vector<Instruction> instructions = {};
    /// A conditional branch, if it is the last instruction, goes to the first of these; control then falls to the last.
    /// After a Switch, each gets a Jump.
    std::vector<std::uint32_t> successors = {};
};

struct Program {
    ir::Graph& graph;
    std::vector<ProgramBlock> blocks = {};        ///< In the order of the final code.
    std::vector<std::uint32_t> indexOfBlock = {}; ///< By the id of an ir::Block.
    std::uint32_t argumentsSize = 0;              ///< The most that any callee takes.
    std::uint32_t windowOffset = 0;
    std::vector<FusionInput> fusionInputs = {}; ///< Of the encoded instructions, if the code is hot.

    Instruction make(Opcode opcode, ir::Site site, std::span<const Operand> operands);
    Instruction make(Opcode opcode, ir::Site site, std::initializer_list<Operand> operands) {
        return make(opcode, site, {operands.begin(), operands.size()});
    }
    /// Puts a Constant or a LocalAddress, which have no slot of their own, into `to`.
    Instruction materialize(const ir::Inst* value, Operand to);
};

inline bool needsNoSlot(const ir::Inst* value) {
    return value->op == ir::Op::Constant || value->op == ir::Op::LocalAddress;
}

Program selectInstructions(Domain& domain, ir::Graph& graph);
void assignSlots(Program& program);
std::vector<FusionInput> describeForFusion(std::span<const Instruction> code);
const Code* encode(Domain& domain, Program& program, const TranslationRequest& request);

} // namespace codicil::vm::interp
