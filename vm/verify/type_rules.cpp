// The rules for the types of an untrusted assembly. Those on layout are in vm/types/layout.cpp.
#include "vm/types/casts.h"
#include "vm/types/constraints.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/access.h"
#include "vm/verify/sandbox.h"

namespace codicil::vm {
namespace {

using namespace column;

[[noreturn]] void refuseType(const Type* type, std::string_view reason) {
    refuse("the type {} is refused: {}", definitionNameOf(type), reason);
}

bool hasInstanceFields(const Type* type) {
    const Metadata& metadata = type->module->metadata;
    for (const std::uint32_t row : metadata.list(kTypeFields, type->row))
        if ((metadata.number(kFieldFlags, row) & flag::kStatic) == 0) return true;
    return false;
}

/// The VM finds these by name alone.
void checkConstructors(const Type* type) {
    const Metadata& metadata = type->module->metadata;
    for (const std::uint32_t row : methodRows(type)) {
        const bool isStatic = metadata.hasString(kMethodName, row, ".cctor");
        if (!isStatic && !metadata.hasString(kMethodName, row, ".ctor")) continue;
        ByteReader signature = metadata.blob(kMethodSignature, row);
        const bool hasProperHead = (signature.byte() & ~flag::kCallKindMask) == (isStatic ? 0 : flag::kCallHasThis) &&
                                   (signature.compressed() == 0 || !isStatic);
        if (!hasProperHead || (skipModifiers(signature), ElementType{signature.byte()}) != ElementType::Void ||
            (metadata.number(kMethodFlags, row) & (flag::kStatic | flag::kMethodVirtual)) !=
                (isStatic ? flag::kStatic : 0))
            refuseType(type, "a constructor has the wrong form");
    }
}

/// Which ways a value of some type flows through an interface or a delegate.
enum Flow : std::uint8_t { kOut = flag::kCovariant, kIn = flag::kContravariant, kBoth = kOut | kIn };

Flow reversed(Flow flow) { return flow == kBoth ? kBoth : Flow(flow ^ kBoth); }

/// ECMA-335 II.9.7.
bool respectsVariance(const Type* type, Flow flow) {
    typesOf(type).charge(1);
    if (type->isParameter())
        return (type->flags & flag::kVarianceMask) == 0 || (type->flags & flag::kVarianceMask) == flow;
    if (type->element) return respectsVariance(type->element, type->isArray() ? flow : kBoth);
    for (std::size_t i = 0; i < type->arguments.size(); ++i) {
        const std::uint32_t variance =
            type->isDeclared() ? type->definition->arguments[i]->flags & flag::kVarianceMask : 0;
        if (!respectsVariance(type->arguments[i], variance == kOut ? flow : variance == kIn ? reversed(flow) : kBoth))
            return false;
    }
    return true;
}

void checkVariance(Type* type, bool isDelegate, TypeList interfaces) {
    if (std::ranges::none_of(type->arguments, [](const Type* t) { return (t->flags & flag::kVarianceMask) != 0; }))
        return;
    if (!type->isInterface() && !isDelegate) refuseType(type, "only interfaces and delegates can be variant");
    bool isSound = std::ranges::all_of(interfaces, [](const Type* base) { return respectsVariance(base, kOut); });
    const auto flowsIn = [](const Type* parameter) { return respectsVariance(parameter, kIn); };
    for (const std::uint32_t row : methodRows(type)) {
        Method* method = typesOf(type).method(type, row);
        if (method->isStatic() && !method->isVirtual()) continue;
        isSound &= respectsVariance(signatureOf(method).result, kOut) &&
                   std::ranges::all_of(signatureOf(method).parameters, flowsIn);
        for (const Type* parameter : method->arguments)
            isSound &= std::ranges::all_of(constraintsOf(parameter), flowsIn);
    }
    if (!isSound) refuseType(type, "it uses a variant parameter against its variance");
}

void checkDelegate(Type* type) {
    std::size_t invokes = 0;
    bool isProper = (type->flags & flag::kTypeSealed) != 0 && !hasInstanceFields(type);
    for (const std::uint32_t row : methodRows(type)) {
        const Method* method = typesOf(type).method(type, row);
        if (method->name != "Invoke") continue;
        ++invokes;
        isProper &= !method->isStatic() && method->arguments.empty() &&
                    (method->implFlags & flag::kImplCodeTypeMask) == flag::kImplRuntime;
    }
    if (!isProper || invokes != 1) refuseType(type, "a delegate must be sealed, and have no fields and one Invoke");
}

void checkArguments(TypeList parameters, TypeList arguments, GenericContext context, std::string_view owner) {
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (!satisfiesConstraints(parameters[i], arguments[i], context, true))
            refuse("{} does not meet the constraints on the parameter {} of {}", nameOf(arguments[i]),
                   nameOf(parameters[i]), owner);
}

/// The same types, or for a class's override a result of a derived class.
bool fitsSignature(Method* declared, Method* body) {
    if (declared->isStatic() != body->isStatic() || declared->arguments.size() != body->arguments.size()) return false;
    const Signature& wanted = signatureOf(typesOf(body->owner).instantiate(declared, body->arguments));
    const Signature& actual = signatureOf(body);
    return std::ranges::equal(wanted.parameters, actual.parameters) &&
           (wanted.result == actual.result ||
            (isKnownReference(actual.result) && isAssignable(actual.result, wanted.result)));
}

} // namespace

void Sandbox::checkBase(Type* definition) const {
    Type* base = definition->table.parent;
    if (!base) return;
    if (!canAccess(*definition->module, base))
        refuseType(definition, fmt::format("its base {} is not accessible", nameOf(base)));
    TypeSystem& types = typesOf(definition);
    if (!base->module->isTrusted || definition->isValueType() || base->elementType == ElementType::Object) return;
    if (base == types.core("System.MulticastDelegate")) return checkDelegate(definition);

    bool hasConstructor = false;
    for (const std::uint32_t row : methodRows(base))
        hasConstructor |= base->module->metadata.hasString(kMethodName, row, ".ctor") &&
                          isInheritable(base->module->metadata.number(kMethodFlags, row));
    // The VM lays out the subclasses of these by itself.
    for (const std::string_view special : {"System.Array", "System.Delegate", "System.Enum", "System.ValueType"})
        hasConstructor &= base != types.core(special);
    const Policy::Verdict verdict = verdictOn(base, ".ctor");
    if (!hasConstructor || verdict == Policy::Verdict::Seal ||
        (verdict == Policy::Verdict::Deny && !isAssignable(base, types.core("System.Attribute"))))
        refuseType(definition, fmt::format("untrusted code cannot derive from {}", nameOf(base)));
}

void Sandbox::checkDefinition(Type* definition) {
    Module& module = *definition->module;
    checkBase(definition);
    checkConstructors(definition);
    std::vector<Type*> interfaces;
    for (const std::uint32_t row : module.metadata.find(kInterfaceImplClass, {Table::TypeDef, definition->row})) {
        Type* interface =
            resolveUsedType(module, module.metadata.token(kInterfaceImplInterface, row), contextOf(definition));
        if (!canAccess(module, interface))
            refuseType(definition, fmt::format("its interface {} is not accessible", nameOf(interface)));
        interfaces.push_back(interface);
    }
    if (definition->isInterface() && hasInstanceFields(definition))
        refuseType(definition, "an interface cannot have instance fields");
    if (definition->kind == TypeKind::Enum && (methodRows(definition).size() != 0 || !interfaces.empty()))
        refuseType(definition, "an enum cannot have methods or interfaces");
    checkVariance(definition, definition->table.parent == module.types.core("System.MulticastDelegate"), interfaces);
}

void Sandbox::checkOverride(Type* type, Method* declared, Method* body) {
    const auto require = [&](bool holds, std::string_view reason) {
        if (!holds) refuseType(type, fmt::format("{} cannot stand for {}: {}", nameOf(body), nameOf(declared), reason));
    };
    require(fitsSignature(declared, body) && body->name != ".ctor" && body->name != ".cctor",
            "their signatures differ");
    require(declared->isVirtual() && (declared->owner->isInterface() || (declared->flags & flag::kMethodFinal) == 0),
            "that cannot be overridden");
    require(!declared->owner->module->isTrusted || (isInheritable(declared->flags) && !mentionsPointer(declared)),
            "that is private to the library, or uses pointers");
    require(!body->owner->module->isTrusted || body == declared || admits(body), "the policy does not allow it");

    const Signature& signature = signatureOf(body);
    const Contract& actual = contractOf(body);
    const Contract& promised = contractOf(declared);
    bool isKept = keeps(signature, actual, promised);
    if (body->owner->isValueType() && !body->isStatic()) {
        isKept &= !canLeak(signature) || actual.self.reference >= promised.self.reference;
        // A ref struct can keep what it is given in itself.
        for (std::size_t i = 0; isRefLike(body->owner) && i < signature.parameters.size(); ++i)
            isKept &=
                keeps(signature.parameters[i], actual.parameters[i], promised.parameters[i], !actual.self.isReadOnly);
    }
    require(isKept, "it breaks a promise about a read-only or scoped parameter");
}

void Sandbox::checkInstantiation(Type* type) {
    if (type->isDeclared() && type != type->definition)
        checkArguments(type->definition->arguments, type->arguments, contextOf(type), simpleNameOf(type));
}

void Sandbox::checkInstantiation(Method* method) {
    checkInstantiation(method->owner);
    if (method != method->definition)
        checkArguments(method->definition->arguments, method->arguments, contextOf(method), method->name);
}

void Sandbox::checkBodiless(Method* method) {
    if (method->isAbstract() || isDelegate(method->owner) ||
        ((method->implFlags & flag::kImplInternalCall) != 0 && (method->flags & flag::kMethodPInvoke) == 0))
        return;
    const bool isAccessor =
        method->owner->module->image
            ->findAttribute({Table::MethodDef, method->row}, {kCompilerServices, "UnsafeAccessorAttribute"})
            .has_value();
    refuse("{} is refused: {}", nameOf(method),
           (method->flags & flag::kMethodPInvoke) != 0 ? "untrusted code cannot use P/Invoke"
           : isAccessor                                ? "untrusted code cannot use [UnsafeAccessor]"
                                                       : "it has no IL");
}

} // namespace codicil::vm
