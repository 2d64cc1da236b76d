#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

/// Zeroed. Fails with OutOfMemory past the longest string that .NET allows.
Object* allocateString(Domain& domain, std::size_t length);
Object* newString(Domain& domain, std::u16string_view text);
/// Bytes that are not UTF-8 become U+FFFD.
Object* stringFromUtf8(Domain& domain, std::string_view text);
/// Null gives an empty string.
std::string utf8Of(Object* string);

} // namespace codicil::vm
