#include <codicil/marshal.h>

#include <utf8.h>

#include <iterator>
#include <optional>

namespace codicil {
namespace binding {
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

std::optional<std::u16string_view> charsOrRaise(const StackData& slot, CallContext& context) {
    if (slot.refValue == nullptr) {
        context.raise("The host expects a string here, and got null.");
        return std::nullopt;
    }
    return context.stringChars(slot.refValue);
}

} // namespace

std::string toUtf8(std::u16string_view text) {
    std::string bytes;
    bytes.reserve(text.size());
    writeUtf8(text, std::back_inserter(bytes));
    return bytes;
}

bool Argument<std::string>::load(const StackData& slot, CallContext& context) {
    const auto chars = charsOrRaise(slot, context);
    if (chars) {
        text_ = toUtf8(*chars);
    }
    return chars.has_value();
}

Argument<std::string_view>::Argument() = default;

bool Argument<std::string_view>::load(const StackData& slot, CallContext& context) {
    const auto chars = charsOrRaise(slot, context);
    if (!chars) {
        return false;
    }
    if (chars->size() <= kInlineUnits) {
        view_ = {shortText_, writeUtf8(*chars, shortText_)};
    } else {
        longText_ = toUtf8(*chars);
        view_ = longText_;
    }
    return true;
}

} // namespace binding

std::string Marshal<std::string>::load(const StackData& slot, CallContext& context) {
    binding::Argument<std::string> text;
    text.load(slot, context);
    return text.get();
}

} // namespace codicil
