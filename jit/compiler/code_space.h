#pragma once

#include "jit/unwind_record.h"

#include <optional>
#include <span>

namespace codicil::jit {

/// The one range that holds all of a domain's machine code. A page is writable only while it is being added to, and is
/// not executable then; the domain runs no script meanwhile, and no other runs this code.
class CodeSpace {
public:
    explicit CodeSpace(std::size_t capacity);
    ~CodeSpace();
    CodeSpace(const CodeSpace&) = delete;
    CodeSpace& operator=(const CodeSpace&) = delete;

    /// Where the next code will lie. Null if the system has refused the range.
    [[nodiscard]] std::byte* next() const { return start_ ? start_ + used_ : nullptr; }
    /// Copies code to next(). Returns false if it does not fit, or the system refuses.
    bool add(std::span<const std::byte> code);

private:
    std::byte* start_ = nullptr;
    std::size_t capacity_;
    std::size_t used_;
    std::optional<UnwindRecord> unwindRecord_;
};

} // namespace codicil::jit
