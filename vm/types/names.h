#pragma once

#include "vm/types/type.h"

#include <string>

namespace codicil::vm {

/// The declared name alone: "List`1", or "T".
std::string_view simpleNameOf(const Type* type);

/// With namespace and enclosing types, but no arguments: "System.Collections.Generic.List`1+Enumerator".
std::string definitionNameOf(const Type* type);

/// As Type.ToString() writes it: "System.Collections.Generic.List`1[System.Int32]".
std::string nameOf(const Type* type);

/// As Type.Name writes it: "List`1[]".
std::string shortNameOf(const Type* type);

/// As Type.FullName writes it, with assembly-qualified arguments.
std::string fullNameOf(const Type* type);

/// As Assembly.FullName writes it.
std::string displayNameOf(const Module& module);

/// The text by which bindings and seams are found: "int Game.Host::Add(int,int)". Parameters of a generic definition
/// are `!0` and `!!0`.
std::string canonicalSignature(const Type* owner, std::string_view name, const Signature& signature);
std::string canonicalSignature(Method* method);

/// As a canonical signature writes them: "int,string".
std::string canonicalNamesOf(TypeList types);

/// "Game.Rules.Score", for messages.
std::string nameOf(const Method* method);

/// As a stack trace writes it: "Game.Rules.Score(String name, Int32 level)".
std::string traceNameOf(Method* method);

} // namespace codicil::vm
