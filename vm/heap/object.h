// The layouts of heap objects. The class library's IL assumes them.
#pragma once

#include "vm/metadata/byte_reader.h"
#include "vm/types/type.h"

#include <string_view>

namespace codicil {

struct Object {
    vm::Type* type;

    std::byte* bytes() { return reinterpret_cast<std::byte*>(this); }
    /// The instance fields, or the value in a box.
    std::byte* data() { return bytes() + vm::kObjectHeaderSize; }
};

} // namespace codicil

namespace codicil::vm {

inline constexpr std::uint32_t kLengthOffset = 8;
inline constexpr std::uint32_t kStringDataOffset = 12;
inline constexpr std::uint32_t kArrayDataOffset = 16;
inline constexpr std::uint32_t kMaxArrayLength = 0x7FFFFFC7;
inline constexpr std::uint32_t kMaxStringLength = 0x3FFFFFDF;

/// Of an array or a string.
inline std::uint32_t lengthOf(Object* object) { return readAs<std::uint32_t>(object->bytes() + kLengthOffset); }

inline std::size_t sizeOf(Object* object) {
    const Type& type = *object->type;
    return type.baseSize + (type.elementSize == 0 ? 0 : std::size_t{lengthOf(object)} * type.elementSize);
}

inline char16_t* charsOf(Object* string) { return reinterpret_cast<char16_t*>(string->bytes() + kStringDataOffset); }
inline std::u16string_view textOf(Object* string) { return {charsOf(string), lengthOf(string)}; }

template <class T>
std::span<T> elementsOf(Object* array) {
    return {reinterpret_cast<T*>(array->bytes() + array->type->baseSize), lengthOf(array)};
}

/// Of a multi-dimensional array: a length for each dimension, then a lower bound for each.
inline std::int32_t* boundsOf(Object* array) {
    return reinterpret_cast<std::int32_t*>(array->bytes() + kArrayDataOffset);
}

} // namespace codicil::vm
