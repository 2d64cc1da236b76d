#include "vm/corelib/managed.h"

#include "vm/runtime/stack_trace.h"
#include "vm/types/names.h"

namespace codicil::vm::corelib {

Type* libraryBaseOf(Type* type) {
    while (!type->module->isFramework) type = parentOf(type);
    return type;
}

void setReference(Domain& domain, Object* object, std::string_view field, Object* value) {
    domain.heap.store(&fieldOf<Object*>(object, field), value);
}

std::byte* staticOf(Domain& domain, std::string_view type, std::string_view field) {
    return domain.environment->staticAddress(requireField(domain.types.core(type), field));
}

Object* newVector(Domain& domain, Type* element, std::size_t length) {
    return newArray(domain, domain.types.arrayOf(element), static_cast<std::int64_t>(length));
}

Object* allocateCore(Domain& domain, std::string_view type) {
    return domain.heap.allocate(complete(domain.types.core(type)));
}

Object* construct(Domain& domain, Type* type) {
    Object* object = domain.heap.allocate(complete(type));
    invoke(domain, requireConstructor(type, {}), object);
    return object;
}

Type* typeIn(Object* runtimeType) {
    return runtimeType ? typeFromHandle(fieldOf<void*>(runtimeType, "m_handle")) : nullptr;
}

Method* methodIn(Object* methodInfo) {
    if (!methodInfo) return nullptr;
    return fieldOf<Method*>(methodInfo, findField(methodInfo->type, "m_value") ? "m_value" : "m_handle");
}

Object* objectOf(Domain& domain, Type* type) { return type ? domain.environment->typeObject(type) : nullptr; }

Object* moduleObjectOf(Domain& domain, Module& module) {
    if (module.moduleObject) return module.moduleObject;
    Object* assembly = allocateCore(domain, "System.Reflection.RuntimeAssembly");
    fieldOf<Module*>(assembly, "m_assembly") = &module;
    Object* object = allocateCore(domain, "System.Reflection.RuntimeModule");
    fieldOf<Module*>(object, "m_pData") = &module;
    setReference(domain, object, "m_runtimeAssembly", assembly);
    return module.moduleObject = domain.heap.keepForever(object);
}

Object* assemblyObjectOf(Domain& domain, Module& module) {
    return fieldOf<Object*>(moduleObjectOf(domain, module), "m_runtimeAssembly");
}

Object* newTypeArray(Domain& domain, TypeList types, bool isOfRuntimeTypes) {
    return newReferences(domain, domain.types.core(isOfRuntimeTypes ? "System.RuntimeType" : "System.Type"), types,
                         [&](Type* type) { return objectOf(domain, type); });
}

std::vector<Type*> typesFromHandles(void* const* handles, I32 count) {
    std::vector<Type*> types(count);
    std::transform(handles, handles + count, types.begin(), typeFromHandle);
    return types;
}

void demandAccess(Domain& domain, Method* method, const Type* instance) {
    if (!domain.sandbox.admitsReflection(method, instance))
        throwNew(domain, "System.MethodAccessException",
                 fmt::format("The sandbox does not let reflection reach {}.", canonicalSignature(method)));
}

void demandAccess(Domain& domain, Field* field, bool writes) {
    if (!domain.sandbox.admitsReflection(field, writes))
        throwNew(domain, "System.FieldAccessException",
                 fmt::format("The sandbox does not let reflection {} {}::{}.", writes ? "write" : "read",
                             definitionNameOf(field->owner), field->name));
}

Method* callerOutsideCoreLibrary(Domain& domain) {
    constexpr std::size_t kMaxLibraryFrames = 32;
    for (const TraceEntry& entry : liveFrames(domain, kMaxLibraryFrames))
        if (entry.method->owner->module != &domain.types.coreLibrary()) return entry.method;
    return nullptr;
}

} // namespace codicil::vm::corelib
