#pragma once

#include "vm/heap/heap.h"

#include <unordered_map>

namespace codicil::vm {

/// The collector's effort, in about the bytes that it reads.
using Work = std::int64_t;

/// It has room for every object of the heap, so it never stops to grow.
class ObjectStack {
public:
    ObjectStack(std::size_t heapBytes, const PageSource& pages)
        : capacity_(heapBytes / kMinCellSize * sizeof(void*)), pages_(pages) {}

    /// Call it before the first push.
    void reserve() {
        if (!top_) top_ = reinterpret_cast<Object**>((memory_ = Mapping::reserve(capacity_, &pages_)).data());
    }
    [[nodiscard]] bool empty() const { return reinterpret_cast<std::byte*>(top_) == memory_.data(); }
    void push(Object* object) { *top_++ = object; }
    Object* pop() { return *--top_; }
    void clear() { top_ = reinterpret_cast<Object**>(memory_.data()); }

private:
    std::size_t capacity_;
    const PageSource& pages_;
    Mapping memory_;
    Object** top_ = nullptr;
};

/// The tracing half of a collection. The marker of young objects reads the roots and the cards. The marker of old ones
/// reads neither: while it is at work, the other hands it each old object that it comes across.
class Marker {
public:
    enum class Generation : std::uint8_t { Young, Old };

    Marker(Heap& heap, Generation generation)
        : heap_(heap), marks_(generation == Generation::Old ? heap.reached_ : heap.marks_), generation_(generation),
          pending_(heap.space_.capacity(), heap.options_.pages) {}

    /// Drops what is pending. The next marking then looks at every root, and at every object with a finalizer.
    void restart();
    /// From now on, hands old objects to `old`, which may be null.
    void feed(Marker* old);

    /// Traces from what is pending. Returns false if the work ran out.
    bool drain(Work& work);
    /// For young objects. Returns true once one call has got through the dirty cards, the roots and all they lead to.
    bool advance(Work& work);
    /// When nothing is pending: clears the weak handles to what is unmarked, and queues what must be finalized.
    void finish();
    /// The work since the last call that went into the roots, and into what only they lead to.
    Work takeRootWork() { return std::exchange(rootWork_, 0); }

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
    [[nodiscard]] bool isMarked(const Object* object) const { return marks_.test(heap_.offsetOf(object)); }
    Work scan(Object* object);
    /// Leaves candidates behind.
    Work scanPart(Object* object, std::size_t from, std::size_t to);
    void markCandidates();
    Work markFromCardsOf(std::span<const std::size_t> blocks);
    bool markFromCards(Work& work);
    Work markFromCard(std::size_t card);
    void markRoots();
    void markDependentsOf(const Object* target);
    void markDependents();
    void clearHandles(Handle::Kind lastKind);
    void queueFinalizers();
    void checkNothingWasMissed() const;

    Heap& heap_;
    MarkBits& marks_;
    const Generation generation_;
    Marker* old_ = nullptr;
    bool seesAllObjects_ = false;
    ObjectStack pending_;
    /// While dependent handles are followed: those whose targets have not been reached.
    std::unordered_multimap<const Object*, Object*> dependents_;
    std::vector<Remainder> remainders_;
    std::size_t markedPermanents_ = 0;
    std::size_t nextBlock_ = 0;
    bool isTracingRoots_ = false;
    Work rootWork_ = 0;
    /// References whose marks are being fetched from memory. Those of an old array's elements lie all over the heap.
    std::array<Object*, 64> candidates_{};
    std::size_t candidateCount_ = 0;
};

} // namespace codicil::vm
