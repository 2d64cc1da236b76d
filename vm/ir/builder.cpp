#include "vm/ir/builder.h"

#include "vm/ir/fold.h"

namespace codicil::vm::ir {

Inst* Builder::append(Inst* inst) {
    Inst* folded = fold(graph, inst);
    if (folded == inst) {
        inst->site = site;
        inst->block = block;
        block->body.push_back(inst);
    }
    return folded;
}

Inst* Builder::emit(Op op, ValueType type, std::initializer_list<Inst*> inputs, Type* operand) {
    Inst* inst = make(op, type, inputs);
    inst->operand = operand;
    return append(inst);
}

Inst* Builder::compare(Condition condition, Inst* a, Inst* b) {
    Inst* inst = make(Op::Compare, ValueType::I32, {a, b});
    inst->condition = condition;
    return append(inst);
}

Inst* Builder::elementAddress(Inst* base, Inst* index, std::uint32_t scale, I64 offset) {
    Inst* inst = make(Op::ElementAddress, ValueType::I64, {base, index});
    inst->scale = scale;
    inst->value = offset;
    return append(inst);
}

Inst* Builder::load(Storage storage, Inst* address, I64 offset, Alias alias) {
    Inst* inst = make(Op::Load, valueTypeOf(storage), {address});
    inst->storage = storage;
    inst->value = offset;
    inst->alias = alias;
    return append(inst);
}

void Builder::store(Storage storage, Inst* address, I64 offset, Inst* value, Alias alias) {
    Inst* inst = make(Op::Store, ValueType::Void, {address, value});
    inst->storage = storage;
    inst->value = offset;
    inst->alias = alias;
    append(inst);
}

void Builder::zero(Inst* address, std::uint32_t size) {
    Inst* inst = make(Op::Zero, ValueType::Void, {address});
    inst->scale = size;
    append(inst);
}

Inst* Builder::reinterpret(Inst* value, Storage storage) {
    if (value->type == valueTypeOf(storage) && storage >= Storage::I32) return value;
    switch (storage) {
    case Storage::I8: return unary(Op::ToI8, value);
    case Storage::U8: return unary(Op::ToU8, value);
    case Storage::I16: return unary(Op::ToI16, value);
    case Storage::U16: return unary(Op::ToU16, value);
    case Storage::I32: return unary(Op::F32ToBits, value);
    case Storage::F32: return unary(Op::F32FromBits, value);
    case Storage::F64: return unary(Op::F64FromBits, value);
    default: return unary(Op::F64ToBits, value);
    }
}

void Builder::finish(Inst* terminator, std::size_t successorCount) {
    terminator->site = site;
    terminator->block = block;
    block->end = terminator;
    block->successors.assign(successorCount, nullptr);
    block = nullptr;
}

} // namespace codicil::vm::ir
