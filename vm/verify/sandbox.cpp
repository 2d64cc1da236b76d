#include "vm/verify/sandbox.h"

#include "binding/catalog.h"
#include "vm/types/casts.h"
#include "vm/types/delegates.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/access.h"

namespace codicil::vm {
namespace {

using Verdict = Policy::Verdict;

bool isAttribute(Type* type) {
    return type->kind == TypeKind::Class && isAssignable(type, typesOf(type).core("System.Attribute"));
}

/// With another number in it, the field would stand for a host object that the script was never given.
bool holdsHostKey(const Field* field) {
    const Type* owner = field->owner;
    return !field->isStatic() &&
           owner->module->image->typeName({Table::TypeDef, owner->row}) == TypeName::parse(binding::kHostObjectName);
}

bool isPublicMember(const Type* owner, std::uint32_t flags) {
    return (flags & flag::kAccessMask) == flag::kPublic && isPublic(owner);
}

template <class Compute>
bool remembered(std::unordered_map<const void*, bool>& answers, const void* key, const Compute& compute) {
    if (const auto found = answers.find(key); found != answers.end()) return found->second;
    const bool answer = compute();
    return answers[key] = answer;
}

} // namespace

Verdict Sandbox::verdictOn(Type* owner, std::string_view member) const {
    std::vector<std::string_view> names;
    std::string_view space;
    for (const Type* type = owner; type; type = enclosingTypeOf(type)) {
        const TypeName name = type->module->image->typeName({Table::TypeDef, type->row});
        names.insert(names.begin(), name.name.substr(0, name.name.find('`')));
        space = name.space;
    }
    const Policy::Subject subject{space, names, member};
    if (const std::optional<Verdict> verdict = hostRules_.verdictOn(subject)) return *verdict;
    return owner->module->isFramework ? Policy::standard().verdictOn(subject).value_or(Verdict::Deny) : Verdict::Allow;
}

bool Sandbox::admits(Method* method) {
    Type* owner = method->owner;
    if (!owner->module->isTrusted || method->kind != MethodKind::Declared) return true;
    return remembered(admitted_, method, [&] {
        return !mentionsPointer(method) && (verdictOn(owner, method->name) != Verdict::Deny || isAttribute(owner));
    });
}

bool Sandbox::admits(Field* field) {
    return remembered(admitted_, field, [&] {
        if (holdsHostKey(field)) return false;
        Type* owner = field->owner;
        // The members of an enum are mere numbers.
        return !owner->module->isTrusted || (!mentionsPointer(typeOf(field)) &&
                                             (owner->kind == TypeKind::Enum ||
                                              verdictOn(owner, field->name) != Verdict::Deny || isAttribute(owner)));
    });
}

/// Such as ToString or Count on one of the library's private collections.
bool Sandbox::implementsAdmitted(Method* method) {
    Type* owner = method->owner;
    if (!method->isVirtual() || method->isStatic() || !method->arguments.empty()) return false;
    const auto isImplemented = [&](Type* base) {
        if (!isPublic(base)) return false;
        for (const std::uint32_t row : methodRows(base)) {
            Method* declared = typesOf(base).method(base, row);
            if (method->name.ends_with(declared->name) && declared->isVirtual() && !declared->isStatic() &&
                declared->arguments.empty() && isPublicMember(base, declared->flags) &&
                findImplementation(owner, declared) == method && admits(declared))
                return true;
        }
        return false;
    };
    for (Type* base = parentOf(owner); base; base = parentOf(base))
        if (isImplemented(base)) return true;
    return std::ranges::any_of(interfacesOf(owner), isImplemented);
}

bool Sandbox::admitsReflection(Method* method, const Type* instance) {
    Type* owner = method->owner;
    if (isOpen_ || !owner->module->isTrusted || method->kind != MethodKind::Declared) return true;
    if (instance && instance->kind == TypeKind::Class && !instance->module->isTrusted && isInheritable(method->flags) &&
        method->name != ".ctor" && isPublic(owner))
        return admits(method);
    return remembered(reflectable_, method, [&] {
        if (isPublicMember(owner, method->flags) && admits(method)) return true;
        return !mentionsPointer(method) &&
               (verdictOn(owner, method->name) == Verdict::Reflect || isAttribute(owner) || implementsAdmitted(method));
    });
}

bool Sandbox::admitsReflection(Field* field, bool writes) {
    if (isOpen_) return true;
    if (!field->owner->module->isTrusted) return admits(field);
    const bool isOpenToAll =
        isPublicMember(field->owner, field->flags) && (!writes || (field->flags & flag::kFieldInitOnly) == 0);
    return admits(field) && (isOpenToAll || verdictOn(field->owner, field->name) == Verdict::Reflect);
}

bool Sandbox::admitsBlank(Type* type) const {
    return isOpen_ || type->isValueType() || !type->module->isTrusted || verdictOn(type, ".ctor") == Verdict::Reflect;
}

bool Sandbox::admitsBinding(Type* delegateType, Method* method) {
    Method* invoke = invokeMethodOf(delegateType);
    const Signature& signature = signatureOf(invoke);
    if (isOpen_) return true;
    if (delegateType->module->isTrusted && mentionsPointer(invoke)) return false;
    Contract actual = contractOf(method);
    if (actual.parameters.size() < signature.parameters.size())
        actual.parameters.insert(actual.parameters.begin(), actual.self);
    return keeps(signature, actual, contractOf(invoke), actual.parameters.size() - signature.parameters.size());
}

const Contract& Sandbox::contractOf(Method* method) {
    const auto found = contracts_.find(method);
    return found != contracts_.end() ? found->second : contracts_[method] = readContract(method);
}

} // namespace codicil::vm
