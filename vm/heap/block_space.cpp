#include "vm/heap/block_space.h"

#include <algorithm>

namespace codicil::vm {
namespace {

// A growing heap gets its pages many at a time, once it is large enough for the unused ones not to matter.
constexpr std::size_t kBlocksOfSmallHeap = 128, kBlocksPerFault = 8;

} // namespace

// Objects never move, so spare address space is what lets a large one fit into a fragmented heap.
BlockSpace::BlockSpace(std::size_t limitBytes, const PageSource& pages)
    : memory_(Mapping::reserve(3 * alignUp(limitBytes + 1, kBlockSize) + kBlockSize, &pages)),
      descriptors_(Mapping::reserve(capacity() / kBlockSize * sizeof(Block), &pages)) {}

std::size_t BlockSpace::findGap(std::size_t from, std::size_t count) const {
    std::size_t start = from;
    for (std::size_t index = from; index < states_.size() && index - start < count; ++index)
        if (states_[index] == State::Used) start = index + 1;
    return start;
}

Block* BlockSpace::acquire(std::size_t count) {
    std::size_t& rover = count == 1 ? firstFree_ : spanRover_;
    std::size_t start = findGap(rover, count);
    if ((start + count) * kBlockSize > capacity()) start = findGap(0, count);
    if ((start + count) * kBlockSize > capacity()) return nullptr;
    rover = start + count;

    if (start == states_.size() && start >= kBlocksOfSmallHeap && start % kBlocksPerFault == 0 && count == 1)
        memory_.touch(start * kBlockSize, std::min(kBlocksPerFault * kBlockSize, capacity() - start * kBlockSize));
    states_.resize(std::max(states_.size(), start + count), State::Clean);
    block(start) = {};
    for (std::size_t index = start; index < start + count; ++index) {
        if (states_[index] == State::Dirty) {
            std::memset(base() + index * kBlockSize, 0, kBlockSize);
            --dirtyBlocks_;
        }
        states_[index] = State::Used;
        block(index).head = static_cast<std::uint32_t>(start);
    }
    usedBlocks_ += count;
    return &block(start);
}

void BlockSpace::release(Block& block) {
    const std::size_t count = block.spanBlocks();
    std::fill_n(&states_[block.head], count, State::Dirty);
    usedBlocks_ -= count;
    dirtyBlocks_ += count;
    firstFree_ = std::min<std::size_t>(firstFree_, block.head);
    spanRover_ = std::min<std::size_t>(spanRover_, block.head);
}

void BlockSpace::trim(std::size_t bytes) {
    std::size_t wanted = std::min(dirtyBlocks_, bytes / kBlockSize);
    for (std::size_t end = states_.size(); wanted > 0;) {
        while (states_[end - 1] != State::Dirty) --end;
        std::size_t start = end;
        for (; wanted > 0 && start > 0 && states_[start - 1] == State::Dirty; --wanted, --dirtyBlocks_)
            states_[--start] = State::Clean;
        memory_.discard(start * kBlockSize, (end - start) * kBlockSize);
        end = start;
    }
}

} // namespace codicil::vm
