#include "vm/types/arena.h"

#include "vm/metadata/byte_reader.h"
#include "vm/metadata/failure.h"

namespace codicil::vm {

void Arena::count(std::size_t size) {
    if (size_ + size > limit_)
        fail(FailureKind::OutOfMemory, "out of memory: types and code alone exceed the heap limit of {} bytes", limit_);
    size_ += size;
}

void* Arena::allocate(std::size_t size) {
    constexpr std::size_t kChunkSize = std::size_t{32} << 10;
    size = alignUp(size, alignof(void*));
    if (size > free_.size()) {
        const bool isLarge = size > kChunkSize / 4;
        const std::size_t chunkSize = isLarge ? size : kChunkSize;
        count(chunkSize);
        std::byte* chunk = chunks_.emplace_back(std::make_unique<std::byte[]>(chunkSize)).get();

        if (isLarge) return chunk;
        free_ = {chunk, chunkSize};
    }
    void* result = free_.data();
    free_ = free_.subspan(size);
    return result;
}

} // namespace codicil::vm
