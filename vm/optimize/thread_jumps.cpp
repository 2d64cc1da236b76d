#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {
namespace {

/// Whether the block does nothing but compare its one phi, which nothing else uses, with a constant.
bool onlyTestsPhi(const Block* block, const std::vector<std::uint32_t>& useCounts) {
    const Inst* end = block->end;
    return block->phis.size() == 1 && block->body.empty() && end->op == Op::Branch &&
           end->inputs[0] == block->phis[0] && end->inputs[1]->isConstant() && useCounts[block->phis[0]->id] == 1 &&
           std::ranges::count(block->successors, block) == 0;
}

/// Gives `to` an edge from `from` that carries what the edge from `like` does.
void addEdgeLike(Graph& graph, Block* from, Block* to, const Block* like) {
    const std::size_t index = predecessorIndex(to, like);
    to->predecessors.push_back(from);
    for (Inst* phi : to->phis) {
        const std::span<Inst*> inputs = graph.array<Inst*>(phi->inputs.size() + 1);
        *std::ranges::copy(phi->inputs, inputs.begin()).out = phi->inputs[index];
        phi->inputs = inputs;
    }
}

} // namespace

bool threadJumps(Graph& graph) {
    constexpr std::size_t kMaxPredecessors = 32;
    std::vector<std::uint32_t> useCounts(graph.instCount());
    graph.forEachInst([&](const Inst* inst) {
        for (const Inst* input : inst->inputs) ++useCounts[input->id];
    });

    bool changed = false;
    for (Block* block : graph.blocks) {
        if (block->predecessors.size() > kMaxPredecessors || !onlyTestsPhi(block, useCounts)) continue;
        for (std::size_t i = block->predecessors.size(); i-- > 0;) {
            Block* from = block->predecessors[i];
            if (from->end->op != Op::Jump) continue;
            Inst* inputs[] = {block->phis[0]->inputs[i], block->end->inputs[1]};
            from->end->op = Op::Branch;
            from->end->condition = block->end->condition;
            from->end->inputs = graph.array<Inst*>(2);
            std::ranges::copy(inputs, from->end->inputs.begin());
            from->successors = block->successors;
            for (Block* to : block->successors) addEdgeLike(graph, from, to, block);
            removePredecessor(block, from);
            changed = true;
        }
    }
    return changed;
}

} // namespace codicil::vm::ir
