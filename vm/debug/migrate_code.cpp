// Delegates, iterators and async methods: the objects whose meaning lies in code that a reload may change.
#include "vm/debug/migration.h"

#include "vm/corelib/managed.h"
#include "vm/debug/generated_code.h"
#include "vm/types/delegates.h"

namespace codicil::vm {
namespace {

using corelib::fieldOf;

constexpr std::string_view kAsyncChanged =
    "an async method was suspended in code that has changed; neither it nor what awaits it will go on";

template <class T>
T valueIn(Object* object, const Field* field) {
    return readAs<T>(object->bytes() + field->offset);
}

/// Neither signature has changed, but their types may no longer be related as they were.
bool isStillBindable(Domain& domain, Type* type, Object* target, Method* method) {
    if (method->kind == MethodKind::ObjectArray) return true;
    const auto passes = [](Type* from, Type* to) {
        return from == to || (from->isReference() ? to->isReference() && isAssignable(from, to) : canUnbox(from, to));
    };
    const Signature &invoke = signatureOf(invokeMethodOf(type)), &signature = signatureOf(method);
    const bool isOpen = bindDelegate(type, method).openMethod != nullptr;
    std::vector<Type*> wanted(signature.parameters.begin(), signature.parameters.end());
    Type* owner = method->owner;
    if (signature.hasThis)
        wanted.insert(wanted.begin(), isOpen && owner->isValueType() ? domain.types.byRefTo(owner) : owner);
    if (!isOpen) {
        if (target && !isAssignable(target->type, wanted.front())) return false;
        wanted.erase(wanted.begin());
    }
    return !method->isAbstract() && passes(signature.result, invoke.result) &&
           std::ranges::equal(invoke.parameters, wanted, passes) &&
           domain.sandbox.admitsBinding(type, method->target ? method->target : method);
}

} // namespace

Object* Migration::copyDelegate(Object* old, Type* type) {
    checkNativeStack();
    if (!counterparts.of(invokeMethodOf(old->type))) {
        losses.add(old->type, "the delegate type has another signature");
        return nullptr;
    }
    const DelegateFields fields(old->type);
    auto* method = valueIn<Method*>(old, fields.entry);
    if (method->kind == MethodKind::Multicast) return copyMulticast(old, type);
    auto* oldTarget = valueIn<Object*>(old, fields.target);
    if (method->kind == MethodKind::OpenDelegate) {
        method = valueIn<Method*>(old, fields.openMethod);
        oldTarget = nullptr;
    }
    if (method->kind == MethodKind::Unboxing) method = method->target;

    Method* now = counterparts.of(method);
    Object* target = now ? carry(oldTarget) : nullptr;
    if (!now || (oldTarget && !target) || !isStillBindable(to_, type, target, now)) {
        losses.add(method, !now                   ? "a delegate refers to it, and it no longer exists in that form"
                           : oldTarget && !target ? "a delegate refers to it, and its target is lost"
                                                  : "a delegate refers to it, and it no longer fits");
        return nullptr;
    }
    Object* copy = to_.heap.allocate(type);
    constructDelegate(to_, copy, target, now);
    return copy;
}

Object* Migration::copyMulticast(Object* old, Type* type) {
    const DelegateFields oldFields(old->type), fields(type);
    std::vector<Object*> parts;
    for (Object* part : elementsOf<Object*>(valueIn<Object*>(old, oldFields.invocationList))
                            .first(valueIn<std::size_t>(old, oldFields.invocationCount)))
        if (Object* copy = carry(part)) parts.push_back(copy);
    if (parts.size() <= 1) return parts.empty() ? nullptr : parts.front();

    Object* list = corelib::newReferences(to_, to_.types.primitive(ElementType::Object), parts, std::identity());
    Object* copy = to_.heap.allocate(type);
    to_.heap.store(copy->bytes() + fields.target->offset, copy);
    to_.heap.store(copy->bytes() + fields.invocationList->offset, list);
    writeAs(copy->bytes() + fields.invocationCount->offset, parts.size());
    writeAs(copy->bytes() + fields.entry->offset, to_.types.stub(MethodKind::Multicast, invokeMethodOf(type)));
    writeAs(copy->bytes() + fields.openMethod->offset, invokeMethodOf(type));
    return copy;
}

Object* Migration::inertDelegate(Type* oldType) {
    Type* type = counterparts.of(oldType);
    if (!type || !isDelegate(type)) return nullptr;
    Method* invoke = invokeMethodOf(complete(type));
    const auto canBeBoxed = [](Type* parameter) {
        return parameter->hasMethodTable() && !layOut(parameter)->isByRefLike;
    };
    if (signatureOf(invoke).result->elementType != ElementType::Void ||
        !std::ranges::all_of(signatureOf(invoke).parameters, canBeBoxed))
        return nullptr;

    // It packs its arguments into an array, and hands that to a function that only returns it.
    TypeSystem& types = to_.types;
    Type* const arguments[] = {types.arrayOf(types.primitive(ElementType::Object)),
                               types.primitive(ElementType::Object)};
    Object* handler = to_.heap.allocate(complete(types.instantiate(types.core("System.Func`2"), arguments)));
    constructDelegate(to_, handler, nullptr,
                      requireMethod(types.core("System.Runtime.CompilerServices.RuntimeHelpers"), "GetObjectValue"));
    Object* inert = keep(to_.heap.allocate(type));
    constructDelegate(to_, inert, handler, types.stub(MethodKind::ObjectArray, invoke));
    return inert;
}

Object* Migration::copyStateMachine(Object* old, const Recipe& recipe) {
    constexpr I32 kFinishedIterator = -1, kUnstartedEnumerable = -2, kUnstartedEnumerator = 0;
    if (counterparts.isUnchanged(old->type)) return allocateCopy(old, recipe);
    Field* oldState = requireField(old->type, kStateField);
    Field* newState = recipe.type && isIterator(recipe.type) ? findField(recipe.type, kStateField) : nullptr;
    const auto isNumber = [](Field* field) {
        return field && !field->isStatic() && !field->owner->isValueType() &&
               typeOf(field)->elementType == ElementType::I4;
    };
    if (!isIterator(old->type) || !isNumber(oldState) || !isNumber(newState) ||
        parentOf(recipe.type)->elementType != ElementType::Object) {
        losses.add(old->type, isIterator(old->type) ? "the iterator no longer exists in that form" : kAsyncChanged);
        return nullptr;
    }
    const auto state = valueIn<I32>(old, oldState);
    if ((state == kUnstartedEnumerable || state == kUnstartedEnumerator) && recipe.refusal.empty())
        return allocateCopy(old, recipe);
    if (state != kFinishedIterator)
        losses.add(old->type, "an iterator was suspended in code that has changed, and has been ended");
    Object* ended = to_.heap.allocate(recipe.type);
    writeAs(ended->bytes() + newState->offset, kFinishedIterator);
    return ended;
}

/// The task of an async method, which holds its state machine: in place, or by reference in a debug build.
Object* Migration::copyTaskBox(Object* old, const Recipe& recipe) {
    constexpr I32 kIsCompleted = 0x1600000;
    Field* field = findField(old->type, "StateMachine");
    Type* machine = field ? typeOf(field) : nullptr;
    if (machine && machine->isReference())
        machine = valueIn<Object*>(old, field) ? valueIn<Object*>(old, field)->type : nullptr;
    const bool isChanged = machine && isStateMachine(machine) && !counterparts.isUnchanged(machine);
    const bool isCompleted =
        findField(old->type, "m_stateFlags") && (fieldOf<I32>(old, "m_stateFlags") & kIsCompleted) != 0;
    // All that is left of a finished one is its result.
    if (isCompleted && (isChanged || !recipe.type)) return allocateCopy(old, recipeFor(parentOf(old->type)));
    if (!isChanged) return allocateCopy(old, recipe);
    losses.add(machine, kAsyncChanged);
    return nullptr;
}

} // namespace codicil::vm
