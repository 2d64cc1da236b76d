// The calls under MethodInfo, ConstructorInfo and Signature. A method handle is the VM's own record.
#include "vm/corelib/managed.h"
#include "vm/types/constraints.h"
#include "vm/types/dispatch.h"

namespace codicil::vm::corelib {
namespace {

Method* methodAt(Type* type, std::uint32_t row) {
    return methodRows(type).contains(row) ? typesOf(type).method(type, row) : nullptr;
}

/// The method after `previous`, or the first; null after the last.
Method* nextMethodOf(Type* type, const Method* previous) {
    if (!type->isArray()) return methodAt(type, previous ? previous->row + 1 : methodRows(type).first);
    using enum MethodKind;
    const std::pair<MethodKind, std::uint32_t> shapes[] = {{ArrayGet, type->rank},
                                                           {ArraySet, type->rank + 1},
                                                           {ArrayAddress, type->rank},
                                                           {ArrayConstructor, type->rank},
                                                           {ArrayConstructor, 2 * type->rank}};
    bool isNext = !previous;
    for (const auto& [kind, parameterCount] : std::span(shapes).first(type->kind == TypeKind::SzArray ? 4 : 5)) {
        Method* method = typesOf(type).arrayMethod(type, kind, parameterCount);
        if (std::exchange(isNext, method == previous)) return method;
    }
    return nullptr;
}

/// An interface has no slots in the VM, so reflection numbers its virtual methods in order.
std::vector<Method*> virtualMethodsOf(Type* interface) {
    std::vector<Method*> methods;
    for (const std::uint32_t row : methodRows(interface))
        if (Method* method = methodAt(interface, row); method->isVirtual()) methods.push_back(method);
    return methods;
}

U32 virtualCountOf(Type* type) {
    return type->isInterface() ? static_cast<U32>(virtualMethodsOf(type).size()) : complete(type)->slotCount;
}

U32 slotNumberOf(Method* method) {
    Type* owner = method->owner;
    if (!method->isVirtual()) return virtualCountOf(owner) + (method->row - methodRows(owner).first);
    if (!owner->isInterface()) return slotOf(method);
    const std::vector<Method*> methods = virtualMethodsOf(owner);
    return static_cast<U32>(std::ranges::find(methods, method->definition) - methods.begin());
}

Method* methodInSlotNumber(Type* type, U32 slot) {
    const U32 count = virtualCountOf(type);
    if (slot >= count) return methodAt(type, methodRows(type).first + (slot - count));
    return type->isInterface() ? virtualMethodsOf(type)[slot] : methodInSlot(type, slot);
}

/// The same method as a member of `type`, if that is another instantiation of its owner.
Method* rebind(Method* method, Type* type) {
    if (!type || type == method->owner || type->definition != method->owner->definition) return method;
    Method* member = methodAt(type, method->row);
    return method == method->definition ? member : typesOf(type).instantiate(member, method->arguments);
}

Method* instantiate(Domain& domain, Method* method, const TypeArgument& owner, Variable runtimeTypes) {
    method = rebind(method, owner);
    if (!runtimeTypes || lengthOf(runtimeTypes) == 0) return method;
    std::vector<Type*> arguments(lengthOf(runtimeTypes));
    std::ranges::transform(elementsOf<Object*>(runtimeTypes), arguments.begin(), typeIn);
    // The library catches this, and works out a better message.
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (!satisfiesConstraints(method->definition->arguments[i], arguments[i],
                                  {method->owner->arguments, arguments}))
            throwNew(domain, "System.Security.VerificationException",
                     fmt::format("Method {}: type argument '{}' violates the constraint of type parameter '{}'.",
                                 nameOf(method), nameOf(arguments[i]), nameOf(method->definition->arguments[i])));
    return orThrow(domain, "System.ArgumentException",
                   [&] { return domain.types.instantiate(method->definition, arguments); });
}

ByteReader readerOf(const Type* owner, const std::byte* blob, I32 size) {
    return {{blob, static_cast<std::size_t>(size)}, owner ? owner->module->metadata.file() : ""};
}

ByteReader readerOf(const Type* owner, Object* signature) {
    return readerOf(owner, fieldOf<const std::byte*>(signature, "_sig"), fieldOf<I32>(signature, "_csig"));
}

Signature signatureFromBlob(Type* owner, const std::byte* blob, I32 size) {
    return readSignature(*owner->module, readerOf(owner, blob, size), contextOf(owner));
}

void initializeSignature(Domain& domain, Variable self, const std::byte* blob, I32 size, Field* field, Method* method) {
    constexpr I32 kStandard = 0x1, kHasThis = 0x20;
    if (field || (method && method->kind == MethodKind::Declared)) {
        const Bytes bytes = field ? field->owner->module->metadata.blob(column::kFieldSignature, field->row).rest()
                                  : method->owner->module->metadata.blob(column::kMethodSignature, method->row).rest();
        blob = bytes.data();
        size = static_cast<I32>(bytes.size());
    }
    fieldOf<const std::byte*>(self, "_sig") = blob;
    fieldOf<I32>(self, "_csig") = size;
    fieldOf<Method*>(self, "_pMethod") = method;
    if (field) return setReference(domain, self, "_returnTypeORfieldType", objectOf(domain, typeOf(field)));

    Type* owner = typeIn(fieldOf<Object*>(self, "_declaringType"));
    if (ByteReader reader = readerOf(owner, blob, size); !method && reader.byte() == flag::kCallField)
        return setReference(domain, self, "_returnTypeORfieldType",
                            objectOf(domain, readType(*owner->module, reader, contextOf(owner))));
    const Signature signature = method ? signatureOf(method) : signatureFromBlob(owner, blob, size);
    setReference(domain, self, "_returnTypeORfieldType", objectOf(domain, signature.result));
    setReference(domain, self, "_arguments", newTypeArray(domain, signature.parameters, true));
    fieldOf<I32>(self, "_managedCallingConventionAndArgIteratorFlags") = kStandard | (signature.hasThis ? kHasThis : 0);
}

bool signaturesAreEqual(const std::byte* blobA, I32 sizeA, const TypeArgument& ownerA, const std::byte* blobB,
                        I32 sizeB, const TypeArgument& ownerB) {
    const Signature a = signatureFromBlob(ownerA, blobA, sizeA);
    const Signature b = signatureFromBlob(ownerB, blobB, sizeB);
    return a.hasThis == b.hasThis && a.result == b.result && std::ranges::equal(a.parameters, b.parameters);
}

/// The offset in the blob of the result's type, at index 0, or of a parameter's.
I32 parameterOffset(Object* signature, I32 index) {
    Type* owner = typeIn(fieldOf<Object*>(signature, "_declaringType"));
    const Method* method = fieldOf<Method*>(signature, "_pMethod");
    ByteReader blob = readerOf(owner, signature);
    const std::uint8_t convention = blob.byte();
    if ((convention & flag::kCallGeneric) != 0) blob.compressed();
    if (convention != flag::kCallField) blob.compressed();
    for (I32 i = 0; i < index; ++i) readType(*owner->module, blob, method ? contextOf(method) : contextOf(owner));
    return static_cast<I32>(blob.position());
}

void getCustomModifiers(Domain& domain, Variable signature, I32 offset, bool areRequired, Variable result) {
    Type* owner = typeIn(fieldOf<Object*>(signature, "_declaringType"));
    Module& module = *owner->module;
    ByteReader blob = readerOf(owner, signature);
    std::vector<Type*> modifiers;
    for (ElementType kind{blob.seek(offset).byte()};
         kind == ElementType::RequiredModifier || kind == ElementType::OptionalModifier;
         kind = ElementType{blob.byte()}) {
        const Token token = module.metadata.readTypeToken(blob);
        if ((kind == ElementType::RequiredModifier) == areRequired)
            modifiers.insert(modifiers.begin(), resolveType(module, token, contextOf(owner)));
    }
    result = newTypeArray(domain, modifiers);
}

Object* constructWith(Domain& domain, Method* constructor, std::span<void* const> arguments) {
    Type* type = complete(constructor->owner);
    if (type->elementType == ElementType::String)
        return invokeIndirectly(domain, stringFactoryFor(constructor), nullptr, arguments);
    if (type->isArray()) {
        std::vector<I32> sizes;
        for (const void* size : arguments) sizes.push_back(readAs<I32>(size));
        return newMdArrayFromArguments(domain, type, sizes.data(), static_cast<I32>(sizes.size()));
    }
    if (isDelegate(type)) throwUnsupported(domain, "Calling the constructor of a delegate through reflection");
    Object* object = domain.heap.allocate(type);
    invokeIndirectly(domain, constructor, type->isValueType() ? object->data() : object->bytes(), arguments);
    return type->isNullable ? boxValue(domain, type, object->data()) : object;
}

bool hasTrustedState(Type* type) {
    while (!type->module->isTrusted) type = parentOf(type);
    return layOut(type)->dataSize != 0 || type->isArray();
}

void invokeMethod(Domain& domain, Variable target, void** first, Variable signature, bool isConstructor,
                  Variable result) {
    Method* method = fieldOf<Method*>(signature, "_pMethod");
    const std::span<void* const> arguments(first, signatureOf(method).parameters.size());
    demandAccess(domain, method, isConstructor || !target ? nullptr : target->type);
    // The state of a trusted class may not bear being set up twice.
    if (!isConstructor && method->name.starts_with('.') && !domain.sandbox.isOpen() && !method->owner->isValueType() &&
        (method->isStatic() || hasTrustedState(method->owner)))
        throwNew(domain, "System.MethodAccessException", "The sandbox does not let a constructor run again.");
    if (isConstructor) {
        result = constructWith(domain, method, arguments);
    } else if (method->isStatic()) {
        result = invokeIndirectly(domain, method, nullptr, arguments);
    } else if (method->owner->isNullable) {
        Object* whole = domain.heap.allocate(complete(method->owner));
        unboxValue(domain, method->owner, target, whole->data());
        result = invokeIndirectly(domain, method, whole->data(), arguments);
    } else {
        result = invokeIndirectly(domain, findVirtualEntry(domain, target->type, method), target, arguments);
    }
}

bool isGenericDefinition(Method* method) { return !method->arguments.empty() && method == method->definition; }

void addIntroducedMethods(SeamTable& table) {
    table.in("System.RuntimeTypeHandle")
        .add("System.RuntimeMethodHandleInternal GetFirstIntroducedMethod(System.RuntimeType)",
             [](Object* type) { return nextMethodOf(typeIn(type), nullptr); })
        .add("void GetNextIntroducedMethod(System.RuntimeMethodHandleInternal&)",
             [](Method*& method) { method = nextMethodOf(method->owner, method); })
        .add("int GetNumVirtuals(System.RuntimeType)", [](Object* type) { return virtualCountOf(typeIn(type)); });
    table.entryPoints()
        .add("RuntimeTypeHandle_GetNumVirtualsAndStaticVirtuals",
             [](const TypeArgument& type) { return virtualCountOf(type); })
        .add<methodInSlotNumber>("RuntimeTypeHandle_GetMethodAt")
        .add("RuntimeTypeHandle_VerifyInterfaceIsImplemented",
             [](Domain& domain, const TypeArgument& type, const TypeArgument& interface) {
                 if (!isAssignable(type, interface))
                     throwNew(domain, "System.ArgumentException", "Interface not found.");
             })
        .add("RuntimeTypeHandle_GetInterfaceMethodImplementation",
             [](const TypeArgument& type, const TypeArgument&, Method* declared) {
                 return findImplementation(type, declared);
             });
}

} // namespace

void addMethodSeams(SeamTable& table) {
    addIntroducedMethods(table);
    const auto ofHandle = [](std::string_view head, std::string_view rest = {}) {
        return fmt::format("{}(System.RuntimeMethodHandleInternal{})", head, rest);
    };
    const auto rebindTo = [](Method* method, Object* type) { return rebind(method, typeIn(type)); };
    table.in("System.RuntimeMethodHandle")
        .add(ofHandle("System.Reflection.MethodAttributes GetAttributes"), [](Method* method) { return method->flags; })
        .add("System.Reflection.MethodImplAttributes GetImplAttributes(System.IRuntimeMethodInfo)",
             [](Object* info) { return methodIn(info)->implFlags; })
        .add(ofHandle("System.Runtime.CompilerServices.MethodTable* GetMethodTable"),
             [](Method* method) { return complete(method->owner); })
        .add<slotNumberOf>(ofHandle("int GetSlot"))
        .add(ofHandle("int GetMethodDef"), [](Method* method) { return Token(Table::MethodDef, method->row).value; })
        .add(ofHandle("void* GetUtf8NameInternal"), [](Method* method) { return method->name.data(); })
        .add(ofHandle("bool HasMethodInstantiation"), [](Method* method) { return !method->arguments.empty(); })
        .add(ofHandle("int GetGenericParameterCount"),
             [](Method* method) { return static_cast<I32>(method->arguments.size()); })
        .add<isGenericDefinition>(ofHandle("bool IsGenericMethodDefinition"))
        .add("bool IsTypicalMethodDefinition(System.IRuntimeMethodInfo)",
             [](Object* info) {
                 return methodIn(info) == rebind(methodIn(info)->definition, methodIn(info)->owner->definition);
             })
        .add(ofHandle("bool IsConstructor"),
             [](Method* method) { return method->name == ".ctor" || method->name == ".cctor"; })
        .add(ofHandle("System.RuntimeMethodHandleInternal GetStubIfNeededInternal", ",System.RuntimeType"), rebindTo)
        .add(ofHandle("System.RuntimeMethodHandleInternal GetMethodFromCanonical", ",System.RuntimeType"), rebindTo)
        .constant(ofHandle("bool IsDynamicMethod"))
        .constant(ofHandle("System.Reflection.LoaderAllocator GetLoaderAllocatorInternal"));
    table.in("System.Signature").add<parameterOffset>("int GetParameterOffset(int)");

    table.entryPoints()
        .add<instantiate>("RuntimeMethodHandle_GetStubIfNeededSlow")
        .add("RuntimeMethodHandle_GetMethodInstantiation",
             [](Domain& domain, Method* method, Variable result, bool areRuntimeTypes) {
                 if (!method->arguments.empty()) result = newTypeArray(domain, method->arguments, areRuntimeTypes);
             })
        .add("RuntimeMethodHandle_GetTypicalMethodDefinition",
             [](Domain& domain, Method* method, Variable result) {
                 result = domain.environment->methodObject(rebind(method->definition, method->owner->definition));
             })
        .add("RuntimeMethodHandle_StripMethodInstantiation",
             [](Domain& domain, Method* method, Variable result) {
                 result = domain.environment->methodObject(method->definition);
             })
        .add("RuntimeMethodHandle_ConstructInstantiation",
             [](Domain& domain, Method* method, U32, Variable result) {
                 std::string text;
                 for (const Type* argument : method->arguments)
                     text += (text.empty() ? "[" : ",") + shortNameOf(argument);
                 result = stringFromUtf8(domain, text + ']');
             })
        .add("RuntimeMethodHandle_GetFunctionPointer", [](Method* method) { return method; })
        .constant("RuntimeMethodHandle_GetIsCollectible")
        .constant("ReflectionInvocation_PrepareMethod")
        .constant("ReflectionInvocation_PrepareDelegate")
        .add<invokeMethod>("RuntimeMethodHandle_InvokeMethod")
        .add("MethodBase_GetCurrentMethod",
             [](Domain& domain, void*) {
                 Method* caller = callerOutsideCoreLibrary(domain);
                 return caller ? rebind(caller->definition, caller->owner->definition) : nullptr;
             })
        .add<initializeSignature>("Signature_Init")
        .add<signaturesAreEqual>("Signature_AreEqual")
        .add<getCustomModifiers>("Signature_GetCustomModifiersAtOffset");
}

} // namespace codicil::vm::corelib
