#include "vm/types/constraints.h"

#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::uint32_t kMustBeClass = 0x4, kMustBeStruct = 0x8, kNeedsConstructor = 0x10, kAllowsRefStruct = 0x20;

bool hasPublicDefaultConstructor(Type* type) {
    const Method* constructor = findMethod(type, ".ctor", 0);
    if (!constructor) return type->isValueType();
    return (constructor->flags & flag::kAccessMask) == flag::kPublic && (type->flags & flag::kTypeAbstract) == 0;
}

} // namespace

Method* declaringMethodOf(const Type* parameter) {
    if (parameter->kind != TypeKind::MethodParameter) return nullptr;
    return typesOf(parameter).method(declaringTypeOf(parameter),
                                     parameter->module->metadata.token(kGenericParamOwner, parameter->row).row());
}

Type* declaringTypeOf(const Type* parameter) {
    const Metadata& metadata = parameter->module->metadata;
    const Token owner = metadata.token(kGenericParamOwner, parameter->row);
    return typesOf(parameter).definition(*parameter->module, owner.table() == Table::TypeDef
                                                                 ? owner.row()
                                                                 : metadata.ownerOf(kTypeMethods, owner.row()));
}

std::vector<Type*> constraintsOf(const Type* parameter, GenericContext context) {
    Module& module = *parameter->module;
    std::vector<Type*> constraints;
    for (const std::uint32_t row : module.metadata.find(kConstraintOwner, {Table::GenericParam, parameter->row}))
        constraints.push_back(resolveType(module, module.metadata.token(kConstraintType, row), context));
    return constraints;
}

std::vector<Type*> constraintsOf(const Type* parameter) {
    const Method* method = declaringMethodOf(parameter);
    return constraintsOf(parameter, method ? contextOf(method) : contextOf(declaringTypeOf(parameter)));
}

bool satisfiesConstraints(const Type* parameter, Type* argument, GenericContext context) {
    // A parameter that is passed on is checked when it gets an argument of its own.
    if (argument->isParameter()) return true;
    const auto demands = [&](std::uint32_t constraint) { return (parameter->flags & constraint) != 0; };
    if (!argument->hasMethodTable() || (demands(kMustBeClass) && !argument->isReference()) ||
        (demands(kMustBeStruct) && (!argument->isValueType() || argument->isNullable)) ||
        (demands(kNeedsConstructor) && !hasPublicDefaultConstructor(argument)) ||
        (!demands(kAllowsRefStruct) && argument->isValueType() && layOut(argument)->isByRefLike))
        return false;
    return std::ranges::all_of(constraintsOf(parameter, context),
                               [&](Type* bound) { return isAssignable(argument, bound); });
}

} // namespace codicil::vm
