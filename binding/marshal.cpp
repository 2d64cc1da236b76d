#include <codicil/marshal.h>

#include <utf8.h>

#include <cstdint>
#include <cstring>
#include <iterator>

namespace codicil::binding {
namespace {

constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool isLeadSurrogate(char16_t unit) { return (unit & 0xFC00) == 0xD800; }
constexpr bool isTrailSurrogate(char16_t unit) { return (unit & 0xFC00) == 0xDC00; }

/// The number of units before the first surrogate that lacks its partner.
std::size_t wellFormedLength(std::u16string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (isLeadSurrogate(text[i]) && i + 1 < text.size() && isTrailSurrogate(text[i + 1])) {
            ++i;
        } else if (isLeadSurrogate(text[i]) || isTrailSurrogate(text[i])) {
            return i;
        }
    }
    return text.size();
}

/// A C# string may hold lone surrogates, and utf8cpp converts only well-formed UTF-16.
template <class Output>
Output writeUtf8(std::u16string_view text, Output out) {
    while (true) {
        const std::size_t length = wellFormedLength(text);
        out = utf8::unchecked::utf16to8(text.data(), text.data() + length, out);
        if (length == text.size()) {
            return out;
        }
        out = utf8::unchecked::append(kReplacementCharacter, out);
        text.remove_prefix(length + 1);
    }
}

/// Most text is ASCII. Returns false, having written something else, if this is not.
bool copyAscii(std::u16string_view text, char* out) {
    constexpr std::size_t kStep = 8;
    using Units [[gnu::vector_size(kStep * sizeof(char16_t))]] = std::uint16_t;
    using Bytes [[gnu::vector_size(kStep)]] = std::uint8_t;
    if (text.size() < kStep) {
        char16_t allBits = 0;
        for (const char16_t unit : text) allBits |= unit, *out++ = static_cast<char>(unit);
        return allBits < 0x80;
    }
    std::uint64_t allBits = 0;
    for (std::size_t next = 0; next < text.size(); next += kStep) {
        // The last step overlaps the one before.
        const std::size_t at = std::min(next, text.size() - kStep);
        Units units;
        std::memcpy(&units, text.data() + at, sizeof units);
        std::uint64_t words[2];
        std::memcpy(words, text.data() + at, sizeof words);
        allBits |= words[0] | words[1];
        const Bytes bytes = __builtin_convertvector(units, Bytes);
        std::memcpy(out + at, &bytes, sizeof bytes);
    }
    return (allBits & 0xFF80FF80FF80FF80) == 0;
}

} // namespace

std::string toUtf8(std::u16string_view text) {
    std::string bytes(text.size(), '\0');
    if (copyAscii(text, bytes.data())) return bytes;
    bytes.clear();
    writeUtf8(text, std::back_inserter(bytes));
    return bytes;
}

void Utf8Buffer::convert(std::u16string_view units) {
    if (units.size() > kInlineUnits) {
        text = longText_ = toUtf8(units);
        return;
    }
    char* end = copyAscii(units, shortText_) ? shortText_ + units.size() : writeUtf8(units, shortText_);
    *end = '\0';
    text = {shortText_, end};
}

} // namespace codicil::binding
