#include "vm/optimize/passes.h"

namespace codicil::vm::ir {

void removeDeadCode(Graph& graph) {
    std::vector<bool> isLive(graph.instCount());
    std::vector<const Inst*> pending;
    const auto keep = [&](const Inst* inst) {
        if (isLive[inst->id]) return;
        isLive[inst->id] = true;
        pending.push_back(inst);
    };
    graph.forEachInst([&](const Inst* inst) {
        if (inst->hasEffect()) keep(inst);
    });
    while (!pending.empty()) {
        const Inst* inst = pending.back();
        pending.pop_back();
        for (const Inst* input : inst->inputs) keep(input);
    }
    for (Block* block : graph.blocks)
        for (auto* list : {&block->phis, &block->body})
            std::erase_if(*list, [&](const Inst* inst) { return !isLive[inst->id]; });
}

} // namespace codicil::vm::ir
