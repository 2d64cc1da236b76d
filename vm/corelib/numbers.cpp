// Turning numbers into text.
#include "vm/corelib/managed.h"

#include <fmt/format.h>

namespace codicil::vm::corelib {
namespace {

/// The digits of a number, with zeros before them to make up `minimum`.
class Digits {
public:
    Digits(U64 value, I32 minimum) : text_(value), size_(std::max<std::size_t>(text_.size(), std::max(minimum, 0))) {}

    [[nodiscard]] std::size_t size() const { return size_; }
    void writeTo(char16_t* to) const {
        std::copy_n(text_.data(), text_.size(), std::fill_n(to, size_ - text_.size(), u'0'));
    }

private:
    fmt::format_int text_;
    std::size_t size_;
};

template <class T>
Object* toPaddedDecimal(Domain& domain, T value, I32 minimumDigits) {
    const Digits digits(value, minimumDigits);
    Object* string = allocateString(domain, digits.size());
    digits.writeTo(charsOf(string));
    return string;
}

template <class T>
Object* toDecimal(Domain& domain, T value) {
    return toPaddedDecimal(domain, value, 0);
}

template <class T>
bool tryPaddedDecimal(T value, I32 minimumDigits, const Span<char16_t>& to, I32& written) {
    const Digits digits(value, minimumDigits);
    written = digits.size() <= to.size() ? static_cast<I32>(digits.size()) : 0;
    if (written != 0) digits.writeTo(to.data);
    return written != 0;
}

template <class T>
bool tryDecimal(T value, const Span<char16_t>& to, I32& written) {
    return tryPaddedDecimal(value, 0, to, written);
}

} // namespace

void addNumberSeams(SeamTable& table) {
    table.in("System.Number")
        .add<toDecimal<U32>>("string UInt32ToDecStr_NoSmallNumberCheck(uint)")
        .add<toDecimal<U64>>("string UInt64ToDecStr(ulong)")
        .add<toPaddedDecimal<U32>>("string UInt32ToDecStr(uint,int)")
        .add<toPaddedDecimal<U64>>("string UInt64ToDecStr(ulong,int)")
        .add<tryDecimal<U32>>("bool TryUInt32ToDecStr(uint,System.Span`1<!!0>,int&) for char")
        .add<tryDecimal<U64>>("bool TryUInt64ToDecStr(ulong,System.Span`1<!!0>,int&) for char")
        .add<tryPaddedDecimal<U32>>("bool TryUInt32ToDecStr(uint,int,System.Span`1<!!0>,int&) for char")
        .add<tryPaddedDecimal<U64>>("bool TryUInt64ToDecStr(ulong,int,System.Span`1<!!0>,int&) for char");
}

} // namespace codicil::vm::corelib
