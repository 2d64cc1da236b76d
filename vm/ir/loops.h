#pragma once

#include "vm/ir/control_flow.h"

#include <deque>

namespace codicil::vm::ir {

/// A natural loop: the blocks from which a back edge to `header` is reached without passing it.
struct Loop {
    Block* header;
    Loop* parent = nullptr;
};

class Loops {
public:
    Loops(const Graph& graph, const Dominators& dominators);

    /// The innermost loop that holds the block, or null.
    [[nodiscard]] Loop* of(const Block* block) const {
        return block->id < innermost_.size() ? innermost_[block->id] : nullptr;
    }
    [[nodiscard]] bool contains(const Loop* loop, const Block* block) const;
    /// Inner loops come first.
    [[nodiscard]] const std::deque<Loop>& all() const { return loops_; }

    /// For a block that is added later.
    void place(const Block* block, Loop* loop);

private:
    std::deque<Loop> loops_;
    std::vector<Loop*> innermost_;
};

} // namespace codicil::vm::ir
