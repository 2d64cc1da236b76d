#pragma once

#include "vm/heap/heap.h"

namespace codicil::vm {

/// The collector's effort, in about the bytes that it reads.
using Work = std::int64_t;

/// The tracing half of a collection.
class Marker {
public:
    explicit Marker(Heap& heap) : heap_(heap) {}

    void start(bool full);
    /// Returns true once one call has got through the dirty cards, the roots and all that they lead to. It has then
    /// also cleared the weak handles to the rest, and queued what must be finalized.
    bool advance(Work& work);

    /// Treats every aligned word of the range as a possible pointer.
    void markConservatively(const void* begin, const void* end);

private:
    /// The part of a long array that is still to be scanned.
    struct Remainder {
        Object* array;
        std::size_t offset;
    };

    /// `object` is null or the start of a live object.
    void mark(Object* object);
    Work scan(Object* object, std::size_t from, std::size_t to);
    /// These return false if the work ran out.
    bool drain(Work& work);
    Work markFromCardsOf(std::size_t blockIndex);
    bool markFromCards(Work& work);
    Work markFromCard(std::size_t card);
    void markRoots();
    void markDependents();
    void clearHandles(Handle::Kind lastKind);
    void queueFinalizers();
    void checkNothingWasMissed() const;

    Heap& heap_;
    bool isFull_ = false;
    std::vector<Object*> pending_;
    std::vector<Remainder> remainders_;
    std::size_t markedPermanents_ = 0;
    std::size_t nextBlock_ = 0;
};

} // namespace codicil::vm
