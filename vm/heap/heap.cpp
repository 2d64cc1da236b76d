#include "vm/heap/heap.h"

#include "vm/heap/collector.h"
#include "vm/metadata/failure.h"

#include <utility>

namespace codicil::vm {
namespace {

// Above 1 KB, each size is the largest that fits a whole number of times into a block.
constexpr std::array<std::uint16_t, Heap::kSizeClassCount> kCellSizes = {
    16,  24,  32,  40,  48,  56,  64,  72,  80,  88,  96,   104,  112,  120,  128,  144,  160,  176,  192,  208,
    224, 240, 256, 320, 384, 448, 512, 640, 768, 896, 1024, 1168, 1360, 1632, 2048, 2728, 3272, 4096, 5456, 8192};

// A node of the set, and a place in two lists.
constexpr std::size_t kFinalizerOverhead = 64;

} // namespace

const std::array<std::uint8_t, Heap::kMaxCellSize / 8 + 1> Heap::kClassOfSize = [] {
    std::array<std::uint8_t, kMaxCellSize / 8 + 1> classes{};
    std::uint8_t sizeClass = 0;
    for (std::size_t words = 0; words < classes.size(); ++words) {
        if (words * 8 > kCellSizes[sizeClass]) ++sizeClass;
        classes[words] = sizeClass;
    }
    return classes;
}();

Heap::Heap(const HeapOptions& options, const Arena& arena, RootSource& roots)
    : options_(options), space_(options.limitBytes, options_.pages),
      cards_(Mapping::reserve(space_.capacity() / kCardSize, &options_.pages)),
      dirtyBlocks_(Mapping::reserve(space_.capacity() / kBlockSize, &options_.pages)),
      markSpace_(MarkBits::reservePair(space_.capacity(), options_.pages)), marks_(markSpace_, 0),
      reached_(markSpace_, 1), arena_(arena), roots_(roots), collector_(std::make_unique<Collector>(*this)) {
    for (std::size_t i = 0; i < kSizeClassCount; ++i) classes_[i].run.cellSize = kCellSizes[i];
}

Heap::~Heap() = default;

void Heap::failOutOfMemory(std::size_t size) const {
    fail(FailureKind::OutOfMemory, "out of memory: {} more bytes do not fit under the heap limit of {} bytes", size,
         options_.limitBytes);
}

Object* Heap::allocateSlowly(Type* type, std::size_t size) {
    if (!observer) return collectAndAllocate(type, size);
    observer->beforeRefill();
    Object* object = collectAndAllocate(type, size);
    const Run* run = runFor(size);
    observer->afterRefill(run ? run->freeBytes() + run->cellSize : size);
    return object;
}

Object* Heap::collectAndAllocate(Type* type, std::size_t size) {
    collector_->keepPace();
    if (Object* object = tryAllocate(type, size)) return object;
    for (const bool full : {false, true}) {
        collect(full);
        if (Object* object = tryAllocate(type, size)) return object;
    }
    failOutOfMemory(size);
}

Object* Heap::tryAllocate(Type* type, std::size_t size) {
    if (size <= kMaxCellSize) {
        SizeClass& sizeClass = classes_[kClassOfSize[(size + 7) / 8]];
        return refill(sizeClass) ? sizeClass.run.take(type) : nullptr;
    }
    size = alignUp(size, kBlockSize);
    Block* block = acquire(size / kBlockSize);
    if (!block) return nullptr;
    block->cellSize = size;
    block->cellCount = 1;
    block->allocated.set(0);
    collector_->noteAllocationIn(*block);
    allocatedBytes_ += size;
    auto* object = reinterpret_cast<Object*>(space_.startOf(*block));
    object->type = type;
    return object;
}

Block* Heap::acquire(std::size_t blockCount) {
    if (committedBytes() + blockCount * kBlockSize > options_.limitBytes) return nullptr;
    Block* block = space_.acquire(blockCount);
    if (committedBytes() + space_.idleBytes() > options_.limitBytes) space_.trim();
    return block;
}

// A whole run counts as allocated; a cell that has not been taken yet is known by its null type.
bool Heap::refill(SizeClass& sizeClass) {
    const std::size_t maxCells = collector_->stepBytes() / sizeClass.run.cellSize + 1;
    while (!sizeClass.current || !refillAmongSurvivors(sizeClass, maxCells)) {
        sizeClass.nextWord = 0;
        collector_->sweepAhead(sizeClass.partlyFree);
        if (sizeClass.partlyFree.empty()) return refillFromFreshBlock(sizeClass, maxCells);
        sizeClass.current = sizeClass.partlyFree.back();
        sizeClass.partlyFree.pop_back();
        collector_->noteAllocationIn(*sizeClass.current);
    }
    return true;
}

bool Heap::refillAmongSurvivors(SizeClass& sizeClass, std::size_t maxCells) {
    Block& block = *sizeClass.current;
    Run& run = sizeClass.run;
    for (std::uint32_t& word = sizeClass.nextWord; word * 64 < block.cellCount; ++word) {
        const std::uint64_t free = block.allocated.clearBitsIn(word, block.cellCount);
        if (free == 0) continue;
        std::byte* base = space_.startOf(block) + std::size_t{word} * 64 * run.cellSize;
        if ((word + 1) * 64 < block.cellCount) prefetchFreeCells(block, word + 1);
        else if (!sizeClass.partlyFree.empty()) prefetchFreeCells(*sizeClass.partlyFree.back(), 0);
        std::uint64_t left = free;
        std::size_t count = 0;
        // Free cells mostly lie side by side.
        while (left != 0 && count < maxCells) {
            const int first = std::countr_zero(left);
            const std::size_t length = std::min<std::size_t>(std::countr_one(left >> first), maxCells - count);
            std::memset(base + first * run.cellSize, 0, length * run.cellSize);
            left &= ~(~std::uint64_t{0} >> (64 - length) << first);
            count += length;
        }
        run.scattered = free & ~left;
        run.scatteredBase = base;
        block.allocated.setBitsIn(word, run.scattered);
        allocatedBytes_ += count * run.cellSize;
        return true;
    }
    return false;
}

void Heap::prefetchFreeCells(const Block& block, std::uint32_t word) const {
    const std::byte* base = space_.startOf(block) + std::size_t{word} * 64 * block.cellSize;
    for (std::uint64_t free = block.allocated.clearBitsIn(word, block.cellCount); free != 0; free &= free - 1)
        __builtin_prefetch(base + std::countr_zero(free) * block.cellSize + block.cellSize / 2, 1);
}

bool Heap::refillFromFreshBlock(SizeClass& sizeClass, std::size_t maxCells) {
    Block* block = sizeClass.current = acquire(1);
    if (!block) return false;
    const std::size_t cellSize = block->cellSize = sizeClass.run.cellSize;
    block->cellCount = static_cast<std::uint32_t>(kBlockSize / cellSize);
    block->reciprocal = static_cast<std::uint32_t>(((std::uint64_t{1} << 32) + cellSize - 1) / cellSize);
    block->sizeClass = static_cast<std::uint16_t>(&sizeClass - classes_.data());
    collector_->noteAllocationIn(*block);

    const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(block->cellCount, maxCells));
    block->allocated.setFirst(count);
    sizeClass.nextWord = count / 64;
    sizeClass.run.cursor = space_.startOf(*block);
    sizeClass.run.limit = sizeClass.run.cursor + count * cellSize;
    allocatedBytes_ += count * cellSize;
    return true;
}

Object* Heap::box(Type* type, const void* value) {
    Object* object = allocate(type);
    std::memcpy(object->data(), value, type->dataSize);
    return object;
}

void Heap::recordStores(const void* address, std::size_t size) {
    const std::uintptr_t offset = offsetOf(address);
    if (offset >= space_.capacity() || size == 0) return;
    for (std::uintptr_t card = offset - offset % kCardSize; card < offset + size; card += kCardSize) dirtyCard(card);
}

void Heap::copyValue(void* to, const void* from, const Type* type) {
    std::memmove(to, from, type->valueSize());
    if (type->valueHoldsReferences()) recordStores(to, type->valueSize());
}

Handle* Heap::newHandle(Handle::Kind kind, Object* target, Object* dependent) {
    if (freeHandles_.empty()) {
        chargeExternal(sizeof(Handle));
        return &handles_.emplace_back(Handle{target, dependent, kind});
    }
    Handle* handle = freeHandles_.back();
    freeHandles_.pop_back();
    *handle = {target, dependent, kind};
    return handle;
}

void Heap::freeHandle(Handle* handle) {
    *handle = {nullptr, nullptr, Handle::Kind::Free};
    freeHandles_.push_back(handle);
}

void Heap::chargeExternal(std::size_t size) {
    const auto fits = [&] { return size <= options_.limitBytes && committedBytes() + size <= options_.limitBytes; };
    if (!fits()) collect(true);
    if (!fits()) failOutOfMemory(size);
    externalBytes_ += size;
}

std::int32_t Heap::identityHash(const Object* object) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return std::max(static_cast<std::int32_t>(offsetOf(object) * kGoldenRatio >> 38), 1);
}

Object* Heap::objectAt(const void* address) const {
    const std::uintptr_t offset = offsetOf(address);
    const Block* block = space_.usedBlock(offset / kBlockSize);
    if (!block) return nullptr;
    const std::uint32_t cell = block->cellAt(offset % kBlockSize);
    if (cell >= block->cellCount || !block->allocated.test(cell)) return nullptr;
    auto* object = reinterpret_cast<Object*>(space_.startOf(*block) + cell * block->cellSize);
    return object->type && (block->cycle == cycle_ || isMarked(object)) ? object : nullptr;
}

void Heap::registerFinalizer(Object* object) {
    if (!finalizable_.insert(object).second) return;
    youngFinalizable_.push_back(object);
    externalBytes_ += kFinalizerOverhead;
}

void Heap::suppressFinalizer(Object* object) { externalBytes_ -= finalizable_.erase(object) * kFinalizerOverhead; }

Object* Heap::takeObjectToFinalize() {
    while (!unreachable_.empty()) {
        Object* object = unreachable_.front();
        unreachable_.pop_front();
        if (!finalizable_.contains(object)) continue;
        suppressFinalizer(object);
        return object;
    }
    return nullptr;
}

void Heap::collect(bool full) {
    roots_.chargeForCollection(full ? objectBytes() : std::min(objectBytes(), options_.youngBytes));
    clearDeadNativeStack();
    collector_->collect(full);
}

bool Heap::collectAhead() { return collector_->collectAhead(); }
std::size_t Heap::objectBytes() const { return collector_->objectBytes() - (allocatedBytes_ - totalAllocatedBytes()); }
std::uint64_t Heap::collectionCount() const { return collector_->collections; }
std::uint64_t Heap::fullCollectionCount() const { return collector_->fullCollections; }

std::uint64_t Heap::totalAllocatedBytes() const {
    std::uint64_t bytes = allocatedBytes_;
    for (const SizeClass& sizeClass : classes_) bytes -= sizeClass.run.freeBytes();
    return bytes;
}

} // namespace codicil::vm
