// A short loop is limited by its branches, so several turns share one poll and one jump back. Registers have been
// allocated, and so the copies are the same blocks under other labels.
#include "jit/x86_64/emitter.h"

namespace codicil::jit::x86_64 {
namespace {

constexpr std::size_t kMostNodes = 64, kMostCopies = 4;
// With fewer, the ways out of the copies are harder to predict than the one that they replace.
constexpr float kLeastTurns = 4;

} // namespace

Emitter::ShortLoop Emitter::shortLoopAt(std::size_t header) const {
    ShortLoop loop;
    std::size_t nodes = 0;
    const ir::Block* start = function_.blocks[header].source;
    for (std::size_t index = header; index < function_.blocks.size(); index = nextEmitted(index)) {
        const LirBlock& block = function_.blocks[index];
        if (block.source->isRoot || block.source->isCold || (block.polls && index != header)) break;
        if ((nodes += block.nodes.size()) > kMostNodes / 2) break;
        if (std::ranges::any_of(block.nodes, [](const Node& node) { return node.clobber != Clobber::None; })) break;
        if (std::ranges::any_of(block.source->successors,
                                [&](const ir::Block* to) { return destination(to) == header; }))
            loop = {index, std::min(kMostNodes / nodes, kMostCopies) - 1};
    }
    const float entries = std::ranges::min(start->predecessors, {}, &ir::Block::weight)->weight;
    return start->weight >= kLeastTurns * entries ? loop : ShortLoop();
}

/// Jumps from elsewhere lead to the header's poll or into the last copy, which goes back to it. So no cycle avoids it.
void Emitter::unrollIfShort(std::size_t header) {
    const auto [last, extraCopies] = shortLoopAt(header);
    if (extraCopies == 0) return;
    const std::span<Label> labels = std::span(labels_).subspan(header, last + 1 - header);
    const std::vector<Label> original(labels.begin(), labels.end());
    for (std::size_t copy = 0; copy < extraCopies; ++copy) {
        for (Label& label : labels.subspan(1)) label = as_.newLabel();
        for (std::size_t index = header; index <= last; index = nextEmitted(index)) {
            if (index != header) as_.bind(labels_[index]);
            if (index == last) labels_[header] = as_.newLabel();
            emitBlock(index, index == last ? header : nextEmitted(index));
        }
        as_.bind(labels_[header]);
        std::ranges::copy(original, labels.begin());
    }
    as_.sub(kCountdown, extraCopies);
}

} // namespace codicil::jit::x86_64
