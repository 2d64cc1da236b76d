#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {
namespace {

struct WeightedEdge {
    Block* from;
    Block* to;
    float weight;
};

/// Only blocks have weights. An edge has that of a block that it alone enters, or else what its siblings leave.
float weightOf(const Block* from, const Block* to) {
    if (to->predecessors.size() == 1) return std::min(from->weight, to->weight);
    float rest = from->weight;
    float sharers = 0;
    for (const Block* sibling : from->successors) {
        if (sibling->predecessors.size() == 1) rest -= sibling->weight;
        else ++sharers;
    }
    return std::clamp(rest / sharers, 0.0F, to->weight);
}

} // namespace

void markColdBlocks(Graph& graph) {
    const std::vector<Block*> order = reversePostorder(graph);
    for (auto position = order.rbegin(); position != order.rend(); ++position) {
        Block* block = *position;
        const bool goesOn =
            block->end->op == Op::Return || block->end->op == Op::TailCall || block->end->op == Op::Transfer;
        block->isCold |= !goesOn && std::ranges::all_of(block->successors, &Block::isCold);
    }
    for (Block* block : order) {
        block->isCold |= !block->isRoot && std::ranges::all_of(block->predecessors, &Block::isCold);
        if (block->isCold) block->weight = 0;
    }
}

// Blocks are chained along their heaviest forward edges, as Pettis and Hansen do, so that the common path falls
// through.
void orderBlocks(Graph& graph) {
    std::vector<std::uint32_t> position(graph.blockCount());
    std::uint32_t count = 0;
    for (const Block* block : reversePostorder(graph)) position[block->id] = count++;

    std::vector<WeightedEdge> edges;
    for (std::size_t i = 0; i < graph.blocks.size(); ++i) {
        Block* from = graph.blocks[i];
        for (Block* to : from->successors) {
            if (position[to->id] <= position[from->id] || to->isCold != from->isCold || from->end->op == Op::Switch)
                continue;
            // The source's own order breaks ties.
            const bool isAdjacent = i + 1 < graph.blocks.size() && graph.blocks[i + 1] == to;
            edges.push_back({from, to, weightOf(from, to) * (isAdjacent ? 1.05F : 1.0F)});
        }
    }
    std::ranges::stable_sort(edges, std::greater{}, &WeightedEdge::weight);

    std::vector<Block*> next(graph.blockCount());
    std::vector<bool> isChained(graph.blockCount());
    for (const auto& [from, to, weight] : edges) {
        if (next[from->id] || isChained[to->id]) continue;
        next[from->id] = to;
        isChained[to->id] = true;
    }

    std::vector<Block*> heads = std::move(graph.blocks);
    std::erase_if(heads, [&](const Block* block) { return isChained[block->id]; });
    std::stable_partition(heads.begin() + 1, heads.end(), [](const Block* block) { return !block->isCold; });
    graph.blocks.clear();
    for (Block* head : heads)
        for (Block* block = head; block; block = next[block->id]) graph.blocks.push_back(block);
}

} // namespace codicil::vm::ir
