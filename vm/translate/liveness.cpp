#include "vm/translate/liveness.h"

#include <bitset>
#include <utility>

namespace codicil::vm {

std::vector<bool> liveVariablesAt(const IlBody& body, std::uint32_t offset, std::size_t argumentCount,
                                  std::size_t variableCount) {
    // Any variables past these count as live.
    using Variables = std::bitset<256>;
    Variables live;
    std::unordered_map<std::int64_t, Variables> searched;
    // Each entry is a block, and the variables that some path leaves unwritten up to it.
    std::vector<std::pair<std::int64_t, Variables>> pending{{offset, Variables().set()}};
    for (const ExceptionClause& clause : body.clauses)
        for (const std::uint32_t entry : {clause.filterBegin, clause.handlerBegin})
            pending.emplace_back(entry, Variables().set());

    while (!pending.empty()) {
        auto [at, open] = pending.back();
        pending.pop_back();
        open &= ~searched[at];
        searched[at] |= open;
        while (open.any() && static_cast<std::size_t>(at) < body.code.size()) {
            const IlInstruction instruction = body.decode(static_cast<std::uint32_t>(at));
            const Il op = instruction.op;
            const std::size_t variable = instruction.operand + (op >= Il::Ldloc ? argumentCount : 0);
            if (isBetween(op, Il::Ldarg, Il::Stloc) && variable < open.size() && open[variable]) {
                open.reset(variable);
                if (op != Il::Starg && op != Il::Stloc) live.set(variable);
            }
            if (isBetween(op, Il::Br, Il::BltUn) || op == Il::Leave) pending.emplace_back(instruction.operand, open);
            for (std::int64_t i = 0; op == Il::Switch && i < instruction.operand; ++i)
                pending.emplace_back(body.switchTarget(instruction, i), open);
            if (endsFlow(op)) break;
            at = instruction.next;
            if (body.has(instruction.next, IlBody::kBlockStart)) pending.emplace_back(at, std::exchange(open, {}));
        }
    }

    std::vector<bool> result(variableCount, true);
    for (std::size_t i = 0; i < std::min(variableCount, live.size()); ++i) result[i] = live[i];
    return result;
}

} // namespace codicil::vm
