#include "jit/compiler/lir.h"
#include "vm/ir/loops.h"

#include <unordered_map>

namespace codicil::jit {
namespace {

/// Every cycle has an edge that runs against this order.
void markPolls(Function& function, std::span<ir::Block* const> reversePostorder) {
    std::vector<bool> isSeen(function.graph.blockCount());
    for (const ir::Block* block : reversePostorder) {
        isSeen[block->id] = true;
        for (const ir::Block* successor : block->successors) function.blockOf(successor).polls |= isSeen[successor->id];
    }
}

class LoopSplitter {
public:
    LoopSplitter(Function& function, const ir::Loops& loops)
        : function_(function), loops_(loops), homes_(function.types.size()) {
        for (const LirBlock& block : function.blocks) {
            const ir::Loop* loop = loops.of(block.source);
            if (loop) members_[loop].push_back(block.source);
            for (const Phi& phi : block.phis) homes_[phi.result] = loop;
            for (const Node& node : block.nodes)
                if (node.result != kNoValue) homes_[node.result] = loop;
        }
        for (const ir::Loop& loop : loops.all()) members_.erase(loop.parent);
    }

    void run() {
        for (const ir::Loop& loop : loops_.all())
            if (const auto found = members_.find(&loop); found != members_.end()) split(loop, found->second);
    }

private:
    void split(const ir::Loop& loop, std::span<const ir::Block* const> blocks) {
        constexpr float kLeastTurns = 2;
        const auto isOutside = [&](const ir::Block* block) { return loops_.of(block) != &loop; };
        const auto& ways = loop.header->predecessors;
        if (std::ranges::count_if(ways, isOutside) != 1) return;
        const ir::Block* entry = *std::ranges::find_if(ways, isOutside);
        if (loop.header->weight < kLeastTurns * entry->weight || loop.header->isCold) return;

        std::vector<Node>& before = function_.blockOf(entry).nodes;
        std::unordered_map<std::uint32_t, std::uint32_t> copies;
        for (const ir::Block* block : blocks) {
            if (block->weight < entry->weight) continue;
            for (Node& node : function_.blockOf(block).nodes) {
                for (Operand& input : node.inputs) {
                    if (input.kind != Operand::Kind::Value || homes_[input.id] == &loop) continue;
                    const auto [copy, isNew] = copies.try_emplace(input.id);
                    if (isNew) {
                        const std::span<Operand> original = function_.graph.array<Operand>(1);
                        original[0] = input;
                        copy->second = function_.newValue(input.type);
                        homes_.push_back(nullptr);
                        before.insert(before.end() - 1, {nullptr, copy->second, original});
                    }
                    input.id = copy->second;
                }
            }
        }
    }

    Function& function_;
    const ir::Loops& loops_;
    std::vector<const ir::Loop*> homes_; ///< The innermost loop that defines each value.
    std::unordered_map<const ir::Loop*, std::vector<const ir::Block*>> members_; ///< Of the loops that hold no other.
};

} // namespace

void prepareLoops(Function& function) {
    const ir::Dominators dominators(function.graph);
    markPolls(function, dominators.order());
    if (std::ranges::none_of(function.blocks, &LirBlock::polls)) return;
    const ir::Loops loops(function.graph, dominators);
    LoopSplitter(function, loops).run();
}

} // namespace codicil::jit
