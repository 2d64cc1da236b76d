#include "vm/runtime/strings.h"

#include "vm/types/layout.h"

#include <codicil/marshal.h>

#include <utf8.h>

namespace codicil::vm {

Object* allocateString(Domain& domain, std::size_t length) {
    if (length > kMaxStringLength)
        fail(FailureKind::OutOfMemory, "out of memory: a string cannot have {} characters", length);
    domain.chargeForBytes(length);
    Type* type = complete(domain.types.primitive(ElementType::String));
    Object* string = domain.heap.tryAllocateArray(type, static_cast<std::uint32_t>(length));
    return string ? string : domain.heap.allocateArray(type, static_cast<std::uint32_t>(length));
}

Object* newString(Domain& domain, std::u16string_view text) {
    Object* string = allocateString(domain, text.size());
    std::ranges::copy(text, charsOf(string));
    return string;
}

Object* stringFromUtf8(Domain& domain, std::string_view text) {
    if (utf8::is_valid(text)) return newString(domain, utf8::utf8to16(text));
    // The library throws if the text ends inside a sequence, so give it one more character to end on.
    std::u16string repaired = utf8::utf8to16(utf8::replace_invalid(std::string(text) + ' '));
    repaired.pop_back();
    return newString(domain, repaired);
}

std::string utf8Of(Object* string) { return string ? binding::toUtf8(textOf(string)) : std::string(); }

} // namespace codicil::vm
