#include "vm/optimize/optimize.h"

#include "vm/optimize/passes.h"

namespace codicil::vm {

void optimize(ir::Graph& graph, Tier tier) {
    // Promoting a pointer to a local reveals accesses to that local, so each round can open up another.
    const int maxRounds = tier == Tier::Hot ? 6 : 1;

    linkPredecessors(graph);
    cleanControlFlow(graph);
    promoteLocals(graph);
    for (int round = 1;; ++round) {
        cleanControlFlow(graph);
        bool changed = removeRedundancy(graph);
        if (changed) cleanControlFlow(graph);
        removeDeadCode(graph);
        if (round == maxRounds) break;
        changed |= threadJumps(graph);
        if (changed) cleanControlFlow(graph);
        changed |= localizeAllocations(graph);
        changed |= promoteLocals(graph);
        if (!changed) break;
    }
    if (tier == Tier::Cold) return;
    markColdBlocks(graph);
    hoistInvariants(graph);
    sinkOperands(graph);
    sinkSteps(graph);
    orderBlocks(graph);
}

} // namespace codicil::vm
