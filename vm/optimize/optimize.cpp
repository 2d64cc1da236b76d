#include "vm/optimize/optimize.h"

#include "vm/optimize/passes.h"

namespace codicil::vm {

void optimize(ir::Graph& graph) {
    // Promoting a pointer to a local reveals accesses to that local, so each round can open up another.
    constexpr int kMaxRounds = 6;

    linkPredecessors(graph);
    cleanControlFlow(graph);
    promoteLocals(graph);
    for (int round = 1;; ++round) {
        cleanControlFlow(graph);
        bool changed = removeRedundancy(graph);
        if (changed) cleanControlFlow(graph);
        removeDeadCode(graph);
        if (round == kMaxRounds) break;
        changed |= localizeAllocations(graph);
        changed |= promoteLocals(graph);
        if (!changed) break;
    }
    sinkColdBlocks(graph);
}

} // namespace codicil::vm
