// A method on its way from IR to machine code. An architecture selects nodes and emits them; in between, registers and
// the frame are dealt with alike for all.
#pragma once

#include "vm/ir/live_ranges.h"

namespace codicil::jit {

using vm::I32, vm::I64, vm::U32, vm::U64, vm::ValueType;
namespace ir = vm::ir;

inline constexpr std::uint32_t kNoValue = ~0U;

/// An argument that is one scalar, and lies in one of the first slots, travels in a register between compiled methods.
inline constexpr std::uint32_t kRegisterSlots = 6;

constexpr bool isFloat(ValueType type) { return type == ValueType::F32 || type == ValueType::F64; }

struct Operand {
    enum class Kind : std::uint8_t { None, Value, Constant, Local };

    Kind kind = Kind::None;
    ValueType type = ValueType::I64;
    std::uint32_t id = 0; ///< Of the value, or of the ir::Local whose address this is.
    I64 number = 0;       ///< The constant, or an offset into the local.

    [[nodiscard]] bool isConstant() const { return kind == Kind::Constant; }
};

/// Which registers a node may change, besides its result and the scratch registers.
enum class Clobber : std::uint8_t { None, Volatile, All };

struct Node {
    const ir::Inst* inst; ///< Null for a copy.
    std::uint32_t result = kNoValue;
    std::span<Operand> inputs = {};
    Clobber clobber = Clobber::None;
    /// For the architecture's own use.
    std::uint8_t form = 0, scale = 1;
    I32 offset = 0, secondOffset = 0;
};

struct Phi {
    std::uint32_t result;
    std::span<Operand> inputs; ///< In the order of the block's predecessors.
};

struct LirBlock {
    const ir::Block* source;
    std::vector<Phi> phis = {};
    std::vector<Node> nodes = {}; ///< The last is its terminator.
    bool polls = false;           ///< It heads a loop.
};

/// A value that is in the frame, or in the register of its slot, on entry.
struct Parameter {
    std::uint32_t value;
    const ir::Inst* inst;
};

struct Function {
    ir::Graph& graph;
    std::vector<LirBlock> blocks = {};            ///< In the order of the final code.
    std::vector<std::uint32_t> indexOfBlock = {}; ///< By the id of an ir::Block.
    std::vector<ValueType> types = {};            ///< By value.
    std::vector<Parameter> parameters = {};
    std::uint32_t argumentsSize = 0; ///< The most that any callee takes.

    std::uint32_t newValue(ValueType type) {
        types.push_back(type);
        return static_cast<std::uint32_t>(types.size() - 1);
    }
    LirBlock& blockOf(const ir::Block* block) { return blocks[indexOfBlock[block->id]]; }
};

/// Marks the blocks that poll. Gives each innermost loop copies of the values that it only reads, which can then have
/// registers there and none elsewhere.
void prepareLoops(Function& function);

} // namespace codicil::jit
