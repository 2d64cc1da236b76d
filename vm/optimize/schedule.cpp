// Reorders pure instructions within a block, to suit the back ends.
#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {

namespace {

constexpr std::size_t kMaxDistance = 32;

std::vector<bool> findPhiInputs(const Graph& graph) {
    std::vector<bool> feedsPhi(graph.instCount());
    for (const Block* block : graph.blocks)
        for (const Inst* phi : block->phis)
            for (const Inst* input : phi->inputs) feedsPhi[input->id] = true;
    return feedsPhi;
}

} // namespace

void sinkOperands(Graph& graph) {
    const std::vector<bool> feedsPhi = findPhiInputs(graph);
    std::vector<std::uint32_t> useCounts(graph.instCount());
    graph.forEachInst([&](const Inst* inst) {
        for (const Inst* input : inst->inputs) ++useCounts[input->id];
    });
    const auto isMovable = [&](const Inst* inst) {
        return (isBinary(inst->op) || isUnary(inst->op)) && !inst->hasEffect() && useCounts[inst->id] == 1 &&
               !feedsPhi[inst->id];
    };

    for (Block* block : graph.blocks) {
        auto& body = block->body;
        for (std::size_t user = body.size(); user-- > 0;) {
            std::size_t place = user;
            if (!isBinary(body[user]->op) && !isUnary(body[user]->op) && body[user]->op != Op::Store) continue;
            bool passesPhiInput = false;
            for (std::size_t i = user; i-- > user - std::min(user, kMaxDistance) && body[i]->op != Op::Call;) {
                Inst* inst = body[i];
                // A variable's old value must not outlive the making of its new one.
                const bool wouldOverlap = passesPhiInput && std::ranges::count(inst->inputs, Op::Phi, &Inst::op) != 0;
                passesPhiInput |= feedsPhi[inst->id];
                if (!isMovable(inst) || wouldOverlap || std::ranges::count(body[user]->inputs, inst) == 0) continue;
                const auto first = body.begin() + static_cast<std::ptrdiff_t>(i);
                std::rotate(first, first + 1, body.begin() + static_cast<std::ptrdiff_t>(place--));
            }
        }
    }
}

void sinkSteps(Graph& graph) {
    const std::vector<bool> feedsPhi = findPhiInputs(graph);
    for (Block* block : graph.blocks) {
        auto& body = block->body;
        for (std::size_t i = body.size(); i-- > 0;) {
            Inst* step = body[i];
            if ((step->op != Op::AddI32 && step->op != Op::AddI64) || !feedsPhi[step->id] ||
                !step->inputs[1]->isConstant())
                continue;
            // An access is made from the inputs of its address, so the address counts as their use.
            const auto uses = [](const Inst* user, const Inst* value) {
                return std::ranges::any_of(user->inputs, [&](const Inst* input) {
                    return input == value ||
                           (input->op == Op::ElementAddress && std::ranges::count(input->inputs, value) != 0);
                });
            };
            std::size_t lastUse = i;
            for (std::size_t j = i + 1; j < std::min(body.size(), i + kMaxDistance) && !uses(body[j], step); ++j)
                if (uses(body[j], step->inputs[0])) lastUse = j;
            const auto first = body.begin() + static_cast<std::ptrdiff_t>(i);
            std::rotate(first, first + 1, body.begin() + static_cast<std::ptrdiff_t>(lastUse + 1));
        }
    }
}

} // namespace codicil::vm::ir
