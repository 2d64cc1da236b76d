// Identity, allocation and casts.
#include "vm/corelib/managed.h"
#include "vm/types/dispatch.h"
#include "vm/types/names.h"

namespace codicil::vm::corelib {
namespace {

constexpr std::string_view kMethodTable = "System.Runtime.CompilerServices.MethodTable";

constexpr std::string_view kNoBlankStrings = "Uninitialized Strings cannot be created.";

void allocateLike(Domain& domain, Variable object) {
    Object* original = object;
    object = original->type->elementSize == 0 ? domain.heap.allocate(original->type)
                                              : newArray(domain, original->type, lengthOf(original));
}

Object* allocateObject(Domain& domain, Type* type) { return domain.heap.allocate(complete(type)); }

/// What a function pointer to an allocator points at.
Method* allocatorOf(Domain& domain) {
    return requireMethod(domain.types.core("System.RuntimeTypeHandle"), "InternalAllocNoChecks_FastPath");
}

/// A box never holds a Nullable, but its value.
Type* boxedTypeOf(Type* type) { return complete(type->isNullable ? type->arguments[0] : type); }

void checkCanAllocate(Domain& domain, Type* type, std::string_view exceptionForAbstract) {
    if (type->elementType == ElementType::String) throwNew(domain, "System.ArgumentException", kNoBlankStrings);
    if (!type->isDeclared() || type->elementType == ElementType::Void || isDelegate(type))
        throwNew(domain, "System.ArgumentException", "Type is not supported.");
    if ((type->flags & flag::kTypeAbstract) != 0)
        throwNew(domain, exceptionForAbstract,
                 type->isInterface() ? "Cannot create an instance of an interface."
                                     : "Cannot create an abstract class.");
    if (type->isOpen)
        throwNew(domain, "System.MemberAccessException",
                 "Cannot create a type for which Type.ContainsGenericParameters is true.");
}

void getActivationInfo(Domain& domain, Variable runtimeType, Method*& allocator, Type*& allocated, Method*& constructor,
                       Method*& valueConstructor, I32& isPublic) {
    Type* type = typeIn(runtimeType);
    Method* declared = findMethod(type, ".ctor", 0);
    if (type->isArray()) throwNew(domain, "System.MissingMethodException", "Type is not supported.");
    if (type->elementType == ElementType::String) throwNew(domain, "System.MissingMethodException", kNoBlankStrings);
    if (!declared && !type->isValueType() && !isDelegate(type) && (type->flags & flag::kTypeAbstract) == 0)
        throwNew(domain, "System.MissingMethodException", "No parameterless constructor defined.");
    checkCanAllocate(domain, type, "System.MissingMethodException");
    // The library makes its handles this way, and an empty one gives access to nothing.
    if (declared && !isAssignable(type, domain.types.core("System.Runtime.InteropServices.SafeHandle")))
        demandAccess(domain, declared);
    allocator = type->isNullable ? nullptr : allocatorOf(domain);
    allocated = type;
    constructor = declared ? objectEntryOf(declared) : nullptr;
    valueConstructor = type->isValueType() ? declared : nullptr;
    isPublic = !declared || (declared->flags & flag::kAccessMask) == flag::kPublic;
}

void getUninitializedObjectInfo(Domain& domain, const TypeArgument& type, Method*& allocator, Type*& allocated) {
    checkCanAllocate(domain, type, "System.MemberAccessException");
    if (type->isByRefLike) throwNew(domain, "System.NotSupportedException", "Cannot create boxed ByRef-like values.");
    if (!domain.sandbox.admitsBlank(type))
        throwNew(domain, "System.MemberAccessException",
                 fmt::format("The sandbox does not let a {} go without its constructor.", nameOf(type)));
    allocator = allocatorOf(domain);
    allocated = boxedTypeOf(type);
    if ((allocated->flags & flag::kTypeBeforeFieldInit) == 0) initializeType(domain, allocated);
}

void getBoxInfo(Domain& domain, const TypeArgument& type, Method*& allocator, Type*& allocated, I32& valueOffset,
                U32& size) {
    if (type->isByRefLike) throwNew(domain, "System.NotSupportedException", "Cannot create boxed ByRef-like values.");
    allocator = allocatorOf(domain);
    allocated = boxedTypeOf(type);
    valueOffset = type->isNullable ? static_cast<I32>(nullableValueOffset(type)) : 0;
    size = allocated->dataSize;
}

/// The library would choose by reflection, which costs about a thousand instructions for each type.
Object* newDefaultComparer(Domain& domain, Type* type, std::string_view contract, std::string_view kind) {
    TypeSystem& types = domain.types;
    const bool isGeneric = isAssignable(type, types.instantiate(types.core(contract), {&type, 1}));
    const std::string_view prefix = isGeneric                      ? "Generic"
                                    : type->isNullable             ? "Nullable"
                                    : type->kind == TypeKind::Enum ? "Enum"
                                                                   : "Object";
    Type* comparer = types.core(fmt::format("System.Collections.Generic.{}{}`1", prefix, kind));
    return construct(domain, types.instantiate(comparer, type->isNullable ? type->arguments : TypeList{&type, 1}));
}

Object* newDefaultEqualityComparer(Domain& domain, Object* runtimeType) {
    Type* type = typeIn(runtimeType);
    if (type->elementType == ElementType::String)
        return construct(domain, domain.types.core("System.Collections.Generic.StringEqualityComparer"));
    return newDefaultComparer(domain, type, "System.IEquatable`1", "EqualityComparer");
}

bool hasSufficientStack(Domain& domain) {
    constexpr std::size_t kSufficientBytes = std::size_t{64} << 10;
    return domain.stackLimit - reinterpret_cast<std::uintptr_t>(domain.frame) > kSufficientBytes && !nativeStackIsLow();
}

bool hasOverriddenStreamMethods(Domain& domain, Type* type, bool isRead) {
    Type* stream = domain.types.core("System.IO.Stream");
    const auto isOverridden = [&](std::string_view name) {
        return findImplementation(type, requireMethod(stream, name))->owner != stream;
    };
    return isRead ? isOverridden("BeginRead") || isOverridden("EndRead")
                  : isOverridden("BeginWrite") || isOverridden("EndWrite");
}

} // namespace

void addObjectSeams(SeamTable& table) {
    table.in("System.Runtime.CompilerServices.RuntimeHelpers")
        .writingNothing()
        .add("int TryGetHashCode(object)",
             [](Domain& domain, Object* object) { return object ? domain.heap.identityHash(object) : 0; })
        .add("bool ContentEquals(object,object)",
             [](Object* a, Object* b) { return std::memcmp(a->data(), b->data(), a->type->dataSize) == 0; })
        .add<hasSufficientStack>("bool TryEnsureSufficientExecutionStack()");
    table.in(kMethodTable)
        .add("uint GetNumInstanceFieldBytes()", [](Type* type) { return type->dataSize; })
        .add("System.Reflection.CorElementType GetPrimitiveCorElementType()",
             [](Type* type) { return type->elementType; })
        .add(fmt::format("{}* InstantiationArg0()", kMethodTable),
             [](Type* type) { return handleOf(type->arguments[0]); })
        .add(fmt::format("{0}* GetMethodTableMatchingParentClass({0}*)", kMethodTable),
             [](Type* type, Type* parent) { return type->ancestors[parent->depth]; });
    table.in("System.RuntimeTypeHandle")
        .add<allocateObject>(fmt::format("object InternalAllocNoChecks_FastPath({}*)", kMethodTable));
    table.in("System.Collections.Generic.ComparerHelpers")
        .add<newDefaultEqualityComparer>("object CreateDefaultEqualityComparer(System.Type)")
        .add("object CreateDefaultComparer(System.Type)", [](Domain& domain, Object* type) {
            return newDefaultComparer(domain, typeIn(type), "System.IComparable`1", "Comparer");
        });

    table.entryPoints()
        .constant("ObjectNative_GetHashCodeSlow") // Only null has no hash yet.
        .add<allocateLike>("ObjectNative_AllocateUninitializedClone")
        .add("RuntimeTypeHandle_InternalAlloc",
             [](Domain& domain, Type* type, Variable result) { result = allocateObject(domain, type); })
        .add<getActivationInfo>("RuntimeTypeHandle_GetActivationInfo")
        .add<getUninitializedObjectInfo>("ReflectionSerialization_GetCreateUninitializedObjectInfo")
        .add<getBoxInfo>("ReflectionInvocation_GetBoxInfo")
        .add("ReflectionInvocation_SizeOf",
             [](const TypeArgument& type) { return type->isOpen ? 0 : valueSizeOf(type); })
        .add("ReflectionInvocation_RunClassConstructor",
             [](Domain& domain, const TypeArgument& type) {
                 if (type->isDeclared() && !type->isOpen) initializeType(domain, type);
             })
        .add("ReflectionInvocation_RunModuleConstructor",
             [](Domain& domain, const ModuleArgument& module) {
                 initializeType(domain, domain.types.definition(*module, 1));
             })
        .add("RuntimeTypeHandle_CreateInstanceForAnotherGenericParameter",
             [](Domain& domain, const TypeArgument& type, void** arguments, I32 count, Variable result) {
                 result =
                     construct(domain, domain.types.instantiate(type->definition, typesFromHandles(arguments, count)));
             })
        .add("ThrowInvalidCastException",
             [](Domain& domain, void* from, void* to) {
                 throwInvalidCast(domain, typeFromHandle(from), typeFromHandle(to));
             })
        .add("IsInstanceOf_NoCacheLookup",
             [](Domain& domain, void* handle, bool throws, Variable object) {
                 Type* type = typeFromHandle(handle);
                 const bool matches = isInstanceOf(domain, object, boxedTypeOf(type));
                 if (throws && !matches) throwInvalidCast(domain, object->type, type);
                 return matches;
             })
        .add<hasOverriddenStreamMethods>("Stream_HasOverriddenSlow");
    table.in("System.Runtime.CompilerServices.CastHelpers")
        .add("void WriteBarrier(object&,object)",
             [](Domain& domain, Object** address, Object* value) { domain.heap.store(address, value); });
}

} // namespace codicil::vm::corelib
