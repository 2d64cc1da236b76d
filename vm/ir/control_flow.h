#pragma once

#include "vm/ir/graph.h"

namespace codicil::vm::ir {

/// The blocks that some root reaches, each after all of its predecessors but those on back edges.
std::vector<Block*> reversePostorder(const Graph& graph);

/// Removes one edge's entry from the predecessors and the phis of `to`.
void removePredecessor(Block* to, Block* from);

/// The position in `to->predecessors` of an edge from `from`.
std::size_t predecessorIndex(const Block* to, const Block* from);

/// Puts a new, empty block on the edge from the predecessor at `index`, and returns it.
Block* splitEdge(Graph& graph, Block* to, std::size_t index);

/// Points every input at the value that has replaced it.
void applyReplacements(Graph& graph);

/// The dominator forest; each root of the graph heads a tree, and so does a block that two roots reach separately.
class Dominators {
public:
    explicit Dominators(const Graph& graph);

    [[nodiscard]] bool dominates(const Block* a, const Block* b) const {
        return nodes_[a->id].enter <= nodes_[b->id].enter && nodes_[b->id].enter < nodes_[a->id].leave;
    }
    /// Null for the head of a tree.
    [[nodiscard]] Block* parent(const Block* block) const { return nodes_[block->id].parent; }
    /// Reverse postorder.
    [[nodiscard]] const std::vector<Block*>& order() const { return order_; }

private:
    struct Node {
        Block* parent = nullptr;
        std::uint32_t position = 0; ///< In order_, from 1; 0 until the block has been reached.
        std::uint32_t enter = 0;
        std::uint32_t leave = 0;
    };

    Block* commonDominator(const Graph& graph, Block* a, Block* b) const;

    std::vector<Block*> order_;
    std::vector<Node> nodes_;
};

} // namespace codicil::vm::ir
