#include "vm/ir/control_flow.h"

#include <algorithm>

namespace codicil::vm::ir {

std::vector<Block*> reversePostorder(const Graph& graph) {
    std::vector<Block*> order;
    order.reserve(graph.blocks.size());
    std::vector<bool> seen(graph.blockCount());
    std::vector<std::pair<Block*, std::size_t>> path;
    for (auto root = graph.blocks.rbegin(); root != graph.blocks.rend(); ++root) {
        if ((*root)->isRoot) path.emplace_back(*root, 0);
        while (!path.empty()) {
            auto& [block, next] = path.back();
            if (next == block->successors.size()) {
                order.push_back(block);
                path.pop_back();
            } else if (Block* successor = block->successors[next++]; !seen[successor->id]) {
                seen[successor->id] = true;
                path.emplace_back(successor, 0);
            }
        }
    }
    std::ranges::reverse(order);
    return order;
}

std::size_t predecessorIndex(const Block* to, const Block* from) {
    return std::ranges::find(to->predecessors, from) - to->predecessors.begin();
}

void removePredecessor(Block* to, Block* from) {
    const std::size_t index = predecessorIndex(to, from);
    to->predecessors[index] = to->predecessors.back();
    to->predecessors.pop_back();
    for (Inst* phi : to->phis) {
        phi->inputs[index] = phi->inputs.back();
        phi->inputs = phi->inputs.first(phi->inputs.size() - 1);
    }
}

Block* splitEdge(Graph& graph, Block* to, std::size_t index) {
    Block* from = to->predecessors[index];
    Block* block = to->predecessors[index] = graph.newBlock();
    block->weight = std::min(from->weight, to->weight);
    block->isCold = from->isCold;
    block->region = to->region;
    block->end = graph.newInst(Op::Jump, ValueType::Void);
    block->end->block = block;
    block->end->site = from->end->site;
    block->successors.push_back(to);
    block->predecessors.push_back(from);
    *std::ranges::find(from->successors, to) = block;
    graph.blocks.insert(std::ranges::find(graph.blocks, to), block);
    return block;
}

void applyReplacements(Graph& graph) {
    graph.forEachInst([](Inst* inst) {
        for (Inst*& input : inst->inputs) input = resolved(input);
    });
}

Block* Dominators::commonDominator(const Graph& graph, Block* a, Block* b) const {
    std::size_t steps = 0;
    for (; a && b && a != b; ++steps) {
        if (nodes_[a->id].position > nodes_[b->id].position) a = parent(a);
        else b = parent(b);
    }
    graph.charge(steps / 4);
    return a == b ? a : nullptr;
}

// The iterative algorithm of Cooper, Harvey and Kennedy, with null as a virtual root above the real ones.
Dominators::Dominators(const Graph& graph) : order_(reversePostorder(graph)), nodes_(graph.blockCount()) {
    for (bool changed = true; changed;) {
        changed = false;
        graph.charge(order_.size() / 4);
        std::uint32_t position = 0;
        for (Block* block : order_) {
            Block* dominator = nullptr;
            bool isFirst = true;
            for (Block* predecessor : block->predecessors) {
                if (nodes_[predecessor->id].position == 0) continue;
                dominator = isFirst ? predecessor : commonDominator(graph, dominator, predecessor);
                isFirst = false;
            }
            Node& node = nodes_[block->id];
            changed |= node.position == 0 || node.parent != dominator;
            node.parent = dominator;
            node.position = ++position;
        }
    }

    // Number each tree in preorder: first the size of every subtree, then its interval.
    std::vector<std::uint32_t> sizes(nodes_.size(), 1);
    for (auto block = order_.rbegin(); block != order_.rend(); ++block)
        if (const Block* dominator = parent(*block)) sizes[dominator->id] += sizes[(*block)->id];
    std::uint32_t nextTree = 0;
    for (const Block* block : order_) {
        Node& node = nodes_[block->id];
        std::uint32_t& next = node.parent ? nodes_[node.parent->id].leave : nextTree;
        node.enter = next;
        node.leave = next + 1;
        next += sizes[block->id];
    }
}

} // namespace codicil::vm::ir
