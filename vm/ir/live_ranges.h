// Where each value is live in a linear order of the code, for the back ends.
#pragma once

#include "vm/ir/graph.h"

namespace codicil::vm::ir {

/// Instruction n reads at 2n and writes at 2n + 1. A range includes both of its ends.
struct Range {
    std::uint32_t from, to;
};

/// Ascending, and apart.
using Ranges = std::vector<Range>;

bool overlap(const Ranges& a, const Ranges& b);
/// They must not overlap. `from` is left empty.
void moveInto(Ranges& to, Ranges& from);

class LiveRanges {
public:
    struct Occurrence {
        std::uint32_t value;
        const Block* block;
        std::uint32_t position;
    };

    explicit LiveRanges(Graph& graph) : graph_(graph), extents_(graph.blockCount()) {}

    /// A block's phis are defined at its start, and those of its successors are read at its end.
    void setExtent(const Block* block, Range extent) { extents_[block->id] = extent; }
    [[nodiscard]] Range extentOf(const Block* block) const { return extents_[block->id]; }

    /// Values should be numbered densely.
    void define(Occurrence definition);
    void use(Occurrence use) { uses_.push_back(use); }
    [[nodiscard]] const Occurrence& definitionOf(std::uint32_t value) const { return definitions_[value]; }
    [[nodiscard]] std::span<const Occurrence> uses() const { return uses_; }

    /// By value. One that is never used is live where it is defined.
    std::vector<Ranges> build();

private:
    Graph& graph_;
    std::vector<Range> extents_;
    std::vector<Occurrence> definitions_;
    std::vector<Occurrence> uses_;
};

/// Does moves that should all happen at once, one at a time. Each has a `to` and a `from`, which differ, and
/// `emit(move)` does one. `park(move)` copies what its `to` holds aside, and returns where.
template <class Move, class Emit, class Park>
void orderMoves(const Graph& graph, std::vector<Move> moves, const Emit& emit, const Park& park) {
    const auto isReady = [&](const Move& move) {
        graph.charge(1 + moves.size() / 64);
        return std::ranges::count(moves, move.to, &Move::from) == 0;
    };
    while (!moves.empty()) {
        auto ready = std::ranges::find_if(moves, isReady);
        if (ready == moves.end()) {
            // Only cycles remain; parking one value opens its cycle up.
            ready = moves.begin();
            const auto parked = park(*ready);
            for (Move& move : moves)
                if (move.from == ready->to) move.from = parked;
        }
        emit(*ready);
        moves.erase(ready);
    }
}

} // namespace codicil::vm::ir
