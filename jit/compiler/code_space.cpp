#include "jit/compiler/code_space.h"

#include "vm/metadata/byte_reader.h"
#include "vm/platform/code_range.h"

#include <asmjit/core.h>

#include <new>

namespace codicil::jit {
namespace {

namespace VirtMem = asmjit::VirtMem;

// Clang's -fsanitize=function also reads the bytes just before a function that it calls.
constexpr std::size_t kAlignment = 32;

} // namespace

CodeSpace::CodeSpace(std::size_t capacity)
    : capacity_(vm::alignUp(capacity, VirtMem::info().pageSize)), used_(kAlignment) {
    start_ = vm::reserveCodeRange(capacity_);
    if (start_) unwindRecord_.emplace(start_, capacity_, UnwindRecord::Frame::Session);
}

CodeSpace::~CodeSpace() {
    unwindRecord_.reset();
    if (start_) vm::releaseCodeRange(start_, capacity_);
}

bool CodeSpace::add(std::span<const std::byte> code) {
    if (code.size() > capacity_ - used_) return false;
    const std::size_t first = used_ - used_ % VirtMem::info().pageSize;
    const auto protect = [&](VirtMem::MemoryFlags flags) {
        return VirtMem::protect(start_ + first, used_ + code.size() - first, flags) == asmjit::kErrorOk;
    };
    if (!protect(VirtMem::MemoryFlags::kAccessRW)) return false;
    std::memcpy(next(), code.data(), code.size());
    if (!protect(VirtMem::MemoryFlags::kAccessRX)) {
        // Code that is in use has lost its page, so the domain cannot go on.
        if (used_ != kAlignment) throw std::bad_alloc();
        return false;
    }
    VirtMem::flushInstructionCache(next(), code.size());
    used_ = vm::alignUp(used_ + code.size(), kAlignment);
    return true;
}

} // namespace codicil::jit
