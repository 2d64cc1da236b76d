// Writing and reading numbers. Every culture is the invariant one until a script changes a NumberFormatInfo.
#include "vm/corelib/core_library.h"
#include "vm/corelib/number_text.h"

#include <charconv>

namespace codicil::vm::corelib {
namespace {

using Chars = Span<char16_t>;

/// The type as which NumberText writes a T.
template <class T>
using Widened = std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<std::is_signed_v<T>, I64, U64>>;

template <class T>
bool toString(Domain& domain, T value, Object* format, Object* provider, Object** result) {
    NumberText text;
    if (!isInvariant(domain, provider) || !text.write<Widened<T>>(value, format ? textOf(format) : u"")) return false;
    text.copyTo(charsOf(*result = allocateString(domain, text.size())));
    return true;
}

template <class T>
bool tryFormat(Domain& domain, T value, const Chars& format, Object* provider, const Chars& to, I32& written,
               bool* fits) {
    NumberText text;
    if (!isInvariant(domain, provider) || !text.write<Widened<T>>(value, format.text())) return false;
    *fits = text.size() <= to.size();
    written = *fits ? static_cast<I32>(text.copyTo(to.data) - to.data) : 0;
    return true;
}

template <class T>
bool toDecimal(Domain& domain, T value, Object** result) {
    return toString(domain, value, nullptr, nullptr, result);
}

/// Reads digits, with a minus and a fraction where the style allows them.
template <class T>
bool parse(Domain& domain, const Chars& text, U32 styles, T& value) {
    constexpr U32 kAllowsSign = 0x4, kAllowsPoint = 0x20;
    std::array<char, 32> narrow{};
    if (!isInvariant(domain, nullptr) || text.size() > narrow.size() || (styles & kAllowsSign) == 0) return false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char16_t unit = text.data[i];
        if ((unit < u'0' || unit > u'9') && unit != u'-' && (unit != u'.' || (styles & kAllowsPoint) == 0))
            return false;
        narrow[i] = static_cast<char>(unit);
    }
    const auto [end, error] = std::from_chars(narrow.data(), narrow.data() + text.size(), value);
    return error == std::errc() && end == narrow.data() + text.size();
}

template <class T>
bool parseInteger(Domain& domain, const Chars& text, U32 styles, Object*, T& value, I32* status) {
    *status = 0;
    return parse(domain, text, styles, value);
}

template <class T>
bool parseFloat(Domain& domain, const Chars& text, U32 styles, Object*, T& value, bool* succeeded) {
    return *succeeded = parse(domain, text, styles, value);
}

/// Appends one argument of a composite format; returns false if it is not a string or a common number.
bool appendArgument(std::u16string& to, Object* argument, std::u16string_view format) {
    if (!argument) return true;
    NumberText text;
    bool isWritten = false;
    switch (argument->type->kind == TypeKind::Enum ? ElementType::End : argument->type->elementType) {
    case ElementType::String: return to += textOf(argument), true;
    case ElementType::I4: isWritten = text.write<I64>(readAs<I32>(argument->data()), format); break;
    case ElementType::I8: isWritten = text.write(readAs<I64>(argument->data()), format); break;
    case ElementType::R4: isWritten = text.write(readAs<F32>(argument->data()), format); break;
    case ElementType::R8: isWritten = text.write(readAs<F64>(argument->data()), format); break;
    default: break;
    }
    to.resize(to.size() + text.size());
    text.copyTo(to.data() + to.size() - text.size());
    return isWritten;
}

/// Serves the holes {N} and {N:format}.
bool formatComposite(Domain& domain, Object* provider, Object* format, const Span<Object*>& arguments,
                     Object** result) {
    constexpr std::size_t kLongest = 1 << 16;
    if (!format || !isInvariant(domain, provider)) return false;
    std::u16string text;
    text.reserve(256);
    for (std::u16string_view rest = textOf(format); text.size() <= kLongest;) {
        const std::size_t open =
            std::ranges::find_if(rest, [](char16_t unit) { return unit == u'{' || unit == u'}'; }) - rest.begin();
        text += rest.substr(0, open);
        if (open == rest.size()) return *result = newString(domain, text), true;
        rest.remove_prefix(open);
        const std::size_t close = rest.find(u'}');
        if (close < 2 || close == rest.npos || (close > 2 && rest[2] != u':')) return false;
        const auto index = static_cast<std::size_t>(rest[1] - u'0');
        const std::u16string_view specifier = rest.substr(0, close).substr(std::min<std::size_t>(close, 3));
        if (index > 9 || index >= arguments.size() || specifier.find(u'{') != rest.npos ||
            !appendArgument(text, arguments.data[index], specifier))
            return false;
        rest.remove_prefix(close + 1);
    }
    return false;
}

constexpr std::string_view kFormatInfo = "System.Globalization.NumberFormatInfo";

/// Taking over in the number's own methods saves looking for the current culture.
template <class T>
void addFloat(SeamTable& table, std::string_view owner, std::string_view type) {
    table.in(owner)
        .shortcut("string ToString()",
                  [](Domain& domain, const T& value, Object** result) { return toDecimal(domain, value, result); })
        .shortcut("string ToString(string)",
                  [](Domain& domain, const T& value, Object* format, Object** result) {
                      return toString(domain, value, format, nullptr, result);
                  })
        .shortcut("string ToString(System.IFormatProvider)",
                  [](Domain& domain, const T& value, Object* provider, Object** result) {
                      return toString(domain, value, nullptr, provider, result);
                  })
        .shortcut("string ToString(string,System.IFormatProvider)",
                  [](Domain& domain, const T& value, Object* format, Object* provider, Object** result) {
                      return toString(domain, value, format, provider, result);
                  })
        .shortcut("bool TryFormat(System.Span`1<char>,int&,System.ReadOnlySpan`1<char>,System.IFormatProvider)",
                  [](Domain& domain, const T& value, const Chars& to, I32& written, const Chars& format,
                     Object* provider,
                     bool* fits) { return tryFormat(domain, value, format, provider, to, written, fits); })
        .in("System.Number");
    table.shortcut<parseFloat<T>>(fmt::format(
        "bool TryParseFloat(System.ReadOnlySpan`1<!!0>,System.Globalization.NumberStyles,{},!!1&) for char,{}",
        kFormatInfo, type));
}

template <class T>
void addInteger(SeamTable& table, std::string_view name, std::string_view type) {
    table.shortcut<toDecimal<T>>(fmt::format("string {}ToDecStr({})", name, type));
    table.shortcut<parseInteger<T>>(fmt::format(
        "System.Number+ParsingStatus "
        "TryParseBinaryIntegerStyle(System.ReadOnlySpan`1<!!0>,System.Globalization.NumberStyles,{},!!1&) for char,{}",
        kFormatInfo, type));
    // The version for int also takes the width of a hexadecimal number.
    constexpr bool kTakesMask = std::is_same_v<T, I32>;
    const std::string parameters = fmt::format("{}{}", type, kTakesMask ? ",int" : "");
    const std::string toText = fmt::format("string Format{}({},string,System.IFormatProvider)", name, parameters);
    const std::string toSpan = fmt::format(
        "bool TryFormat{}({},System.ReadOnlySpan`1<char>,System.IFormatProvider,System.Span`1<!!0>,int&) for char",
        name, parameters);
    if constexpr (kTakesMask) {
        table.shortcut(toText, [](Domain& domain, T value, I32, Object* format, Object* provider, Object** result) {
            return toString(domain, value, format, provider, result);
        });
        table.shortcut(toSpan, [](Domain& domain, T value, I32, const Chars& format, Object* provider, const Chars& to,
                                  I32& written, bool* fits) {
            return tryFormat(domain, value, format, provider, to, written, fits);
        });
    } else {
        table.shortcut<toString<T>>(toText).template shortcut<tryFormat<T>>(toSpan);
    }
}

} // namespace

void addNumberSeams(SeamTable& table) {
    table.in(kFormatInfo).shortcut("void VerifyWritable()", [](Domain& domain, Object*, void*) {
        return libraryOf(domain).isNumberFormatCustomized = true, false;
    });
    table.in("System.String")
        .shortcut<formatComposite>("string FormatHelper(System.IFormatProvider,string,System.ReadOnlySpan`1<object>)");
    table.in("System.Number");
    addInteger<I32>(table, "Int32", "int");
    addInteger<U32>(table, "UInt32", "uint");
    addInteger<I64>(table, "Int64", "long");
    addInteger<U64>(table, "UInt64", "ulong");
    addFloat<F32>(table, "System.Single", "float");
    addFloat<F64>(table, "System.Double", "double");
}

} // namespace codicil::vm::corelib
