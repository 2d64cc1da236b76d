#pragma once

#include "vm/heap/marker.h"

namespace codicil::vm {

/// Decides when the heap is collected, and takes each collection through its phases a step at a time.
class Collector {
public:
    explicit Collector(Heap& heap);

    /// Before an allocation: does the work that the allocation so far has made due.
    void keepPace();
    /// Before a fresh block is taken: looks for room in a few that await their sweep.
    void sweepAhead();
    void noteAllocationIn(Block& block);

    void collect(bool full);
    bool collectAhead();

    /// How much is allocated between two steps.
    [[nodiscard]] std::size_t stepBytes() const { return stepBytes_; }
    [[nodiscard]] std::size_t objectBytes() const { return oldBytes_ + youngBytes(); }

    std::uint64_t collections = 0;
    std::uint64_t fullCollections = 0;

private:
    enum class Phase : std::uint8_t { Idle, Clearing, Marking, Sweeping };

    [[nodiscard]] std::size_t youngBytes() const { return heap_.allocatedBytes_ - allocatedAtLastMark_; }
    [[nodiscard]] unsigned urgency() const;
    void start(bool full);
    /// Goes on until `work` is spent or the collection ends.
    void step(Work work);
    void clearMarks(Work& work);
    void finishMarking();
    void sweep(Work& work);

    Heap& heap_;
    Marker marker_;
    const std::size_t stepBytes_;
    Phase phase_ = Phase::Idle;
    bool isFull_ = false;
    std::size_t nextToClear_ = 0;
    std::vector<Block*> collected_; ///< What the next sweep must look at: blocks with new objects, or all.
    std::vector<Block*> unswept_;
    std::uint64_t allocatedAtStart_ = 0;
    std::uint64_t allocatedAtLastMark_ = 0;
    std::uint64_t nextStep_ = 0; ///< In allocated bytes.
    std::size_t oldBytes_ = 0;
    std::size_t nextFullCollection_;
};

} // namespace codicil::vm
