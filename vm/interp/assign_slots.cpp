// Gives every SSA value a slot. Slots are plentiful, so nothing is ever spilled: the aims are that a phi shares a slot
// with its inputs, which saves a move, and that frames stay small.
#include "vm/interp/program.h"
#include "vm/ir/live_ranges.h"

#include <algorithm>
#include <deque>
#include <queue>
#include <utility>

namespace codicil::vm::interp {
namespace {

using ir::Inst;
using Kind = Operand::Kind;

constexpr std::uint32_t kNone = ~0U;

/// A value, or several that share a slot.
struct Lifetime {
    std::uint32_t leader;

    std::uint32_t offset = kNone;
    bool isReadOnly = false; ///< A parameter that shares its eight bytes with another.
    ir::Ranges ranges = {};
};

class SlotAssigner {
public:
    explicit SlotAssigner(Program& program)
        : program_(program), graph_(program.graph), indexOfValue_(graph_.instCount(), kNone), live_(graph_),
          frame_(graph_.fixedSize) {}

    void run() {
        findDefinitionsAndUses();
        countLocalUses();
        buildRanges();
        coalescePhis();

        placeValues();
        insertEdgeMoves();
        resolveOperands();
    }

private:
    std::uint32_t indexOf(std::uint32_t id) {
        if (indexOfValue_[id] == kNone) {
            indexOfValue_[id] = static_cast<std::uint32_t>(values_.size());
            values_.push_back({indexOfValue_[id]});
        }
        return indexOfValue_[id];
    }

    Lifetime& leaderOf(std::uint32_t id) {
        std::uint32_t index = indexOf(id);
        while (values_[index].leader != index) index = values_[index].leader = values_[values_[index].leader].leader;
        return values_[index];
    }

    Lifetime& define(std::uint32_t id, const ir::Block* block, std::uint32_t position) {
        live_.define({indexOf(id), block, position});
        return values_[indexOf(id)];
    }

    void findDefinitionsAndUses() {
        std::uint32_t position = 0;
        for (const ProgramBlock& block : program_.blocks) {
            const std::uint32_t start = position;
            for (const Inst* phi : block.source->phis) define(phi->id, block.source, start);
            for (const Instruction& instruction : block.instructions) {
                position += 2;
                const std::span<const OperandInfo> roles = infoOf(instruction.opcode).operands;
                for (std::size_t i = 0; i < roles.size(); ++i) {
                    const Operand& operand = instruction.operands[i];
                    if (operand.kind != Kind::Value) continue;
                    if (roles[i].role == Role::Out || roles[i].role == Role::Result)
                        define(operand.id, block.source, position + 1);
                    else live_.use({indexOf(operand.id), block.source, position});
                }
            }
            live_.setExtent(block.source, {start, position + 2});
            position += 4;
        }
        for (const Inst* inst : graph_.blocks.front()->body) {
            if (inst->op != ir::Op::Parameter) continue;
            Lifetime& value = define(inst->id, graph_.blocks.front(), 0);
            value.offset = inst->local->offset + static_cast<std::uint32_t>(inst->value);
            value.isReadOnly = inst->value % 8 != 0 ||
                               (sizeOf(inst->storage) < 8 && inst->value + sizeOf(inst->storage) < inst->local->size);
        }
        forEachPhiInput([&](const Inst*, const Inst* input, std::uint32_t from) {
            const ir::Block* source = program_.blocks[from].source;
            live_.use({indexOf(input->id), source, live_.extentOf(source).to});
        });
    }

    template <class Visit>
    void forEachPhiInput(const Visit& visit) {
        for (const ir::Block* block : graph_.blocks)
            for (const Inst* phi : block->phis)
                for (std::size_t i = 0; i < phi->inputs.size(); ++i)
                    if (!needsNoSlot(phi->inputs[i]))
                        visit(phi, phi->inputs[i], program_.indexOfBlock[block->predecessors[i]->id]);
    }

    void countLocalUses() {
        constexpr std::uint8_t kMany = 100;
        std::vector<std::uint8_t> counts(values_.size());
        for (const auto& [value, block, position] : live_.uses()) {
            const bool isLocal = block == live_.definitionOf(value).block && position != live_.extentOf(block).to;
            counts[value] = isLocal ? std::min<std::uint8_t>(counts[value] + 1, kMany) : kMany;
        }
        for (ProgramBlock& block : program_.blocks)
            for (Instruction& instruction : block.instructions)
                if (const auto roles = infoOf(instruction.opcode).operands;
                    !roles.empty() && roles[0].role == Role::Out && instruction.operands[0].kind == Kind::Value)
                    instruction.localUses = counts[indexOf(instruction.operands[0].id)] % kMany;
    }

    void buildRanges() {
        for (std::size_t index = 0; ir::Ranges & ranges : live_.build()) values_[index++].ranges = std::move(ranges);
    }

    void coalescePhis() {
        // A move costs most on a back edge, and least on a cold one.
        for (const int priority : {0, 1, 2}) {
            forEachPhiInput([&](const Inst* phi, const Inst* input, std::uint32_t from) {
                const bool isBackEdge = from >= program_.indexOfBlock[phi->block->id];
                if (priority != (program_.blocks[from].source->isCold ? 2 : isBackEdge ? 0 : 1)) return;
                Lifetime& a = leaderOf(phi->id);
                Lifetime& b = leaderOf(input->id);
                graph_.charge(1 + (a.ranges.size() + b.ranges.size()) / 16);
                if (&a == &b || a.isReadOnly || b.isReadOnly || (a.offset != kNone && b.offset != kNone) ||
                    overlap(a.ranges, b.ranges))
                    return;
                moveInto(a.ranges, b.ranges);
                a.offset = std::min(a.offset, b.offset);
                b.leader = a.leader;
            });
        }
    }

    /// A linear scan over the hulls of the lifetimes.
    void placeValues() {
        std::vector<Lifetime*> order;
        for (Lifetime& value : values_)
            if (!value.ranges.empty() && value.offset == kNone) order.push_back(&value);
        std::ranges::sort(order, {}, [](const Lifetime* value) { return value->ranges.front().from; });

        using Occupant = std::pair<std::uint32_t, std::uint32_t>; // The end of its hull, and its offset.
        std::priority_queue<Occupant, std::vector<Occupant>, std::greater<>> occupied;
        for (Lifetime* value : order) {
            const bool isOneFree = !occupied.empty() && occupied.top().first < value->ranges.front().from;
            value->offset = isOneFree ? occupied.top().second : frame_.grow(ir::kSlotSize);
            if (isOneFree) occupied.pop();
            occupied.emplace(value->ranges.back().to, value->offset);
        }
    }

    /// The phis of one edge, as moves that can run in order.
    std::vector<Instruction> edgeMoves(const ir::Block& to, std::size_t predecessor) {
        struct Move {
            std::uint32_t to, from;
        };
        std::vector<Move> moves;
        for (const Inst* phi : to.phis) {
            const Inst* input = phi->inputs[predecessor];
            if (!needsNoSlot(input) && &leaderOf(phi->id) != &leaderOf(input->id) &&
                leaderOf(phi->id).offset != leaderOf(input->id).offset)
                moves.push_back({leaderOf(phi->id).offset, leaderOf(input->id).offset});
        }

        std::vector<Instruction> instructions;
        const auto emit = [&](Move move) {
            instructions.push_back(program_.make(Opcode::Move, {}, {{Kind::Frame, move.to}, {Kind::Frame, move.from}}));
        };
        ir::orderMoves(graph_, std::move(moves), emit, [&](const Move& move) {
            if (scratch_ == kNone) scratch_ = frame_.grow(ir::kSlotSize);
            emit({scratch_, move.to});
            return scratch_;
        });
        for (const Inst* phi : to.phis)
            if (const Inst* input = phi->inputs[predecessor]; needsNoSlot(input))
                instructions.push_back(program_.materialize(input, {Kind::Value, phi->id}));
        return instructions;
    }

    void insertEdgeMoves() {
        for (const ir::Block* to : graph_.blocks) {
            const std::uint32_t target = program_.indexOfBlock[to->id];
            for (std::size_t i = 0; i < to->predecessors.size() && !to->phis.empty(); ++i) {
                std::vector<Instruction> moves = edgeMoves(*to, i);
                ProgramBlock& from = program_.blocks[program_.indexOfBlock[to->predecessors[i]->id]];
                if (from.source->end->op == ir::Op::Jump) {
                    from.instructions.insert(from.instructions.end(), moves.begin(), moves.end());
                } else if (!moves.empty()) {
                    *std::ranges::find(from.successors, target) = static_cast<std::uint32_t>(program_.blocks.size());
                    program_.blocks.push_back({nullptr, std::move(moves), {target}});
                }
            }
        }
    }

    template <class Visit>
    void forEachOperand(const Visit& visit) {
        for (ProgramBlock& block : program_.blocks)
            for (Instruction& instruction : block.instructions)
                for (Operand& operand : instruction.operands) visit(operand);
    }

    void resolveOperands() {
        for (const ir::Region* region : graph_.regions) frame_.place(region->state);
        forEachOperand([&](Operand& operand) {
            if (operand.kind == Kind::Value) operand = {Kind::Frame, leaderOf(operand.id).offset, operand.number};
            if (operand.kind == Kind::Local)
                operand = {Kind::Frame,
                           static_cast<std::uint32_t>(frame_.place(graph_.locals[operand.id]) + operand.number)};
        });
        program_.windowOffset = frame_.windowOffset();
        forEachOperand([&](Operand& operand) {
            if (operand.kind == Kind::Window)
                operand = {Kind::Frame, static_cast<std::uint32_t>(program_.windowOffset + operand.number)};
        });
    }

    Program& program_;
    ir::Graph& graph_;
    std::vector<std::uint32_t> indexOfValue_;
    std::deque<Lifetime> values_;
    ir::LiveRanges live_;
    FrameLayout frame_;
    std::uint32_t scratch_ = kNone;
};

} // namespace

void assignSlots(Program& program) { SlotAssigner(program).run(); }

} // namespace codicil::vm::interp
