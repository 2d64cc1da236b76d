#include "vm/types/dispatch.h"

#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::uint32_t kNoSlot = ~0U;

RowRange overrideRows(const Type* type) {
    return type->isDeclared() ? type->module->metadata.find(kMethodImplClass, {Table::TypeDef, type->row}) : RowRange{};
}

/// The type whose method a MethodImpl row overrides, found without matching any signature.
Type* overriddenType(Type* type, Token declaration) {
    const Metadata& metadata = type->module->metadata;
    const Token owner = declaration.table() == Table::MethodDef
                            ? Token(Table::TypeDef, metadata.ownerOf(kTypeMethods, declaration.row()))
                            : metadata.token(kMemberRefParent, declaration.row());
    return resolveUsedType(*type->module, owner, contextOf(type));
}

Method* overridingMethod(Type* type, std::uint32_t methodImpl) {
    const Token token = type->module->metadata.token(kMethodImplBody, methodImpl);
    Method* body = token.table() == Table::MethodDef ? typesOf(type).method(type, token.row())
                                                     : resolveMethod(*type->module, token, contextOf(type));
    if (body->owner != type && !type->module->isTrusted)
        type->module->metadata.malformed("a type overrides a method with one of another type");
    return body;
}

/// Returns `body`, which may be null.
Method* checkedOverride(Type* type, Method* declared, Method* body) {
    if (body && body != declared && !type->module->isTrusted) typesOf(type).guard().checkOverride(type, declared, body);
    return body;
}

/// A virtual method of `type` itself with the name and signature of `like`.
Method* findVirtualLike(Type* type, Method* like, bool mustBePublic) {
    const Metadata& metadata = type->module->metadata;
    const RowRange rows = methodRows(type);
    typesOf(type).charge(rows.size() / 8);
    // Generic arguments can make two overloads alike; CoreCLR then takes the later one.
    for (std::uint32_t row = rows.last; row-- > rows.first;) {
        const std::uint32_t flags = metadata.number(kMethodFlags, row);
        if ((flags & flag::kMethodVirtual) == 0 || (mustBePublic && (flags & flag::kAccessMask) != flag::kPublic) ||
            !metadata.hasString(kMethodName, row, like->name))
            continue;
        Method* candidate = typesOf(type).method(type, row);
        if (haveSameSignature(like, candidate)) return candidate;
    }
    return nullptr;
}

Method* findInheritedVirtualLike(Type* type, Method* like, bool mustBePublic) {
    while ((type = parentOf(type)))
        if (Method* found = findVirtualLike(type, like, mustBePublic)) return found;
    return nullptr;
}

void assignSlots(Type* definition) {
    TypeSystem& types = typesOf(definition);
    const Metadata& metadata = definition->module->metadata;
    std::vector<VirtualSlot> slots;
    if (Type* parent = parentOf(definition)) slots.assign(virtualSlotsOf(parent).begin(), virtualSlotsOf(parent).end());
    // A covariant override holds its own slot and its base's, so overriding it again must replace both.
    const auto replace = [&](std::uint32_t slot, std::uint32_t row) {
        types.charge(slots.size() / 32);
        // What is overridden may have a narrower result, or make more promises, than the method that began the slot.
        if (!definition->module->isTrusted && slots[slot].depth < definition->depth) {
            Type* holder = definition;
            while (holder->depth != slots[slot].depth) holder = parentOf(holder);
            checkedOverride(definition, types.method(holder, slots[slot].row), types.method(definition, row));
        } else if (!definition->module->isTrusted && slots[slot].row != row) {
            checkedOverride(definition, types.method(definition, slots[slot].row), types.method(definition, row));
        }
        std::ranges::replace(slots, VirtualSlot(slots[slot]), VirtualSlot{definition->depth, row});
    };

    const RowRange rows = methodRows(definition);
    std::vector<std::uint32_t> methodSlots(rows.size(), kNoSlot);
    for (const std::uint32_t row : rows) {
        const std::uint32_t flags = metadata.number(kMethodFlags, row);
        if ((flags & flag::kMethodVirtual) == 0 || (flags & flag::kStatic) != 0) continue;
        Method* base = (flags & flag::kMethodNewSlot) != 0
                           ? nullptr
                           : findInheritedVirtualLike(definition, types.method(definition, row), false);
        const std::uint32_t slot = methodSlots[row - rows.first] = base ? slotOf(base) : slots.size();
        if (base) replace(slot, row);
        else slots.push_back({definition->depth, row});
    }
    for (const std::uint32_t row : overrideRows(definition)) {
        const Token declaration = metadata.token(kMethodImplDeclaration, row);
        if (overriddenType(definition, declaration)->isInterface()) continue;
        Method* base = resolveMethod(*definition->module, declaration, contextOf(definition));
        Method* body = overridingMethod(definition, row);
        if (base->owner == definition || !isAssignable(definition, base->owner) || body->owner != definition ||
            base->owner->kind != TypeKind::Class)
            metadata.malformed("a method overrides one of an unrelated class");
        replace(slotOf(base), body->row);
    }
    definition->slots = types.arena().copy(slots);
    definition->methodSlots = types.arena().copy(methodSlots);
    definition->knowsSlots = true;
}

/// The method that `type` names, in a MethodImpl row, as its implementation of `declared`.
Method* findExplicit(Type* type, Method* declared) {
    typesOf(type).charge(overrideRows(type).size() / 4);
    const Metadata& metadata = type->module->metadata;
    for (const std::uint32_t row : overrideRows(type)) {
        const Token declaration = metadata.token(kMethodImplDeclaration, row);
        const Column name = declaration.table() == Table::MethodDef ? kMethodName : kMemberRefName;
        if (metadata.hasString(name, declaration.row(), declared->name) &&
            overriddenType(type, declaration) == declared->owner &&
            resolveMethod(*type->module, declaration, contextOf(type)) == declared)
            return checkedOverride(type, declared, overridingMethod(type, row));
    }
    return nullptr;
}

Method* findInClass(Type* type, Method* declared) {
    if (Method* found = findExplicit(type, declared)) return found;
    if (declared->isStatic()) return nullptr;
    if (Method* found = findVirtualLike(type, declared, true)) return checkedOverride(type, declared, found);
    // A base that implements the interface keeps its own choice; any other base can only lend a method by name.
    Type* parent = parentOf(type);
    if (!parent || std::ranges::count(interfacesOf(parent), declared->owner) != 0) return nullptr;
    return checkedOverride(type, declared, findInheritedVirtualLike(type, declared, true));
}

/// The default implementation in the most specific interface that has one.
Method* findDefault(Type* type, Method* declared) {
    std::vector<Method*> candidates;
    const auto consider = [&](Type* interface) {
        if (Method* found = findExplicit(interface, declared)) candidates.push_back(found);
    };
    if (type->isInterface()) consider(type);
    for (Type* interface : interfacesOf(type)) consider(interface);
    if (candidates.empty()) return declared;
    for (Method* best : candidates)
        if (std::ranges::all_of(candidates, [&](Method* other) { return isAssignable(best->owner, other->owner); }))
            return best;
    return nullptr;
}

/// `declared` as a member of each of `interfaces` that converts to its owner, the exact match first.
std::vector<Method*> variantsOf(Method* declared, TypeList interfaces) {
    std::vector<Method*> variants;
    for (Type* interface : interfaces)
        if (isVariantOf(interface, declared->owner))
            variants.insert(interface == declared->owner ? variants.begin() : variants.end(),
                            typesOf(interface).method(interface, declared->row));
    return variants;
}

Method* findInterfaceImplementation(Type* type, Method* declared) {
    TypeSystem& types = typesOf(type);
    if (type->kind == TypeKind::SzArray && !declared->owner->arguments.empty()) {
        Method* helper = findMethod(types.core("System.SZArrayHelper"), declared->name);
        return helper && isAssignable(type, declared->owner) ? types.instantiate(helper, declared->owner->arguments)
                                                             : nullptr;
    }
    for (Type* level = type; level && !level->isInterface(); level = parentOf(level))
        for (Method* variant : variantsOf(declared, declaredInterfacesOf(level)))
            if (Method* found = findInClass(level, variant))
                return found->isVirtual() && !found->isStatic() ? methodInSlot(type, slotOf(found)) : found;

    std::vector<Method*> variants = variantsOf(declared, interfacesOf(type));
    if (type == declared->owner) variants.push_back(declared);
    for (Method* variant : variants)
        if (Method* found = findDefault(type, variant); found && !found->isAbstract()) return found;
    return nullptr;
}

} // namespace

std::span<const VirtualSlot> virtualSlotsOf(Type* type) {
    if (type->isArray()) return virtualSlotsOf(parentOf(type));
    if (!type->isDeclared() || type->isInterface()) return {};
    if (!type->definition->knowsSlots) {
        checkNativeStack();
        assignSlots(type->definition);
    }
    return type->definition->slots;
}

std::uint32_t slotOf(Method* method) {
    Type* definition = method->owner->definition;
    virtualSlotsOf(definition);
    const std::uint32_t index = method->row - methodRows(definition).first;
    if (index >= definition->methodSlots.size() || definition->methodSlots[index] == kNoSlot)
        fail(FailureKind::BadImage, "{} is used as a virtual method, but is not one", nameOf(method));
    return definition->methodSlots[index];
}

Method* methodInSlot(Type* type, std::uint32_t slot) {
    const std::span<const VirtualSlot> slots = virtualSlotsOf(complete(type));
    if (slot >= slots.size()) fail(FailureKind::BadImage, "a virtual call is made on an unrelated {}", nameOf(type));
    return typesOf(type).method(type->ancestors[slots[slot].depth], slots[slot].row);
}

Method* findImplementation(Type* type, Method* declared) {
    if (!declared->isVirtual()) return declared;
    Method* found = declared->owner->isInterface() ? findInterfaceImplementation(type, declared->definition)
                                                   : methodInSlot(type, slotOf(declared));
    if (!found || found->isAbstract()) return nullptr;
    if (declared->arguments.empty()) return found;
    // An untrusted type can pair methods whose constraints differ.
    Method* instantiation = typesOf(type).instantiate(found, declared->arguments);
    instantiation->isSuspect |= !type->module->isTrusted;
    return instantiation;
}

Method* objectEntryOf(Method* method) {
    const bool takesValue = method->owner->isValueType() && !method->isStatic() && method->kind == MethodKind::Declared;
    return takesValue ? typesOf(method->owner).stub(MethodKind::Unboxing, method) : method;
}

} // namespace codicil::vm
