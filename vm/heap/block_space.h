#pragma once

#include "vm/heap/object.h"
#include "vm/platform/platform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

namespace codicil::vm {

inline constexpr std::size_t kBlockSize = std::size_t{16} << 10;
inline constexpr std::size_t kMinCellSize = 16;

/// One bit for each cell of a block.
class CellBits {
public:
    [[nodiscard]] bool test(std::uint32_t cell) const { return (words_[cell / 64] >> (cell % 64) & 1) != 0; }
    void set(std::uint32_t cell) { words_[cell / 64] |= std::uint64_t{1} << (cell % 64); }
    void flip(std::uint32_t cell) { words_[cell / 64] ^= std::uint64_t{1} << (cell % 64); }
    void setFirst(std::uint32_t count) {
        for (std::uint32_t word = 0; word * 64 < count; ++word) words_[word] = below(word, count);
    }
    /// Of the 64 cells of `word`, those below `end` whose bit is clear.
    [[nodiscard]] std::uint64_t clearBitsIn(std::uint32_t word, std::uint32_t end) const {
        return ~words_[word] & below(word, end);
    }
    void setBitsIn(std::uint32_t word, std::uint64_t bits) { words_[word] |= bits; }

private:
    static std::uint64_t below(std::uint32_t word, std::uint32_t end) {
        return ~std::uint64_t{0} >> (64 - std::min(end - word * 64, 64U));
    }

    std::array<std::uint64_t, kBlockSize / kMinCellSize / 64> words_;
};

/// Describes a block of equal cells. A large object is the only cell of a span of blocks, described by the first.
struct Block {
    std::uint32_t reciprocal; ///< 2^32 / cellSize, rounded up; zero for a large object, so every offset is in cell 0.
    std::uint32_t head;       ///< The index of the block that describes this one.
    std::uint32_t cellCount;
    std::uint16_t sizeClass;
    bool awaitsSweep; ///< It is on a list of the collector's.
    bool cycle; ///< Unlike the heap's from the end of a full marking until its sweep. Its unmarked objects are then
                ///< dead.
    std::uint32_t survivors; ///< At its last sweep.
    std::size_t cellSize;
    CellBits allocated;
    CellBits survived;                                                    ///< At its last sweep.
    std::array<std::uint64_t, kBlockSize / kMinCellSize / 64> sweptMarks; ///< Its marks then.

    [[nodiscard]] bool isLarge() const { return reciprocal == 0; }
    [[nodiscard]] std::size_t spanBlocks() const { return isLarge() ? cellSize / kBlockSize : 1; }
    [[nodiscard]] std::uint32_t cellAt(std::size_t offsetInBlock) const {
        return static_cast<std::uint32_t>(offsetInBlock * reciprocal >> 32);
    }
};

/// One bit for each object, by its offset in the heap. Testing it needs no look at the object or at its block.
class MarkBits {
public:
    /// Two sets share one mapping, word by word, so that both bits of an object are in one cache line.
    static Mapping reservePair(std::size_t heapBytes, const PageSource& pages) {
        return Mapping::reserve(2 * heapBytes / kBytesPerWord * sizeof(std::uint64_t), &pages);
    }
    MarkBits(const Mapping& pair, std::size_t index) : words_(reinterpret_cast<std::uint64_t*>(pair.data()) + index) {}

    [[nodiscard]] bool test(std::size_t offset) const { return (wordAt(offset) & bitOf(offset)) != 0; }
    [[nodiscard]] const void* addressOfWords() const { return &words_; }
    void prefetch(std::size_t offset) const { __builtin_prefetch(&wordAt(offset), 1); }
    /// Returns whether it was clear.
    bool set(std::size_t offset) {
        if (test(offset)) return false;
        wordAt(offset) |= bitOf(offset);
        return true;
    }
    void clearBlock(std::size_t index) {
        for (std::size_t at = 0; at < kBlockSize; at += kBytesPerWord) wordAt(index * kBlockSize + at) = 0;
    }

    /// Visits the cells of `block` that are marked and start in the range, whose ends are offsets in the block.
    template <class Visit>
    void forEachCell(const Block& block, std::size_t from, std::size_t to, const Visit& visit) const {
        for (std::size_t at = from - from % kBytesPerWord; at < to; at += kBytesPerWord) {
            std::uint64_t word = wordAt(block.head * kBlockSize + at) & ~(at < from ? bitOf(from) - 1 : 0);
            for (; word != 0; word &= word - 1) {
                const std::size_t granule = at + std::countr_zero(word) * kMinCellSize;
                if (granule < to) visit(block.cellAt(granule + kMinCellSize - 1));
            }
        }
    }

    /// Brings the block's survivors into line with the marks, and returns how many had changed since its last sweep.
    std::uint32_t updateSurvivors(Block& block) const {
        std::uint32_t count = 0;
        for (std::size_t at = 0; at < kBlockSize; at += kBytesPerWord) {
            const std::uint64_t marks = wordAt(block.head * kBlockSize + at);
            for (std::uint64_t changed = marks ^ std::exchange(block.sweptMarks[at / kBytesPerWord], marks);
                 changed != 0; changed &= changed - 1, ++count) {
                const int granule = std::countr_zero(changed);
                block.survived.flip(block.cellAt(at + (granule + 1) * kMinCellSize - 1));
                block.survivors += 2 * static_cast<std::uint32_t>(marks >> granule & 1) - 1;
            }
        }
        return count;
    }

private:
    static constexpr std::size_t kBytesPerWord = 64 * kMinCellSize;

    [[nodiscard]] std::uint64_t& wordAt(std::size_t offset) const { return words_[offset / kBytesPerWord * 2]; }
    static std::uint64_t bitOf(std::size_t offset) { return std::uint64_t{1} << (offset / kMinCellSize % 64); }

    std::uint64_t* words_;
};

/// The heap's one address range, handed out in whole blocks.
class BlockSpace {
public:
    BlockSpace(std::size_t limitBytes, const PageSource& pages);

    /// Takes `count` zeroed, adjacent blocks. Null if the range has no such gap.
    Block* acquire(std::size_t count);
    void release(Block& block);
    /// Gives the pages of free blocks back to the system, the highest first, up to about that many bytes.
    void trim(std::size_t bytes = SIZE_MAX);

    [[nodiscard]] std::byte* base() const { return memory_.data(); }
    /// One more block can be read, by a load that the optimiser has moved ahead of a type test.
    [[nodiscard]] std::size_t capacity() const { return memory_.size() - kBlockSize; }
    [[nodiscard]] std::size_t usedBytes() const { return usedBlocks_ * kBlockSize; }
    /// Free blocks that still hold physical memory.
    [[nodiscard]] std::size_t idleBytes() const { return dirtyBlocks_ * kBlockSize; }
    /// No block at or past this index has ever been used.
    [[nodiscard]] std::size_t blockCount() const { return states_.size(); }

    [[nodiscard]] Block& block(std::size_t index) const { return reinterpret_cast<Block*>(descriptors_.data())[index]; }
    [[nodiscard]] std::byte* startOf(const Block& block) const { return base() + block.head * kBlockSize; }
    /// The descriptor of the used block at that index, else null.
    [[nodiscard]] Block* usedBlock(std::size_t index) const {
        return index < states_.size() && states_[index] == State::Used ? &block(block(index).head) : nullptr;
    }

private:
    enum class State : std::uint8_t { Clean, Dirty, Used };

    [[nodiscard]] std::size_t findGap(std::size_t from, std::size_t count) const;

    Mapping memory_;
    Mapping descriptors_;
    std::vector<State> states_;
    std::size_t usedBlocks_ = 0;
    std::size_t dirtyBlocks_ = 0;
    std::size_t firstFree_ = 0; ///< No block below it is free.
    std::size_t spanRover_ = 0; ///< Where the search for several blocks resumes, so that small gaps are passed once.
};

} // namespace codicil::vm
