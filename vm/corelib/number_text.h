// The commonest ways of writing a number, in the invariant culture. Each gives what the library would, or declines.
#pragma once

#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {

class NumberText {
public:
    /// For I64, U64, F32 and F64. Returns false for a format or a value that is left to the library.
    template <class T>
    bool write(T value, std::u16string_view formatText);

    [[nodiscard]] std::size_t size() const { return size_; }
    char16_t* copyTo(char16_t* to) const { return std::copy_n(text_.data(), size_, to); }

private:
    void append(std::string_view text) { size_ += text.copy(&text_[size_], text.size()); }
    void appendZeros(std::ptrdiff_t count) { size_ = std::fill_n(&text_[size_], count, '0') - text_.data(); }
    void appendGrouped(std::string_view digits, bool hasSeparators);
    template <class Float>
    void appendShortest(Float magnitude);
    bool appendFixed(F64 magnitude, int decimals, bool hasSeparators);

    std::array<char, 96> text_;
    std::size_t size_ = 0;
};

/// Whether numbers are written and read as in the invariant culture, given this IFormatProvider or null.
bool isInvariant(Domain& domain, Object* provider);

} // namespace codicil::vm::corelib
