// The calls under RuntimeType. A type handle is the VM's own record.
#include "vm/corelib/managed.h"
#include "vm/types/constraints.h"
#include "vm/verify/access.h"

#include <strings.h>

namespace codicil::vm::corelib {
namespace {

constexpr std::string_view kTypeLoadException = "System.TypeLoadException";

void* handleOrNull(Type* type) { return type ? handleOf(type) : nullptr; }

ElementType signatureElementOf(const Type* type) {
    if (type->kind == TypeKind::Enum) return ElementType::ValueType;
    return type->kind == TypeKind::Class ? ElementType::Class : type->elementType;
}

U32 attributesOf(const Type* type) {
    constexpr U32 kPublic = 0x1, kSerializable = 0x2000;
    if (type->isArray()) return kPublic | flag::kTypeSealed | kSerializable;
    return type->isDeclared() ? type->flags : kPublic;
}

bool isVisible(const Type* type) {
    typesOf(type).charge(1);
    return type->element ? isVisible(type->element) : isPublic(type) && std::ranges::all_of(type->arguments, isVisible);
}

void constructName(Domain& domain, const TypeArgument& type, U32 format, Variable result) {
    constexpr U32 kNamespace = 1, kFullArguments = 2, kAssembly = 4;
    std::string name = (format & kFullArguments) != 0 ? fullNameOf(type)
                       : (format & kNamespace) != 0   ? nameOf(type)
                                                      : shortNameOf(type);
    if ((format & kAssembly) != 0) name += ", " + displayNameOf(*type->module);
    result = stringFromUtf8(domain, name);
}

template <class Make>
Object* load(Domain& domain, const Make& make) {
    return orThrow(domain, kTypeLoadException, [&] { return objectOf(domain, make()); });
}

void instantiateType(Domain& domain, const TypeArgument& type, void** handles, I32 count, Variable result) {
    const std::vector<Type*> arguments = typesFromHandles(handles, count);
    // The library catches this, and works out a better message.
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (const Type* parameter = type->definition->arguments[i];
            !satisfiesConstraints(parameter, arguments[i], {arguments, {}}))
            throwNew(domain, kTypeLoadException,
                     fmt::format("GenericArguments[{}], '{}', on '{}' violates the constraint of type parameter '{}'.",
                                 i, nameOf(arguments[i]), nameOf(type->definition), nameOf(parameter)));
    result = load(domain, [&] { return domain.types.instantiate(type->definition, arguments); });
}

void getEnumMembers(Domain& domain, const TypeArgument& type, Variable values, Variable names, bool wantsNames) {
    const Metadata& metadata = type->module->metadata;
    std::vector<const Field*> members;
    for (const Field& field : type->fields)
        if (field.isStatic()) members.push_back(&field);

    // The values are of the unsigned type, which follows the signed one in ElementType.
    using enum ElementType;
    const ElementType held = type->elementType;
    const bool isSigned = held == I1 || held == I2 || held == I4 || held == I8 || held == I;
    values =
        newVector(domain, domain.types.primitive(held == Boolean ? U1 : ElementType(static_cast<int>(held) + isSigned)),
                  members.size());
    std::byte* next = elementsOf<std::byte>(values).data();
    for (const Field* member : members) {
        const RowRange rows = metadata.find(column::kConstantParent, {Table::Field, member->row});
        if (rows.size() != 1) metadata.malformed("a member of an enum has no value");
        next = std::ranges::copy(metadata.blob(column::kConstantValue, rows.first).take(type->dataSize), next).out;
    }
    if (wantsNames)
        names = newReferences(domain, domain.types.primitive(String), members,
                              [&](const Field* member) { return stringFromUtf8(domain, member->name); });
}

/// The library starts from an empty result, and expects it to be left alone if there is nothing to list.
void setTypesUnlessEmpty(Domain& domain, Variable result, TypeList types, bool areRuntimeTypes = false) {
    if (!types.empty()) result = newTypeArray(domain, types, areRuntimeTypes);
}

} // namespace

void addTypeSeams(SeamTable& table) {
    table.in("System.RuntimeTypeHandle")
        .add("System.Reflection.TypeAttributes GetAttributes(System.RuntimeType)",
             [](Object* type) { return attributesOf(typeIn(type)); })
        .add("System.Reflection.RuntimeAssembly GetAssemblyIfExists(System.RuntimeType)",
             [](Domain& domain, Object* type) { return assemblyObjectOf(domain, *typeIn(type)->module); })
        .add("System.Reflection.RuntimeModule GetModuleIfExists(System.RuntimeType)",
             [](Domain& domain, Object* type) { return moduleObjectOf(domain, *typeIn(type)->module); })
        .add("nint GetElementTypeHandle(nint)",
             [](void* handle) { return handleOrNull(typeFromHandle(handle)->element); })
        .add("bool CompareCanonicalHandles(System.RuntimeType,System.RuntimeType)",
             [](Object* a, Object* b) { return typeIn(a)->definition == typeIn(b)->definition; })
        .add("int GetArrayRank(System.RuntimeType)", [](Object* type) { return typeIn(type)->rank; })
        .add("int GetToken(System.RuntimeType)",
             [](Object* object) {
                 const Type* type = typeIn(object);
                 return Token(type->isParameter() ? Table::GenericParam : Table::TypeDef, type->row).value;
             })
        .constant("bool IsUnmanagedFunctionPointer(System.RuntimeType)")
        .add("void* GetUtf8NameInternal(System.Runtime.CompilerServices.MethodTable*)",
             [](Type* type) { return simpleNameOf(type).data(); })
        .add("bool IsGenericVariable(System.RuntimeType)", [](Object* type) { return typeIn(type)->isParameter(); })
        .add("int GetGenericVariableIndex(System.RuntimeType)", [](Object* type) { return typeIn(type)->rank; })
        .add("bool ContainsGenericVariables(System.RuntimeType)", [](Object* type) { return typeIn(type)->isOpen; });

    using T = const TypeArgument&;
    table.entryPoints()
        .add("RuntimeTypeHandle_GetRuntimeTypeFromHandleSlow",
             [](Domain& domain, void* handle, Variable result) { result = objectOf(domain, typeFromHandle(handle)); })
        .add("TypeHandle_GetCorElementType", [](void* handle) { return signatureElementOf(typeFromHandle(handle)); })
        .add("TypeHandle_CanCastTo_NoCacheLookup",
             [](void* from, void* to) { return isAssignable(typeFromHandle(from), typeFromHandle(to)); })
        .add<constructName>("RuntimeTypeHandle_ConstructName")
        .add("RuntimeTypeHandle_IsVisible", [](T type) { return isVisible(type); })
        .constant("RuntimeTypeHandle_IsCollectible")
        .constant("RuntimeTypeHandle_RegisterCollectibleTypeDependency")
        .add("MdUtf8String_EqualsCaseInsensitive",
             [](const char* a, const char* b, U32 size) { return strncasecmp(a, b, size) == 0; })
        .add("RuntimeTypeHandle_GetDeclaringTypeHandle", [](Type* type) { return handleOrNull(enclosingTypeOf(type)); })
        .add("RuntimeTypeHandle_GetDeclaringTypeHandleForGenericVariable",
             [](void* handle) { return handleOf(declaringTypeOf(typeFromHandle(handle))); })
        .add("RuntimeTypeHandle_GetDeclaringMethodForGenericParameter",
             [](Domain& domain, T type, Variable result) {
                 if (Method* method = declaringMethodOf(type)) result = domain.environment->methodObject(method);
             })
        .add("RuntimeTypeHandle_GetInterfaces",
             [](Domain& domain, Type* type, Variable result) {
                 // The library adds the generic interfaces of an array by itself.
                 setTypesUnlessEmpty(domain, result, interfacesOf(type->isArray() ? parentOf(type) : type));
             })
        .add("RuntimeTypeHandle_GetInstantiation",
             [](Domain& domain, T type, Variable result, bool areRuntimeTypes) {
                 if (type->isDeclared()) setTypesUnlessEmpty(domain, result, type->arguments, areRuntimeTypes);
             })
        .add("RuntimeTypeHandle_GetArgumentTypesFromFunctionPointer",
             [](Domain& domain, T type, Variable result) { result = newTypeArray(domain, type->arguments); })
        .add("RuntimeTypeHandle_GetConstraints",
             [](Domain& domain, T type, Variable result) { result = newTypeArray(domain, constraintsOf(type)); })
        .add("RuntimeTypeHandle_SatisfiesConstraints",
             [](T parameter, T owner, Method* method, T argument) {
                 return satisfiesConstraints(
                     parameter, argument,
                     {owner.handle ? owner->arguments : TypeList(), method ? method->arguments : TypeList()});
             })
        .add("RuntimeTypeHandle_GetGenericTypeDefinition",
             [](Domain& domain, T type, Variable result) { result = objectOf(domain, type->definition); })
        .add<instantiateType>("RuntimeTypeHandle_Instantiate")
        .add("RuntimeTypeHandle_MakeArray",
             [](Domain& domain, T type, U32 rank, Variable result) {
                 result = load(domain, [&] { return domain.types.arrayOf(type, rank); });
             })
        .add("RuntimeTypeHandle_MakeSZArray",
             [](Domain& domain, T type, Variable result) {
                 result = load(domain, [&] { return domain.types.arrayOf(type); });
             })
        .add("RuntimeTypeHandle_MakeByRef",
             [](Domain& domain, T type, Variable result) {
                 result = load(domain, [&] { return domain.types.byRefTo(type); });
             })
        .add("RuntimeTypeHandle_MakePointer",
             [](Domain& domain, T type, Variable result) {
                 result = load(domain, [&] { return domain.types.pointerTo(type); });
             })
        .add<getEnumMembers>("Enum_GetValuesAndNames");
}

} // namespace codicil::vm::corelib
