#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {
namespace {

constexpr std::size_t kMaxPredecessors = 32;

/// Whether the block does nothing but compare one of its phis with a constant, and some way in decides the outcome.
bool onlyTestsPhi(const Block* block) {
    const Inst* end = block->end;
    if (!block->body.empty() || end->op != Op::Branch || block->predecessors.size() > kMaxPredecessors) return false;
    const Inst* phi = end->inputs[0];
    return phi->op == Op::Phi && phi->block == block && end->inputs[1]->isConstant() &&
           block->successors[0] != block->successors[1] && std::ranges::count(block->successors, block) == 0 &&
           std::ranges::any_of(phi->inputs,
                               [](const Inst* input) { return input->isConstant() || input->op == Op::Compare; });
}

class Threader {
public:
    explicit Threader(Graph& graph) : graph_(graph), dominators_(graph), isChosen_(graph.blockCount()) {}

    bool run() {
        for (const Block* block : graph_.blocks) {
            // Neighbours wait for the next round, as each changes the other's edges.
            const auto isChosen = [&](const Block* other) { return isChosen_[other->id]; };
            isChosen_[block->id] = onlyTestsPhi(block) && !headsLoop(block) &&
                                   std::ranges::none_of(block->predecessors, isChosen) &&
                                   std::ranges::none_of(block->successors, isChosen);
        }
        forEachUse([&](Inst*&, const Block* home, const Block* user) {
            if (user != home && !successorAbove(home, user)) isChosen_[home->id] = false;
        });
        forEachUse([&](Inst*& input, Block* home, const Block* user) {
            if (user != home) input = copyIn(successorAbove(home, user), input);
        });
        for (const auto& [original, copy] : copies_) copy->block->phis.push_back(copy);

        std::vector<Block*> chosen = graph_.blocks;
        std::erase_if(chosen, [&](const Block* block) { return !isChosen_[block->id]; });
        for (Block* block : chosen) thread(block);
        return !chosen.empty();
    }

private:
    /// Going past it would give the loop several ways in.
    [[nodiscard]] bool headsLoop(const Block* block) const {
        return std::ranges::any_of(block->predecessors,
                                   [&](const Block* from) { return dominators_.dominates(block, from); });
    }

    /// Visits the uses of the phis of chosen blocks. A phi uses its input in the predecessor.
    template <class Visit>
    void forEachUse(const Visit& visit) {
        graph_.forEachInst([&](Inst* inst) {
            for (std::size_t i = 0; i < inst->inputs.size(); ++i)
                if (Inst*& input = inst->inputs[i]; input->op == Op::Phi && isChosen_[input->block->id])
                    visit(input, input->block, inst->op == Op::Phi ? inst->block->predecessors[i] : inst->block);
        });
    }

    /// The successor of `home` that only `home` enters and that dominates `user`; the value can have a new phi there.
    [[nodiscard]] Block* successorAbove(const Block* home, const Block* user) const {
        for (Block* successor : home->successors)
            if (successor->predecessors.size() == 1 && dominators_.dominates(successor, user)) return successor;
        return nullptr;
    }

    Inst* copyIn(Block* block, Inst* phi) {
        graph_.charge(copies_.size() / 16);
        for (const auto& [original, copy] : copies_)
            if (original == phi && copy->block == block) return copy;
        Inst* copy = graph_.newInst(Op::Phi, phi->type, {&phi, 1});
        copy->storage = phi->storage;
        copy->block = block;
        return copies_.emplace_back(phi, copy).second;
    }

    void thread(Block* block) {
        for (std::size_t i = block->predecessors.size(); i-- > 0;) {
            Block* from = block->predecessors[i];
            if (from->end->op != Op::Jump) from = splitEdge(graph_, block, i);
            const auto onThisWay = [&](Inst* value) {
                return value->op == Op::Phi && value->block == block ? value->inputs[i] : value;
            };
            from->end->op = Op::Branch;
            from->end->condition = block->end->condition;
            from->end->inputs = graph_.array<Inst*>(2);
            std::ranges::transform(block->end->inputs, from->end->inputs.begin(), onThisWay);
            from->successors = block->successors;
            for (Block* to : block->successors) {
                const std::size_t like = predecessorIndex(to, block);
                to->predecessors.push_back(from);
                for (Inst* phi : to->phis) {
                    const std::span<Inst*> inputs = graph_.array<Inst*>(phi->inputs.size() + 1);
                    *std::ranges::copy(phi->inputs, inputs.begin()).out = onThisWay(phi->inputs[like]);
                    phi->inputs = inputs;
                }
            }
            removePredecessor(block, from);
        }
    }

    Graph& graph_;
    const Dominators dominators_;
    std::vector<bool> isChosen_;
    std::vector<std::pair<Inst*, Inst*>> copies_;
};

} // namespace

bool threadJumps(Graph& graph) { return std::ranges::any_of(graph.blocks, onlyTestsPhi) && Threader(graph).run(); }

} // namespace codicil::vm::ir
