#pragma once

#include "vm/heap/heap.h"

namespace codicil::vm {

/// The tracing half of one collection.
class Marker {
public:
    explicit Marker(Heap& heap) : heap_(heap) {}

    /// Marks all that is reachable and clears the weak handles to the rest. Returns the bytes that were newly marked.
    std::size_t markAll();

    /// `object` is null or the start of a live object.
    void mark(Object* object);
    /// Treats every aligned word of the range as a possible pointer.
    void markConservatively(const void* begin, const void* end);

private:
    [[nodiscard]] bool isMarked(const Object* object) const;
    void markFromCards();
    void markFromCard(std::size_t card);
    void markHandles();
    void drain();
    void checkNothingWasMissed() const;

    Heap& heap_;
    std::vector<Object*> pending_;
    std::size_t markedBytes_ = 0;
};

} // namespace codicil::vm
