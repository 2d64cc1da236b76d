#include "vm/runtime/helpers.h"

#include "vm/runtime/domain_environment.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/native_call.h"
#include "vm/runtime/stack_trace.h"
#include "vm/runtime/strings.h"
#include "vm/types/casts.h"
#include "vm/types/delegates.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

[[noreturn]] void throwTooLarge(Domain& domain) {
    throwNew(domain, "System.OutOfMemoryException", "Array dimensions exceeded supported range.");
}

void initializeArray(Domain& domain, Object* array, Field* field) {
    if (!array) throwNew(domain, "System.ArgumentNullException");
    const std::size_t size = sizeOf(array) - array->type->baseSize;
    if (!array->type->isArray() || storageOf(array->type->element) >= Storage::Ref || size > valueSizeOf(typeOf(field)))
        throwNew(domain, "System.ArgumentException", "The field is invalid for initializing array or span.");
    std::copy_n(domain.environment->staticAddress(field), size, elementsOf<std::byte>(array).data());
    domain.chargeForBytes(size);
}

Method* findVirtual(Domain& domain, Object* object, Method* declared) {
    return findVirtualEntry(domain, object->type, declared);
}

void constructCheckedDelegate(Domain& domain, Object* delegate, Object* target, Method* method) {
    if (!target && !method->isStatic() && !bindDelegate(delegate->type, method).openMethod)
        throwNew(domain, "System.ArgumentException", "Delegate to an instance method cannot have null 'this'.");
    constructDelegate(domain, delegate, target, method);
}

void resetStackAlloc(Domain& domain) { domain.releaseStackAllocations(domain.frame); }

std::byte* stackAlloc(Domain& domain, std::size_t size) { return size == 0 ? nullptr : domain.stackAllocate(size); }

void fillBytes(Domain& domain, void* address, I32 value, std::size_t size) {
    if (size == 0) return;
    if (!address) throwFault(domain, Fault::NullReference);
    std::memset(address, value, size);
    domain.chargeForBytes(size);
}

void checkTypedReference(Domain& domain, void* handle, Type* type) {
    if (handle != handleOf(type)) throwNew(domain, "System.InvalidCastException");
}

void throwMissing(Domain& domain, Type* owner, const char* name, bool isField) {
    throwNew(domain, isField ? "System.MissingFieldException" : "System.MissingMethodException",
             fmt::format("{} not found: '{}.{}'.", isField ? "Field" : "Method", nameOf(owner), name));
}

void throwUnsupportedMethod(Domain& domain, Method* method) {
    if (isDelegate(method->owner)) throwNew(domain, "System.PlatformNotSupportedException"); // BeginInvoke, as on .NET.
    const Metadata& metadata = method->owner->module->metadata;
    std::string what = nameOf(method);
    if (!method->owner->module->isFramework && metadata.number(column::kMethodRva, method->row) != 0)
        what = "The unmanaged call in " + what;
    // The C# name of a generated P/Invoke says less than its entry point does.
    for (const std::uint32_t row : metadata.find(column::kImplMapMember, {Table::MethodDef, method->row}))
        what = fmt::format("The native function {}", metadata.string(column::kImplMapName, row));
    // The script's author knows only the API that they called.
    const Method* api = method;
    for (const TraceEntry& frame : liveFrames(domain)) {
        if (!frame.method->owner->module->isFramework) break;
        api = frame.method;
    }
    throwUnsupported(domain, api == method ? what : fmt::format("{}, which {} needs,", what, nameOf(api)));
}

[[noreturn]] void throwUnimplemented(Domain& domain, Type* type, Method* method) {
    if (!isAssignable(type, method->owner)) throwInvalidCast(domain, type, method->owner);
    throwNew(domain, "System.EntryPointNotFoundException",
             fmt::format("{} has no single implementation of {}.", nameOf(type), nameOf(method)));
}

} // namespace

void initializeType(Domain& domain, Type* type) {
    if (type->initState == InitState::Pending) {
        Method* constructor = findMethod(type, ".cctor");
        type->initState = InitState::Running;
        try {
            if (Object* inner = constructor ? Invocation(domain, 0).tryRun(constructor) : nullptr) {
                // IL can throw any object.
                if (!isAssignable(inner->type, domain.types.core("System.Exception"))) inner = nullptr;
                Type* errorType = complete(domain.types.core("System.TypeInitializationException"));
                Object* error = domain.heap.allocate(errorType);
                invoke(domain,
                       requireConstructor(errorType, {domain.types.primitive(ElementType::String),
                                                      domain.types.core("System.Exception")}),
                       error, stringFromUtf8(domain, type->module->image->typeName({Table::TypeDef, type->row}).full()),
                       inner);
                type->initError = domain.heap.keepForever(error);
            }
        } catch (...) {
            type->initState = InitState::Pending; // The budget ran out, which is no fault of the constructor's.
            throw;
        }
        type->initState = type->initError ? InitState::Failed : InitState::Done;
    }
    if (type->initState == InitState::Failed) throw Thrown{type->initError};
}

bool isInstanceOf(Domain& domain, Object* object, Type* type) {
    return domain.lookups.get(object->type, type, [&] { return isAssignable(object->type, type) ? type : nullptr; }) !=
           nullptr;
}

void checkUnbox(Domain& domain, Object* object, Type* type) {
    if (!object) throwFault(domain, Fault::NullReference);
    if (!canUnbox(object->type, type)) throwInvalidCast(domain, object->type, type);
}

void checkArrayStore(Domain& domain, Object* array, Object* value) {
    if (value && !isInstanceOf(domain, value, array->type->element)) throwFault(domain, Fault::ArrayTypeMismatch);
}

Object* newObject(Domain& domain, Type* type) {
    if (type->hasFinalizer() && domain.heap.hasObjectsToFinalize()) domain.seams->offerToFinalize();
    return domain.heap.allocate(type);
}

Method* resolveVirtual(Type* type, std::uint32_t slot) {
    return type->vtable[slot] = objectEntryOf(methodInSlot(type, slot));
}

Object* boxValue(Domain& domain, Type* type, const void* value) {
    if (type->isReference()) return readAs<Object*>(value);
    if (type->kind == TypeKind::Pointer)
        return invoke(domain, requireMethod(domain.types.core("System.Reflection.Pointer"), "Box"),
                      readAs<void*>(value), domain.environment->typeObject(type))
            .refValue;
    if (type->kind == TypeKind::FunctionPointer) type = domain.types.primitive(ElementType::I);
    if (!type->isNullable) return domain.heap.box(complete(type), value);
    if (readAs<std::uint8_t>(value) == 0) return nullptr;
    return boxValue(domain, type->arguments[0], static_cast<const std::byte*>(value) + nullableValueOffset(type));
}

void unboxValue(Domain& domain, Type* type, Object* object, void* to) {
    if (type->isReference()) return domain.heap.store(to, object);
    if (!type->isValueType()) type = domain.types.primitive(ElementType::I);
    if (!type->isNullable) {
        checkUnbox(domain, object, type);
        return domain.heap.copyValue(to, object->data(), layOut(type));
    }
    if (object && object->type != type->arguments[0]) throwInvalidCast(domain, object->type, type);
    std::memset(to, 0, valueSizeOf(type));
    if (!object) return;
    writeAs(to, true);
    domain.heap.copyValue(static_cast<std::byte*>(to) + nullableValueOffset(type), object->data(), object->type);
}

Object* newArray(Domain& domain, Type* type, std::int64_t length) {
    if (length < 0) throwFault(domain, Fault::Overflow);
    if (length > (type->isArray() ? kMaxArrayLength : kMaxStringLength)) throwTooLarge(domain);
    domain.chargeForBytes(length * complete(type)->elementSize);
    return domain.heap.allocateArray(type, static_cast<std::uint32_t>(length));
}

Object* newMdArray(Domain& domain, Type* type, std::span<const I32> lengths, std::span<const I32> lowerBounds) {
    if (std::ranges::any_of(lengths, [](I32 length) { return length < 0; })) throwFault(domain, Fault::Overflow);
    std::int64_t count = 1;
    for (const I32 length : lengths) count = std::min<std::int64_t>(count * length, std::int64_t{kMaxArrayLength} + 1);
    if (type->rank == 1 && (lowerBounds.empty() || lowerBounds[0] == 0)) type = domain.types.arrayOf(type->element);
    Object* array = newArray(domain, type, count);
    if (type->kind == TypeKind::MdArray)
        std::ranges::copy(lowerBounds, std::ranges::copy(lengths, boundsOf(array)).out);
    return array;
}

Object* newMdArrayFromArguments(Domain& domain, Type* type, const I32* sizes, I32 count) {
    const std::span<const I32> arguments(sizes, count);
    if (arguments.size() == type->rank) return newMdArray(domain, type, arguments, {});
    std::array<I32, TypeSystem::kMaxArrayRank> lengths{}, lowerBounds{};
    for (std::size_t i = 0; i < type->rank; ++i) {
        lowerBounds[i] = arguments[2 * i];
        lengths[i] = arguments[2 * i + 1];
    }
    return newMdArray(domain, type, {lengths.data(), type->rank}, {lowerBounds.data(), type->rank});
}

Method* findVirtualEntry(Domain& domain, Type* type, Method* declared) {
    return static_cast<Method*>(domain.lookups.get(type, declared, [&] {
        Method* found = findImplementation(type, declared);
        if (!found) throwUnimplemented(domain, type, declared);
        return objectEntryOf(found);
    }));
}

void constructDelegate(Domain& domain, Object* delegate, Object* target, Method* method) {
    const DelegateBinding binding = bindDelegate(delegate->type, method);
    const DelegateFields fields(delegate->type);
    domain.heap.store(delegate->bytes() + fields.target->offset, binding.openMethod ? delegate : target);
    writeAs(delegate->bytes() + fields.entry->offset, binding.entry);
    writeAs(delegate->bytes() + fields.openMethod->offset, binding.openMethod);
}

DirectCall functionFor(Helper helper) {
    switch (helper) {
    case Helper::BoxNullable: return nativeCall<boxValue>;
    case Helper::UnboxNullable: return nativeCall<unboxValue>;
    case Helper::NewMdArray: return nativeCall<newMdArrayFromArguments>;
    case Helper::CheckArrayStore: return nativeCall<checkArrayStore>;
    case Helper::InitializeArray: return nativeCall<initializeArray>;
    case Helper::FindVirtual: return nativeCall<findVirtual>;
    case Helper::ConstructDelegate: return nativeCall<constructCheckedDelegate>;
    case Helper::ResetStackAlloc: return nativeCall<resetStackAlloc>;
    case Helper::StackAlloc: return nativeCall<stackAlloc>;
    case Helper::FillBytes: return nativeCall<fillBytes>;
    case Helper::CheckTypedReference: return nativeCall<checkTypedReference>;
    case Helper::ThrowMissing: return nativeCall<throwMissing>;
    case Helper::ThrowUnsupported: return nativeCall<throwUnsupportedMethod>;
    case Helper::ThrowUnimplemented: return nativeCall<throwUnimplemented>;
    }
    return nullptr;
}

} // namespace codicil::vm
