#include "vm/types/casts.h"

#include "vm/types/constraints.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::string_view kArrayInterfaces[] = {"System.Collections.Generic.IList`1",
                                                 "System.Collections.Generic.IReadOnlyList`1"};

// Variance can ask a question that depends on its own answer; CoreCLR answers no.
constexpr int kMaxVarianceDepth = 2 * TypeSystem::kMaxTypeNesting;

void addUnique(std::vector<Type*>& list, TypeList additions) {
    for (Type* type : additions) {
        typesOf(type).charge(1 + list.size() / 64);
        if (std::ranges::find(list, type) == list.end()) list.push_back(type);
    }
}

/// Arrays do not tell signed from unsigned, nor an enum from its underlying type.
ElementType reducedElement(Type* type) {
    using enum ElementType;
    switch (const ElementType element = layOut(type)->elementType) {
    case U1: return I1;
    case U2: return I2;
    case U4: return I4;
    case U8: return I8;
    case U: return I;
    default: return element;
    }
}

bool isScalar(const Type* type) { return type->kind == TypeKind::Primitive || type->kind == TypeKind::Enum; }

bool assignable(Type* from, Type* to, int depth);

bool referenceAssignable(Type* from, Type* to, int depth) {
    return from == to || (isKnownReference(from) && depth < kMaxVarianceDepth && assignable(from, to, depth + 1));
}

bool elementsAssignable(Type* from, Type* to, int depth) {
    if (isScalar(from) && isScalar(to)) return reducedElement(from) == reducedElement(to);
    return referenceAssignable(from, to, depth);
}

bool variant(Type* from, Type* to, int depth) {
    if (from == to) return true;
    if (from->definition != to->definition) return false;
    for (std::size_t i = 0; i < to->arguments.size(); ++i) {
        Type* a = from->arguments[i];
        Type* b = to->arguments[i];
        const std::uint32_t variance = to->definition->arguments[i]->flags & flag::kVarianceMask;
        const bool converts = variance == flag::kCovariant       ? referenceAssignable(a, b, depth)
                              : variance == flag::kContravariant ? referenceAssignable(b, a, depth)
                                                                 : a == b;
        if (!converts) return false;
    }
    return true;
}

bool implements(Type* from, Type* to, int depth) {
    typesOf(from).charge(interfacesOf(from).size() / 16);
    for (Type* interface : interfacesOf(from)) {
        if (variant(interface, to, depth)) return true;
        // An array's generic interfaces convert as the array does, even IList<T>.
        if (from->kind == TypeKind::SzArray && interface->definition == to->definition &&
            elementsAssignable(from->element, to->arguments[0], depth))
            return true;
    }
    return false;
}

bool assignable(Type* from, Type* to, int depth) {
    if (from == to) return true;
    checkNativeStack();
    typesOf(from).charge(1);
    if (to->elementType == ElementType::Object) return from->hasMethodTable() || from->isParameter();
    if (from->isParameter()) {
        if ((from->flags & flag::kMustBeStruct) != 0 && to == typesOf(to).core("System.ValueType")) return true;
        return depth < kMaxVarianceDepth &&
               std::ranges::any_of(constraintsOf(from), [&](Type* bound) { return assignable(bound, to, depth + 1); });
    }
    if (to->element)
        return (from->kind == to->kind || (from->isArray() && to->kind == TypeKind::MdArray)) &&
               from->rank == to->rank && elementsAssignable(from->element, to->element, depth);
    if (to->isInterface()) return variant(from, to, depth) || implements(from, to, depth);
    for (Type* type = from; type; type = parentOf(type))
        if (variant(type, to, depth)) return true;
    return false;
}

} // namespace

std::vector<Type*> declaredInterfacesOf(Type* type) {
    checkNativeStack();
    std::vector<Type*> list;
    const auto add = [&](Type* interface) {
        if (!interface->isInterface())
            fail(FailureKind::BadImage, "{} implements {}, which is no interface", nameOf(type), nameOf(interface));
        addUnique(list, {&interface, 1});
        addUnique(list, interfacesOf(interface));
    };
    if (type->kind == TypeKind::SzArray && (type->element->hasMethodTable() || type->element->isParameter()))
        for (const std::string_view name : kArrayInterfaces)
            add(typesOf(type).instantiate(typesOf(type).core(name), {&type->element, 1}));
    if (!type->isDeclared()) return list;
    const Metadata& metadata = type->module->metadata;
    for (const std::uint32_t row : metadata.find(kInterfaceImplClass, {Table::TypeDef, type->row}))
        add(resolveUsedType(*type->module, metadata.token(kInterfaceImplInterface, row), contextOf(type)));
    return list;
}

TypeList interfacesOf(Type* type) {
    if (!type->knowsInterfaces) {
        std::vector<Type*> list;
        if (Type* parent = parentOf(type)) addUnique(list, interfacesOf(parent));
        addUnique(list, declaredInterfacesOf(type));
        type->interfaces = typesOf(type).arena().copy(list);
        type->knowsInterfaces = true;
    }
    return type->interfaces;
}

bool isAssignable(Type* from, Type* to) { return assignable(from, to, 0); }

bool isVariantOf(Type* from, Type* to) { return variant(from, to, 0); }

bool canUnbox(Type* boxed, Type* wanted) {
    return boxed == wanted ||
           (isScalar(boxed) && isScalar(wanted) && layOut(boxed)->elementType == layOut(wanted)->elementType);
}

bool hasNoSubtypes(Type* type) {
    if (type->kind == TypeKind::SzArray) return !isScalar(type->element) && hasNoSubtypes(type->element);
    if (type->isValueType()) return true;
    return type->kind == TypeKind::Class && (type->flags & flag::kTypeSealed) != 0 &&
           std::ranges::none_of(type->definition->arguments,
                                [](const Type* parameter) { return (parameter->flags & flag::kVarianceMask) != 0; });
}

TypeTest typeTestFor(Type* type) {
    if (hasNoSubtypes(type)) return TypeTest::Exact;
    return type->kind == TypeKind::Class && !isDelegate(type) ? TypeTest::Class : TypeTest::Cached;
}

bool isDelegate(Type* type) {
    return type->kind == TypeKind::Class && parentOf(type) == typesOf(type).core("System.MulticastDelegate");
}

} // namespace codicil::vm
