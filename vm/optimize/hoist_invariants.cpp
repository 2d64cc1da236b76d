#include "vm/optimize/memory_effects.h"
#include "vm/optimize/passes.h"

#include <algorithm>

namespace codicil::vm::ir {
namespace {

// A field may be loaded ahead of the type test that guards it. The heap can be read this far past any object.
constexpr I64 kMaxSpeculatedOffset = 1024;

class Hoister {
public:
    explicit Hoister(Graph& graph)
        : graph_(graph), dominators_(graph), loops_(graph, dominators_), writes_(graph, loops_) {}

    void run() {
        if (loops_.all().empty()) return;
        for (const Loop& loop : loops_.all()) makePreheader(loop);
        for (Block* block : dominators_.order()) {
            for (const Inst* inst : block->body)
                if (inst->op == Op::CheckNull) nullChecks_.emplace(inst->inputs[0], inst);
            // It moves out for as long as that makes it rarer.
            const Block* place = block;
            for (const Loop* loop = loops_.of(block); loop && preheaders_.contains(loop); loop = loop->parent)
                if (preheaders_[loop]->weight < place->weight) place = block->preheader = preheaders_[loop];
            if (block->preheader) hoistFrom(block);
        }
    }

private:
    /// Only a loop that has one way in gets one.
    void makePreheader(const Loop& loop) {
        Block* header = loop.header;
        const auto isOutside = [&](const Block* block) { return !loops_.contains(&loop, block); };
        if (std::ranges::count_if(header->predecessors, isOutside) != 1) return;
        const std::size_t index = std::ranges::find_if(header->predecessors, isOutside) - header->predecessors.begin();
        const Block* entry = header->predecessors[index];
        if (entry->end->op != Op::Jump || entry->region != header->region)
            loops_.place(splitEdge(graph_, header, index), loop.parent);
        preheaders_[&loop] = header->predecessors[index];
    }

    bool isCheckedBefore(const Inst* address, const Loop* loop) const {
        if (address->known.isNonNull) return true;
        const auto [first, last] = nullChecks_.equal_range(address);
        return std::any_of(first, last, [&](const auto& entry) {
            const Block* block = entry.second->block;
            return block == preheaders_.at(loop) || (block->id < originalBlockCount_ && block != loop->header &&
                                                     dominators_.dominates(block, loop->header));
        });
    }

    /// `isFirst`: the instruction is sure to run whenever the loop is entered, before anything that can be observed.
    bool canLeave(const Inst* inst, const Loop* loop, bool isFirst) const {
        if (std::ranges::any_of(inst->inputs,
                                [&](const Inst* input) { return input->block && loops_.contains(loop, input->block); }))
            return false;
        const Inst* first = inst->inputs.empty() ? nullptr : inst->inputs[0];
        const std::uint8_t traits = infoOf(inst->op).traits;
        switch (inst->op) {
        // An access makes these sums for nothing, and they must not outlive the check of their base.
        case Op::ElementAddress: return isFirst;
        case Op::AddI64: return isFirst || !inst->inputs[1]->isConstant();
        case Op::Length:
        case Op::TypeOf: return isFirst || isCheckedBefore(first, loop);
        case Op::TypeObject:
        case Op::IsInstance: return isFirst;
        case Op::Load: {
            const bool isField = inst->alias && inst->alias != kElementAlias && inst->value < kMaxSpeculatedOffset;
            const bool isSafe = isFirst || first->op == Op::LocalAddress || (isField && isCheckedBefore(first, loop));
            return isSafe && !writes_.mayChange(loop, Cell::of(inst, nullptr));
        }
        default: return (traits & ~kCommutes) == 0 || (traits == kFaults && isFirst);
        }
    }

    void hoistFrom(Block* block) {
        const Loop* innermost = loops_.of(block);
        bool isFirst = block == innermost->header && preheaders_[innermost]->region == block->region;
        std::erase_if(block->body, [&](Inst* inst) {
            Block* place = block;
            for (const Loop* loop = innermost;
                 place != block->preheader && canLeave(inst, loop, isFirst && loop == innermost); loop = loop->parent)
                place = preheaders_[loop];
            if (place == block) {
                isFirst &= !inst->hasEffect();
                return false;
            }
            place->body.emplace_back(inst)->block = place;
            return true;
        });
    }

    Graph& graph_;
    const std::uint32_t originalBlockCount_ = graph_.blockCount();
    const Dominators dominators_;
    Loops loops_;
    const LoopWrites writes_;
    std::unordered_map<const Loop*, Block*> preheaders_;
    std::unordered_multimap<const Inst*, const Inst*> nullChecks_;
};

} // namespace

void hoistInvariants(Graph& graph) { Hoister(graph).run(); }

} // namespace codicil::vm::ir
