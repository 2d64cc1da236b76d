// Fields, elements, boxes, and what byrefs refer to.
#include "vm/types/casts.h"
#include "vm/types/constraints.h"
#include "vm/verify/access.h"
#include "vm/verify/method_verifier.h"

namespace codicil::vm {
namespace {

using Kind = Item::Kind;

void requireAddress(const Item& item) {
    if (item.kind == Kind::Native || item.kind == Kind::Block) refuse("untrusted code cannot use pointers");
    if (item.kind != Kind::Address) refuse("{} is used as a ref", describe(item));
}

void requireWritable(const Item& address, Mutability enough = Mutability::Writable) {
    if (address.mutability > enough) refuse("it writes through a read-only ref");
}

bool isConstructorOf(const Method* method, const Field* field) {
    return method->owner == field->owner && method->name == (field->isStatic() ? ".cctor" : ".ctor");
}

} // namespace

void MethodVerifier::checkMentioned(Type* type) {
    if (!checkedTypes_.insert(type).second) return;
    if (!canAccess(module_, type)) refuse("the type {} is not accessible", nameOf(type));
    if (type->element) return checkMentioned(type->element);
    if (type->isGenericDefinition()) return;
    for (Type* argument : type->arguments) checkMentioned(argument);
    Sandbox::checkInstantiation(type);
}

Type* MethodVerifier::typeOperand(const IlInstruction& instruction) {
    Type* type = resolveUsedType(module_, instruction.token(), contextOf(method_));
    if (type->kind == TypeKind::ByRef || type->elementType == ElementType::Void)
        refuse("an instruction cannot take the type {}", nameOf(type));
    checkMentioned(type);
    return type;
}

Field* MethodVerifier::fieldOperand(const IlInstruction& instruction) {
    Field* field = resolveField(module_, instruction.token(), contextOf(method_));
    if (instruction.token().table() == Table::Field && field->owner->isOpen)
        refuse("a member of a generic type is named without its arguments");
    checkMentioned(field->owner);
    return field;
}

void MethodVerifier::checkUse(Field* field, const Item* holder) {
    checkAccess(field->owner, field->name, field->flags, holder);
    if (!sandbox_.admits(field))
        report(FailureKind::Refused,
               fmt::format("the policy does not allow {}::{}", definitionNameOf(field->owner), field->name));
}

Item MethodVerifier::loadFrom(const Item& address) {
    Item item = itemOf(address.type);
    if (isRefLike(address.type)) item.scope = contentAt(address);
    return item;
}

/// A null `type` stands for any reference, here and in the next two.
void MethodVerifier::verifyLoad(Type* type) {
    const Item address = pop();
    requireAddress(address);
    if (type ? !passesAs(address.type, type) : !isKnownReference(address.type))
        refuse("{} is read as {}", describe(address), type ? nameOf(type) : "an object");
    push(!type ? boxOf(address.type) : type == address.type ? loadFrom(address) : itemOf(type));
}

void MethodVerifier::verifyStore(Type* type, bool hasValue) {
    const Item value = !hasValue ? itemOf(type) : type ? popAs(type) : popReference();
    const Item address = pop();
    if (address.kind == Kind::Block && type) return useBlock(address, type, {1});
    requireAddress(address);
    requireWritable(address);
    if (type ? !passesAs(type, address.type) : !isKnownReference(address.type) || !fits(value, address.type))
        refuse("{} is stored through {}", describe(value), describe(address));
    if (isRefLike(address.type)) storeContent(address, value.scope, true);
}

/// `op` is Ldelem, Stelem or Ldelema.
void MethodVerifier::verifyElement(Il op, Type* type) {
    const Item value = op != Il::Stelem ? Item{Kind::Null} : type ? popAs(type) : popReference();
    popIndex();
    const Item array = popReference();
    const bool isValid = array.allTypes([&](const Type* actual) {
        if (actual->kind != TypeKind::SzArray) return false;
        // A store of a reference is checked as it runs, and so is the address of one.
        if (!type) return isKnownReference(actual->element);
        return op == Il::Ldelem ? passesAs(actual->element, type)
                                : haveSameSlot(actual->element, type) ||
                                      (isKnownReference(actual->element) && isKnownReference(type) &&
                                       isAssignable(actual->element, type));
    });
    if (!isValid) refuse("{} is used as an array of {}", describe(array), type ? nameOf(type) : "objects");
    if (op == Il::Ldelema) {
        const bool mayBeOfSubtype = prefixes_.isReadOnly && !type->isValueType();
        push(addressOf(type, Scope::Anywhere, mayBeOfSubtype ? Mutability::ByMembers : Mutability::Writable));
    } else if (op == Il::Ldelem && type) {
        push(itemOf(type));
    } else if (op == Il::Ldelem) {
        Item element{Kind::Null};
        std::ignore = array.allTypes([&](const Type* actual) { return join(element, boxOf(actual->element)), true; });
        push(element);
    } else if (value.scope != Scope::Anywhere) {
        refuse("it stores a ref struct in an array");
    }
}

bool MethodVerifier::verifyIndirect(Il op) {
    const auto typeFor = [&](ElementType element) {
        return element == ElementType::Object ? nullptr : types_.primitive(element);
    };
    if (isBetween(op, Il::LdindI1, Il::LdindRef)) verifyLoad(typeFor(accessedTypeOf(op)));
    else if (isBetween(op, Il::StindRef, Il::StindR8) || op == Il::StindI) verifyStore(typeFor(accessedTypeOf(op)));
    else if (isBetween(op, Il::LdelemI1, Il::LdelemRef)) verifyElement(Il::Ldelem, typeFor(accessedTypeOf(op)));
    else if (isBetween(op, Il::StelemI, Il::StelemRef)) verifyElement(Il::Stelem, typeFor(accessedTypeOf(op)));
    else return false;
    return true;
}

void MethodVerifier::verifyStaticField(Il op, Field* field) {
    Type* type = typeOf(field);
    if (!field->isStatic()) refuse("the field {} is not static", field->name);
    if (type->kind == TypeKind::ByRef || isRefLike(type)) refuse("a static field cannot hold a ref or a ref struct");
    checkUse(field, nullptr);
    const bool isFixed = (field->flags & flag::kFieldInitOnly) != 0 && !isConstructorOf(method_, field);
    if (op == Il::Ldsfld) return push(itemOf(type));
    if (op == Il::Stsfld) {
        popAs(type);
        if (isFixed) refuse("it writes to the read-only field {}", field->name);
        return;
    }
    // F# calls methods on its own read-only fields in place, which can harm nothing but itself.
    Item address = addressOf(type, Scope::Anywhere,
                             isFixed && field->owner->module != &module_ ? Mutability::ReadOnly : Mutability::Writable);
    if ((field->flags & flag::kFieldHasRva) != 0) address.extent = Quantity::sizeOf(type);
    push(address);
}

void MethodVerifier::verifyField(const IlInstruction& instruction) {
    const Il op = instruction.op;
    Field* field = fieldOperand(instruction);
    if (op >= Il::Ldsfld) return verifyStaticField(op, field);
    if (field->isStatic()) refuse("the field {} is static", field->name);
    Type* owner = field->owner;
    Type* type = typeOf(field);
    const Item value = op == Il::Stfld ? popAs(type) : Item{Kind::Null};
    const Item holder = pop(owner == method_->owner);
    if (holder.kind == Kind::Native) requireAddress(holder);
    const bool isValid = !owner->isValueType() ? fits(holder, owner)
                         : holder.kind == Kind::Address
                             ? haveSameSlot(holder.type, owner)
                             : holder.kind == Kind::Value && holder.type == owner && op == Il::Ldfld;
    if (!isValid) refuse("{} has no field {}::{}", describe(holder), nameOf(owner), field->name);
    checkUse(field, &holder);

    const bool isRef = type->kind == TypeKind::ByRef;
    const bool holdsRefs = isRef || isRefLike(type);
    if (holdsRefs && (!isRefLike(owner) || (isRef && isRefLike(type->element))))
        refuse("the field {} cannot have the type {}", field->name, nameOf(type));
    const bool isReadOnlyRef = isRef && hasReadOnlyAttribute(*owner->module, {Table::Field, field->row});
    const bool isFixed = (field->flags & flag::kFieldInitOnly) != 0 && owner->module != &module_;
    if (op == Il::Ldfld) {
        Item item = itemOf(type);
        if (holdsRefs) item.scope = holder.kind == Kind::Value ? holder.scope : contentAt(holder);
        if (isReadOnlyRef) item.mutability = Mutability::ReadOnly;
        push(item);
    } else if (op == Il::Ldflda) {
        if (isRef) refuse("it takes the address of a ref");
        const bool isReadOnly = isFixed || holder.mutability == Mutability::ReadOnly;
        Item address = addressOf(type, holder.scope, isReadOnly ? Mutability::ReadOnly : Mutability::Writable);
        if (holdsRefs) address.cell = holder.cell;
        push(address);
    } else {
        if (isFixed) refuse("it writes to the read-only field {}", field->name);
        requireWritable(holder, Mutability::ByMembers);
        if (value.mutability != Mutability::Writable && !isReadOnlyRef)
            refuse("it stores a read-only ref as a writable one");
        if (holdsRefs) storeContent(holder, value.scope, false);
    }
}

void MethodVerifier::verifyToken(const IlInstruction& instruction) {
    const Token token = instruction.token();
    std::string_view handle = "System.RuntimeTypeHandle";
    if (token.table() == Table::TypeDef || token.table() == Table::TypeRef || token.table() == Table::TypeSpec) {
        checkMentioned(resolveType(module_, token, contextOf(method_)));
    } else if (namesField(module_, token)) {
        Field* field = resolveField(module_, token, contextOf(method_));
        checkUse(field, nullptr);
        if ((field->flags & flag::kFieldHasRva) != 0) noteConstantData(field, instruction.next);
        handle = "System.RuntimeFieldHandle";
    } else {
        checkUse(methodOperand(instruction, true), nullptr);
        handle = "System.RuntimeMethodHandle";
    }
    push(itemOf(types_.core(handle)));
}

void MethodVerifier::verifyBox(Il op, Type* type) {
    if (!type->hasMethodTable() && !type->isParameter()) refuse("untrusted code cannot use pointers");
    if (op == Il::Box) {
        const Item value = popAs(type);
        return push(isRefLike(type) ? Item{.kind = Kind::RefStructBox, .scope = value.scope} : boxOf(type));
    }
    const bool isRefStruct = !state_.stack.empty() && state_.stack.back().kind == Kind::RefStructBox;
    const Item object = isRefStruct ? pop() : popReference();
    if (op == Il::UnboxAny) {
        Item value = itemOf(type);
        if (isRefLike(type)) value.scope = object.scope;
        push(value);
    } else if (op == Il::Unbox) {
        if (!type->isValueType() || isRefLike(type)) refuse("unbox names {}, which cannot be in a box", nameOf(type));
        // A Nullable is unboxed into a temporary.
        push(addressOf(type, type->isNullable ? Scope::Local : Scope::Anywhere, Mutability::ByMembers));
    } else {
        push(isRefStruct ? object : boxOf(type));
    }
}

void MethodVerifier::verifyTypedReference(const IlInstruction& instruction) {
    Type* reference = types_.primitive(ElementType::TypedByRef);
    if (instruction.op == Il::Refanytype) {
        popAs(reference);
        return push(itemOf(types_.core("System.RuntimeTypeHandle")));
    }
    Type* type = typeOperand(instruction);
    if (isRefLike(type)) refuse("a typed reference cannot refer to a ref struct");
    if (instruction.op == Il::Refanyval) return push(addressOf(type, popAs(reference).scope));
    const Item address = popAs(types_.byRefTo(type));
    requireWritable(address);
    push({.kind = Kind::Value, .type = reference, .scope = address.scope});
}

bool MethodVerifier::verifyObjectInstruction(const IlInstruction& instruction) {
    const Il op = instruction.op;
    if (isBetween(op, Il::Ldfld, Il::Stsfld)) return verifyField(instruction), true;
    switch (op) {
    case Il::Ldnull: push({Kind::Null}); break;
    case Il::Ldstr:
        std::ignore = module_.metadata.userString(instruction.token().row());
        push(itemOf(types_.primitive(ElementType::String)));
        break;
    case Il::Ldtoken: verifyToken(instruction); break;
    case Il::Sizeof: push({.kind = Kind::Int32, .number = Quantity::sizeOf(typeOperand(instruction))}); break;
    case Il::Ldobj: verifyLoad(typeOperand(instruction)); break;
    case Il::Cpobj: verifyLoad(typeOperand(instruction)); [[fallthrough]];
    case Il::Stobj:
    case Il::Initobj: verifyStore(typeOperand(instruction), op != Il::Initobj); break;
    case Il::Ldelem:
    case Il::Stelem:
    case Il::Ldelema: verifyElement(op, typeOperand(instruction)); break;
    case Il::Newarr:
        popIndex();
        push(itemOf(types_.arrayOf(typeOperand(instruction))));
        break;
    case Il::Ldlen:
        if (const Item array = popReference(); !array.allTypes([](const Type* type) { return type->isArray(); }))
            refuse("{} is used as an array", describe(array));
        push({Kind::Native});
        break;
    case Il::Box:
    case Il::Unbox:
    case Il::UnboxAny:
    case Il::Isinst:
    case Il::Castclass: verifyBox(op, typeOperand(instruction)); break;
    case Il::Localloc: verifyLocalloc(); break;
    case Il::Cpblk:
    case Il::Initblk: verifyBlockCopy(op); break;
    case Il::Mkrefany:
    case Il::Refanyval:
    case Il::Refanytype: verifyTypedReference(instruction); break;
    default: return false;
    }
    return true;
}

} // namespace codicil::vm
