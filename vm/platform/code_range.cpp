#include "vm/platform/code_range.h"

#include "vm/platform/platform.h"

#include <sys/mman.h>

namespace codicil::vm {

std::byte* reserveCodeRange(std::size_t size) {
    // Below the program, since its heap grows above it; and at random, so that domains seldom want the same place.
    constexpr std::uintptr_t kRoomForProgram = 256 << 20, kSpread = 1 << 30, kAlignment = 64 << 10;
    std::uint32_t random = 0;
    fillWithEntropy(std::as_writable_bytes(std::span(&random, 1)));
    const auto program = reinterpret_cast<std::uintptr_t>(&reserveCodeRange);
    const std::uintptr_t distance = kRoomForProgram + random % kSpread + size;
    const std::uintptr_t hint = program > distance ? (program - distance) & ~(kAlignment - 1) : 0;
    void* start = mmap(reinterpret_cast<void*>(hint), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start);
}

void releaseCodeRange(std::byte* start, std::size_t size) { munmap(start, size); }

} // namespace codicil::vm
