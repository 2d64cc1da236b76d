// The class library's own objects and argument types, as seams see them.
#pragma once

#include "vm/corelib/seam_table.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm::corelib {

/// ObjectHandleOnStack and StringHandleOnStack: a variable of the caller, which needs no write barrier.
using Variable = Object*&;

/// QCallTypeHandle.
struct TypeArgument {
    void* variable;
    void* handle;

    /// Null for a null handle.
    operator Type*() const { return handle ? typeFromHandle(handle) : nullptr; }
    Type* operator->() const { return *this; }
};

/// QCallModule and QCallAssembly. An assembly has one module, which stands for both.
struct ModuleArgument {
    void* variable;
    Module* module;

    Module& operator*() const { return *module; }
    Module* operator->() const { return module; }
};

/// Span<T> and ReadOnlySpan<T>.
template <class T>
struct Span {
    T* data;
    I32 length;

    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(length); }
    [[nodiscard]] std::basic_string_view<T> text() const { return {data, size()}; }
};

/// The type itself, or else the nearest of its bases that the class library declares.
Type* libraryBaseOf(Type* type);

/// An instance field that the class library declares: a script's subclass may have one of the same name. Store a
/// reference with setReference instead.
template <class T>
T& fieldOf(Object* object, std::string_view name) {
    return *reinterpret_cast<T*>(object->bytes() + requireField(libraryBaseOf(object->type), name)->offset);
}

void setReference(Domain& domain, Object* object, std::string_view field, Object* value);
/// The address of a static field of the core library. Its class is not initialised.
std::byte* staticOf(Domain& domain, std::string_view type, std::string_view field);

Object* newVector(Domain& domain, Type* element, std::size_t length);
/// An object of a class of the core library, on which no constructor has run.
Object* allocateCore(Domain& domain, std::string_view type);
/// Allocates, and runs the constructor that takes nothing.
Object* construct(Domain& domain, Type* type);

/// An array of `element` that holds what `convert` gives for each item.
template <class Range, class Convert>
Object* newReferences(Domain& domain, Type* element, const Range& items, const Convert& convert) {
    Object* array = newVector(domain, element, items.size());
    Object** next = elementsOf<Object*>(array).data();
    for (const auto& item : items) domain.heap.store(next++, convert(item));
    return array;
}

// From reflection's objects to the VM's records, and back. Null gives null.
Type* typeIn(Object* runtimeType);
Method* methodIn(Object* methodInfo);
Object* objectOf(Domain& domain, Type* type);
Object* moduleObjectOf(Domain& domain, Module& module);
Object* assemblyObjectOf(Domain& domain, Module& module);
/// A RuntimeType[], or else a Type[].
Object* newTypeArray(Domain& domain, TypeList types, bool isOfRuntimeTypes = false);
std::vector<Type*> typesFromHandles(void* const* handles, I32 count);

/// The innermost method on the stack that is not part of the core library; null if there is none.
Method* callerOutsideCoreLibrary(Domain& domain);

/// These throw MemberAccessException, or a subclass, unless the sandbox lets reflection reach the member.
void demandAccess(Domain& domain, Method* method, const Type* instance = nullptr);
void demandAccess(Domain& domain, Field* field, bool writes);

/// Runs `load`, and turns its failure to find or to load something into an exception of that type.
template <class Load>
auto orThrow(Domain& domain, std::string_view exceptionType, const Load& load) {
    try {
        return load();
    } catch (const Failure& failure) {
        if (!failure.isPermanent()) throw;
        throwNew(domain, exceptionType, failure.message);
    }
}

} // namespace codicil::vm::corelib
