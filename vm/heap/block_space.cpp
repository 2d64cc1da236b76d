#include "vm/heap/block_space.h"

#include <algorithm>
#include <bit>

namespace codicil::vm {

void CellBits::setRange(std::uint32_t first, std::uint32_t last) {
    while (first < last) {
        const std::uint32_t count = std::min(last - first, 64 - first % 64);
        words_[first / 64] |= ~std::uint64_t{0} >> (64 - count) << (first % 64);
        first += count;
    }
}

std::uint32_t CellBits::find(bool value, std::uint32_t from, std::uint32_t end) const {
    for (; from < end; from = (from / 64 + 1) * 64) {
        const std::uint64_t word = (value ? words_[from / 64] : ~words_[from / 64]) >> (from % 64);
        if (word != 0) return std::min<std::uint32_t>(from + std::countr_zero(word), end);
    }
    return end;
}

// Objects never move, so spare address space is what lets a large one fit into a fragmented heap.
BlockSpace::BlockSpace(std::size_t limitBytes)
    : memory_(Mapping::reserve(3 * alignUp(limitBytes + 1, kBlockSize) + kBlockSize)),
      descriptors_(Mapping::reserve(capacity() / kBlockSize * sizeof(Block))) {}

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
