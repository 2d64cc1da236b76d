// An object that never reaches a phi, a call or memory cannot be told from a local, even in a loop: each use sees only
// the latest allocation.
#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <utility>

namespace codicil::vm::ir {
namespace {

constexpr std::uint32_t kMaxObjectSize = 256;

bool isInterior(const Inst* inst) {
    return inst->op == Op::AddI64 && inst->inputs[0]->op == Op::Allocate && inst->inputs[1]->isConstant();
}

bool usesAsAddress(const Inst* user, std::size_t input) {
    return user->op == Op::Copy || (input == 0 && user->op >= Op::Load && user->op <= Op::Zero);
}

} // namespace

bool localizeAllocations(Graph& graph) {
    std::vector<bool> escapes(graph.instCount());
    std::vector<Inst*> candidates;
    graph.forEachInst([&](Inst* inst) {
        if (inst->op == Op::Allocate && inst->operand->baseSize <= kMaxObjectSize && !inst->operand->hasFinalizer())
            candidates.push_back(inst);
        if (isInterior(inst)) return;
        for (std::size_t i = 0; i < inst->inputs.size(); ++i) {
            const Inst* input = inst->inputs[i];
            if (!usesAsAddress(inst, i)) escapes[(isInterior(input) ? input->inputs[0] : input)->id] = true;
        }
    });
    std::erase_if(candidates, [&](const Inst* allocation) { return escapes[allocation->id]; });
    if (candidates.empty()) return false;

    for (Inst* allocation : candidates)
        allocation->replacement = graph.addressOf(graph.newLocal(allocation->operand->baseSize));
    graph.forEachInst([&](Inst* inst) {
        if (isInterior(inst) && inst->inputs[0]->replacement)
            inst->replacement = graph.addressOf(inst->inputs[0]->replacement->local, inst->inputs[1]->value);
    });
    applyReplacements(graph);
    for (Block* block : graph.blocks)
        std::erase_if(block->body, [](const Inst* inst) { return inst->replacement && inst->op != Op::Allocate; });
    for (Inst* allocation : candidates) {
        allocation->inputs = graph.array<Inst*>(1);
        allocation->inputs[0] = std::exchange(allocation->replacement, nullptr);
        allocation->op = Op::Zero;
        allocation->type = ValueType::Void;
        allocation->scale = allocation->inputs[0]->local->size;
    }
    return true;
}

} // namespace codicil::vm::ir
