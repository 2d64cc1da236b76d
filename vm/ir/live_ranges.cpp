#include "vm/ir/live_ranges.h"

namespace codicil::vm::ir {
namespace {

bool startsEarlier(const Range& a, const Range& b) { return a.from < b.from; }

void normalize(Ranges& ranges) {
    std::ranges::sort(ranges, startsEarlier);
    std::size_t kept = 0;
    for (const Range& range : ranges) {
        if (range.from <= ranges[kept].to) ranges[kept].to = std::max(ranges[kept].to, range.to);
        else ranges[++kept] = range;
    }
    ranges.resize(kept + 1);
}

} // namespace

bool overlap(const Ranges& a, const Ranges& b) {
    for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
        if (x->to < y->from) ++x;
        else if (y->to < x->from) ++y;
        else return true;
    }
    return false;
}

void moveInto(Ranges& to, Ranges& from) {
    const auto middle = to.insert(to.end(), from.begin(), from.end());
    std::inplace_merge(to.begin(), middle, to.end(), startsEarlier);
    from = {};
}

void LiveRanges::define(Occurrence definition) {
    if (definition.value >= definitions_.size()) definitions_.resize(definition.value + 1);
    definitions_[definition.value] = definition;
}

// Walks back from each use to the definition.
std::vector<Ranges> LiveRanges::build() {
    std::ranges::sort(uses_, {}, &Occurrence::value);
    if (!uses_.empty() && uses_.back().value >= definitions_.size()) definitions_.resize(uses_.back().value + 1);
    std::vector<Ranges> all(definitions_.size());
    std::vector<std::uint32_t> liveIn(extents_.size(), ~0U);
    std::vector<Occurrence> pending;
    for (const Occurrence& first : uses_) {
        const Occurrence& definition = definitions_[first.value];
        for (pending.push_back(first); !pending.empty();) {
            const auto [value, block, position] = pending.back();
            pending.pop_back();
            graph_.charge(1);
            graph_.chargeMemory(sizeof(Range));
            all[value].push_back({block == definition.block ? definition.position : extentOf(block).from, position});
            if (block == definition.block || std::exchange(liveIn[block->id], value) == value) continue;
            for (const Block* predecessor : block->predecessors)
                pending.push_back({value, predecessor, extentOf(predecessor).to});
        }
    }
    for (std::size_t value = 0; value < all.size(); ++value) {
        if (all[value].empty()) all[value].push_back({definitions_[value].position, definitions_[value].position});
        normalize(all[value]);
    }
    return all;
}

} // namespace codicil::vm::ir
