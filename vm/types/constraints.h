// Generic parameters, and what they demand of their arguments (ECMA-335 II.9.11).
#pragma once

#include "vm/types/type.h"

#include <vector>

namespace codicil::vm {

/// The generic type that declares the parameter, or that declares its method.
Type* declaringTypeOf(const Type* parameter);
/// Null for the parameter of a type.
Method* declaringMethodOf(const Type* parameter);

/// The classes and interfaces that an argument must convert to. Without a context, in terms of the declarer's own
/// parameters.
std::vector<Type*> constraintsOf(const Type* parameter, GenericContext context);
std::vector<Type*> constraintsOf(const Type* parameter);

/// Whether it is a reference type, or a parameter that can stand for nothing else.
bool isKnownReference(const Type* type);

/// An argument that is itself a parameter passes unless the check `isStrict`; then its own constraints must do.
bool satisfiesConstraints(const Type* parameter, Type* argument, GenericContext context, bool isStrict = false);

} // namespace codicil::vm
