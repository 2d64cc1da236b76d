#include "vm/heap/collector.h"

#include <utility>

namespace codicil::vm {
namespace {

// A step takes a tenth of a millisecond or less.
constexpr std::size_t kMaxStepBytes = std::size_t{128} << 10;
// Young objects that are still in the processor's cache are cheap to trace, and a small nursery spreads the work evenly
// over frames. A larger one pays when much hangs from the roots alone, as that is mostly temporary.
constexpr std::size_t kMinNurseryBytes = std::size_t{512} << 10;
constexpr double kMuchRootWork = 0.04, kLittleRootWork = 0.01; // For each byte allocated.
// A full collection starts when the old objects have grown by an eighth, and they grow by about a quarter before it
// ends. What it cannot free of that quarter waits for the next: the heap stays well under twice the live data.
constexpr std::size_t kGrowthDivisor = 8;
constexpr double kGrowthWhileMarking = 0.25, kUsualWorkPerByte = 0.5, kMinFullWork = 1.0 / 16, kMaxFullWork = 1;
// Marking a heap that outgrows the caches costs more for each object. So that its frames are no longer, a large heap
// starts sooner, and spends that head start on marking more slowly.
constexpr std::size_t kMostGrowthBeforeMarking = std::size_t{8} << 20;
constexpr Work kWorkPerBlock = 384;
constexpr Work kUnlimited = INT64_MAX / 2;
// A block with less free space than this is not worth searching.
constexpr std::uint32_t kMinFreeFraction = 8;
constexpr std::size_t kIdleAllowance = std::size_t{32} << 20;
constexpr std::size_t kTrimmedPerStep = std::size_t{1} << 20;

} // namespace

Collector::Collector(Heap& heap)
    : heap_(heap), youngMarker_(heap, Marker::Generation::Young), oldMarker_(heap, Marker::Generation::Old),
      stepBytes_(std::clamp<std::size_t>(heap.options_.youngBytes / 4, 1, kMaxStepBytes)),
      nurseryBytes_(heap.options_.youngBytes), nextFullCollection_(2 * heap.options_.youngBytes) {}

void Collector::noteAllocationIn(Block& block) {
    block.cycle = heap_.cycle_;
    if (!std::exchange(block.awaitsSweep, true)) collected_.push_back(&block);
}

void Collector::keepPace() {
    const std::uint64_t allocated = heap_.allocatedBytes_;
    if (allocated < nextStep_) return;
    // One large object can stand for many steps.
    const auto due = static_cast<Work>(allocated - nextStep_ + stepBytes_);
    nextStep_ = allocated + stepBytes_;
    if (young_ == Phase::Idle && youngBytes() >= nurseryBytes_) startYoung();
    stepYoung(due << urgency());
    stepFull(static_cast<Work>(static_cast<double>(due) * fullWorkPerByte()) + 1);
    if (young_ == Phase::Idle && heap_.space_.idleBytes() > heap_.space_.usedBytes() / 4 + kIdleAllowance)
        heap_.space_.trim(kTrimmedPerStep);
}

std::size_t Collector::growthBeforeMarking() const {
    return std::min(oldBytes_ / kGrowthDivisor, kMostGrowthBeforeMarking);
}

double Collector::fullWorkPerByte() const {
    const std::size_t headStart = oldBytes_ / kGrowthDivisor - growthBeforeMarking();
    const double growth = kGrowthWhileMarking + static_cast<double>(headStart) / static_cast<double>(oldBytes_ + 1);
    return std::clamp(survivalRate_ * std::max(workPerOldByte_, kUsualWorkPerByte) / growth, kMinFullWork,
                      kMaxFullWork);
}

/// A program can change references faster than its allocation pays for. Once a young collection has run for longer
/// than any should need, its steps double until one is enough.
unsigned Collector::urgency() const {
    constexpr std::uint64_t kMaxDoublings = 20;
    const std::uint64_t periods = (heap_.allocatedBytes_ - std::min(allocatedAtStart_, heap_.allocatedBytes_)) /
                                  (heap_.options_.youngBytes / 2 + oldBytes_ / 8 + 1);
    return static_cast<unsigned>(std::min(periods - std::min<std::uint64_t>(periods, 1), kMaxDoublings));
}

bool Collector::collectAhead() {
    auto work = static_cast<Work>(stepBytes_);
    // Only the end of a young marking can end a full one.
    const bool awaitsYoung = young_ == Phase::Idle && full_ == Phase::Marking && traceOld(work);
    if (young_ == Phase::Idle && (awaitsYoung || youngBytes() >= nurseryBytes_ / 4)) startYoung();
    if (young_ != Phase::Idle) stepYoung(static_cast<Work>(stepBytes_));
    else if (full_ != Phase::Idle) stepFull(work);
    else return false;
    nextStep_ = std::min<std::uint64_t>(std::max(nextStep_, heap_.allocatedBytes_) + stepBytes_,
                                        heap_.allocatedBytes_ + heap_.options_.youngBytes);
    return true;
}

void Collector::collect(bool full) {
    if (young_ == Phase::Sweeping || !full) stepYoung(kUnlimited);
    if (full_ == Phase::Sweeping) stepFull(kUnlimited);
    if (full) makeAllYoung();
    else startYoung();
    stepYoung(kUnlimited);
    if (full) finishFull();
}

/// The young collection that this starts is a full one, which unlike the incremental kind spares no dead object.
void Collector::makeAllYoung() {
    for (std::size_t index = 0; index < heap_.space_.blockCount(); ++index) {
        Block* block = heap_.space_.usedBlock(index);
        if (!block || block->head != index) continue;
        heap_.marks_.clearBlock(index);
        heap_.reached_.clearBlock(index);
        noteAllocationIn(*block);
    }
    for (Heap::SizeClass& sizeClass : heap_.classes_) sizeClass.partlyFree.clear();
    youngMarker_.restart();
    youngMarker_.feed(nullptr);
    young_ = Phase::Marking;
    fullWork_ = 0;
    full_ = Phase::Idle;
}

void Collector::startYoung() {
    young_ = Phase::Marking;
    allocatedAtStart_ = heap_.allocatedBytes_;
    if (full_ != Phase::Idle || oldBytes_ < nextFullCollection_) return;
    full_ = Phase::Marking;
    oldMarker_.restart();
    youngMarker_.feed(&oldMarker_);
}

void Collector::stepYoung(Work work) {
    if (young_ == Phase::Marking && youngMarker_.advance(work)) finishYoungMarking();
    while (young_ == Phase::Sweeping && work > 0) work -= sweepNextYoung();
}

void Collector::stepFull(Work work) {
    if (full_ == Phase::Marking) traceOld(work);
    while (full_ == Phase::Sweeping && work > 0) work -= sweepNextOld();
}

bool Collector::traceOld(Work& work) {
    const Work granted = work;
    const bool isDone = oldMarker_.drain(work);
    fullWork_ += granted - work;
    return isDone;
}

void Collector::finishYoungMarking() {
    youngMarker_.finish();
    heap_.allocatedBytes_ = heap_.totalAllocatedBytes();
    examinedBytes_ = youngBytes();
    allocatedAtLastMark_ = heap_.allocatedBytes_;
    for (Heap::SizeClass& sizeClass : heap_.classes_) {
        sizeClass.run = {.cellSize = sizeClass.run.cellSize};
        sizeClass.current = nullptr;
    }
    // Every block that is swept, and so can be allocated from, has been taken off this list.
    std::swap(unswept_, collected_);
    young_ = Phase::Sweeping;
    ++collections;
    // Just now every live object is old, and all that the roots and the cards lead to has been handed over.
    if (auto work = static_cast<Work>(stepBytes_ / 16 + 1); full_ == Phase::Marking && traceOld(work))
        finishFullMarking();
}

void Collector::finishFullMarking() {
    oldMarker_.finish();
    youngMarker_.feed(nullptr);
    std::swap(heap_.marks_, heap_.reached_);
    heap_.cycle_ = !heap_.cycle_;
    for (Heap::SizeClass& sizeClass : heap_.classes_) sizeClass.partlyFree.clear();
    full_ = Phase::Sweeping;
    nextToSweep_ = 0;
}

void Collector::finishYoung() {
    young_ = Phase::Idle;
    const auto examined = static_cast<double>(examinedBytes_ + 1);
    survivalRate_ = static_cast<double>(std::exchange(promotedBytes_, 0)) / examined;
    const double cost = static_cast<double>(youngMarker_.takeRootWork()) / examined;
    if (cost > kMuchRootWork) nurseryBytes_ *= 2;
    if (cost < kLittleRootWork) nurseryBytes_ -= nurseryBytes_ / 4;
    nurseryBytes_ = std::min(std::max(nurseryBytes_, kMinNurseryBytes), heap_.options_.youngBytes);
}

void Collector::finishFull() {
    full_ = Phase::Idle;
    ++fullCollections;
    if (fullWork_ != 0)
        workPerOldByte_ = static_cast<double>(std::exchange(fullWork_, 0)) / static_cast<double>(oldBytes_ + 1);
    const std::size_t room = heap_.options_.limitBytes - std::min(oldBytes_, heap_.options_.limitBytes);
    nextFullCollection_ = oldBytes_ + std::min(std::max(growthBeforeMarking(), heap_.options_.youngBytes), room / 2);
}

Work Collector::sweepNextYoung() {
    if (unswept_.empty()) return finishYoung(), 0;
    Block& block = *unswept_.back();
    unswept_.pop_back();
    block.awaitsSweep = false;
    const std::size_t before = oldBytes_;
    const Work work = sweep(block);
    promotedBytes_ += oldBytes_ - std::min(before, oldBytes_);
    return work;
}

Work Collector::sweepNextOld() {
    const std::size_t index = nextToSweep_++;
    if (index >= heap_.space_.blockCount()) {
        // The blocks on the young collection's list were left to it.
        if (young_ == Phase::Sweeping) return sweepNextYoung();
        return finishFull(), 0;
    }
    Block* block = heap_.space_.usedBlock(index);
    return block && block->cycle != heap_.cycle_ && !block->awaitsSweep ? sweep(*block) : sizeof(void*);
}

Work Collector::sweep(Block& block) {
    if (std::exchange(block.cycle, heap_.cycle_) != heap_.cycle_) heap_.reached_.clearBlock(block.head);
    oldBytes_ -= block.survivors * block.cellSize;
    const std::uint32_t changes = heap_.marks_.updateSurvivors(block);
    oldBytes_ += block.survivors * block.cellSize;
    block.allocated = block.survived;
    if (block.survivors == 0) heap_.space_.release(block);
    else if ((block.cellCount - block.survivors) * kMinFreeFraction >= block.cellCount)
        heap_.classes_[block.sizeClass].partlyFree.push_back(&block);
    return kWorkPerBlock + 2 * Work{changes};
}

void Collector::sweepAhead(const std::vector<Block*>& partlyFree) {
    constexpr int kYoungBlocks = 64, kOldBlocks = 4;
    for (int i = 0; i < kYoungBlocks && young_ == Phase::Sweeping && partlyFree.empty(); ++i) sweepNextYoung();
    for (int i = 0; i < kOldBlocks && full_ == Phase::Sweeping && partlyFree.empty(); ++i) sweepNextOld();
}

} // namespace codicil::vm
