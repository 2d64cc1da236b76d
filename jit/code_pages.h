#pragma once

#include "jit/unwind_record.h"

#include <memory>
#include <optional>
#include <span>

namespace codicil::jit {

/// Owns the pages of one function. They are written, then sealed, and never shared: no page is ever both writable and
/// executable, and adding a function disturbs none that is running.
class CodePages {
public:
    /// Null if the system refuses the memory. The code must have the frame that UnwindRecord describes.
    static std::unique_ptr<CodePages> install(std::span<const std::byte> code);

    CodePages() = default;
    CodePages(const CodePages&) = delete;
    CodePages& operator=(const CodePages&) = delete;
    ~CodePages();

    [[nodiscard]] void* entry() const { return static_cast<std::byte*>(pages_) + kEntryOffset; }

private:
    /// Clang's -fsanitize=function reads the bytes just before a function that it calls.
    static constexpr std::size_t kEntryOffset = 64;

    void* pages_ = nullptr;
    std::size_t size_ = 0;
    std::optional<UnwindRecord> unwindRecord_;
};

} // namespace codicil::jit
