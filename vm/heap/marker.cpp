#include "vm/heap/marker.h"

#include <cassert>
#include <utility>

// Null unless AddressSanitizer is linked in.
extern "C" [[gnu::weak]] int __asan_address_is_poisoned(const volatile void* address);

namespace codicil::vm {
namespace {

constexpr Work kWorkPerObject = 16, kWorkPerCard = 64;
constexpr std::size_t kPrefetchDistance = 32;
constexpr std::size_t kChunkBytes = 4096;
constexpr std::size_t kCardsPerBlock = kBlockSize / Heap::kCardSize, kBlocksPerBatch = 16, kCacheLine = 64;

/// The index of the first flag in [from, end) that is set, or else `end`.
std::size_t findDirty(const std::byte* flags, std::size_t from, std::size_t end) {
    const void* found = std::memchr(flags + from, 1, end - from);
    return found ? static_cast<const std::byte*>(found) - flags : end;
}

/// AddressSanitizer puts gaps between variables, which hold whatever an earlier call left there.
bool isSanitizerPadding(const void* word) {
    return __asan_address_is_poisoned && __asan_address_is_poisoned(word) != 0;
}

bool holdsReferences(const Object* object) {
    return (object->type->table.flags & MethodTable::kContainsReferences) != 0;
}

/// Visits the references in `object`. In an array, only the elements that overlap the byte range [from, to) count.
template <class Visit>
[[gnu::always_inline]] inline void forEachReference(Object* object, const Visit& visit, std::size_t from = 0,
                                                    std::size_t to = SIZE_MAX) {
    const Type& type = *object->type;
    const auto visitValue = [&](const std::byte* value, const Type& shape) {
        for (const std::uint32_t offset : shape.referenceOffsets) visit(readAs<Object*>(value + offset));
    };
    if (!type.isArray()) return visitValue(object->data(), type);

    const std::size_t stride = type.elementSize;
    const std::byte* element = object->bytes() + type.baseSize;
    if (from > type.baseSize) element += (from - type.baseSize) / stride * stride;
    const std::byte* end = object->bytes() + std::min(to, sizeOf(object));
    if (type.element->storage == Storage::Ref)
        for (; element < end; element += sizeof(void*)) visit(readAs<Object*>(element));
    else
        for (; element < end; element += stride) visitValue(element, *type.element);
}

} // namespace

[[gnu::always_inline]] inline void Marker::mark(Object* object) {
    assert(!object || heap_.objectAt(object) == object);
    if (!object) return;
    const std::size_t offset = heap_.offsetOf(object);
    if (generation_ == Generation::Old) {
        // A young object may be freed at any time. If it is alive, a dirty card leads the other marker to it.
        if (heap_.marks_.test(offset) && heap_.reached_.set(offset)) pending_.push(object);
        return;
    }
    const bool isYoung = heap_.marks_.set(offset);
    if (isYoung) pending_.push(object);
    if (old_ && heap_.reached_.set(offset) && !isYoung) old_->pending_.push(object);
}

[[gnu::no_sanitize_address]] void Marker::markConservatively(const void* begin, const void* end) {
    using Word [[gnu::may_alias]] = std::byte*;
    rootWork_ += static_cast<const std::byte*>(end) - static_cast<const std::byte*>(begin);
    for (const auto* word = static_cast<const Word*>(begin); word + 1 <= end; ++word) {
        std::byte* address = *word;
        if (heap_.offsetOf(address) > heap_.space_.capacity() || isSanitizerPadding(word)) continue;
        mark(heap_.objectAt(address));
        Object* before = heap_.objectAt(address - 1);
        if (before && before->bytes() + sizeOf(before) == address) mark(before);
    }
}

[[gnu::flatten, gnu::always_inline]] inline Work Marker::scan(Object* object) {
    Work work = kWorkPerObject;
    if (holdsReferences(object)) forEachReference(object, [&](Object* child) { mark(child), work += sizeof(void*); });
    return work;
}

[[gnu::flatten]] Work Marker::scanPart(Object* object, std::size_t from, std::size_t to) {
    Work work = kWorkPerObject;
    const auto note = [&](Object* child) {
        work += sizeof(void*);
        if (!child) return;
        marks_.prefetch(heap_.offsetOf(child));
        candidates_[candidateCount_++] = child;
        if (candidateCount_ == candidates_.size()) markCandidates();
    };
    if (holdsReferences(object)) forEachReference(object, note, from, to);
    return work;
}

[[gnu::noinline]] void Marker::markCandidates() {
    for (Object* object : std::span(candidates_).first(std::exchange(candidateCount_, 0))) mark(object);
}

bool Marker::drain(Work& work) {
    // An object waits here for a few turns while it is fetched from memory.
    std::array<Object*, kPrefetchDistance> ring{};
    std::size_t waiting = 0;
    for (std::size_t turn = 0; waiting != 0 || (work > 0 && (!pending_.empty() || !remainders_.empty())); ++turn) {
        Object*& place = ring[turn % ring.size()];
        if (Object* object = std::exchange(place, nullptr)) {
            --waiting;
            if (!dependents_.empty()) [[unlikely]]
                markDependentsOf(object);
            if (object->type->isArray() && holdsReferences(object) && sizeOf(object) > kChunkBytes)
                remainders_.push_back({object, 0});
            else work -= scan(object);
        }
        if (work <= 0) continue;
        if (!pending_.empty()) {
            __builtin_prefetch(place = pending_.pop());
            ++waiting;
        } else if (!remainders_.empty()) {
            const auto [array, offset] = remainders_.back();
            if ((remainders_.back().offset += kChunkBytes) >= sizeOf(array)) remainders_.pop_back();
            work -= scanPart(array, offset, offset + kChunkBytes);
            markCandidates();
        }
    }
    return pending_.empty() && remainders_.empty();
}

Work Marker::markFromCard(std::size_t card) {
    const std::size_t offset = card * Heap::kCardSize;
    const Block* block = heap_.space_.usedBlock(offset / kBlockSize);
    Work work = kWorkPerCard;
    if (!block) return work;
    const std::size_t begin = offset - block->head * kBlockSize;
    const std::size_t end = begin + Heap::kCardSize;
    const std::size_t first = block->cellAt(begin) * block->cellSize;
    heap_.marks_.forEachCell(*block, first, block->isLarge() ? 1 : end, [&](std::uint32_t cell) {
        const std::size_t start = cell * block->cellSize;
        if (start < end)
            work += scanPart(reinterpret_cast<Object*>(heap_.space_.startOf(*block) + start),
                             begin - std::min(begin, start), end - start);
    });
    return work;
}

Work Marker::markFromCardsOf(std::span<const std::size_t> blocks) {
    std::byte* cards = heap_.cards_.data();
    Work work = kWorkPerObject * std::ssize(blocks);
    std::array<std::size_t, kPrefetchDistance> waiting;
    std::size_t count = 0;
    const auto flush = [&] {
        for (const std::size_t card : std::span(waiting).first(std::exchange(count, 0))) work += markFromCard(card);
    };
    for (const std::size_t block : blocks) {
        const std::size_t end = (block + 1) * kCardsPerBlock;
        for (std::size_t card = block * kCardsPerBlock; (card = findDirty(cards, card, end)) != end; ++card) {
            cards[card] = std::byte{0};
            __builtin_prefetch(heap_.space_.base() + card * Heap::kCardSize);
            waiting[count++] = card;
            if (count == waiting.size()) flush();
        }
    }
    flush();
    return work;
}

/// Goes once round the heap, from where the last call stopped. In a large heap each dirty block, card and reference is
/// a cache miss, so each of the three is gathered in batches, whose misses overlap.
bool Marker::markFromCards(Work& work) {
    std::byte* dirty = heap_.dirtyBlocks_.data();
    const std::size_t start = nextBlock_;
    for (const auto& [from, end] : {std::pair(start, heap_.space_.blockCount()), std::pair(std::size_t{0}, start)}) {
        for (nextBlock_ = findDirty(dirty, from, end); nextBlock_ != end;) {
            if (work <= 0) return false;
            std::array<std::size_t, kBlocksPerBatch> blocks;
            std::size_t count = 0;
            for (; count < blocks.size() && nextBlock_ != end; nextBlock_ = findDirty(dirty, nextBlock_, end)) {
                dirty[nextBlock_] = std::byte{0};
                __builtin_prefetch(&heap_.space_.block(nextBlock_));
                for (std::size_t card = 0; card < kCardsPerBlock; card += kCacheLine)
                    __builtin_prefetch(heap_.cards_.data() + nextBlock_ * kCardsPerBlock + card, 1);
                blocks[count++] = nextBlock_;
            }
            work -= markFromCardsOf(std::span(blocks).first(count));
        }
    }
    return true;
}

void Marker::markRoots() {
    for (; markedPermanents_ < heap_.permanent_.size(); ++markedPermanents_) mark(heap_.permanent_[markedPermanents_]);
    for (const Handle& handle : heap_.handles_)
        if (handle.kind == Handle::Kind::Strong || handle.kind == Handle::Kind::Pinned) mark(handle.target);
    for (Object* object : heap_.unreachable_) mark(object);
    heap_.roots_.markRoots(*this);
}

void Marker::markDependentsOf(const Object* target) {
    for (auto [entry, end] = dependents_.equal_range(target); entry != end; ++entry) mark(entry->second);
}

void Marker::markDependents() {
    for (const Handle& handle : heap_.handles_) {
        if (handle.kind != Handle::Kind::Dependent || !handle.target) continue;
        if (isMarked(handle.target)) mark(handle.dependent);
        else dependents_.emplace(handle.target, handle.dependent);
    }
    Work unlimited = INT64_MAX;
    drain(unlimited);
    dependents_ = {};
}

void Marker::clearHandles(Handle::Kind lastKind) {
    for (Handle& handle : heap_.handles_)
        if (handle.kind <= lastKind && handle.target && !isMarked(handle.target))
            handle.target = handle.dependent = nullptr;
}

void Marker::queueFinalizers() {
    const std::size_t before = heap_.unreachable_.size();
    const auto consider = [&](Object* object) {
        if (isMarked(object) || !heap_.finalizable_.contains(object)) return;
        mark(object);
        heap_.unreachable_.push_back(object);
    };
    if (std::exchange(seesAllObjects_, false)) std::ranges::for_each(heap_.finalizable_, consider);
    else std::ranges::for_each(heap_.youngFinalizable_, consider);
    heap_.youngFinalizable_.clear();
    if (heap_.unreachable_.size() != before) markDependents();
}

void Marker::checkNothingWasMissed() const {
    for (std::size_t index = 0; index < heap_.space_.blockCount(); ++index) {
        const Block* block = heap_.space_.usedBlock(index);
        if (!block || block->head != index) continue;
        marks_.forEachCell(*block, 0, kBlockSize, [&](std::uint32_t cell) {
            auto* object = reinterpret_cast<Object*>(heap_.space_.startOf(*block) + cell * block->cellSize);
            if (!holdsReferences(object)) return;
            forEachReference(object, [&]([[maybe_unused]] const Object* child) {
                assert((!child || isMarked(child)) && "a reference was stored without the write barrier");
            });
        });
    }
}

void Marker::restart() {
    pending_.reserve();
    seesAllObjects_ = true;
    markedPermanents_ = 0;
    pending_.clear();
    remainders_.clear();
}

void Marker::feed(Marker* old) {
    old_ = old;
    if (old) markedPermanents_ = 0;
}

bool Marker::advance(Work& work) {
    pending_.reserve();
    const auto trace = [&] {
        const Work granted = work;
        const bool isDone = drain(work);
        if (isTracingRoots_) rootWork_ += granted - work;
        isTracingRoots_ &= !isDone;
        return isDone;
    };
    if (!trace()) return false;
    const bool hasSeenAllCards = markFromCards(work);
    markCandidates();
    if (!hasSeenAllCards || !trace()) return false;
    markRoots();
    isTracingRoots_ = true;
    return trace();
}

void Marker::finish() {
    markDependents();
    clearHandles(Handle::Kind::Weak);
    queueFinalizers();
    clearHandles(Handle::Kind::Dependent);
    if (CODICIL_CHECKED) checkNothingWasMissed();
    rootWork_ +=
        static_cast<Work>(heap_.handles_.size() * sizeof(Handle) + (CODICIL_CHECKED ? heap_.space_.usedBytes() : 0));
}

} // namespace codicil::vm
