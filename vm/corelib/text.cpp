// Searching, comparing and hashing text. The library's own versions are written for SIMD, and fall back to long loops.
#include "vm/corelib/managed.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace codicil::vm::corelib {
namespace {

template <class T>
bool sequenceEqual(Domain& domain, const T* a, const T* b, std::size_t count) {
    domain.chargeForBytes(count * sizeof(T));
    return std::equal(a, a + count, b);
}

bool stringsEqual(Domain& domain, Object* a, Object* b) {
    return a == b ||
           (a && b && lengthOf(a) == lengthOf(b) && sequenceEqual(domain, charsOf(a), charsOf(b), lengthOf(a)));
}

template <class T>
I32 compareSequences(Domain& domain, const T* a, I32 aLength, const T* b, I32 bLength) {
    const auto [x, y] = std::mismatch(a, a + aLength, b, b + bLength);
    domain.chargeForBytes((x - a) * sizeof(T));
    return x != a + aLength && y != b + bLength ? *x - *y : aLength - bLength;
}

template <class T>
I32 indexOf(Domain& domain, const T* data, T value, I32 length) {
    using Unit = std::make_unsigned_t<T>;
    typedef Unit Units [[gnu::vector_size(16)]]; // NOLINT(modernize-use-using): GCC would drop the attribute.
    constexpr I32 kAtOnce = sizeof(Units) / sizeof(T);
    I32 passed = 0;
    while (length - passed >= kAtOnce &&
           std::bit_cast<__uint128_t>(readAs<Units>(data + passed) == static_cast<Unit>(value)) == 0)
        passed += kAtOnce;
    const std::ptrdiff_t index = std::find(data + passed, data + length, value) - data;
    domain.chargeForBytes(index * sizeof(T));
    return index == length ? -1 : static_cast<I32>(index);
}

template <class T>
bool contains(Domain& domain, const T* data, T value, I32 length) {
    return indexOf(domain, data, value, length) >= 0;
}

template <class T>
I32 indexOfSequence(Domain& domain, const T* data, I32 length, const T* wanted, I32 wantedLength) {
    if (wantedLength == 0) return 0;
    const I32 starts = length - wantedLength + 1;
    for (I32 at = 0; at < starts; ++at) {
        const I32 skipped = indexOf(domain, data + at, wanted[0], starts - at);
        if (skipped < 0) break;
        if (sequenceEqual(domain, data + (at += skipped), wanted, wantedLength)) return at;
        if (domain.countdown < 0) domain.pollWhileWaiting(); // The worst case is quadratic.
    }
    return -1;
}

template <class... Values>
I32 indexOfAny(Domain& domain, const char16_t* data, I32 length, Values... values) {
    const std::ptrdiff_t index =
        std::find_if(data, data + length, [&](char16_t unit) { return ((unit == values) || ...); }) - data;
    domain.chargeForBytes(index * sizeof(char16_t));
    return index == length ? -1 : static_cast<I32>(index);
}

bool split(Domain& domain, Object* string, const Span<char16_t>& separators, I32 limit, I32 options, Object** result) {
    if (separators.size() != 1 || limit != INT32_MAX || options != 0) return false;
    std::u16string_view rest = textOf(string);
    domain.chargeForBytes(rest.size());
    *result = newVector(domain, string->type, std::ranges::count(rest, separators.data[0]) + 1);
    for (Object*& part : elementsOf<Object*>(*result)) {
        const std::size_t length = std::min(rest.find(separators.data[0]), rest.size());
        domain.heap.store(&part, length == lengthOf(string) ? string
                                 : length == 0              ? domain.environment->findInterned({})
                                                            : newString(domain, rest.substr(0, length)));
        rest.remove_prefix(std::min(length + 1, rest.size()));
    }
    return true;
}

/// Moves the ASCII letters from `kFirst` on to the other case.
template <char16_t kFirst>
bool changeCase(Domain& domain, Object* string, Object** result) {
    const std::u16string_view text = textOf(string);
    const auto changes = [](char16_t unit) { return unit >= kFirst && unit < kFirst + 26; };
    domain.chargeForBytes(text.size());
    if (std::ranges::any_of(text, [](char16_t unit) { return unit >= 0x80; })) return false;
    *result = std::ranges::any_of(text, changes) ? allocateString(domain, text.size()) : string;
    if (*result != string)
        std::ranges::transform(text, charsOf(*result),
                               [&](char16_t unit) { return changes(unit) ? unit ^ 0x20 : unit; });
    return true;
}

template <class T>
void addSearches(SeamTable& table, std::string_view type) {
    table.add<indexOf<T>>(fmt::format("int IndexOfValueType(!!0&,!!0,int) for {}", type));
    table.add<contains<T>>(fmt::format("bool ContainsValueType(!!0&,!!0,int) for {}", type));
}

// Scripts cannot see these hashes, or they differ in each run anyway, so any good function will do.
[[gnu::always_inline]] inline I32 hashBytes(Domain& domain, const void* data, std::size_t size, U64 seed) {
    domain.chargeForBytes(size);
    return static_cast<I32>(XXH3_64bits_withSeed(data, size, seed));
}

[[gnu::flatten]] I32 hashText(Domain& domain, std::u16string_view text) {
    return hashBytes(domain, text.data(), text.size() * sizeof(char16_t), 0);
}

template <class... Strings>
Object* concatenate(Domain& domain, Strings... strings) {
    const std::size_t length = (std::size_t{0} + ... + (strings ? lengthOf(strings) : 0));
    if (length == 0) return domain.environment->findInterned({});
    for (Object* string : {strings...})
        if (string && lengthOf(string) == length) return string;
    Object* result = allocateString(domain, length);
    char16_t* next = charsOf(result);
    for (Object* string : {strings...})
        if (string) next = std::copy_n(charsOf(string), lengthOf(string), next);
    return result;
}

} // namespace

void addTextSeams(SeamTable& table) {
    using S = Object*;
    table.in("System.SpanHelpers")
        .writingNothing()
        .add<sequenceEqual<std::uint8_t>>("bool SequenceEqual(byte&,byte&,nuint)")
        .add<compareSequences<std::uint8_t>>("int SequenceCompareTo(byte&,int,byte&,int)")
        .add<compareSequences<char16_t>>("int SequenceCompareTo(char&,int,char&,int)")
        .add<indexOfSequence<std::uint8_t>>("int IndexOf(byte&,int,byte&,int)")
        .add<indexOfSequence<char16_t>>("int IndexOf(char&,int,char&,int)")
        .add<indexOf<char16_t>>("int IndexOfChar(char&,char,int)")
        .add("int IndexOfAnyValueType(!!0&,!!0,!!0,int) for short",
             [](Domain& domain, const char16_t* data, char16_t a, char16_t b, I32 length) {
                 return indexOfAny(domain, data, length, a, b);
             })
        .add("int IndexOfAnyValueType(!!0&,!!0,!!0,!!0,int) for short",
             [](Domain& domain, const char16_t* data, char16_t a, char16_t b, char16_t c, I32 length) {
                 return indexOfAny(domain, data, length, a, b, c);
             })
        .add("int IndexOfNullByte(byte*)", [](const char* text) { return static_cast<I32>(std::strlen(text)); });
    addSearches<std::uint8_t>(table, "byte");
    addSearches<I32>(table, "int");
    addSearches<char16_t>(table, "short");

    table.in("System.Marvin")
        .writingNothing()
        .add("int ComputeHash32(byte&,uint,uint,uint)",
             [](Domain& domain, const void* data, U32 size, U32 low, U32 high) {
                 return hashBytes(domain, data, size, U64{high} << 32 | low);
             });
    table.in("System.String")
        .shortcut<split>("string[] SplitInternal(System.ReadOnlySpan`1<char>,int,System.StringSplitOptions)")
        .shortcut<changeCase<u'a'>>("string ToUpperInvariant()")
        .shortcut<changeCase<u'a'>>("string ToUpper()")
        .shortcut<changeCase<u'A'>>("string ToLowerInvariant()")
        .shortcut<changeCase<u'A'>>("string ToLower()")
        .writingNothing()
        .add<stringsEqual>("bool Equals(string,string)")
        .add<concatenate<S, S>>("string Concat(string,string)")
        .add<concatenate<S, S, S>>("string Concat(string,string,string)")
        .add<concatenate<S, S, S, S>>("string Concat(string,string,string,string)")
        // These two must agree with each other.
        .add("int GetNonRandomizedHashCode()",
             [](Domain& domain, Object* string) { return hashText(domain, textOf(string)); })
        .add("int GetNonRandomizedHashCode(System.ReadOnlySpan`1<char>)",
             [](Domain& domain, const Span<char16_t>& span) { return hashText(domain, span.text()); });
    table.entryPoints()
        .add("String_Intern", [](Domain& domain, Variable string) { string = domain.environment->intern(string); })
        .add("String_IsInterned",
             [](Domain& domain, Variable string) { string = domain.environment->findInterned(textOf(string)); });
}

} // namespace codicil::vm::corelib
