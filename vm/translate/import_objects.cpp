#include "vm/heap/object.h"
#include "vm/translate/importer.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <utility>

namespace codicil::vm {

using ir::Inst;
using ir::Op;

namespace {

/// Fields of structs are reached in many ways, and explicit layout lets fields overlap.
ir::Alias aliasOf(const Field* field) {
    const Type* owner = field->owner;
    const bool standsAlone =
        field->isStatic() || (!owner->isValueType() && (owner->flags & flag::kTypeExplicit) == 0 &&
                              !simpleNameOf(owner).starts_with("Raw") && owner->elementType != ElementType::String);
    return standsAlone ? field : nullptr;
}

Inst* constantAt(Emitter& emitter, Storage storage, const std::byte* address) {
    ir::Graph& graph = emitter.graph;
    switch (storage) {
    case Storage::Ref:
        // IL can still change a read-only field, through its address.
        emitter.environment.keepAlive(readAs<Object*>(address));
        return graph.object(readAs<Object*>(address));
    case Storage::I8: return graph.int32(readAs<std::int8_t>(address));
    case Storage::I16: return graph.int32(readAs<std::int16_t>(address));
    default:
        I64 bits = 0;
        std::memcpy(&bits, address, sizeOf(storage));
        return graph.constant(ir::valueTypeOf(storage), bits);
    }
}

bool isCoreMethod(const Method* method, std::string_view type, std::string_view name) {
    return method && method->name == name && method->owner == typesOf(method->owner).core(type);
}

} // namespace

Type* Importer::typeOperand(const IlInstruction& instruction) {
    return resolveType(module_, instruction.token(), contextOf(method_));
}

void Importer::importField(Il op, Field* field) {
    const Value stored = op == Il::Stfld ? pop() : Value();
    const Value holder = pop();
    if (field->isStatic()) {
        if (stored.inst) push(stored);
        return importStaticField(op == Il::Ldfld ? Il::Ldsfld : op == Il::Stfld ? Il::Stsfld : Il::Ldsflda, field);
    }
    // The one field of a primitive or an enum, read from a value, is that value.
    if (op == Il::Ldfld && field->owner->storage < Storage::Ref && emitter_.scalar(holder)->type != ValueType::I64)
        return push(holder);

    Inst* address = holder.structType && op == Il::Ldfld ? emitter_.consume(holder, field->owner)
                                                         : emitter_.coerce(holder, ValueType::I64);
    if (!holder.structType) emitter_.checkNull(address);
    if (op == Il::Ldflda) {
        push(emitter_.offset(address, field->offset));
        if (Inst* sum = stack_.back().inst; sum->op == Op::AddI64 && sum != address) sum->known.isNonNull = true;
    } else if (op == Il::Ldfld) push(emitter_.loadValue(typeOf(field), address, field->offset, aliasOf(field)));
    else emitter_.storeValue(typeOf(field), address, field->offset, stored, aliasOf(field));
}

void Importer::importStaticField(Il op, Field* field) {
    if (!field->isStatic() || field->owner->isOpen) emitter_.invalid("a field is not a static one of a closed type");
    Type* type = typeOf(field);
    if ((field->flags & flag::kFieldHasRva) == 0) emitter_.initialize(field->owner);
    std::byte* storage = emitter_.environment.staticAddress(field);
    Inst* address = graph_.pointer(storage);
    if (op == Il::Ldsflda) return push(address);
    if (op == Il::Stsfld) return emitter_.storeValue(type, address, 0, pop(), aliasOf(field));

    const bool isFixed = (field->flags & flag::kFieldInitOnly) != 0 && field->owner->initState == InitState::Done;
    if (isFixed && storageOf(type) < Storage::Struct) return push(constantAt(emitter_, storageOf(type), storage));
    if (!isFixed || !type->isFlat) return push(emitter_.loadValue(type, address, 0, aliasOf(field)));
    push(emitter_.temporary(type));
    for (const auto& [offset, leaf] : type->leaves)
        emitter_.store(leaf, stack_.back().inst, offset, constantAt(emitter_, leaf, storage + offset));
}

void Importer::importLoadElement(Type* type) {
    const Value index = pop();
    Inst* array = popWord();
    const Type* declared = array->known.type;
    if (type->isReference() && declared && declared->isArray() && declared->element->isReference())
        type = declared->element;
    push(emitter_.loadValue(type, emitter_.elementOf(array, index, valueSizeOf(type), kArrayDataOffset), 0,
                            ir::kElementAlias));
}

void Importer::importStoreElement(Type* type) {
    const Value value = pop();
    const Value index = pop();
    Inst* array = popWord();
    if (type->isReference() && !emitter_.scalar(value)->isZero()) {
        const ir::Known& known = array->known;
        Type* element = known.type && known.type->isArray() ? known.type->element : type;
        const bool isElementKnown = known.isExact || hasNoSubtypes(element);
        const bool fits =
            hasNoSubtypes(type) ||
            (isElementKnown && (element->elementType == ElementType::Object ||
                                (value.inst->known.type && isAssignable(value.inst->known.type, element))));
        if (!fits) {
            Inst* position = emitter_.scalar(index)->type == ValueType::I64 ? emitter_.unary(Op::ClampIndex, index.inst)
                                                                            : emitter_.coerce(index, ValueType::I32);
            emitter_.emit(Op::StoreReference, ValueType::Void,
                          {array, position, emitter_.coerce(value, ValueType::I64)});
            return;
        }
    }
    emitter_.storeValue(type, emitter_.elementOf(array, index, valueSizeOf(type), kArrayDataOffset), 0, value,
                        ir::kElementAlias);
}

void Importer::importElementAddress(Type* type) {
    const Value index = pop();
    Inst* array = popWord();
    push(emitter_.elementOf(array, index, valueSizeOf(type), kArrayDataOffset));
    if (!std::exchange(isReadOnly_, false) && type->isReference() && !hasNoSubtypes(type))
        emitter_.emit(Op::CheckArrayType, ValueType::Void, {array}, emitter_.types.arrayOf(type));
}

// Most boxes that generic code makes only to test or unbox them go away later, as allocations that do not escape. A
// Nullable's box is made by a helper, so its common uses are matched here.
void Importer::importBox(Type* type) {
    if (!module_.isTrusted && type->isValueType() && layOut(type)->isByRefLike) return importRefStructBox(type);
    const IlInstruction following = peek();
    if (type->isNullable && following.op == Il::UnboxAny && typeOperand(following) == type) {
        next_ = following.next;
    } else if (type->isNullable && (following.op == Il::Brtrue || following.op == Il::Brfalse)) {
        push(emitter_.load(Storage::U8, emitter_.consume(pop(), type)));
    } else {
        push(emitter_.box(type, pop()));
    }
}

/// Generic code may box a ref struct only to test it, or to unbox it at once. No box is made.
void Importer::importRefStructBox(Type* type) {
    bool isNull = false;
    for (IlInstruction test = peek(); test.op == Il::Isinst; next_ = test.next, test = peek())
        isNull |= !isAssignable(type, typeOperand(test));
    if (const IlInstruction following = peek(); following.op == Il::UnboxAny && !isNull) {
        if (typeOperand(following) != type) emitter_.invalid("a ref struct is boxed");
        next_ = following.next;
        return;
    }
    pop();
    push(graph_.int64(isNull ? 0 : 1));
}

void Importer::importCast(Op op, Type* type) {
    push(emitter_.emit(op, ValueType::I64, {popWord()}, type->isNullable ? type->arguments[0] : type));
}

/// Handles the two calls through which C# reads the constant data in an image.
bool Importer::importFieldData(Field* field, Method* consumer) {
    constexpr std::string_view kHelpers = "System.Runtime.CompilerServices.RuntimeHelpers";
    if ((field->flags & flag::kFieldHasRva) == 0 || !field->isStatic()) return false;
    if (isCoreMethod(consumer, kHelpers, "InitializeArray")) {
        emitter_.callHelper(Helper::InitializeArray, ValueType::Void, {popWord(), graph_.pointer(field)});
        return true;
    }
    if (!isCoreMethod(consumer, kHelpers, "CreateSpan") || storageOf(consumer->arguments[0]) >= Storage::Ref)
        return false;
    push(emitter_.makeSpan(signatureOf(consumer).result, graph_.pointer(emitter_.environment.staticAddress(field)),
                           graph_.int32(valueSizeOf(typeOf(field)) / valueSizeOf(consumer->arguments[0]))));
    return true;
}

void Importer::importToken(Token token) {
    Environment& environment = emitter_.environment;
    const IlInstruction following = peek();
    Method* consumer = following.op == Il::Call ? methodOperand(following) : nullptr;
    const auto pushHandle = [&](std::string_view handleType, Inst* object) {
        push(emitter_.temporary(emitter_.types.core(handleType)));
        emitter_.store(Storage::Ref, stack_.back().inst, 0, object);
    };

    const Table table = token.table();
    if (table == Table::TypeDef || table == Table::TypeRef || table == Table::TypeSpec) {
        Inst* object = emitter_.typeObject(graph_.pointer(resolveType(module_, token, contextOf(method_))));
        if (!isCoreMethod(consumer, "System.Type", "GetTypeFromHandle"))
            return pushHandle("System.RuntimeTypeHandle", object);
        push(object);
        next_ = following.next;
    } else if (namesField(module_, token)) {
        Field* field = resolveField(module_, token, contextOf(method_));
        if (importFieldData(field, consumer)) next_ = following.next;
        else pushHandle("System.RuntimeFieldHandle", graph_.object(environment.fieldObject(field)));
    } else {
        Method* method = resolveMethod(module_, token, contextOf(method_));
        pushHandle("System.RuntimeMethodHandle", graph_.object(environment.methodObject(method)));
    }
}

void Importer::importTypedReference(const IlInstruction& instruction) {
    Type* reference = emitter_.types.primitive(ElementType::TypedByRef);
    const std::uint32_t addressOffset = requireField(reference, "_value")->offset,
                        typeOffset = requireField(reference, "_type")->offset;
    if (instruction.op == Il::Mkrefany) {
        Inst* address = popWord();
        push(emitter_.temporary(reference));
        emitter_.store(Storage::I64, stack_.back().inst, addressOffset, address);
        emitter_.store(Storage::I64, stack_.back().inst, typeOffset,
                       graph_.pointer(handleOf(typeOperand(instruction))));
        return;
    }
    Inst* place = emitter_.consume(pop(), reference);
    const Value handle = emitter_.load(Storage::I64, place, typeOffset);
    if (instruction.op == Il::Refanyval) {
        push(emitter_.load(Storage::I64, place, addressOffset));
        emitter_.callHelper(Helper::CheckTypedReference, ValueType::Void,
                            {handle.inst, graph_.pointer(typeOperand(instruction))});
        return;
    }
    Exits exits;
    callDirect(requireMethod(emitter_.types.core("System.RuntimeTypeHandle"), "FromIntPtr"), {&handle, 1}, exits);
    continueAfter(exits);
}

bool Importer::importObjectInstruction(const IlInstruction& instruction) {
    const auto type = [&] { return typeOperand(instruction); };
    const auto field = [&] { return resolveField(module_, instruction.token(), contextOf(method_)); };
    const auto popAddress = [&] {
        Inst* address = popWord();
        emitter_.checkNull(address);
        return address;
    };
    switch (instruction.op) {
    case Il::Ldfld:
    case Il::Ldflda:
    case Il::Stfld: importField(instruction.op, field()); break;
    case Il::Ldsfld:
    case Il::Ldsflda:
    case Il::Stsfld: importStaticField(instruction.op, field()); break;

    case Il::Ldobj: push(emitter_.loadValue(type(), popAddress())); break;
    case Il::Stobj:
    case Il::Cpobj: {
        const Value value = instruction.op == Il::Stobj ? pop() : emitter_.loadValue(type(), popAddress());
        emitter_.storeValue(type(), popAddress(), 0, value);
        break;
    }
    case Il::Initobj: emitter_.zero(popAddress(), valueSizeOf(type())); break;
    case Il::Sizeof: push(graph_.int32(valueSizeOf(type()))); break;

    case Il::Newarr: push(emitter_.allocateArray(emitter_.types.arrayOf(type()), emitter_.scalar(pop()))); break;
    case Il::Ldlen: push(emitter_.unary(Op::ZeroExtend, emitter_.lengthOf(popWord()))); break;
    case Il::Ldelem: importLoadElement(type()); break;
    case Il::Stelem: importStoreElement(type()); break;
    case Il::Ldelema: importElementAddress(type()); break;

    case Il::Box: importBox(type()); break;
    case Il::Unbox: push(emitter_.unbox(type(), popWord())); break;
    case Il::UnboxAny:
        if (Type* wanted = type(); wanted->isValueType())
            push(emitter_.loadValue(wanted, emitter_.unbox(wanted, popWord())));
        else importCast(Op::Cast, wanted);
        break;
    case Il::Castclass: importCast(Op::Cast, type()); break;
    case Il::Isinst: importCast(Op::IsInstance, type()); break;

    case Il::Ldstr:
        push(graph_.object(emitter_.environment.literal(module_.metadata.userString(instruction.token().row()))));
        break;
    case Il::Ldtoken: importToken(instruction.token()); break;
    default: return false;
    }
    return true;
}

} // namespace codicil::vm
