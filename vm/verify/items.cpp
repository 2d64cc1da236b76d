#include "vm/verify/items.h"

#include "vm/types/casts.h"
#include "vm/types/constraints.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/verify/sandbox.h"

namespace codicil::vm {
namespace {

using Kind = Item::Kind;

// No product or sum of these can overflow, in the verifier or in the 64 bits of the running code.
constexpr std::int64_t kMaxFactor = INT32_MAX;
constexpr std::size_t kMaxAlternatives = 15;

bool isScalar(const Type* type) {
    return type->kind == TypeKind::Primitive || type->kind == TypeKind::Enum || type->kind == TypeKind::Pointer ||
           type->kind == TypeKind::FunctionPointer;
}

Kind kindOfScalar(Type* type) {
    const Storage storage = storageOf(type);
    if (storage == Storage::Void) refuse("a value has the type void");
    if (storage != Storage::I64) return storage < Storage::I64 ? Kind::Int32 : Kind::Float;
    return type->elementType == ElementType::I8 || type->elementType == ElementType::U8 ? Kind::Int64 : Kind::Native;
}

Type* commonBase(Type* a, Type* b) {
    Type* object = typesOf(a).primitive(ElementType::Object);
    while (a && !isAssignable(b, a)) a = parentOf(a);
    return a ? a : object;
}

/// Keeping both types is exact, where a common base would lose the interfaces that they share.
bool addAlternative(Item& item, Type* type) {
    if (!item.allTypes([&](Type* known) { return !isAssignable(type, known); })) return false;
    std::vector<Type*> types(item.alternatives.begin(), item.alternatives.end());
    types.push_back(std::exchange(item.type, type));
    std::erase_if(types, [&](Type* known) { return isAssignable(known, type); });
    for (; types.size() > kMaxAlternatives || (!types.empty() && item.type != type); types.pop_back())
        item.type = commonBase(item.type, types.back());
    item.alternatives = typesOf(type).arena().copy(types);
    return true;
}

} // namespace

Quantity Quantity::sizeOf(Type* type) {
    return type->isOpen && !type->isReference() ? Quantity{1, type} : Quantity{valueSizeOf(type)};
}

Quantity operator*(const Quantity& a, const Quantity& b) {
    if (!a.isKnown() || !b.isKnown() || (a.unit && b.unit) || (a.symbol != 0 && b.symbol != 0) ||
        a.factor * b.factor > kMaxFactor)
        return {};
    return {a.factor * b.factor, a.unit ? a.unit : b.unit, a.symbol + b.symbol};
}

Quantity operator+(const Quantity& a, const Quantity& b) {
    if (a.factor == 0 || b.factor == 0) return a.factor == 0 ? b : a;
    if (!a.isKnown() || !b.isKnown() || a.unit != b.unit || a.symbol != 0 || b.symbol != 0 ||
        a.factor + b.factor > kMaxFactor)
        return {};
    return {a.factor + b.factor, a.unit};
}

bool Quantity::isAtMost(const Quantity& limit) const {
    return factor == 0 ||
           (isKnown() && factor <= limit.factor && symbol == limit.symbol && (!unit || unit == limit.unit));
}

Item itemOf(Type* type) {
    if (type->kind == TypeKind::ByRef) return addressOf(type->element);
    if (isScalar(type)) return {kindOfScalar(type)};
    return {type->isReference() ? Kind::Object : Kind::Value, type};
}

Item boxOf(Type* type) { return {Kind::Object, type->isNullable ? type->arguments[0] : type}; }

Item addressOf(Type* type, Scope scope, Mutability mutability) {
    return {.kind = Kind::Address, .type = type, .scope = scope, .mutability = mutability};
}

bool fits(const Item& item, Type* type) {
    const Item wanted = itemOf(type);
    switch (wanted.kind) {
    case Kind::Int32:
    case Kind::Native: return item.isIndex();

    case Kind::Address: return item.kind == Kind::Address && haveSameSlot(item.type, wanted.type);
    case Kind::Value:
    case Kind::Object:
        if (item.kind == Kind::Value) return wanted.kind == Kind::Value && passesAs(item.type, type);
        return item.isReference() && isKnownReference(type) &&
               item.allTypes([&](Type* from) { return isAssignable(from, type); });
    default: return item.kind == wanted.kind;
    }
}

bool haveSameSlot(Type* a, Type* b) {
    return a == b ||
           (isScalar(a) && isScalar(b) && kindOfScalar(a) == kindOfScalar(b) && valueSizeOf(a) == valueSizeOf(b));
}

bool passesAs(Type* from, Type* to) {
    if (from == to) return true;
    if (from->elementType == ElementType::Void || to->elementType == ElementType::Void) return false;
    return isKnownReference(from) ? isAssignable(from, to) : haveSameSlot(from, to);
}

CellIndex join(CellIndex a, CellIndex b) { return a == b || b == kNoCell ? a : a == kNoCell ? b : kAnyCell; }

bool join(Item& into, const Item& other) {
    bool isChanged = false;
    const auto widen = [&](auto& field, auto value) { isChanged |= std::exchange(field, value) != value; };
    if (into.kind == Kind::Null && other.kind == Kind::Object) {
        into = other;
        into.isThis = false;
        return true;
    }
    if (into.isIndex() && other.isIndex()) {
        if (into.kind != other.kind) widen(into.number, Quantity{});
        widen(into.kind, std::max(into.kind, other.kind));
    } else if (into.kind == Kind::Object && other.isReference()) {
        std::ignore = other.allTypes([&](Type* type) { return isChanged |= addAlternative(into, type), true; });
    } else if (into.kind != other.kind || into.kind == Kind::Function ||
               (into.type && !haveSameSlot(into.type, other.type)) ||
               (into.kind == Kind::Block && into.origin != other.origin)) {
        refuse("paths meet with {} and {} on the stack", describe(into), describe(other));
    }
    widen(into.scope, std::max(into.scope, other.scope));
    widen(into.mutability, std::max(into.mutability, other.mutability));
    widen(into.isWholeCell, into.isWholeCell && other.isWholeCell && into.cell == other.cell);
    widen(into.cell, join(into.cell, other.cell));
    widen(into.isThis, into.isThis && other.isThis);
    if (into.number != other.number) widen(into.number, Quantity{});
    if (into.extent != other.extent) widen(into.extent, Quantity{});
    return isChanged;
}

std::string describe(const Item& item) {
    constexpr std::string_view kNames[] = {"an int32",
                                           "an int64",
                                           "a native int or pointer",
                                           "a float",
                                           "null",
                                           "an object of type ",
                                           "a value of type ",
                                           "a ref to ",
                                           "a method pointer",
                                           "a stackalloc pointer",
                                           "a boxed ref struct",
                                           "a boxed ref struct"};
    const bool hasType = item.kind >= Kind::Object && item.kind <= Kind::Address;
    return std::string(kNames[static_cast<std::size_t>(item.kind)]) + (hasType ? nameOf(item.type) : "");
}

} // namespace codicil::vm
