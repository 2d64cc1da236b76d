// A domain's garbage-collected heap.
//
// Objects never move. Small ones are bump-allocated through runs of free cells in blocks of one size class. Tracing is
// precise in the heap and conservative on the stacks, where any word that points into an object, or just past its end,
// keeps it alive.
//
// Marks are sticky: an object that has survived a collection stays marked, and so counts as old. A young collection
// traces from the roots and from the old objects on dirty cards; a full one clears the marks first. So every store of
// a reference into the heap must be followed by recordStore(), unless nothing has been allocated since the object was.
#pragma once

#include "vm/heap/block_space.h"
#include "vm/types/arena.h"

#include <deque>

namespace codicil::vm {

class Marker;

/// Tells the collector where the stacks are.
class RootSource {
public:
    virtual void markRoots(Marker& marker) = 0;

protected:
    ~RootSource() = default;
};

struct HeapOptions {
    std::size_t limitBytes = std::size_t{64} << 20;
    /// How much is allocated between young collections. Tests lower it to collect very often.
    std::size_t youngBytes = std::size_t{4} << 20;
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
    static constexpr std::size_t kCardSize = 512;
    static constexpr std::size_t kSizeClassCount = 40;

    /// Free, zeroed cells of one size class. Allocation takes the first.
    struct Run {
        std::byte* cursor = nullptr;
        std::byte* limit = nullptr;
        std::size_t cellSize = 0;

        [[nodiscard]] bool isEmpty() const { return cursor == limit; }
        Object* take(Type* type) {
            auto* object = reinterpret_cast<Object*>(cursor);
            cursor += cellSize;
            object->type = type;
            return object;
        }
    };

    /// What `arena` holds counts against the limit.
    Heap(const HeapOptions& options, const Arena& arena, RootSource& roots);

    /// A zeroed object. May collect; fails with OutOfMemory if it does not fit under the limit even then.
    Object* allocate(Type* type, std::size_t size) {
        Run* run = runFor(size);
        return run && !run->isEmpty() ? run->take(type) : allocateSlowly(type, size);
    }
    /// `type` must be complete, here and below.
    Object* allocate(Type* type) { return allocate(type, type->baseSize); }
    /// An array or a string.
    Object* allocateArray(Type* type, std::uint32_t length) {
        Object* array = allocate(type, type->baseSize + std::size_t{length} * type->elementSize);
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
        if (offset < space_.capacity()) cards_.data()[offset / kCardSize] = std::byte{1};
    }
    void recordStores(const void* address, std::size_t size);
    void store(void* address, Object* value) {
        writeAs(address, value);
        recordStore(address);
    }
    /// Copies one value of a laid-out `type`, with the barrier.
    void copyValue(void* to, const void* from, const Type* type);

    /// Keeps the object until the heap is destroyed.
    Object* keepForever(Object* object) { return permanent_.emplace_back(object); }
    Handle* newHandle(Handle::Kind kind, Object* target, Object* dependent = nullptr);
    void freeHandle(Handle* handle);

    /// Stable for the life of the object, the same in every run, and never zero.
    [[nodiscard]] std::int32_t identityHash(const Object* object) const;
    /// The allocated object that holds `address`, or null.
    [[nodiscard]] Object* objectAt(const void* address) const;

    void collect(bool full);
    /// Fails with OutOfMemory unless `size` more bytes, kept outside the heap, fit under the limit.
    void chargeExternal(std::size_t size);
    void refundExternal(std::size_t size) { externalBytes_ -= size; }

    /// What counts against the limit.
    [[nodiscard]] std::size_t committedBytes() const { return space_.usedBytes() + arena_.size() + externalBytes_; }
    [[nodiscard]] std::size_t objectBytes() const { return oldBytes_ + youngBytes_; }
    [[nodiscard]] std::uint64_t totalAllocatedBytes() const { return retiredBytes_ + youngBytes_; }
    [[nodiscard]] std::uint64_t collectionCount() const { return collections_; }
    [[nodiscard]] std::uint64_t fullCollectionCount() const { return fullCollections_; }

private:
    friend class Marker;

    static constexpr std::size_t kMaxCellSize = kBlockSize / 2;
    static const std::array<std::uint8_t, kMaxCellSize / 8 + 1> kClassOfSize;

    struct SizeClass {
        Run run;
        Block* current = nullptr;
        std::uint32_t nextCell = 0;
        std::vector<Block*> partlyFree;
    };

    [[nodiscard]] std::uintptr_t offsetOf(const void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(space_.base());
    }
    Object* allocateSlowly(Type* type, std::size_t size);
    Object* tryAllocate(Type* type, std::size_t size);
    bool refill(SizeClass& sizeClass);
    Block* acquire(std::size_t blockCount);
    void sweep(Block& block);
    [[noreturn]] void failOutOfMemory(std::size_t size) const;

    BlockSpace space_;
    Mapping cards_;
    std::array<SizeClass, kSizeClassCount> classes_;
    HeapOptions options_;
    const Arena& arena_;
    RootSource& roots_;
    std::vector<Block*> youngBlocks_; ///< Allocated into since the last collection.
    std::vector<Object*> permanent_;
    std::size_t oldPermanentCount_ = 0;
    std::deque<Handle> handles_;
    std::vector<Handle*> freeHandles_;
    std::size_t youngBytes_ = 0;
    std::size_t oldBytes_ = 0;
    std::size_t externalBytes_ = 0;
    std::size_t nextFullCollection_;
    std::uint64_t retiredBytes_ = 0;
    std::uint64_t collections_ = 0;
    std::uint64_t fullCollections_ = 0;
};

} // namespace codicil::vm
