#include "vm/ir/loops.h"

namespace codicil::vm::ir {

Loops::Loops(const Graph& graph, const Dominators& dominators) : innermost_(graph.blockCount()) {
    std::vector<Block*> pending;
    for (auto position = dominators.order().rbegin(); position != dominators.order().rend(); ++position) {
        Block* header = *position;
        for (Block* predecessor : header->predecessors)
            if (dominators.dominates(header, predecessor)) pending.push_back(predecessor);
        if (pending.empty()) continue;

        Loop* loop = innermost_[header->id] = &loops_.emplace_back(Loop{header});
        while (!pending.empty()) {
            Block* block = pending.back();
            pending.pop_back();
            Loop* inner = innermost_[block->id];
            while (inner && inner->parent) inner = inner->parent;
            if (inner == loop) continue;
            // A loop that was found earlier is passed in one step.
            if (inner) inner->parent = loop;
            else innermost_[block->id] = loop;
            const auto& predecessors = (inner ? inner->header : block)->predecessors;
            pending.insert(pending.end(), predecessors.begin(), predecessors.end());
        }
    }
}

bool Loops::contains(const Loop* loop, const Block* block) const {
    const Loop* inner = of(block);
    while (inner && inner != loop) inner = inner->parent;
    return inner != nullptr;
}

void Loops::place(const Block* block, Loop* loop) {
    innermost_.resize(std::max<std::size_t>(innermost_.size(), block->id + 1));
    innermost_[block->id] = loop;
}

} // namespace codicil::vm::ir
