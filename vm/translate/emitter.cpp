#include "vm/translate/emitter.h"

#include "vm/heap/object.h"
#include "vm/ir/fold.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

using ir::Inst;
using ir::Op;

Inst* declareAs(Inst* value, Type* type) {
    // The receiver of SZArrayHelper's methods is really an array.
    if (type->isReference() && (type->kind != TypeKind::Class || simpleNameOf(type) != "SZArrayHelper"))
        value->known.type = type;
    return value;
}

Emitter::Emitter(ir::Graph& graph, Environment& environment, const TranslationRequest& request)
    : Builder(graph), environment(environment), types(typesOf(request.method->owner)), request(request),
      layout(&graph.blocks) {}

void Emitter::invalid(std::string_view problem) const {
    fail(FailureKind::BadImage, "the method {} has invalid IL at offset {}: {}",
         nameOf(graph.frames[site.frame].method), site.ilOffset, problem);
}

bool Emitter::isInUntrustedCode() const {
    const Method* method = graph.frames[site.frame].method;
    return method->kind == MethodKind::Declared && !method->owner->module->isTrusted;
}

void Emitter::start(ir::Block* next) {
    block = next;
    block->region = region;
    block->weight = weight;
    block->isAbortPoint = isInUntrustedCode();
    layout->push_back(block);
}

Edge Emitter::jump(Value carried) {
    Edge edge{block, 0, {}, {}};
    if (carried.inst) edge.stack.push_back(carried);
    finish(make(Op::Jump, ValueType::Void), 1);
    return edge;
}

std::pair<std::optional<Edge>, std::optional<Edge>> Emitter::branch(Condition condition, Inst* a, Inst* b) {
    Inst* inst = make(Op::Branch, ValueType::Void, {a, b});
    inst->condition = condition;
    if (const std::optional<bool> outcome = foldCondition(graph, inst)) {
        if (*outcome) return {jump(), std::nullopt};
        return {std::nullopt, jump()};
    }
    finish(inst, 2);
    return {Edge{inst->block, 0, {}, {}}, Edge{inst->block, 1, {}, {}}};
}

Edge Emitter::merge(std::span<Edge> edges) {
    graph.charge(edges.size() * (1 + edges.front().stack.size()));
    Edge merged = std::move(edges.front());
    if (edges.size() == 1 && merged.from->end->op == Op::Jump && merged.from->region == region) {
        block = merged.from;
        block->end = nullptr;
        return merged;
    }
    const std::span<Edge> others = edges.subspan(1);
    for (const Edge& edge : others) {
        if (edge.stack.size() != merged.stack.size()) invalid("the stack has two depths where paths meet");
        merged.variables.resize(std::min(merged.variables.size(), edge.variables.size()));
        for (std::size_t i = 0; i < merged.variables.size(); ++i)
            if (merged.variables[i] != edge.variables[i]) merged.variables[i] = nullptr;
    }

    std::vector<Inst*> slots(merged.stack.size());
    for (std::size_t i = 0; i < slots.size(); ++i) {
        const Value& first = merged.stack[i];
        if (std::ranges::all_of(others, [&](const Edge& edge) { return edge.stack[i] == first; })) continue;
        slots[i] = spillSlotFor(first);
        block = merged.from;
        spill(slots[i], first, first);
        for (const Edge& edge : others) {
            block = edge.from;
            spill(slots[i], edge.stack[i], first);
        }
    }
    start(graph.newBlock());
    for (const Edge& edge : edges) edge.from->successors[edge.successor] = block;
    for (std::size_t i = 0; i < slots.size(); ++i)
        if (slots[i]) merged.stack[i] = reload(slots[i], merged.stack[i]);
    return merged;
}

void Emitter::finishWithFailure(const Failure& failure) {
    Inst* inst = make(Op::Fail, ValueType::Void);
    inst->failure = graph.keep(failure);
    finish(inst);
}

Value Emitter::temporary(Type* type) { return {graph.addressOf(graph.newLocal(valueSizeOf(type))), type}; }

Inst* Emitter::spillSlotFor(const Value& value) {
    return value.structType ? temporary(value.structType).inst : graph.addressOf(graph.newLocal(sizeof(I64)));
}

void Emitter::spill(Inst* slot, const Value& value, const Value& like) {
    if (value.structType != like.structType) invalid("the stack has two types where paths meet");
    if (value.structType) copy(value.structType, slot, value.inst);
    else store(ir::storageOf(like.inst->type), slot, 0, coerce(value, like.inst->type));
}

Value Emitter::reload(Inst* slot, const Value& like) {
    return like.structType ? loadValue(like.structType, slot) : load(ir::storageOf(like.inst->type), slot);
}

Inst* Emitter::scalar(const Value& value) const {
    if (value.structType || !value.inst) invalid("a struct is used as a number or a reference");
    return value.inst;
}

Inst* Emitter::coerce(const Value& value, ValueType type, bool isUnsigned) {
    Inst* inst = scalar(value);
    if (inst->type == type) return inst;
    if (type == ValueType::Void || (inst->type >= ValueType::F32) != (type >= ValueType::F32))
        invalid("a value has the wrong type");
    switch (type) {
    case ValueType::I32: return unary(Op::Truncate, inst);
    case ValueType::I64: return unary(isUnsigned ? Op::ZeroExtend : Op::SignExtend, inst);
    case ValueType::F32: return unary(Op::F64ToF32, inst);
    default: return unary(Op::F32ToF64, inst);
    }
}

Inst* Emitter::convert(Inst* value, Numeric to, bool isSourceUnsigned) {
    const bool isFloat = value->type >= ValueType::F32;
    if (to >= Numeric::F32) {
        const bool toSingle = to == Numeric::F32;
        if (isFloat) return coerce(value, toSingle ? ValueType::F32 : ValueType::F64);
        if (isSourceUnsigned) return unary(toSingle ? Op::U64ToF32 : Op::U64ToF64, coerce(value, ValueType::I64, true));
        if (value->type == ValueType::I32) return unary(toSingle ? Op::I32ToF32 : Op::I32ToF64, value);
        return unary(toSingle ? Op::I64ToF32 : Op::I64ToF64, value);
    }
    if (isFloat && to <= Numeric::I32)
        value = unary(value->type == ValueType::F32 ? Op::F32ToI32 : Op::F64ToI32, value);
    else if (isFloat)
        return unary(to == Numeric::U32   ? Op::F64ToU32
                     : to == Numeric::I64 ? Op::F64ToI64
                                          : Op::F64ToU64,
                     coerce(value, ValueType::F64));
    if (to >= Numeric::I64) return coerce(value, ValueType::I64, isSourceUnsigned);
    value = coerce(value, ValueType::I32);
    return to >= Numeric::I32 ? value : reinterpret(value, static_cast<Storage>(to));
}

Inst* Emitter::convertChecked(Inst* value, Numeric to, bool isSourceUnsigned) {
    const auto index = static_cast<unsigned>(to);
    const bool isSigned = index % 2 == 0;
    const unsigned bits = 8U << (index / 2);
    const U64 largest = ~U64{0} >> (64 - bits + (isSigned ? 1 : 0));

    Inst* wide = nullptr;
    if (value->type >= ValueType::F32) {
        isSourceUnsigned = to == Numeric::U64;
        wide = unary(isSourceUnsigned ? Op::CheckedF64ToU64 : Op::CheckedF64ToI64, coerce(value, ValueType::F64));
    } else {
        wide = coerce(value, ValueType::I64, isSourceUnsigned);
    }
    const auto checkAtMost = [&](Inst* number, U64 limit) {
        if (limit != ~U64{0}) binary(Op::CheckAtMost, number, graph.int64(static_cast<I64>(limit)));
    };
    if (isSourceUnsigned) checkAtMost(wide, largest);
    else if (!isSigned) checkAtMost(wide, std::min<U64>(largest, INT64_MAX));
    else if (bits < 64) checkAtMost(offset(wide, static_cast<I64>(largest + 1)), 2 * largest + 1);
    return bits == 64 ? wide : unary(Op::Truncate, wide);
}

Value Emitter::loadValue(Type* type, Inst* address, I64 distance, ir::Alias alias) {
    const Storage storage = storageOf(type);
    if (storage == Storage::Void) invalid("a value has the type void");
    if (storage != Storage::Struct) return declareAs(load(storage, address, distance, alias), type);
    Inst* from = offset(address, distance);
    const Value value = temporary(type);
    copy(type, value.inst, from);
    return value;
}

Inst* Emitter::consume(const Value& value, Type* type) {
    if (!value.structType || value.structType->dataSize != layOut(type)->dataSize)
        invalid("a value has the wrong type");
    // If the temporary is a copy of memory that has not changed since, skip the copy.
    constexpr std::size_t kLookBack = 16;
    auto& body = block->body;
    for (std::size_t i = body.size(); i-- > body.size() - std::min(body.size(), kLookBack);) {
        const Inst* inst = body[i];
        if ((infoOf(inst->op).traits & kWrites) == 0) continue;
        if (inst->op != Op::Copy || inst->inputs[0] != value.inst) break;
        body.erase(body.begin() + static_cast<std::ptrdiff_t>(i));
        return inst->inputs[1];
    }
    return value.inst;
}

void Emitter::storeValue(Type* type, Inst* address, I64 distance, const Value& value, ir::Alias alias) {
    const Storage storage = storageOf(type);
    if (storage != Storage::Struct)
        return store(storage, address, distance, coerce(value, ir::valueTypeOf(storage)), alias);
    Inst* from = consume(value, type);
    copy(type, offset(address, distance), from);
}

Inst* Emitter::allocate(Type* type) {
    Inst* object = emit(Op::Allocate, ValueType::I64, {}, complete(type));
    object->known = {type, true, true};
    return object;
}

Inst* Emitter::allocateArray(Type* type, Inst* length) {
    // A native length that does not fit must overflow, and not wrap into range.
    if (length->type == ValueType::I64) length = unary(Op::ClampIndex, length);
    Inst* array = emit(Op::AllocateArray, ValueType::I64, {coerce(length, ValueType::I32)}, complete(type));
    array->known = {type, true, true};
    return array;
}

Inst* Emitter::box(Type* type, const Value& value) {
    if (!type->isValueType()) return coerce(value, ValueType::I64);
    if (type->isNullable)
        return callHelper(Helper::BoxNullable, ValueType::I64, {graph.pointer(complete(type)), consume(value, type)});
    Inst* object = allocate(type);
    storeValue(type, object, kObjectHeaderSize, value);
    return object;
}

Inst* Emitter::unbox(Type* type, Inst* object) {
    if (type->isNullable) {
        Inst* address = temporary(type).inst;
        callHelper(Helper::UnboxNullable, ValueType::Void, {graph.pointer(complete(type)), object, address});
        return address;
    }
    emit(Op::CheckUnbox, ValueType::Void, {object}, complete(type));
    return offset(object, kObjectHeaderSize);
}

Inst* Emitter::typeObject(Inst* typeRecord) {
    Inst* object = emit(Op::TypeObject, ValueType::I64, {typeRecord});
    object->known = {types.core("System.RuntimeType"), true, true};
    return object;
}

Inst* Emitter::lengthOf(Inst* array) {
    checkNull(array);
    return emit(Op::Length, ValueType::I32, {array});
}

Value Emitter::makeSpan(Type* type, Inst* data, Inst* length) {
    const Value span = temporary(type);
    store(Storage::I64, span.inst, requireField(type, "_reference")->offset, data);
    store(Storage::I32, span.inst, requireField(type, "_length")->offset, length);
    return span;
}

Inst* Emitter::elementOf(Inst* array, const Value& index, std::uint32_t size, std::uint32_t dataOffset) {
    Inst* position =
        scalar(index)->type == ValueType::I64 ? unary(Op::ClampIndex, index.inst) : coerce(index, ValueType::I32);
    emit(Op::CheckRange, ValueType::Void, {position, lengthOf(array)});
    return elementAddress(array, position, size, dataOffset);
}

void Emitter::moveBytes(Inst* to, Inst* from, Inst* size, bool mayHoldReferences) {
    Inst* inst = make(Op::MoveBytes, ValueType::Void, {to, from, coerce(size, ValueType::I64, true)});
    inst->storage = mayHoldReferences ? Storage::Ref : Storage::U8;
    append(inst);
}

void Emitter::initialize(Type* type) {
    if (type->initState == InitState::Pending && !findMethod(type, ".cctor")) type->initState = InitState::Done;
    const Method* current = graph.frames[site.frame].method;
    if (current->owner != type || current->name != ".cctor") emit(Op::InitializeType, ValueType::Void, {}, type);
}

} // namespace codicil::vm
