#include "vm/ir/control_flow.h"
#include "vm/ir/fold.h"
#include "vm/optimize/memory_effects.h"
#include "vm/optimize/passes.h"

#include <algorithm>
#include <utility>

namespace codicil::vm::ir {
namespace {

// Both bound the work for each instruction; going past them only misses a chance.
constexpr std::size_t kMaxProbes = 24;
constexpr std::size_t kMaxKnownCells = 24;

/// What makes two instructions compute the same thing.
struct Expression {
    Op op;
    Condition condition = Condition::Eq;
    const Inst* first = nullptr;
    const Inst* second = nullptr;
    const void* operand = nullptr;
    std::uint32_t scale = 0;
    I64 value = 0;

    bool operator==(const Expression&) const = default;

    static Expression of(const Inst* inst) {
        const auto input = [&](std::size_t i) { return i < inst->inputs.size() ? inst->inputs[i] : nullptr; };
        return {
            inst->op,    inst->condition, input(0), input(1), input(2) ? static_cast<void*>(input(2)) : inst->operand,
            inst->scale, inst->value};
    }

    [[nodiscard]] std::size_t hash() const {
        const auto id = [](const Inst* inst) { return inst ? inst->id : 0; };
        return static_cast<std::size_t>(op) + std::size_t{id(first)} * 131 + std::size_t{id(second)} * 8191 +
               reinterpret_cast<std::uintptr_t>(operand) / alignof(void*);
    }
};

class RedundancyRemover {
public:
    explicit RedundancyRemover(Graph& graph)
        : graph_(graph), dominators_(graph), loops_(graph, dominators_), loopWrites_(graph, loops_),
          buckets_(std::bit_ceil(graph.instCount() / 2 + 1), kNoEntry), cellsAtEnd_(graph.blockCount()) {}

    bool run() {
        bool removedEdge = false;
        for (Block* block : dominators_.order()) {
            enter(block);
            for (Inst* phi : block->phis) foldInputs(phi);
            std::erase_if(block->body, [&](Inst* inst) { return isRedundant(inst); });
            removedEdge |= foldTerminator(block);
            cellsAtEnd_[block->id] = std::move(cells_);
        }
        applyReplacements(graph_);
        return removedEdge;
    }

private:
    static constexpr std::uint32_t kNoEntry = ~0U;

    struct Entry {
        Expression expression;
        const Block* block; ///< It holds in all that this block dominates.
        Inst* result;
        std::uint32_t next;
    };

    std::uint32_t& bucketOf(const Expression& expression) {
        return buckets_[expression.hash() & (buckets_.size() - 1)];
    }

    void remember(const Expression& expression, Inst* result) {
        entries_.push_back({expression, block_, result, bucketOf(expression)});
        bucketOf(expression) = static_cast<std::uint32_t>(entries_.size() - 1);
    }

    Inst* recall(const Expression& expression) {
        std::uint32_t index = bucketOf(expression);
        for (std::size_t probes = 0; index != kNoEntry && probes < kMaxProbes; index = entries_[index].next, ++probes)
            if (entries_[index].expression == expression && dominators_.dominates(entries_[index].block, block_))
                return entries_[index].result;
        return nullptr;
    }

    void learn(Condition condition, Inst* a, Inst* b) {
        remember({Op::Compare, condition, a, b}, graph_.int32(1));
        remember({Op::Compare, negated(condition, a->type), a, b}, graph_.int32(0));
        if (condition == Condition::Ne && b->isZero()) remember({Op::CheckNull, Condition::Eq, a}, a);
        if (condition == Condition::LtUn) remember({Op::CheckRange, Condition::Eq, a, b}, a);
        if (condition == Condition::GtUn) remember({Op::CheckRange, Condition::Eq, b, a}, a);
    }

    /// Keeps what all ways in agree on, and no turn of a loop that starts here can change. A predecessor that has not
    /// been visited knows nothing.
    void inheritCells(const Block* block) {
        cells_.clear();
        const Loop* loop = loops_.of(block) && loops_.of(block)->header == block ? loops_.of(block) : nullptr;
        bool isFirst = true;
        for (const Block* predecessor : block->predecessors) {
            if (loop && dominators_.dominates(block, predecessor)) continue;
            const std::vector<Cell>& theirs = cellsAtEnd_[predecessor->id];
            if (std::exchange(isFirst, false)) cells_ = theirs;
            else
                std::erase_if(cells_,
                              [&](const Cell& cell) { return std::ranges::find(theirs, cell) == theirs.end(); });
        }
        if (loop) std::erase_if(cells_, [&](const Cell& cell) { return loopWrites_.mayChange(loop, cell); });
    }

    void enter(Block* block) {
        block_ = block;
        inheritCells(block);
        const Block* dominator = dominators_.parent(block);
        if (block->predecessors.size() != 1 || block->predecessors[0] != dominator) return;
        const Inst* branch = dominator->end;
        if (branch->op != Op::Branch) return;
        Inst* a = branch->inputs[0];
        learn(dominator->successors[0] == block ? branch->condition : negated(branch->condition, a->type), a,
              branch->inputs[1]);
    }

    Inst* foldInputs(Inst* inst) {
        for (Inst*& input : inst->inputs) input = resolved(input);
        return fold(graph_, inst);
    }

    void addCell(const Cell& cell) {
        if (cells_.size() == kMaxKnownCells) cells_.erase(cells_.begin());
        cells_.push_back(cell);
    }

    Inst* trackMemory(Inst* inst) {
        if (inst->op == Op::Load) {
            const Cell wanted = Cell::of(inst, inst);
            for (const Cell& cell : cells_)
                if (cell.base == wanted.base && cell.offset == wanted.offset && cell.storage == wanted.storage)
                    return cell.value;
            addCell(wanted);
        } else if (inst->op == Op::Store) {
            const Cell stored = Cell::of(inst, inst->inputs[1]);
            std::erase_if(cells_, [&](const Cell& cell) { return cell.mayOverlap(stored); });
            if (stored.storage >= Storage::I32) addCell(stored);
        } else if (inst->op == Op::StoreReference) {
            std::erase_if(cells_, [](const Cell& cell) { return !cell.alias || cell.alias == kElementAlias; });
        } else if (inst->writesMemory()) {
            cells_.clear();
        }
        return inst;
    }

    bool isRedundant(Inst* inst) {
        Inst* result = foldInputs(inst);
        if (!result) return true;
        const std::uint8_t traits = infoOf(inst->op).traits;
        if (result == inst && ((traits & ~(kCommutes | kFaults)) == 0 || inst->op == Op::InitializeType)) {
            const Expression expression = Expression::of(inst);
            if (Inst* earlier = recall(expression)) result = earlier;
            else remember(expression, inst);
        }
        if (result == inst && (traits & (kReads | kWrites)) != 0) result = trackMemory(inst);
        if (result != inst) inst->replacement = result;
        return result != inst;
    }

    /// The index of the only successor that can be taken, if there is just one.
    std::optional<std::size_t> certainSuccessor(const Block* block) {
        Inst* end = block->end;
        if (end->op == Op::Switch && end->inputs[0]->isConstant())
            return std::min<std::size_t>(end->inputs[0]->value, block->successors.size() - 1);
        if (end->op != Op::Branch) return std::nullopt;
        if (const std::optional<bool> outcome = foldCondition(graph_, end)) return *outcome ? 0 : 1;
        if (block->successors[0] == block->successors[1]) return 0;
        const Inst* known = recall({Op::Compare, end->condition, end->inputs[0], end->inputs[1]});
        if (known && known->isConstant()) return known->isZero() ? 1 : 0;
        if (end->condition <= Condition::Ne && end->inputs[1]->isZero() &&
            recall({Op::CheckNull, Condition::Eq, end->inputs[0]}))
            return end->condition == Condition::Ne ? 0 : 1;
        return std::nullopt;
    }

    bool foldTerminator(Block* block) {
        foldInputs(block->end);
        const std::optional<std::size_t> taken = certainSuccessor(block);
        if (!taken) return false;
        for (std::size_t i = 0; i < block->successors.size(); ++i)
            if (i != *taken) removePredecessor(block->successors[i], block);
        block->successors.assign(1, static_cast<Block*>(block->successors[*taken]));
        block->end->op = Op::Jump;
        block->end->inputs = {};
        return true;
    }

    Graph& graph_;
    const Dominators dominators_;
    const Loops loops_;
    const LoopWrites loopWrites_;
    Block* block_ = nullptr;
    std::vector<std::uint32_t> buckets_;
    std::vector<Entry> entries_;
    std::vector<Cell> cells_;
    std::vector<std::vector<Cell>> cellsAtEnd_;
};

} // namespace

bool removeRedundancy(Graph& graph) { return RedundancyRemover(graph).run(); }

} // namespace codicil::vm::ir
