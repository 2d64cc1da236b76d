// MethodBase.GetMethodBody.
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

Object* describeClause(Domain& domain, Object* body, const ExceptionClause& clause) {
    Object* object = allocateCore(domain, "System.Reflection.RuntimeExceptionHandlingClause");
    setReference(domain, object, "_methodBody", body);
    fieldOf<U32>(object, "_flags") = static_cast<U32>(clause.kind);
    fieldOf<U32>(object, "_tryOffset") = clause.tryBegin;
    fieldOf<U32>(object, "_tryLength") = clause.tryEnd - clause.tryBegin;
    fieldOf<U32>(object, "_handlerOffset") = clause.handlerBegin;
    fieldOf<U32>(object, "_handlerLength") = clause.handlerEnd - clause.handlerBegin;
    fieldOf<U32>(object, "_filterOffset") = clause.filterBegin;
    fieldOf<Token>(object, "_catchMetadataToken") = clause.catchType;
    return object;
}

void getMethodBody(Domain& domain, Method* method, const TypeArgument&, Variable result) {
    Module& module = *method->owner->module;
    const std::uint32_t address =
        method->kind == MethodKind::Declared ? module.metadata.number(column::kMethodRva, method->row) : 0;
    if (address == 0) return;
    const MethodBody body = module.image->methodBody(address);
    result = allocateCore(domain, "System.Reflection.RuntimeMethodBody");
    fieldOf<Token>(result, "_localSignatureMetadataToken") = body.locals;
    fieldOf<I32>(result, "_maxStackSize") = body.maxStack;
    fieldOf<bool>(result, "_initLocals") = body.zeroesLocals;

    Object* code = newVector(domain, domain.types.primitive(ElementType::U1), body.code.size());
    std::ranges::copy(body.code, elementsOf<std::byte>(code).data());
    setReference(domain, result, "_IL", code);
    setReference(domain, result, "_exceptionHandlingClauses",
                 newReferences(domain, domain.types.core("System.Reflection.ExceptionHandlingClause"), body.clauses,
                               [&](const ExceptionClause& clause) { return describeClause(domain, result, clause); }));
    I32 index = 0;
    setReference(domain, result, "_localVariables",
                 newReferences(domain, domain.types.core("System.Reflection.LocalVariableInfo"),
                               readLocals(module, body.locals, contextOf(method)), [&](Type* type) {
                                   Object* local = allocateCore(domain, "System.Reflection.RuntimeLocalVariableInfo");
                                   setReference(domain, local, "_type", objectOf(domain, type));
                                   fieldOf<I32>(local, "_localIndex") = index++;
                                   return local;
                               }));
}

} // namespace

void addMethodBodySeams(SeamTable& table) {
    table.entryPoints().add<getMethodBody>("RuntimeMethodHandle_GetMethodBody");
}

} // namespace codicil::vm::corelib
