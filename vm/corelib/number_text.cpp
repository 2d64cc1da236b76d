#include "vm/corelib/number_text.h"

#include "vm/corelib/core_library.h"

#include <charconv>

namespace codicil::vm::corelib {
namespace {

constexpr int kMaxPrecision = 20;

struct Format {
    char letter = 'G'; ///< Zero if the format is not a letter and up to two digits.
    int precision = -1;

    explicit Format(std::u16string_view text) {
        if (text.empty()) return;
        letter = text.size() <= 3 && text[0] < 0x80 ? static_cast<char>(text[0] & ~0x20) : '\0';
        for (const char16_t digit : text.substr(1, 2)) {
            if (digit < u'0' || digit > u'9') letter = 0;
            precision = std::max(precision, 0) * 10 + (digit - u'0');
        }
        if (precision > kMaxPrecision) letter = 0;
    }

    [[nodiscard]] bool isFixed() const { return letter == 'F' || letter == 'N'; }
    [[nodiscard]] int decimals() const { return precision < 0 ? 2 : precision; }
};

struct AsciiDigits {
    std::array<char, 48> buffer;
    std::string_view text;

    template <class... Arguments>
    explicit AsciiDigits(Arguments... arguments) {
        text = {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), arguments...).ptr};
    }
};

} // namespace

void NumberText::appendGrouped(std::string_view digits, bool hasSeparators) {
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (hasSeparators && i != 0 && (digits.size() - i) % 3 == 0) text_[size_++] = ',';
        text_[size_++] = digits[i];
    }
}

template <class Float>
void NumberText::appendShortest(Float magnitude) {
    const AsciiDigits scientific(magnitude, std::chars_format::scientific);
    const std::size_t mark = scientific.text.find('e');
    const std::string_view first = scientific.text.substr(0, 1),
                           rest = scientific.text.substr(0, mark).substr(std::min<std::size_t>(mark, 2));
    const std::ptrdiff_t exponent = std::atoi(std::string(scientific.text.substr(mark + 1)).c_str());
    constexpr std::ptrdiff_t kPlainDigits = sizeof(Float) == sizeof(F32) ? 9 : 17;
    if (exponent < -4 || exponent >= kPlainDigits) {
        append(scientific.text);
        text_[size_ - scientific.text.size() + mark] = 'E';
    } else if (exponent < 0) {
        append("0.");
        appendZeros(-exponent - 1);
        append(first);
        append(rest);
    } else {
        append(first);
        append(rest.substr(0, exponent));
        appendZeros(exponent - std::ssize(rest));
        if (exponent >= std::ssize(rest)) return;
        append(".");
        append(rest.substr(exponent));
    }
}

bool NumberText::appendFixed(F64 magnitude, int decimals, bool hasSeparators) {
    constexpr F64 kLargest = 1e18;
    // The library rounds an exact tie its own way. A tie has just one more binary place than there are decimals.
    const F64 scaled = std::ldexp(magnitude, decimals);
    if (magnitude >= kLargest || scaled - std::floor(scaled) == 0.5) return false;
    const AsciiDigits fixed(magnitude, std::chars_format::fixed, decimals);
    const std::size_t point = std::min(fixed.text.find('.'), fixed.text.size());
    appendGrouped(fixed.text.substr(0, point), hasSeparators);
    append(fixed.text.substr(point));
    return true;
}

template <class T>
bool NumberText::write(T value, std::u16string_view formatText) {
    const Format format(formatText);
    size_ = 0;
    if constexpr (std::is_floating_point_v<T>) {
        if (!std::isfinite(value)) return false;
        if (std::signbit(value)) append("-");
        if (format.isFixed()) return appendFixed(std::fabs(value), format.decimals(), format.letter == 'N');
        if ((format.letter != 'G' && format.letter != 'R') || format.precision >= 0) return false;
        appendShortest(std::fabs(value));
    } else {
        if (format.letter != 'D' && !format.isFixed() && (format.letter != 'G' || format.precision > 0)) return false;
        const bool isNegative = std::is_signed_v<T> && static_cast<I64>(value) < 0;
        if (isNegative) append("-");
        const AsciiDigits digits(isNegative ? 0 - static_cast<U64>(value) : static_cast<U64>(value));
        if (format.letter == 'D') appendZeros(format.precision - std::ssize(digits.text));
        appendGrouped(digits.text, format.letter == 'N');
        if (!format.isFixed() || format.decimals() == 0) return true;
        append(".");
        appendZeros(format.decimals());
    }
    return true;
}

template bool NumberText::write(I64, std::u16string_view);
template bool NumberText::write(U64, std::u16string_view);
template bool NumberText::write(F32, std::u16string_view);
template bool NumberText::write(F64, std::u16string_view);

bool isInvariant(Domain& domain, Object* provider) {
    const CoreLibrary& library = libraryOf(domain);
    // A provider of the script's own could have a formatter, or count how often it is asked.
    return !library.isNumberFormatCustomized && (!provider || provider->type->module == &domain.types.coreLibrary());
}

} // namespace codicil::vm::corelib
