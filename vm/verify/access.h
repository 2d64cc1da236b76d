// Who may name what (ECMA-335 I.8.5.3).
#pragma once

#include "vm/types/type_system.h"

namespace codicil::vm {

/// Null at the top level.
Type* enclosingTypeOf(const Type* type);

/// Whether every assembly can name the type, less its generic arguments.
bool isPublic(const Type* type);

/// Whether `from` can name the type, and its arguments or its element. An untrusted assembly is no trusted one's
/// friend.
bool canAccess(Module& from, const Type* type);

/// `flags` are the member's. `instance` is the type of the object that it is used on, if any.
bool canAccess(Type* from, Type* owner, std::uint32_t flags, Type* instance);

/// Whether a member with those flags is public or protected.
bool isInheritable(std::uint32_t flags);

bool mentionsPointer(const Type* type);
bool mentionsPointer(Method* method);

} // namespace codicil::vm
