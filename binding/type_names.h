// What a script calls a host's type. The types must have passed validation.
#pragma once

#include <codicil/type_info.h>

#include <string>

namespace codicil::binding {

class Catalog;

/// As a canonical signature has it: "System.Collections.Generic.List`1<int>".
std::string canonicalNameOf(const Catalog& catalog, const TypeInfo& type);
/// As C# source has it: "global::System.Collections.Generic.List<int>".
std::string csharpNameOf(const Catalog& catalog, const TypeInfo& type);
/// For a message about any type.
std::string cppNameOf(const TypeInfo& type);

/// The code is a scalar's, or Void, String or Object.
std::string_view keywordOf(TypeCode code);
/// The bytes of a scalar or a reference.
std::uint32_t widthOf(TypeCode code);

/// Puts @ before each part of a dotted name that could be a keyword.
std::string escapeKeywords(std::string_view name);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// Whether C# holds the type as a struct, which crosses the boundary in a ByRef slot.
bool isScriptStruct(const TypeInfo& type);

} // namespace codicil::binding
