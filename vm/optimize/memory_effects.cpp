#include "vm/optimize/memory_effects.h"

#include <algorithm>

namespace codicil::vm::ir {

LoopWrites::LoopWrites(const Graph& graph, const Loops& loops) {
    constexpr std::size_t kMaxStores = 64;
    for (const Block* block : graph.blocks) {
        for (const Loop* loop = loops.of(block); loop; loop = loop->parent) {
            Summary& summary = summaries_[loop];
            if (summary.writesAnything) continue;
            for (const Inst* inst : block->body) {
                if (inst->op == Op::Store && summary.stores.size() < kMaxStores) summary.stores.push_back(inst);
                else summary.writesAnything |= inst->writesMemory();
            }
        }
    }
}

bool LoopWrites::mayChange(const Loop* loop, const Cell& cell) const {
    const Summary& summary = summaries_.at(loop);
    return summary.writesAnything || std::ranges::any_of(summary.stores, [&](const Inst* store) {
               return Cell::of(store, nullptr).mayOverlap(cell);
           });
}

} // namespace codicil::vm::ir
