#pragma once

#include <codicil/type_code.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace codicil {

/// The C++ side of a type, where its code does not settle that.
enum class NativeForm : std::uint8_t {
    Plain,      ///< The bits of the slot's payload.
    StringView, ///< std::string_view.
    StdString,  ///< std::string, by value or by const reference.
};

/// A type in the signature of a host function. It points only at static data, so copy it freely.
struct TypeInfo : TypeDescriptor {
    std::string_view name; ///< As a canonical signature spells it.
    NativeForm form = NativeForm::Plain;
};

/// The type that has a C# keyword and this code.
constexpr TypeInfo builtinType(TypeCode code, NativeForm form = NativeForm::Plain) {
#define CODICIL_AS_KEYWORD(name, Native, tag, keyword) keyword,
    constexpr const char* kKeywords[] = {CODICIL_SCALAR_TYPES(CODICIL_AS_KEYWORD) "void", "string", "object"};
#undef CODICIL_AS_KEYWORD
    return {{code}, kKeywords[static_cast<std::size_t>(code)], form};
}

namespace binding {

/// The text under which a method is bound, such as "int Game.Host::Add(int,int)" for the
/// `qualifiedName` "Game.Host::Add". Nested types are joined with '+'.
std::string canonicalSignature(std::string_view qualifiedName, const TypeInfo& result,
                               std::span<const TypeInfo> parameters);

} // namespace binding
} // namespace codicil
