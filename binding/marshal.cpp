#include <codicil/marshal.h>

#include <utf8.h>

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

} // namespace

std::string toUtf8(std::u16string_view text) {
    std::string bytes;
    bytes.reserve(text.size());
    writeUtf8(text, std::back_inserter(bytes));
    return bytes;
}

void Utf8Buffer::convert(std::u16string_view units) {
    if (units.size() > kInlineUnits) {
        text = longText_ = toUtf8(units);
        return;
    }
    // Most text is ASCII, and this loop has no branch on the data.
    char16_t allBits = 0;
    char* end = shortText_;
    for (const char16_t unit : units) {
        allBits |= unit;
        *end++ = static_cast<char>(unit);
    }
    if (allBits >= 0x80) end = writeUtf8(units, shortText_);
    *end = '\0';
    text = {shortText_, end};
}

} // namespace codicil::binding
