#include "vm/heap/collector.h"

#include <utility>

namespace codicil::vm {
namespace {

// With these, a step takes about a tenth of a millisecond. A full collection starts when the old objects have grown by
// a sixteenth, and the program allocates about two thirds of their size before it ends: the objects stay under twice
// the live data. A young collection has less to do, and so can be spread thinner.
constexpr std::size_t kMaxStepBytes = std::size_t{128} << 10;
constexpr std::size_t kGrowthDivisor = 16;

constexpr Work workFor(std::uint64_t allocatedBytes, bool isFull) {
    return static_cast<Work>(allocatedBytes / (isFull ? 1 : 2) + 1);
}

constexpr Work kWorkPerBlock = 384;
constexpr Work kUnlimited = INT64_MAX / 2;

// A block with less free space than this is not worth searching.
constexpr std::uint32_t kMinFreeFraction = 8;

constexpr std::size_t kIdleAllowance = std::size_t{32} << 20;
constexpr std::size_t kTrimmedPerStep = std::size_t{1} << 20;

} // namespace

Collector::Collector(Heap& heap)
    : heap_(heap), marker_(heap), stepBytes_(std::clamp<std::size_t>(heap.options_.youngBytes / 4, 1, kMaxStepBytes)),
      nextFullCollection_(2 * heap.options_.youngBytes) {}

void Collector::noteAllocationIn(Block& block) {
    if (!std::exchange(block.awaitsSweep, true)) collected_.push_back(&block);
}

void Collector::keepPace() {
    const std::uint64_t allocated = heap_.allocatedBytes_;
    if (allocated < nextStep_) return;
    // One large object can stand for many steps.
    const std::uint64_t due = allocated - nextStep_ + stepBytes_;
    nextStep_ = allocated + stepBytes_;
    const bool isFullDue = oldBytes_ >= nextFullCollection_;
    if (phase_ == Phase::Idle && (isFullDue || youngBytes() >= heap_.options_.youngBytes)) start(isFullDue);
    if (phase_ != Phase::Idle) step(workFor(due, isFull_) << urgency());
    else if (heap_.space_.idleBytes() > heap_.space_.usedBytes() / 4 + kIdleAllowance)
        heap_.space_.trim(kTrimmedPerStep);
}

/// A program can change references faster than its allocation pays for. Once a collection has run for longer than any
/// should need, its steps double until one is enough.
unsigned Collector::urgency() const {
    constexpr std::uint64_t kMaxDoublings = 20;
    const std::uint64_t periods = (heap_.allocatedBytes_ - std::min(allocatedAtStart_, heap_.allocatedBytes_)) /
                                  (heap_.options_.youngBytes / 2 + oldBytes_ / 8 + 1);
    const std::uint64_t patience = isFull_ ? 8 : 1;
    return static_cast<unsigned>(std::min(periods - std::min(periods, patience), kMaxDoublings));
}

bool Collector::collectAhead() {
    if (phase_ == Phase::Idle) {
        if (youngBytes() < heap_.options_.youngBytes / 4) return false;
        start(oldBytes_ >= nextFullCollection_);
    }
    step(workFor(stepBytes_, isFull_));
    nextStep_ = std::min<std::uint64_t>(std::max(nextStep_, heap_.allocatedBytes_) + stepBytes_,
                                        heap_.allocatedBytes_ + heap_.options_.youngBytes);
    return true;
}

void Collector::collect(bool full) {
    // A full collection clears the marks, so any marking that is under way can be dropped.
    if (phase_ == Phase::Sweeping || !full) step(kUnlimited);
    start(full);
    step(kUnlimited);
}

void Collector::start(bool full) {
    isFull_ = full;
    phase_ = full ? Phase::Clearing : Phase::Marking;
    nextToClear_ = 0;
    allocatedAtStart_ = heap_.allocatedBytes_;
    marker_.start(full);
}

void Collector::step(Work work) {
    if (phase_ == Phase::Clearing) clearMarks(work);
    if (phase_ == Phase::Marking && marker_.advance(work)) finishMarking();
    if (phase_ == Phase::Sweeping) sweep(work);
}

void Collector::clearMarks(Work& work) {
    for (; nextToClear_ < heap_.space_.blockCount(); ++nextToClear_, work -= kWorkPerBlock) {
        if (work <= 0) return;
        Block* block = heap_.space_.usedBlock(nextToClear_);
        if (!block || block->head != nextToClear_) continue;
        heap_.marks_.clearBlock(nextToClear_);
        noteAllocationIn(*block);
    }
    phase_ = Phase::Marking;
}

void Collector::finishMarking() {
    allocatedAtLastMark_ = heap_.allocatedBytes_ = heap_.totalAllocatedBytes();
    for (Heap::SizeClass& sizeClass : heap_.classes_) {
        sizeClass.run = {.cellSize = sizeClass.run.cellSize};
        sizeClass.current = nullptr;
        if (isFull_) sizeClass.partlyFree.clear();
    }
    // Every block that is swept, and so can be allocated from, has been taken off this list.
    std::swap(unswept_, collected_);
    phase_ = Phase::Sweeping;
    ++collections;
}

void Collector::sweep(Work& work) {
    for (; !unswept_.empty(); work -= kWorkPerBlock) {
        if (work <= 0) return;
        Block& block = *unswept_.back();
        unswept_.pop_back();
        block.awaitsSweep = false;

        // Marks are sticky, so between full collections only the new ones need a look.
        if (isFull_) block.sweptMarks = {}, block.survived = {};
        const std::uint32_t found = heap_.marks_.noteNewSurvivors(block);
        const std::uint32_t survivors = found + (isFull_ ? 0 : block.survivors);
        block.allocated = block.survived;
        oldBytes_ += survivors * block.cellSize - std::exchange(block.survivors, survivors) * block.cellSize;
        work -= 2 * Work{found};
        if (survivors == 0) heap_.space_.release(block);
        else if ((block.cellCount - survivors) * kMinFreeFraction >= block.cellCount)
            heap_.classes_[block.sizeClass].partlyFree.push_back(&block);
    }
    phase_ = Phase::Idle;
    if (!isFull_) return;
    ++fullCollections;
    const std::size_t room = heap_.options_.limitBytes - std::min(oldBytes_, heap_.options_.limitBytes);
    nextFullCollection_ =
        oldBytes_ + std::min(std::max(oldBytes_ / kGrowthDivisor, heap_.options_.youngBytes), room / 2);
}

void Collector::sweepAhead() {
    constexpr Work kBlocks = 128;
    if (Work work = kBlocks * kWorkPerBlock; phase_ == Phase::Sweeping) sweep(work);
}

} // namespace codicil::vm
