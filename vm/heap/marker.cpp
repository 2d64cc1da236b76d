#include "vm/heap/marker.h"

#include <cassert>

namespace codicil::vm {
namespace {

bool holdsReferences(const Object* object) {
    return (object->type->table.flags & MethodTable::kContainsReferences) != 0;
}

/// Visits the references in `object`. In an array, only the elements that overlap the byte range [from, to) count.
template <class Visit>
void forEachReference(Object* object, const Visit& visit, std::size_t from = 0, std::size_t to = SIZE_MAX) {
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

bool Marker::isMarked(const Object* object) const {
    const std::uintptr_t offset = heap_.offsetOf(object);
    const Block& block = heap_.space_.block(offset / kBlockSize);
    return block.marked.test(block.cellAt(offset % kBlockSize));
}

void Marker::mark(Object* object) {
    if (!object) return;
    assert(heap_.objectAt(object) == object);
    const std::uintptr_t offset = heap_.offsetOf(object);
    Block& block = heap_.space_.block(offset / kBlockSize);
    const std::uint32_t cell = block.cellAt(offset % kBlockSize);
    if (block.marked.test(cell)) return;
    block.marked.set(cell);
    markedBytes_ += block.cellSize;
    __builtin_prefetch(object);
    pending_.push_back(object);
}

[[gnu::no_sanitize_address]] void Marker::markConservatively(const void* begin, const void* end) {
    using Word [[gnu::may_alias]] = std::byte*;
    for (const auto* word = static_cast<const Word*>(begin); word + 1 <= end; ++word) {
        std::byte* address = *word;
        if (heap_.offsetOf(address) > heap_.space_.capacity()) continue;
        mark(heap_.objectAt(address));
        Object* before = heap_.objectAt(address - 1);
        if (before && before->bytes() + sizeOf(before) == address) mark(before);
    }
}

void Marker::drain() {
    while (!pending_.empty()) {
        Object* object = pending_.back();
        pending_.pop_back();
        if (holdsReferences(object)) forEachReference(object, [&](Object* child) { mark(child); });
    }
}

void Marker::markFromCard(std::size_t card) {
    const std::size_t offset = card * Heap::kCardSize;
    const Block* block = heap_.space_.usedBlock(offset / kBlockSize);
    if (!block) return;
    const std::size_t begin = offset - block->head * kBlockSize;
    const std::size_t end = begin + Heap::kCardSize;
    const std::uint32_t last = std::min(block->cellAt(end - 1) + 1, block->cellCount);
    for (std::uint32_t cell = block->cellAt(begin); (cell = block->marked.find(true, cell, last)) < last; ++cell) {
        const std::size_t start = cell * block->cellSize;
        auto* object = reinterpret_cast<Object*>(heap_.space_.startOf(*block) + start);
        if (holdsReferences(object))
            forEachReference(
                object, [&](Object* child) { mark(child); }, begin - std::min(begin, start), end - start);
    }
}

void Marker::markFromCards() {
    std::byte* cards = heap_.cards_.data();
    const std::size_t count = heap_.space_.blockCount() * (kBlockSize / Heap::kCardSize);
    for (std::size_t group = 0; group < count; group += sizeof(std::uint64_t)) {
        if (readAs<std::uint64_t>(cards + group) == 0) continue;
        for (std::size_t card = group; card < group + sizeof(std::uint64_t); ++card)
            if (cards[card] != std::byte{0}) markFromCard(card);
        writeAs<std::uint64_t>(cards + group, 0);
    }
}

void Marker::markHandles() {
    using enum Handle::Kind;
    std::vector<Handle*> waiting;
    for (Handle& handle : heap_.handles_) {
        if (handle.kind == Strong || handle.kind == Pinned) mark(handle.target);
        if (handle.kind == Dependent && handle.target) waiting.push_back(&handle);
    }
    // A dependent can make the target of another handle reachable. Reversing keeps a chain in either order linear.
    const auto markIfReached = [&](const Handle* handle) {
        drain();
        if (isMarked(handle->target)) mark(handle->dependent);
        return isMarked(handle->target);
    };
    while (std::erase_if(waiting, markIfReached) != 0) std::ranges::reverse(waiting);
    drain();
    for (Handle& handle : heap_.handles_)
        if (handle.target && !isMarked(handle.target)) handle.target = handle.dependent = nullptr;
}

void Marker::checkNothingWasMissed() const {
    for (std::size_t index = 0; index < heap_.space_.blockCount(); ++index) {
        const Block* block = heap_.space_.usedBlock(index);
        if (!block || block->head != index) continue;
        for (std::uint32_t cell = 0; (cell = block->marked.find(true, cell, block->cellCount)) < block->cellCount;
             ++cell) {
            auto* object = reinterpret_cast<Object*>(heap_.space_.startOf(*block) + cell * block->cellSize);
            if (!holdsReferences(object)) continue;
            forEachReference(object, [&]([[maybe_unused]] const Object* child) {
                assert((!child || isMarked(child)) && "a reference was stored without the write barrier");
            });
        }
    }
}

std::size_t Marker::markAll() {
    markFromCards();
    for (std::size_t i = heap_.oldPermanentCount_; i < heap_.permanent_.size(); ++i) mark(heap_.permanent_[i]);
    heap_.roots_.markRoots(*this);
    markHandles();
    if (CODICIL_CHECKED) checkNothingWasMissed();
    return markedBytes_;
}

} // namespace codicil::vm
