#pragma once

#include "vm/types/type.h"

#include <vector>

namespace codicil::vm {

/// Every interface that the type implements, those of its bases first.
TypeList interfacesOf(Type* type);

/// The interfaces that the type itself lists, and those that they extend.
std::vector<Type*> declaredInterfacesOf(Type* type);

/// Whether an object of type `from`, boxed if it is a value, is also a `to` (ECMA-335 I.8.7).
bool isAssignable(Type* from, Type* to);

/// Whether `from` is `to`, or another instantiation of it that variance converts.
bool isVariantOf(Type* from, Type* to);

/// Whether a box of `boxed` can be read as `wanted`: enums and their underlying types mix.
bool canUnbox(Type* boxed, Type* wanted);

/// Whether every object that can be cast to the type has exactly that type.
bool hasNoSubtypes(Type* type);

bool isDelegate(Type* type);

/// The quickest way to tell whether an object is of a type.
enum class TypeTest : std::uint8_t { Exact, Class, Cached };
TypeTest typeTestFor(Type* type);

/// Both types must be complete classes.
inline bool derivesFrom(const Type* type, const Type* base) {
    return type->depth >= base->depth && type->ancestors[base->depth] == base;
}

} // namespace codicil::vm
