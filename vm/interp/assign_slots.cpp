// Gives every SSA value a slot. Slots are plentiful, so nothing is ever spilled: the aims are that a phi shares a slot
// with its inputs, which saves a move, and that frames stay small.
#include "vm/interp/program.h"

#include <algorithm>
#include <deque>
#include <queue>
#include <utility>

namespace codicil::vm::interp {
namespace {

using ir::Inst;
using Kind = Operand::Kind;

constexpr std::uint32_t kNone = ~0U;
constexpr std::size_t kMaxFrameSize = std::size_t{1} << 30;

/// Instruction n reads at 2n and writes at 2n + 1. A range includes both of its ends.
struct Range {
    std::uint32_t from, to;
};

/// A value, or several that share a slot.
struct Lifetime {
    std::uint32_t leader;
    std::uint32_t definingBlock = kNone;
    std::uint32_t definition = 0;
    std::uint32_t offset = kNone;
    bool isReadOnly = false; ///< A parameter that shares its eight bytes with another.
    std::vector<Range> ranges = {};
};

struct Use {
    std::uint32_t value, block, position;
    auto operator<=>(const Use&) const = default;
};

bool overlap(const std::vector<Range>& a, const std::vector<Range>& b) {
    for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
        if (x->to < y->from) ++x;
        else if (y->to < x->from) ++y;
        else return true;
    }
    return false;
}

bool startsEarlier(const Range& a, const Range& b) { return a.from < b.from; }

class SlotAssigner {
public:
    explicit SlotAssigner(Program& program)
        : program_(program), graph_(program.graph), indexOfValue_(graph_.instCount(), kNone) {}

    void run() {
        findDefinitionsAndUses();
        countLocalUses();
        buildRanges();
        coalescePhis();
        frameSize_ = graph_.fixedSize;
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

    Lifetime& define(std::uint32_t id, std::uint32_t block, std::uint32_t position) {
        Lifetime& value = values_[indexOf(id)];
        value.definingBlock = block;
        value.definition = position;
        return value;
    }

    void findDefinitionsAndUses() {
        std::uint32_t position = 0;
        for (std::uint32_t index = 0; index < program_.blocks.size(); ++index) {
            const ProgramBlock& block = program_.blocks[index];
            const std::uint32_t start = position;
            for (const Inst* phi : block.source->phis) define(phi->id, index, start);
            for (const Instruction& instruction : block.instructions) {
                position += 2;
                const std::span<const OperandInfo> roles = infoOf(instruction.opcode).operands;
                for (std::size_t i = 0; i < roles.size(); ++i) {
                    const Operand& operand = instruction.operands[i];
                    if (operand.kind != Kind::Value) continue;
                    if (roles[i].role == Role::Out || roles[i].role == Role::Result)
                        define(operand.id, index, position + 1);
                    else uses_.push_back({indexOf(operand.id), index, position});
                }
            }
            extents_.push_back({start, position + 2});
            position += 4;
        }
        for (const Inst* inst : graph_.blocks.front()->body) {
            if (inst->op != ir::Op::Parameter) continue;
            Lifetime& value = define(inst->id, 0, 0);
            value.offset = inst->local->offset + static_cast<std::uint32_t>(inst->value);
            value.isReadOnly = inst->value % 8 != 0 ||
                               (sizeOf(inst->storage) < 8 && inst->value + sizeOf(inst->storage) < inst->local->size);
        }
        forEachPhiInput([&](const Inst*, const Inst* input, std::uint32_t from) {
            uses_.push_back({indexOf(input->id), from, extents_[from].to});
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
        for (const auto& [value, block, position] : uses_) {
            const bool isLocal = block == values_[value].definingBlock && position != extents_[block].to;
            counts[value] = isLocal ? std::min<std::uint8_t>(counts[value] + 1, kMany) : kMany;
        }
        for (ProgramBlock& block : program_.blocks)
            for (Instruction& instruction : block.instructions)
                if (const auto roles = infoOf(instruction.opcode).operands;
                    !roles.empty() && roles[0].role == Role::Out && instruction.operands[0].kind == Kind::Value)
                    instruction.localUses = counts[indexOf(instruction.operands[0].id)] % kMany;
    }

    /// Walks back from each use to the definition.
    void buildRanges() {
        std::ranges::sort(uses_);
        std::vector<std::uint32_t> liveIn(program_.blocks.size(), kNone);
        std::vector<Use> pending;
        for (const Use& first : uses_) {
            Lifetime& value = values_[first.value];
            for (pending.push_back(first); !pending.empty();) {
                const Use use = pending.back();
                pending.pop_back();
                graph_.charge(1);
                graph_.chargeMemory(sizeof(Range));
                const bool isDefinedHere = use.block == value.definingBlock;
                value.ranges.push_back({isDefinedHere ? value.definition : extents_[use.block].from, use.position});
                if (isDefinedHere || std::exchange(liveIn[use.block], use.value) == use.value) continue;
                for (const ir::Block* predecessor : program_.blocks[use.block].source->predecessors) {
                    const std::uint32_t index = program_.indexOfBlock[predecessor->id];
                    pending.push_back({use.value, index, extents_[index].to});
                }
            }
        }
        for (Lifetime& value : values_) {
            std::vector<Range>& ranges = value.ranges;
            if (ranges.empty()) ranges.push_back({value.definition, value.definition});
            std::ranges::sort(ranges, startsEarlier);
            std::size_t kept = 0;
            for (const Range& range : ranges) {
                if (range.from <= ranges[kept].to) ranges[kept].to = std::max(ranges[kept].to, range.to);
                else ranges[++kept] = range;
            }
            ranges.resize(kept + 1);
        }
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
                const auto middle = a.ranges.insert(a.ranges.end(), b.ranges.begin(), b.ranges.end());
                std::inplace_merge(a.ranges.begin(), middle, a.ranges.end(), startsEarlier);
                a.offset = std::min(a.offset, b.offset);
                b.leader = a.leader;
                b.ranges = {};
            });
        }
    }

    std::uint32_t grow(std::size_t size) {
        if (frameSize_ + size > kMaxFrameSize)
            fail(FailureKind::BadImage, "a method needs a frame of over {} bytes", kMaxFrameSize);
        return std::exchange(frameSize_, static_cast<std::uint32_t>(frameSize_ + alignUp(size, ir::kSlotSize)));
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
            value->offset = isOneFree ? occupied.top().second : grow(ir::kSlotSize);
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
        while (!moves.empty()) {
            auto ready = std::ranges::find_if(moves, [&](const Move& move) {
                return graph_.charge(1 + moves.size() / 64), std::ranges::count(moves, move.to, &Move::from) == 0;
            });
            if (ready == moves.end()) {
                // Only cycles remain; parking one value opens its cycle up.
                if (scratch_ == kNone) scratch_ = grow(ir::kSlotSize);
                ready = moves.begin();
                emit({scratch_, ready->to});
                for (Move& move : moves)
                    if (move.from == ready->to) move.from = scratch_;
            }
            emit(*ready);
            moves.erase(ready);
        }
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

    std::uint32_t place(ir::Local* local) {
        if (local->offset == ir::Local::kUnplaced) local->offset = grow(local->size);
        return local->offset;
    }

    void resolveOperands() {
        for (const ir::Region* region : graph_.regions) place(region->state);
        forEachOperand([&](Operand& operand) {
            if (operand.kind == Kind::Value) operand = {Kind::Frame, leaderOf(operand.id).offset, operand.number};
            if (operand.kind == Kind::Local)
                operand = {Kind::Frame, static_cast<std::uint32_t>(place(graph_.locals[operand.id]) + operand.number)};
        });
        program_.windowOffset = frameSize_ + sizeof(FrameHeader);
        forEachOperand([&](Operand& operand) {
            if (operand.kind == Kind::Window)
                operand = {Kind::Frame, static_cast<std::uint32_t>(program_.windowOffset + operand.number)};
        });
    }

    Program& program_;
    ir::Graph& graph_;
    std::vector<std::uint32_t> indexOfValue_;
    std::deque<Lifetime> values_;
    std::vector<Use> uses_;
    std::vector<Range> extents_; ///< Of each block: its phis are defined at the start, its successors' read at the end.
    std::uint32_t frameSize_ = 0;
    std::uint32_t scratch_ = kNone;
};

} // namespace

void assignSlots(Program& program) { SlotAssigner(program).run(); }

} // namespace codicil::vm::interp
