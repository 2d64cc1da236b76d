// Exceptions that the VM raises by itself. The class library's constructors supply the default messages.
#pragma once

#include "vm/runtime/invocation.h"

namespace codicil::vm {

/// `typeName` is a class of the core library. An empty message means the default one.
Object* newException(Domain& domain, std::string_view typeName, std::string_view message = {});
Object* newException(Domain& domain, Fault fault);

/// Throws Thrown, as do the rest.
[[noreturn]] void throwNew(Domain& domain, std::string_view typeName, std::string_view message = {});
[[noreturn]] void throwFault(Domain& domain, Fault fault);
[[noreturn]] void throwInvalidCast(Domain& domain, Type* from, Type* to);
/// A PlatformNotSupportedException that says "WHAT is not supported by Codicil."
[[noreturn]] void throwUnsupported(Domain& domain, std::string_view what);

/// The result of the exception's ToString, or its type's name if that throws.
std::string describeException(Domain& domain, Object* exception);

/// The constructor of `type` with exactly these parameters; fails with ClassLibrary if there is none.
Method* requireConstructor(Type* type, std::initializer_list<Type*> parameters);

} // namespace codicil::vm
