// Text crosses the boundary as UTF-8 in C++, and as UTF-16 in C#.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace codicil::binding {

/// A surrogate that lacks its partner becomes U+FFFD.
std::string toUtf8(std::u16string_view text);

/// Holds one converted string, with a zero byte after it.
class Utf8Buffer {
public:
    /// A string of up to this many UTF-16 units is converted without allocating.
    static constexpr std::size_t kInlineUnits = 128;

    Utf8Buffer() {} // Not defaulted, so that `Utf8Buffer()` does not clear the bytes.
    Utf8Buffer(const Utf8Buffer&) = delete;
    Utf8Buffer& operator=(const Utf8Buffer&) = delete;

    void convert(std::u16string_view units);

    std::string_view text;

private:
    static constexpr std::size_t kMaxBytesPerUnit = 3;

    std::string longText_;
    char shortText_[kInlineUnits * kMaxBytesPerUnit + 1];
};

} // namespace codicil::binding
