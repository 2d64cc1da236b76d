#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <algorithm>
#include <utility>

namespace codicil::vm::ir {
namespace {

void removeUnreachableBlocks(Graph& graph) {
    std::vector<bool> isReachable(graph.blockCount());
    for (const Block* block : reversePostorder(graph)) isReachable[block->id] = true;
    std::erase_if(graph.blocks, [&](Block* block) {
        if (isReachable[block->id]) return false;
        for (Block* successor : block->successors)
            if (isReachable[successor->id]) removePredecessor(successor, block);
        return true;
    });
}

/// The only value other than itself that the phi can take, if there is just one.
Inst* soleInput(Inst* phi) {
    Inst* sole = nullptr;
    for (Inst*& input : phi->inputs) {
        input = resolved(input);
        if (input == phi || input == sole) continue;
        const bool isSameAddress = sole && sole->op == Op::LocalAddress && input->op == Op::LocalAddress &&
                                   sole->local == input->local && sole->value == input->value;
        if (sole && !isSameAddress) return nullptr;
        sole = input;
    }
    return sole;
}

void removeTrivialPhis(Graph& graph) {
    std::size_t total = 0;
    for (std::size_t removed = 1; removed != 0; total += removed) {
        removed = 0;
        graph.charge(graph.instCount() / 4);
        for (Block* block : graph.blocks)
            removed += std::erase_if(block->phis, [](Inst* phi) { return (phi->replacement = soleInput(phi)); });
    }
    if (total != 0) applyReplacements(graph);
}

bool skipIfEmpty(Block* block) {
    if (block->isRoot || !block->phis.empty() || !block->body.empty() || block->end->op != Op::Jump) return false;
    Block* target = block->successors[0];
    if (target == block || !target->phis.empty()) return false;
    // A loop in untrusted code must keep a place where it can be aborted.
    if (target->predecessors.size() == 1) target->isAbortPoint |= block->isAbortPoint;
    if (block->isAbortPoint && !target->isAbortPoint && block->predecessors.size() > 1) return false;
    removePredecessor(target, block);
    for (Block* predecessor : block->predecessors) {
        *std::ranges::find(predecessor->successors, block) = target;
        target->predecessors.push_back(predecessor);
    }
    return true;
}

/// Appends the blocks that only this one jumps to, and leaves them without an end.
void absorbSuccessors(Block* block) {
    while (block->end->op == Op::Jump) {
        Block* next = block->successors[0];
        if (next == block || next->predecessors.size() != 1 || next->region != block->region) return;
        for (Inst* inst : next->body) block->body.emplace_back(inst)->block = block;
        block->end = std::exchange(next->end, nullptr);
        block->end->block = block;
        block->isCold |= next->isCold;
        block->weight = std::min(block->weight, next->weight);
        block->successors = next->successors;
        for (Block* successor : block->successors) std::ranges::replace(successor->predecessors, next, block);
    }
}

} // namespace

void linkPredecessors(Graph& graph) {
    // The translator leaves an edge open if it gave up on an instruction halfway.
    Block* deadEnd = graph.blocks.emplace_back(graph.newBlock());
    deadEnd->end = graph.newInst(Op::Unreachable, ValueType::Void);
    for (Block* block : graph.blocks) {
        for (Block*& successor : block->successors) {
            if (!successor) successor = deadEnd;
            successor->predecessors.push_back(block);
        }
    }
}

void cleanControlFlow(Graph& graph) {
    removeUnreachableBlocks(graph);
    removeTrivialPhis(graph);
    std::erase_if(graph.blocks, [&](Block* block) {
        for (const Block* successor : block->successors) graph.charge(successor->predecessors.size() / 32);
        for (const Block* predecessor : block->predecessors) graph.charge(1 + predecessor->successors.size() / 32);
        return skipIfEmpty(block);
    });
    for (Block* block : graph.blocks)
        if (block->end) absorbSuccessors(block);
    std::erase_if(graph.blocks, [](const Block* block) { return !block->end; });
}

} // namespace codicil::vm::ir
