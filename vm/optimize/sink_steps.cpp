#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {

void sinkSteps(Graph& graph) {
    constexpr std::size_t kMaxDistance = 32;
    std::vector<bool> feedsPhi(graph.instCount());
    for (const Block* block : graph.blocks)
        for (const Inst* phi : block->phis)
            for (const Inst* input : phi->inputs) feedsPhi[input->id] = true;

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
