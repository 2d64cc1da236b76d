// The calling conventions. Between script methods, an argument takes whole slots and a struct lies in them as it does
// in memory. A native function gets one slot for each argument, and a struct by its address.
#include "vm/translate/emitter.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

using ir::Inst;
using ir::Op;

/// Gathered last first, which lets consume() see past the arguments that it has dealt with.
struct Emitter::Pieces {
    std::vector<Inst*> inputs;
    std::vector<ir::Piece> places;

    void add(Inst* input, std::uint32_t offset, std::uint32_t size = 0) {
        inputs.push_back(input);
        places.push_back({offset, size});
    }
};

namespace {

Inst* declareResult(Inst* call, Type* type) {
    call->storage = storageOf(type);
    return call->type == ValueType::Void ? nullptr : declareAs(call, type);
}

} // namespace

std::vector<std::uint32_t> argumentOffsets(const Signature& signature) {
    std::vector<std::uint32_t> offsets{0};
    if (signature.hasThis) offsets.push_back(ir::kSlotSize);
    for (Type* parameter : signature.parameters) {
        offsets.push_back(offsets.back() + alignUp(valueSizeOf(parameter), ir::kSlotSize));
        if (offsets.back() > 2 * kMaxInstanceSize) fail(FailureKind::BadImage, "a method's arguments are too large");
    }
    return offsets;
}

void Emitter::addPieces(Pieces& pieces, Type* type, const Value& value, std::uint32_t offset) {
    const Storage storage = type ? storageOf(type) : Storage::I64;
    if (storage != Storage::Struct) {
        pieces.add(coerce(value, ir::valueTypeOf(storage)), offset);
        pieces.places.back().isWhole = true;
        return;
    }
    Inst* address = consume(value, type);
    if (!type->isFlat) return pieces.add(address, offset, type->dataSize);
    for (auto leaf = type->leaves.rbegin(); leaf != type->leaves.rend(); ++leaf)
        pieces.add(load(leaf->storage, address, leaf->offset), offset + leaf->offset);
}

Inst* Emitter::makeCall(Op op, Pieces& pieces, ir::CallInfo info, ValueType type) {
    std::ranges::reverse(pieces.inputs);
    const std::span<ir::Piece> places = graph.array<ir::Piece>(pieces.places.size());
    std::ranges::reverse_copy(pieces.places, places.begin());
    info.pieces = places;
    Inst* inst = graph.newInst(op, type, pieces.inputs);
    *(inst->call = graph.make<ir::CallInfo>()) = info;
    return inst;
}

ir::Local* Emitter::resultBuffer(Type* type) {
    // A piece is written as eight bytes, whatever its size.
    ir::Local* buffer = graph.newLocal(valueSizeOf(type) + sizeof(I64) - 1);
    buffer->isPinned = true;
    return buffer;
}

Inst* Emitter::makeScriptCall(Op op, ir::CallKind kind, Method* method, const Signature& signature,
                              std::span<const Value> arguments, Inst* indirect) {

    const std::vector<std::uint32_t> offsets = argumentOffsets(signature);
    const std::size_t first = signature.hasThis ? 1 : 0;
    Pieces pieces;
    if (indirect) pieces.inputs.push_back(indirect);
    for (std::size_t i = arguments.size(); i-- > 0;)
        addPieces(pieces, i < first ? nullptr : signature.parameters[i - first], arguments[i], offsets[i]);

    return makeCall(op, pieces, {kind, method, nullptr, {}, offsets.back()},
                    op == Op::Call ? ir::valueTypeOf(storageOf(signature.result)) : ValueType::Void);
}

void Emitter::finishWithTailCall(ir::CallKind kind, Method* method, const Signature& signature,
                                 std::span<const Value> arguments, Inst* indirect) {
    finish(makeScriptCall(Op::TailCall, kind, method, signature, arguments, indirect));
}

Value Emitter::call(ir::CallKind kind, Method* method, const Signature& signature, std::span<const Value> arguments,
                    Inst* indirect) {
    Inst* inst = append(makeScriptCall(Op::Call, kind, method, signature, arguments, indirect));
    if (storageOf(signature.result) != Storage::Struct) return declareResult(inst, signature.result);
    inst->call->resultBuffer = resultBuffer(signature.result);
    return loadValue(signature.result, graph.addressOf(inst->call->resultBuffer));
}

Inst* Emitter::appendNative(const NativeTarget& target, Method* method, std::span<Inst* const> slots, ValueType type) {
    Pieces pieces;
    for (auto i = static_cast<std::uint32_t>(slots.size()); i-- > 0;) pieces.add(slots[i], i * ir::kSlotSize);
    const auto size = static_cast<std::uint32_t>(std::max<std::size_t>(slots.size(), 1) * ir::kSlotSize);
    return append(makeCall(Op::Call, pieces,
                           {target.kind, method, target.function, {}, size, nullptr, target.writesNothing}, type));
}

Value Emitter::callNative(const NativeTarget& target, Method* method, std::span<const Value> arguments,
                          Inst* shortcutResult) {
    const Signature& signature = signatureOf(method);
    if (target.constant) {
        const ValueType type = ir::valueTypeOf(storageOf(signature.result));
        return type == ValueType::Void ? nullptr : graph.constant(type, *target.constant);
    }
    const std::size_t first = signature.hasThis ? 1 : 0;
    std::vector<Inst*> slots;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        Type* type = i < first ? nullptr : signature.parameters[i - first];
        const Storage storage = type ? storageOf(type) : Storage::I64;
        if (storage != Storage::Struct) slots.push_back(coerce(arguments[i], ir::valueTypeOf(storage)));
        else if (!arguments[i].structType) invalid("a value has the wrong type");
        else slots.push_back(wrapsScalar(type) ? load(type->leaves[0].storage, arguments[i].inst) : arguments[i].inst);
    }
    if (shortcutResult) {
        slots.push_back(shortcutResult);
        return appendNative(target, method, slots, ValueType::I32);
    }

    Type* type = signature.result;
    if (storageOf(type) != Storage::Struct)
        return declareResult(appendNative(target, method, slots, ir::valueTypeOf(storageOf(type))), type);
    const Value result = temporary(type);
    if (wrapsScalar(type)) {
        const Storage storage = type->leaves[0].storage;
        store(storage, result.inst, 0, appendNative(target, method, slots, ir::valueTypeOf(storage)));
    } else {
        slots.push_back(result.inst);
        appendNative(target, method, slots, ValueType::Void);
    }
    return result;
}

Inst* Emitter::callHelper(Helper helper, ValueType result, std::initializer_list<Inst*> arguments) {
    return appendNative({ir::CallKind::Native, environment.helper(helper)}, nullptr,
                        {arguments.begin(), arguments.size()}, result);
}

void Emitter::finishWithReturn(Type* type, const Value& value) {
    const Storage storage = storageOf(type);
    if (storage == Storage::Void) return finish(make(Op::Return, ValueType::Void));
    if (storage != Storage::Struct)
        return finish(make(Op::Return, ValueType::Void, {coerce(value, ir::valueTypeOf(storage))}));
    Pieces pieces;
    addPieces(pieces, type, value, 0);
    finish(makeCall(Op::Return, pieces, {}, ValueType::Void));
}

} // namespace codicil::vm
