// Calls, construction and delegates.
#include "vm/types/casts.h"
#include "vm/types/constraints.h"
#include "vm/types/delegates.h"
#include "vm/types/dispatch.h"
#include "vm/verify/access.h"
#include "vm/verify/method_verifier.h"

namespace codicil::vm {
namespace {

using Kind = Item::Kind;

/// Whether calling it directly, on anything but `this`, would pass an override by.
bool mayBeOverridden(const Method* method) {
    return method->isVirtual() && !method->isStatic() && (method->flags & flag::kMethodFinal) == 0 &&
           !method->owner->isValueType() && (method->owner->flags & flag::kTypeSealed) == 0;
}

bool isBoxedValue(const Item& item) {
    return item.kind == Kind::Object && item.allTypes([](const Type* type) { return type->isValueType(); });
}

bool isInstanceOf(const Item& object, Type* type) {
    return object.allTypes([&](Type* actual) { return isAssignable(actual, type); });
}

void checkStaticConstraint(Type* constraint, const Method* method) {
    if (constraint && (!method->isStatic() || !method->isVirtual() || !isAssignable(constraint, method->owner)))
        refuse("{} does not implement {}", nameOf(constraint), nameOf(method));
}

} // namespace

Method* MethodVerifier::methodOperand(const IlInstruction& instruction, bool allowsDefinition) {
    const Token token = instruction.token();
    Method* method = resolveMethod(module_, token, contextOf(method_));
    if (allowsDefinition) return checkMentioned(method->owner), method;
    const bool isSpecified = token.table() == Table::MethodSpec;
    const Token named = isSpecified ? module_.metadata.token(column::kMethodSpecMethod, token.row()) : token;
    // The definition's own parameters would stand in for those of each instantiation.
    if ((named.table() == Table::MethodDef && method->owner->isOpen) || (!isSpecified && !method->arguments.empty()))
        refuse("a member of a generic type is named without its arguments");
    if (method->name == ".cctor") refuse("it calls a static constructor");
    checkMentioned(layOut(method->owner));
    for (Type* argument : method->arguments) checkMentioned(argument);
    if (isSpecified) Sandbox::checkInstantiation(method);
    return method;
}

void MethodVerifier::checkAccess(Type* owner, std::string_view name, std::uint32_t flags, const Item* instance) {
    const auto canAccessOn = [&](Type* type) { return canAccess(method_->owner, owner, flags, type); };
    const bool hasInstance = instance && instance->type && instance->kind != Kind::Null;
    if (!(hasInstance ? instance->allTypes(canAccessOn) : canAccessOn(nullptr)))
        refuse("{}::{} is not accessible", definitionNameOf(owner), name);
}

void MethodVerifier::checkUse(Method* method, const Item* instance) {
    if (method->kind != MethodKind::Declared) return;
    checkAccess(method->owner, method->name, method->flags, instance);
    if (!sandbox_.admits(method))
        report(FailureKind::Refused, fmt::format("{} {}",
                                                 mentionsPointer(method) ? "untrusted code cannot use pointers, as in"
                                                                         : "the policy does not allow",
                                                 canonicalSignature(method)));
}

std::vector<Item> MethodVerifier::popArguments(Method* method) {
    const TypeList parameters = signatureOf(method).parameters;
    const Contract& contract = sandbox_.contractOf(method);
    spend(parameters.size());
    std::vector<Item> arguments(parameters.size(), {Kind::Null});
    for (std::size_t i = parameters.size(); i-- > 0;) {
        arguments[i] = popAs(parameters[i]);
        if (arguments[i].mutability != Mutability::Writable && !contract.parameters[i].isReadOnly)
            refuse("it passes a read-only ref as a writable one");
    }
    return arguments;
}

Item MethodVerifier::passArguments(std::span<const Item> arguments, std::span<const Passing> passings, Type* result) {
    const auto refersToRefStruct = [](const Item& item) { return item.kind == Kind::Address && isRefLike(item.type); };
    // The narrowest scopes that can reach the caller's ref structs, and its result.
    Scope stored = Scope::Anywhere, returned = Scope::Anywhere;
    CellIndex cell = kNoCell;
    const auto pass = [&](Scope actual, Scope allowed) {
        if (allowed == Scope::Anywhere) stored = std::max(stored, actual);
        if (allowed != Scope::Local) returned = std::max(returned, actual);
    };
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Item& argument = arguments[i];
        pass(argument.scope, argument.kind == Kind::Address ? passings[i].reference : passings[i].content);
        if (!refersToRefStruct(argument)) continue;
        pass(contentAt(argument), passings[i].content);
        if (passings[i].reference != Scope::Local) cell = join(cell, argument.cell);
    }
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (refersToRefStruct(arguments[i]) && !passings[i].isReadOnly)
            storeContent(arguments[i], passings[i].isOut() ? returned : stored, false);

    Item item = result->elementType == ElementType::Void ? Item{Kind::Null} : itemOf(result);
    if (item.kind == Kind::Address || isRefLike(result)) item.scope = returned;
    if (refersToRefStruct(item)) item.cell = cell;
    return item;
}

Item MethodVerifier::popReceiver(Method* method, Il op, Type* constraint, Passing& passing) {
    Type* owner = method->owner;
    const Item self = pop(method->name == ".ctor");
    if (self.kind == Kind::Native) refuse("untrusted code cannot use pointers");
    if (constraint) {
        if (op != Il::Callvirt || self.kind != Kind::Address || !haveSameSlot(self.type, constraint) ||
            !isAssignable(constraint, owner))
            refuse("a constrained call is made on {}", describe(self));
        // An inherited method gets a boxed copy.
        Method* own = constraint->isValueType() && self.mutability == Mutability::ReadOnly
                          ? findImplementation(constraint, method)
                          : nullptr;
        passing.isReadOnly = isKnownReference(constraint) ||
                             (own && (own->owner != constraint || sandbox_.contractOf(own).self.isReadOnly));
    } else if (owner->isValueType() ? self.kind != Kind::Address || !haveSameSlot(self.type, owner)
                                    : !fits(self, owner)) {
        refuse("{} is called on {}", nameOf(method), describe(self));
    }
    const Mutability enough = method->name == ".ctor" ? Mutability::Writable : Mutability::ByMembers;
    if (self.mutability > enough && !passing.isReadOnly)
        refuse("it calls {}, which may write, on a read-only ref", nameOf(method));
    if (op == Il::Call && mayBeOverridden(method) && !self.isThis && !isBoxedValue(self))
        refuse("it calls the virtual method {} directly on another object", nameOf(method));
    return self;
}

void MethodVerifier::verifyConstructorCall(Method* constructor, const Item& self) {
    if (constructor->owner->isValueType()) return;
    if (!self.isThis || !state_.isThisRaw ||
        (constructor->owner != method_->owner && constructor->owner != parentOf(method_->owner)) ||
        isDelegate(method_->owner) || regions_->at(offset_).kind != Regions::Kind::Method)
        refuse("a constructor is called on an object that is not under construction");
    state_.isThisRaw = false;
}

void MethodVerifier::verifyCall(const IlInstruction& instruction, Prefixes prefixes) {
    Method* method = methodOperand(instruction);
    const Contract& contract = sandbox_.contractOf(method);
    const bool isConstructor = method->name == ".ctor";
    // F# calls base constructors with callvirt.
    if (instruction.op == Il::Callvirt && (method->isStatic() || (isConstructor && prefixes.constraint)))
        refuse("callvirt names a static method, or a constrained one a constructor");
    if (instruction.op == Il::Call && method->isAbstract() && !prefixes.constraint)
        refuse("it calls the abstract method {}", nameOf(method));
    if (prefixes.isReadOnly && method->kind != MethodKind::ArrayAddress)
        refuse("a prefix does not suit its instruction");

    std::vector<Item> arguments = popArguments(method);
    std::vector<Passing> passings = contract.parameters;
    if (method->isStatic()) {
        checkStaticConstraint(prefixes.constraint, method);
        checkUse(method, nullptr);
    } else {
        passings.push_back(contract.self);
        arguments.push_back(popReceiver(method, instruction.op, prefixes.constraint, passings.back()));
        checkUse(method, &arguments.back());
        if (isConstructor) verifyConstructorCall(method, arguments.back());
    }
    const auto isLocal = [&](const Item& item) {
        return item.scope == Scope::Local || (item.kind == Kind::Address && contentAt(item) == Scope::Local);
    };
    if (prefixes.isTail && std::ranges::any_of(arguments, isLocal))
        refuse("a tail call is given a ref into the frame that it ends");

    Type* resultType = signatureOf(method).result;
    if (isConstructor && isRefLike(method->owner)) {
        // The translator clears the struct first, so nothing of its old value is left.
        const Item self = arguments.back();
        arguments.pop_back();
        storeContent(self, passArguments(arguments, passings, method->owner).scope, true);
    }
    Item result = passArguments(arguments, passings, resultType);
    if (result.kind == Kind::Address && contract.returnsReadOnly) result.mutability = Mutability::ReadOnly;
    if (constantData_.first == offset_) result.extent = constantData_.second;
    if (resultType->elementType != ElementType::Void) push(result);
}

void MethodVerifier::verifyNew(Method* constructor) {
    Type* type = constructor->owner;
    if (constructor->name != ".ctor" || (type->flags & (flag::kTypeAbstract | flag::kTypeInterface)) != 0)
        refuse("newobj names something that cannot be constructed");
    if (verifySpanOverBlock(constructor)) return;
    const Item instance = boxOf(type);
    checkUse(constructor, &instance);
    if (isDelegate(type)) return verifyNewDelegate(constructor);
    push(passArguments(popArguments(constructor), sandbox_.contractOf(constructor).parameters, type));
}

void MethodVerifier::verifyFunctionPointer(const IlInstruction& instruction, Type* constraint) {
    Method* method = methodOperand(instruction);
    const bool isVirtual = instruction.op == Il::Ldvirtftn;
    if (method->name == ".ctor" || method->kind != MethodKind::Declared)
        refuse("a delegate cannot call a constructor or an array's method");
    checkStaticConstraint(constraint, method);
    // The method must be found on the very object that the delegate will call it on.
    if (isVirtual && (previous_ != Il::Dup || method->isStatic())) refuse("ldvirtftn is not part of making a delegate");
    if (isVirtual)
        if (const Item self = popReference(); !isInstanceOf(self, method->owner))
            refuse("{} is called on {}", nameOf(method), describe(self));
    push({.kind = Kind::Function, .isVirtual = isVirtual, .method = method});
}

void MethodVerifier::verifyNewDelegate(Method* constructor) {
    Type* type = constructor->owner;
    const Item function = pop();
    const Item target = popReference();
    if (function.kind != Kind::Function || signatureOf(constructor).parameters.size() != 2)
        refuse("a delegate is made from {}", describe(function));
    Method* method = function.method;
    checkUse(method, method->isStatic() ? nullptr : &target);

    const Signature& invoke = signatureOf(invokeMethodOf(type));
    const Signature& signature = signatureOf(method);
    TypeList parameters = signature.parameters;
    Type* targetType = signature.hasThis ? method->owner : nullptr;
    if (!targetType && parameters.size() == invoke.parameters.size() + 1 && isKnownReference(parameters[0])) {
        targetType = parameters[0];
        parameters = parameters.subspan(1);
    }
    if (!passesAs(signature.result, invoke.result) || !std::ranges::equal(invoke.parameters, parameters, passesAs) ||
        (targetType && !isInstanceOf(target, targetType)))
        refuse("{} does not fit the delegate {}", nameOf(method), nameOf(type));
    if (!function.isVirtual && mayBeOverridden(method) && !target.isThis && !isBoxedValue(target))
        refuse("it calls the virtual method {} directly on another object", nameOf(method));
    if (!sandbox_.admitsBinding(type, method))
        refuse("{} breaks a promise of the delegate {} about a read-only or scoped parameter", nameOf(method),
               nameOf(type));
    push(itemOf(type));
}

} // namespace codicil::vm
