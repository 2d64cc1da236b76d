// Turns tokens and signatures into records. Each fails with Missing or BadImage, naming what it could not find.
#pragma once

#include "vm/types/type_system.h"

namespace codicil::vm {

Type* resolveType(Module& module, Token token, GenericContext context);
/// Also fails if it names a generic type without its arguments.
Type* resolveUsedType(Module& module, Token token, GenericContext context);
Method* resolveMethod(Module& module, Token token, GenericContext context);
Field* resolveField(Module& module, Token token, GenericContext context);
bool namesField(const Module& module, Token token);

Type* readType(Module& module, ByteReader& signature, GenericContext context);
Signature readSignature(Module& module, ByteReader signature, GenericContext context);
/// Reads a LocalVarSig; `token` may be null.
TypeList readLocals(Module& module, Token token, GenericContext context);
/// Steps over custom modifiers, which take no part in type identity here.
void skipModifiers(ByteReader& signature);

const Signature& signatureOf(Method* method);
Type* typeOf(Field* field);

/// Whether two methods, neither of them instantiated, take and return the same types.
bool haveSameSignature(Method* a, Method* b);

RowRange methodRows(const Type* type);
/// The first method of `type` itself with that name and, if given, parameter count; or null.
Method* findMethod(Type* type, std::string_view name, int parameterCount = -1);
/// The field of `type` or of a base with that name; or null.
Field* findField(Type* type, std::string_view name);

/// `new string(...)` runs the static Ctor that has the same parameters.
Method* stringFactoryFor(Method* constructor);

/// For members of the class library that the VM relies on: a missing one fails with ClassLibrary.
Method* requireMethod(Type* type, std::string_view name, int parameterCount = -1);
Field* requireField(Type* type, std::string_view name);

} // namespace codicil::vm
