#include "vm/verify/access.h"

#include "vm/types/casts.h"
#include "vm/types/constraints.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

#include <strings.h>

namespace codicil::vm {
namespace {

// clang-format off
enum class Visibility : std::uint8_t {
    Internal, Public, NestedPublic, NestedPrivate, NestedFamily, NestedInternal, NestedFamilyAndInternal,
    NestedFamilyOrInternal,
};
enum class Access : std::uint8_t { Unnamed, Private, FamilyAndInternal, Internal, Family, FamilyOrInternal, Public };
// clang-format on

Visibility visibilityOf(const Type* type) { return static_cast<Visibility>(type->flags & flag::kAccessMask); }

bool isFriend(const Module& from, const Module& of) {
    if (&from == &of) return true;
    if (of.isTrusted) return false;
    const std::string_view name = from.image->name();
    for (const std::uint32_t row : of.metadata.find(column::kAttributeParent, {Table::Assembly, 1})) {
        from.types.charge(1);
        if (of.image->attributeType(row) != TypeName{kCompilerServices, "InternalsVisibleToAttribute"}) continue;
        ByteReader blob = of.metadata.blob(column::kAttributeValue, row).seek(2);
        const std::string_view text = blob.text(blob.compressed());
        if (text.substr(0, text.find(',')).size() == name.size() &&
            strncasecmp(text.data(), name.data(), name.size()) == 0)
            return true;
    }
    return false;
}

/// Whether `type` is or extends `definition`, with any generic arguments.
bool inherits(Type* type, const Type* definition) {
    checkNativeStack();
    typesOf(type).charge(1);
    if (type->isParameter())
        return std::ranges::any_of(constraintsOf(type), [&](Type* bound) { return inherits(bound, definition); });
    if (definition->isInterface() && std::ranges::count(interfacesOf(type), definition, &Type::definition) != 0)
        return true;
    while (type && type->definition != definition) type = parentOf(type);
    return type != nullptr;
}

bool isFamily(Type* from, const Type* owner, Type* instance) {
    for (; from; from = enclosingTypeOf(from))
        if (inherits(from, owner) && (!instance || from == owner || inherits(instance, from))) return true;
    return false;
}

bool isWithin(const Type* from, const Type* owner) {
    while (from && from != owner) from = enclosingTypeOf(from);
    return from != nullptr;
}

} // namespace

Type* enclosingTypeOf(const Type* type) {
    const std::uint32_t row = type->isDeclared() ? type->module->image->enclosingType(type->row) : 0;
    return row == 0 ? nullptr : typesOf(type).definition(*type->module, row);
}

bool isPublic(const Type* type) {
    for (; type && type->isDeclared(); type = enclosingTypeOf(type))
        if (visibilityOf(type) != Visibility::Public && visibilityOf(type) != Visibility::NestedPublic) return false;
    return true;
}

bool canAccess(Module& from, const Type* type) {
    from.types.charge(1);
    if (type->element) return canAccess(from, type->element);
    if (!type->isGenericDefinition() &&
        !std::ranges::all_of(type->arguments, [&](const Type* argument) { return canAccess(from, argument); }))
        return false;
    if (!type->isDeclared() || type->module == &from) return true;
    for (; type; type = enclosingTypeOf(type)) {
        using enum Visibility;
        const Visibility visibility = visibilityOf(type);
        if (visibility == Public || visibility == NestedPublic || visibility == NestedFamily ||
            visibility == NestedFamilyOrInternal)
            continue;
        if (visibility == NestedPrivate || !isFriend(from, *type->module)) return false;
    }
    return true;
}

bool canAccess(Type* from, Type* owner, std::uint32_t flags, Type* instance) {
    const auto isInternal = [&] { return isFriend(*from->module, *owner->module); };
    switch (static_cast<Access>(flags & flag::kAccessMask)) {
    case Access::Public: return true;
    case Access::Private: return isWithin(from, owner->definition);
    case Access::Internal: return isInternal();
    case Access::Family: return isFamily(from, owner->definition, instance);
    case Access::FamilyAndInternal: return isInternal() && isFamily(from, owner->definition, instance);
    case Access::FamilyOrInternal: return isInternal() || isFamily(from, owner->definition, instance);
    default: return from->module == owner->module;
    }
}

bool isInheritable(std::uint32_t flags) {
    const auto access = static_cast<Access>(flags & flag::kAccessMask);
    return access >= Access::Family && access <= Access::Public;
}

bool mentionsPointer(const Type* type) {
    while (type->element && type->kind != TypeKind::Pointer) type = type->element;
    return type->kind == TypeKind::Pointer || type->kind == TypeKind::FunctionPointer;
}

bool mentionsPointer(Method* method) {
    const Signature& signature = signatureOf(method);
    return mentionsPointer(signature.result) ||
           std::ranges::any_of(signature.parameters, [](const Type* type) { return mentionsPointer(type); });
}

} // namespace codicil::vm
