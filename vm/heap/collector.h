#pragma once

#include "vm/heap/marker.h"

namespace codicil::vm {

/// Decides when the heap is collected, and takes each collection through its phases a step at a time.
class Collector {
public:
    explicit Collector(Heap& heap);

    /// Before an allocation: does the work that the allocation so far has made due.
    void keepPace();
    /// While `partlyFree` is empty, looks for room in a few of the blocks that await their sweep.
    void sweepAhead(const std::vector<Block*>& partlyFree);
    void noteAllocationIn(Block& block);

    void collect(bool full);
    bool collectAhead();

    /// How much is allocated between two steps.
    [[nodiscard]] std::size_t stepBytes() const { return stepBytes_; }
    [[nodiscard]] std::size_t objectBytes() const { return oldBytes_ + youngBytes(); }

    std::uint64_t collections = 0;
    std::uint64_t fullCollections = 0;

private:
    enum class Phase : std::uint8_t { Idle, Marking, Sweeping };

    [[nodiscard]] std::size_t youngBytes() const { return heap_.allocatedBytes_ - allocatedAtLastMark_; }
    [[nodiscard]] unsigned urgency() const;
    [[nodiscard]] std::size_t growthBeforeMarking() const;
    /// What a full collection does for each byte that is allocated.
    [[nodiscard]] double fullWorkPerByte() const;

    void startYoung();
    /// These go on until `work` is spent or the collection ends.
    void stepYoung(Work work);
    void stepFull(Work work);
    bool traceOld(Work& work);
    void finishYoungMarking();
    void finishFullMarking();
    void finishYoung();
    void finishFull();
    void makeAllYoung();
    /// These sweep one block, if one is left, and return the work that took.
    Work sweepNextYoung();
    Work sweepNextOld();
    Work sweep(Block& block);

    Heap& heap_;
    Marker youngMarker_;
    Marker oldMarker_;
    const std::size_t stepBytes_;
    std::uint64_t nextStep_ = 0; ///< In allocated bytes.

    Phase young_ = Phase::Idle;
    std::size_t nurseryBytes_;      ///< How much is allocated before the next young collection.
    std::vector<Block*> collected_; ///< The blocks with new objects.
    std::vector<Block*> unswept_;
    std::uint64_t allocatedAtStart_ = 0;
    std::uint64_t allocatedAtLastMark_ = 0;
    std::size_t examinedBytes_ = 0; ///< Of the young collection that is under way, as is the next.
    std::size_t promotedBytes_ = 0;

    double survivalRate_ = 0;

    Phase full_ = Phase::Idle;
    std::size_t nextToSweep_ = 0;
    Work fullWork_ = 0;
    double workPerOldByte_ = 0; ///< In the last full collection.
    std::size_t oldBytes_ = 0;
    std::size_t nextFullCollection_;
};

} // namespace codicil::vm
