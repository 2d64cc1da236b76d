// Instructions that make objects and test their types.
#pragma once

#include "vm/interp/memory_instructions.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/types/casts.h"

namespace codicil::vm::interp {

/// Ways to tell whether an object of type `actual` is a `wanted`.
namespace test {

enum class Answer : std::uint8_t { No, Yes, Unknown };

struct Exact {
    CODICIL_INLINE static Answer ask(Domain&, const Type* actual, const Type* wanted) {
        return Answer(actual == wanted);
    }
};

struct Class {
    CODICIL_INLINE static Answer ask(Domain&, const Type* actual, const Type* wanted) {
        return Answer(derivesFrom(actual, wanted));
    }
};

struct Cached {
    CODICIL_INLINE static Answer ask(Domain& domain, const Type* actual, const Type* wanted) {
        const LookupCache::Entry& entry = domain.lookups.entryFor(actual, wanted);
        if (entry.type != actual || entry.key != wanted) [[unlikely]]
            return Answer::Unknown;
        return Answer(entry.value != nullptr);
    }
};

} // namespace test

template <class Test, bool kThrows>
struct TestType {
    CODICIL_INLINE static Step run(Machine& machine, Out<Object*> result, In<Object*> object, Imm<Type*> type) {
        const test::Answer answer = object.value ? Test::ask(*machine.domain, object->type, type) : test::Answer::Yes;
        if (answer == test::Answer::Unknown || (kThrows && answer == test::Answer::No)) [[unlikely]]
            return &slowHandler<TestType>;
        return result.set(answer == test::Answer::Yes ? object.value : nullptr);
    }
    static void slow(Domain& domain, Out<Object*> result, In<Object*> object, Imm<Type*> type) {
        result.set(castObject<kThrows>(domain, object, type));
    }
};

struct CheckUnbox {
    CODICIL_INLINE static Step run(Machine&, In<Object*> object, Imm<Type*> type) {
        return object.value && object->type == type.value ? kNext : Step(&slowHandler<CheckUnbox>);
    }
    static void slow(Domain& domain, In<Object*> object, Imm<Type*> type) { checkUnbox(domain, object, type); }
};

struct CheckArrayType {
    CODICIL_INLINE static Step run(Machine&, In<Object*> array, Imm<Type*> type) {
        return array->type == type.value ? kNext : stepFor(Fault::ArrayTypeMismatch);
    }
};

struct StoreReference {
    CODICIL_INLINE static Step run(Machine& machine, In<Object*> array, In<U32> index, In<Object*> value) {
        CODICIL_CHECK(mode::checkIndex(array, index));
        const Type* element = array->type->element;
        if (value.value && value->type != element && element->elementType != ElementType::Object &&
            test::Cached::ask(*machine.domain, value->type, element) != test::Answer::Yes) [[unlikely]]
            return &slowHandler<StoreReference>;
        std::byte* address = mode::Element::address(sizeof(void*), array, index);
        writeAs(address, value.value);
        machine.domain->heap.recordStoreIn(array, address);
        return kNext;
    }
    static void slow(Domain& domain, In<Object*> array, In<U32> index, In<Object*> value) {
        checkArrayStore(domain, array, value);
        domain.heap.store(mode::Element::address(sizeof(void*), array, index), value);
    }
};

struct TypeObject {
    CODICIL_INLINE static Step run(Machine&, Out<Object*> result, In<Type*> type) {
        return type->auxiliary.runtimeType ? result.set(type->auxiliary.runtimeType) : Step(&slowHandler<TypeObject>);
    }
    static void slow(Domain& domain, Out<Object*> result, In<Type*> type) {
        result.set(domain.environment->typeObject(type));
    }
};

struct InitializeType {
    CODICIL_INLINE static Step run(Machine&, Imm<Type*> type) {
        return type->initState == InitState::Done ? kNext : Step(&slowHandler<InitializeType>);
    }
    static void slow(Domain& domain, Imm<Type*> type) { initializeType(domain, type); }
};

struct New {
    CODICIL_INLINE static Step run(Machine&, Out<Object*> result, Imm<Type*> type, Imm<Heap::Run*> run) {
        if (run->isEmpty()) [[unlikely]]
            return &slowHandler<New>;
        return result.set(run->take(type));
    }
    static void slow(Domain& domain, Out<Object*> result, Imm<Type*> type, Imm<Heap::Run*>) {
        result.set(domain.heap.allocate(type));
    }
};

/// For a large object, or one with a finalizer.
struct NewSlowly {
    static void slow(Domain& domain, Out<Object*> result, Imm<Type*> type) { result.set(newObject(domain, type)); }
};

struct NewArray {
    CODICIL_INLINE static Step run(Machine& machine, Out<Object*> result, In<U32> length, Imm<Type*> type) {
        Object* array = machine.domain->heap.tryAllocateArray(type, length);
        return array ? result.set(array) : Step(&slowHandler<NewArray>);
    }
    static void slow(Domain& domain, Out<Object*> result, In<U32> length, Imm<Type*> type) {
        result.set(newArray(domain, type, static_cast<I32>(length.value)));
    }
};

} // namespace codicil::vm::interp
