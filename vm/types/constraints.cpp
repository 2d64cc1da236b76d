#include "vm/types/constraints.h"

#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

using flag::kAllowsRefStruct, flag::kMustBeClass, flag::kMustBeStruct, flag::kNeedsConstructor;

bool hasPublicDefaultConstructor(Type* type) {
    if (type->isParameter()) return (type->flags & (kNeedsConstructor | kMustBeStruct)) != 0;
    const Method* constructor = findMethod(type, ".ctor", 0);
    if (!constructor) return type->isValueType();
    return (constructor->flags & flag::kAccessMask) == flag::kPublic && (type->flags & flag::kTypeAbstract) == 0;
}

/// `where U : class` says nothing of a `T : U`, as U may be an interface.
bool hasClassBound(const Type* parameter, unsigned depth) {
    TypeSystem& types = typesOf(parameter);
    types.charge(1);
    return depth < TypeSystem::kMaxTypeNesting && std::ranges::any_of(constraintsOf(parameter), [&](const Type* bound) {
               if (bound->isParameter()) return hasClassBound(bound, depth + 1);
               return bound->isReference() && !bound->isInterface() && bound->elementType != ElementType::Object &&
                      bound != types.core("System.ValueType") && bound != types.core("System.Enum");
           });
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
        constraints.push_back(resolveUsedType(module, module.metadata.token(kConstraintType, row), context));
    return constraints;
}

std::vector<Type*> constraintsOf(const Type* parameter) {
    const Method* method = declaringMethodOf(parameter);
    return constraintsOf(parameter, method ? contextOf(method) : contextOf(declaringTypeOf(parameter)));
}

bool isKnownReference(const Type* type) {
    if (!type->isParameter()) return type->isReference();
    return (type->flags & kMustBeClass) != 0 || hasClassBound(type, 0);
}

bool satisfiesConstraints(const Type* parameter, Type* argument, GenericContext context, bool isStrict) {
    const bool isOpen = argument->isParameter();
    if (isOpen && !isStrict) return true;
    const auto demands = [&](std::uint32_t constraint) { return (parameter->flags & constraint) != 0; };
    const bool isStruct =
        isOpen ? (argument->flags & kMustBeStruct) != 0 : argument->isValueType() && !argument->isNullable;
    const auto mayBeRefStruct = [&] {
        return isOpen ? (argument->flags & kAllowsRefStruct) != 0
                      : argument->isValueType() && layOut(argument)->isByRefLike;
    };
    if ((!isOpen && !argument->hasMethodTable()) || (demands(kMustBeClass) && !isKnownReference(argument)) ||
        (demands(kMustBeStruct) && !isStruct) ||
        (demands(kNeedsConstructor) && !hasPublicDefaultConstructor(argument)) ||
        (!demands(kAllowsRefStruct) && mayBeRefStruct()))
        return false;
    return std::ranges::all_of(constraintsOf(parameter, context),
                               [&](Type* bound) { return isAssignable(argument, bound); });
}

} // namespace codicil::vm
