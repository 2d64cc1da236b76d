#include "jit/code_pages.h"

#include <asmjit/core.h>

#include <cstring>

namespace codicil::jit {

namespace VirtMem = asmjit::VirtMem;

std::unique_ptr<CodePages> CodePages::install(std::span<const std::byte> code) {
    auto function = std::make_unique<CodePages>();
    const std::size_t size = function->size_ = kEntryOffset + code.size();
    if (VirtMem::alloc(&function->pages_, size, VirtMem::MemoryFlags::kAccessRW) != asmjit::kErrorOk) return nullptr;
    std::memcpy(function->entry(), code.data(), code.size());
    if (VirtMem::protect(function->pages_, size, VirtMem::MemoryFlags::kAccessRX) != asmjit::kErrorOk) return nullptr;
    VirtMem::flushInstructionCache(function->pages_, size);
    function->unwindRecord_.emplace(function->entry(), code.size());
    return function;
}

CodePages::~CodePages() {
    unwindRecord_.reset();
    if (pages_) VirtMem::release(pages_, size_);
}

} // namespace codicil::jit
