// A domain's garbage-collected heap.
//
// Objects never move. Small ones are bump-allocated through runs of free cells in blocks of one size class. Tracing is
// precise in the heap and conservative on the stacks, where any word that points into an object, or just past its end,
// keeps it alive.
//
// Marks are sticky: an object that has survived a collection stays marked, and so counts as old. A young collection
// traces from the roots and from the old objects on dirty cards. A full one traces the old objects into a second set
// of marks, while young ones go on and show it what has changed. Both run in short steps. So every store of a reference
// into the heap must be followed by recordStore(), unless nothing has been allocated since the object was.
#pragma once

#include "vm/heap/block_space.h"
#include "vm/types/arena.h"

#include <deque>
#include <set>

namespace codicil::vm {

class Collector;
class Marker;

/// Tells the collector where the stacks are.
class RootSource {
public:
    virtual void markRoots(Marker& marker) = 0;
    /// A whole collection of so many bytes is about to hold the script up.
    virtual void chargeForCollection(std::size_t bytes) = 0;

protected:
    ~RootSource() = default;
};

/// Hears of each allocation that needs a new run of cells or a block, and so may collect. It must not allocate.
class AllocationObserver {
public:
    virtual void beforeRefill() = 0;
    /// So many bytes are now set aside for objects like the one that was asked for.
    virtual void afterRefill(std::size_t bytes) = 0;

protected:
    ~AllocationObserver() = default;
};

struct HeapOptions {
    std::size_t limitBytes = std::size_t{64} << 20;
    /// The most that is allocated between young collections. Tests lower it to collect very often.
    std::size_t youngBytes = std::size_t{4} << 20;
    PageSource pages = {};
};

/// The class library reads `target` straight through a pointer to the handle.
struct Handle {
    /// The first four are GCHandleType.
    enum class Kind : std::uint8_t { Weak, WeakTrackingResurrection, Strong, Pinned, Dependent, Free };

    Object* target;
    Object* dependent; ///< Lives for as long as `target` does.
    Kind kind;
};

class Heap {
public:
    static constexpr std::size_t kCardSize = 64;
    static constexpr std::size_t kSizeClassCount = 40;

    /// Free, zeroed cells of one size class: a range of a fresh block, or up to 64 that lie among survivors.
    struct Run {
        std::byte* cursor = nullptr;
        std::byte* limit = nullptr;
        std::size_t cellSize = 0;
        std::uint64_t scattered = 0; ///< A bit for each cell from `scatteredBase` on.
        std::byte* scatteredBase = nullptr;

        [[nodiscard]] bool isEmpty() const { return cursor == limit && scattered == 0; }
        [[nodiscard]] std::size_t freeBytes() const { return limit - cursor + std::popcount(scattered) * cellSize; }
        [[gnu::always_inline]] Object* take(Type* type) {
            std::byte* cell = cursor;
            if (cursor != limit) [[likely]] {
                cursor += cellSize;
            } else {
                cell = scatteredBase + std::countr_zero(scattered) * cellSize;
                scattered &= scattered - 1;
            }
            auto* object = reinterpret_cast<Object*>(cell);
            object->type = type;
            return object;
        }
    };

    /// What `arena` holds counts against the limit.
    Heap(const HeapOptions& options, const Arena& arena, RootSource& roots);
    ~Heap();

    AllocationObserver* observer = nullptr;

    /// A zeroed object. May collect; fails with OutOfMemory if it does not fit under the limit even then.
    Object* allocate(Type* type, std::size_t size) {
        Run* run = runFor(size);
        return run && !run->isEmpty() ? run->take(type) : allocateSlowly(type, size);
    }
    /// `type` must be complete, here and below.
    Object* allocate(Type* type) {
        Object* object = allocate(type, type->baseSize);
        if (type->hasFinalizer()) [[unlikely]]
            registerFinalizer(object);
        return object;
    }
    /// An array or a string.
    Object* allocateArray(Type* type, std::uint32_t length) {
        Object* array = allocate(type, type->baseSize + std::size_t{length} * type->elementSize);
        writeAs(array->bytes() + kLengthOffset, length);
        return array;
    }
    /// Null unless a run has room at once.
    [[gnu::always_inline]] Object* tryAllocateArray(Type* type, std::uint32_t length) {
        Run* run = runFor(type->baseSize + std::size_t{length} * type->elementSize);
        if (!run || run->isEmpty()) [[unlikely]]
            return nullptr;
        Object* array = run->take(type);
        writeAs(array->bytes() + kLengthOffset, length);
        return array;
    }
    Object* box(Type* type, const void* value);

    /// The run from which objects of that size come; null for large ones. The address is stable.
    Run* runFor(std::size_t size) {
        return size <= kMaxCellSize ? &classes_[kClassOfSize[(size + 7) / 8]].run : nullptr;
    }

    /// The write barrier. `address` may lie outside the heap.
    void recordStore(const void* address) {
        const std::uintptr_t offset = offsetOf(address);
        if (offset < space_.capacity()) dirtyCard(offset);
    }
    /// The same for a place in `holder`. An object that is not marked will be scanned whole once it is.
    void recordStoreIn(const Object* holder, const void* address) {
        if (isMarked(holder)) dirtyCard(offsetOf(address));
    }
    void recordStores(const void* address, std::size_t size);
    void store(void* address, Object* value) {
        writeAs(address, value);
        recordStore(address);
    }
    /// Copies one value of a laid-out `type`, with the barrier.
    void copyValue(void* to, const void* from, const Type* type);

    /// For machine code that has the barrier in line. All of it is fixed for the life of the heap.
    struct Barrier {
        const std::byte* base;
        std::size_t capacity;
        const std::byte* cards;
        const std::byte* dirtyBlocks;
        const void* marks; ///< Of the pointer to their words.
    };
    [[nodiscard]] Barrier barrier() const {
        return {space_.base(), space_.capacity(), cards_.data(), dirtyBlocks_.data(), marks_.addressOfWords()};
    }

    /// Keeps the object until the heap is destroyed.
    Object* keepForever(Object* object) { return permanent_.emplace_back(object); }
    Handle* newHandle(Handle::Kind kind, Object* target, Object* dependent = nullptr);
    void freeHandle(Handle* handle);

    /// Stable for the life of the object, the same in every run, and never zero.
    [[nodiscard]] std::int32_t identityHash(const Object* object) const;
    /// The allocated object that holds `address`, or null.
    [[nodiscard]] Object* objectAt(const void* address) const;

    /// Has the object's finalizer run once it is unreachable, or not.
    void registerFinalizer(Object* object);
    void suppressFinalizer(Object* object);
    [[nodiscard]] bool willFinalize(Object* object) const { return finalizable_.contains(object); }
    [[nodiscard]] bool hasObjectsToFinalize() const { return !unreachable_.empty(); }
    /// Null when there are no more.
    Object* takeObjectToFinalize();

    [[nodiscard]] bool isMarked(const Object* object) const { return marks_.test(offsetOf(object)); }

    /// Ends any collection that is under way, then runs a whole one.
    void collect(bool full);
    /// Does one short step ahead of need, which later allocation is then spared. Returns false if none was worth doing.
    bool collectAhead();
    /// Fails with OutOfMemory unless `size` more bytes, kept outside the heap, fit under the limit.
    void chargeExternal(std::size_t size);
    void refundExternal(std::size_t size) { externalBytes_ -= size; }

    /// What counts against the limit.
    [[nodiscard]] std::size_t committedBytes() const { return space_.usedBytes() + arena_.size() + externalBytes_; }
    [[nodiscard]] std::size_t objectBytes() const;
    [[nodiscard]] std::uint64_t totalAllocatedBytes() const;
    [[nodiscard]] std::uint64_t collectionCount() const;
    [[nodiscard]] std::uint64_t fullCollectionCount() const;

private:
    friend class Collector;
    friend class Marker;

    static constexpr std::size_t kMaxCellSize = kBlockSize / 2;
    static const std::array<std::uint8_t, kMaxCellSize / 8 + 1> kClassOfSize;

    struct SizeClass {
        Run run;
        Block* current = nullptr;
        std::uint32_t nextWord = 0; ///< Of the bits of `current`; those before it have no free cell.
        std::vector<Block*> partlyFree;
    };

    [[nodiscard]] std::uintptr_t offsetOf(const void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(space_.base());
    }
    void dirtyCard(std::uintptr_t offset) {
        cards_.data()[offset / kCardSize] = std::byte{1};
        dirtyBlocks_.data()[offset / kBlockSize] = std::byte{1};
    }
    Object* allocateSlowly(Type* type, std::size_t size);
    Object* collectAndAllocate(Type* type, std::size_t size);
    Object* tryAllocate(Type* type, std::size_t size);
    bool refill(SizeClass& sizeClass);
    bool refillAmongSurvivors(SizeClass& sizeClass, std::size_t maxCells);
    void prefetchFreeCells(const Block& block, std::uint32_t word) const;
    bool refillFromFreshBlock(SizeClass& sizeClass, std::size_t maxCells);
    Block* acquire(std::size_t blockCount);
    [[noreturn]] void failOutOfMemory(std::size_t size) const;

    HeapOptions options_; ///< Before the mappings, which refer to it.
    BlockSpace space_;
    Mapping cards_;
    Mapping dirtyBlocks_; ///< A byte for each block that has a dirty card, so that a large heap is searched quickly.
    Mapping markSpace_;
    MarkBits marks_;     ///< They stay set between collections, which is what makes an object old.
    MarkBits reached_;   ///< The old objects that a full collection has found. At its end, they become the marks.
    bool cycle_ = false; ///< It flips then.
    std::array<SizeClass, kSizeClassCount> classes_;
    const Arena& arena_;
    RootSource& roots_;
    std::unique_ptr<Collector> collector_;
    std::vector<Object*> permanent_;
    std::deque<Handle> handles_;
    std::vector<Handle*> freeHandles_;
    std::set<Object*> finalizable_; ///< Ordered, so that runs repeat.
    std::vector<Object*> youngFinalizable_;
    std::deque<Object*> unreachable_; ///< A root, until their finalizers have run.
    std::size_t externalBytes_ = 0;
    std::uint64_t allocatedBytes_ = 0; ///< Whole runs count at once.
};

} // namespace codicil::vm
