#include "vm/ir/fold.h"

#include "vm/heap/object.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"

#include <algorithm>
#include <utility>

namespace codicil::vm::ir {
namespace {

using enum Op;

template <class T>
T constantAs(const Inst* constant) {
    return readAs<T>(&constant->value);
}

template <class Operation, class... Operands>
Inst* evaluateAs(Graph& graph, Operands... operands) {
    if (Operation::fault(operands...) != Fault::None) return nullptr;
    I64 bits = 0;
    writeAs(&bits, Operation::apply(operands...));
    return graph.constant(kValueTypeOf<typename Operation::Result>, bits);
}

/// Null if the operation would fault.
Inst* evaluate(Graph& graph, const Inst* inst) {
    const Inst* a = inst->inputs.front();
    const Inst* b = inst->inputs.back();
    switch (inst->op) {
#define CODICIL_EVALUATE_BINARY(name, Result, A, B, ...) \
    case name:                                           \
        return evaluateAs<operation::name>(graph, constantAs<A>(a), constantAs<B>(b));
#define CODICIL_EVALUATE_UNARY(name, Result, A, ...) \
    case name: return evaluateAs<operation::name>(graph, constantAs<A>(a));
        CODICIL_BINARY_OPERATIONS(CODICIL_EVALUATE_BINARY)
        CODICIL_UNARY_OPERATIONS(CODICIL_EVALUATE_UNARY)
    default: return nullptr;
    }
}

bool fitsOffset(I64 offset) { return offset == static_cast<I32>(offset); }

I64 wrappingSum(I64 a, I64 b) { return static_cast<I64>(static_cast<U64>(a) + static_cast<U64>(b)); }

bool addsConstant(const Inst* inst, Op add) { return inst->op == add && resolved(inst->inputs[1])->isConstant(); }

Inst* rewrite(Graph& graph, Inst* inst, Op op, Inst* left, I64 right) {
    const bool isShift = op == ShrU32 || op == ShrU64;
    inst->op = op;
    inst->inputs[0] = left;
    inst->inputs[1] = graph.constant(isShift ? ValueType::I32 : inst->type, right);
    return fold(graph, inst);
}

Inst* foldWithConstant(Graph& graph, Inst* inst, Inst* a, const Inst* constant) {
    const I64 c = constant->integer();
    const bool is32 = inst->type == ValueType::I32;
    const bool isPowerOfTwo = std::has_single_bit(static_cast<U64>(constant->value));
    switch (inst->op) {
    case SubI32:
    case SubI64: return rewrite(graph, inst, is32 ? AddI32 : AddI64, a, wrappingSum(~c, 1));
    case AddI32:
    case AddI64:
        if (c == 0) return a;
        if (a->op == LocalAddress && fitsOffset(c)) return graph.addressOf(a->local, a->value + c);
        if (!addsConstant(a, inst->op)) return inst;
        return rewrite(graph, inst, inst->op, resolved(a->inputs[0]),
                       wrappingSum(resolved(a->inputs[1])->integer(), c));
    case MulI32:
    case MulI64: return c == 1 ? a : c == 0 ? inst->inputs[1] : inst;
    case AndI32:
    case AndI64: return c == -1 ? a : c == 0 ? inst->inputs[1] : inst;
    case OrI32:
    case OrI64:
    case XorI32:
    case XorI64:
    case ShlI32:
    case ShlI64:
    case ShrI32:
    case ShrI64:
    case ShrU32:
    case ShrU64: return c == 0 ? a : inst;
    case DivU32:
    case DivU64:
        if (!isPowerOfTwo) return inst;
        return rewrite(graph, inst, is32 ? ShrU32 : ShrU64, a, std::countr_zero(static_cast<U64>(c)));
    case RemU32:
    case RemU64: return isPowerOfTwo ? rewrite(graph, inst, is32 ? AndI32 : AndI64, a, wrappingSum(c, -1)) : inst;
    default: return inst;
    }
}

Inst* foldBinary(Graph& graph, Inst* inst) {
    Inst*& a = inst->inputs[0];
    Inst*& b = inst->inputs[1];
    if (a->isConstant() && b->isConstant()) {
        Inst* result = evaluate(graph, inst);
        return result ? result : inst;
    }
    if (a->isConstant() && (infoOf(inst->op).traits & kCommutes) != 0) std::swap(a, b);
    return b->isConstant() ? foldWithConstant(graph, inst, a, b) : inst;
}

/// The narrowest storage that is sure to hold an I32 unchanged.
Storage rangeOf(const Inst* value) {
    switch (value->op) {
    case Constant: return value->value <= 0xFF ? Storage::U8 : Storage::I32;
    case Load:
    case Parameter:
    case Phi:
    case Call: return value->storage;
    case Compare:
    case ToU8: return Storage::U8;
    case ToI8: return Storage::I8;
    case ToI16: return Storage::I16;
    case ToU16: return Storage::U16;
    default: return Storage::I32;
    }
}

Inst* foldUnary(Graph& graph, Inst* inst) {
    Inst* a = inst->inputs[0];
    if (a->isConstant()) {
        Inst* result = evaluate(graph, inst);
        return result ? result : inst;
    }
    const Storage range = rangeOf(a);
    const auto undoes = [&](Op inverse) { return a->op == inverse ? resolved(a->inputs[0]) : inst; };
    switch (inst->op) {
    case ToI8: return range == Storage::I8 ? a : inst;
    case ToU8: return range == Storage::U8 ? a : inst;
    case ToI16: return range <= Storage::I16 ? a : inst;
    case ToU16: return range == Storage::U8 || range == Storage::U16 ? a : inst;
    case Truncate:
    case ClampIndex: return undoes(a->op == SignExtend ? SignExtend : ZeroExtend);
    case F32ToBits: return undoes(F32FromBits);
    case F32FromBits: return undoes(F32ToBits);
    case F64ToBits: return undoes(F64FromBits);
    case F64FromBits: return undoes(F64ToBits);
    case F64ToF32: return undoes(F32ToF64);
    default: return inst;
    }
}

/// Moves a constant that is added to the address into the instruction's own offset.
void absorbOffset(Inst* inst) {
    const Inst* address = inst->inputs[0];
    if (!addsConstant(address, AddI64)) return;
    const I64 offset = wrappingSum(inst->value, resolved(address->inputs[1])->value);
    if (!fitsOffset(offset)) return;
    inst->value = offset;
    inst->inputs[0] = resolved(address->inputs[0]);
}

Inst* foldElementAddress(Graph& graph, Inst* inst) {
    Inst*& index = inst->inputs[1];
    if (index->op == ZeroExtend) index = resolved(index->inputs[0]);
    if (index->isConstant()) {
        const auto distance = static_cast<I64>(static_cast<U64>(index->value) * inst->scale);
        inst->scale = 0;
        return rewrite(graph, inst, AddI64, inst->inputs[0], wrappingSum(distance, std::exchange(inst->value, 0)));
    }
    absorbOffset(inst);
    return inst;
}

/// Whether the object, unless it is null, is an instance of `type`.
std::optional<bool> isInstanceOf(const Inst* object, Type* type) {
    if (!object->known.type) return std::nullopt;
    if (isAssignable(object->known.type, type)) return true;
    return exactTypeOf(object) ? std::optional(false) : std::nullopt;
}

bool isNeverNull(const Inst* value) {
    const auto isSum = [](const Inst* inst) { return inst->op == AddI64 || inst->op == ElementAddress; };
    // An address made by arithmetic has been checked at its base, or is the work of unsafe code.
    return value->known.isNonNull || isSum(value) || (value->op == Phi && std::ranges::all_of(value->inputs, isSum));
}

template <class T>
bool holdsForConstants(const Inst* inst) {
    return holds(inst->condition, constantAs<T>(inst->inputs[0]), constantAs<T>(inst->inputs[1]));
}

} // namespace

Type* exactTypeOf(const Inst* value) {
    const Known& known = value->known;
    return known.type && (known.isExact || hasNoSubtypes(known.type)) ? known.type : nullptr;
}

std::optional<bool> foldCondition(Graph& graph, Inst* inst) {
    using enum Condition;
    Inst*& a = inst->inputs[0];
    Inst*& b = inst->inputs[1];
    Condition& condition = inst->condition;
    if (a->isConstant() && b->isConstant()) {
        switch (a->type) {
        case ValueType::I32: return holdsForConstants<I32>(inst);
        case ValueType::I64: return holdsForConstants<I64>(inst);
        case ValueType::F32: return holdsForConstants<F32>(inst);
        default: return holdsForConstants<F64>(inst);
        }
    }
    if (a->isConstant()) {
        std::swap(a, b);
        condition = mirrored(condition);
    }
    if (a->type >= ValueType::F32) return std::nullopt;
    if (a == b) return holds(condition, 0, 0);
    if (a->op == TypeObject && b->op == TypeObject && condition <= Ne) {
        a = resolved(a->inputs[0]);
        b = resolved(b->inputs[0]);
        return foldCondition(graph, inst);
    }
    if (!b->isZero()) return std::nullopt;

    if (condition == LtUn || condition == GeUn) return condition == GeUn;
    if (condition == GtUn) condition = Ne;
    if (condition == LeUn) condition = Eq;
    if (condition > Ne) return std::nullopt;
    if (a->known.isNonNull) return condition == Ne;
    if (a->op != Compare) return std::nullopt;
    const Inst* inner = a;
    a = resolved(inner->inputs[0]);
    b = resolved(inner->inputs[1]);
    condition = condition == Ne ? inner->condition : negated(inner->condition, a->type);
    return foldCondition(graph, inst);
}

Inst* fold(Graph& graph, Inst* inst) {
    if (isBinary(inst->op)) return foldBinary(graph, inst);
    if (isUnary(inst->op)) return foldUnary(graph, inst);
    Inst* first = inst->inputs.empty() ? nullptr : inst->inputs[0];
    switch (inst->op) {
    case Phi:
        // Most often a bool, which is then narrowed before it is stored.
        if (std::ranges::all_of(inst->inputs, [](const Inst* input) { return rangeOf(input) == Storage::U8; }) &&
            inst->storage == Storage::I32)
            inst->storage = Storage::U8;
        return inst;
    case Compare: {
        const std::optional<bool> outcome = foldCondition(graph, inst);
        return outcome ? graph.int32(*outcome ? 1 : 0) : inst;
    }
    case ElementAddress: return foldElementAddress(graph, inst);
    case Load:
    case Store: absorbOffset(inst); return inst;
    case Length:
        if (first->op == AllocateArray) return resolved(first->inputs[0]);
        return first->isConstant() && first->known.isExact ? graph.int32(lengthOf(first->pointer<Object>())) : inst;
    case TypeOf: {
        Type* exact = exactTypeOf(first);
        return exact ? graph.pointer(complete(exact)) : inst;
    }
    case IsInstance:
    case Cast: {
        const std::optional<bool> outcome = isInstanceOf(first, inst->operand);
        if (first->isZero() || outcome == true) return first;
        if (outcome == false && inst->op == IsInstance) return graph.int64(0);
        inst->known = {inst->operand, false, inst->op == Cast && first->known.isNonNull};
        return inst;
    }
    case CheckUnbox: return first->known.isNonNull && exactTypeOf(first) == inst->operand ? nullptr : inst;
    case CheckArrayType: return exactTypeOf(first) == inst->operand ? nullptr : inst;
    case CheckNull: return isNeverNull(first) ? nullptr : inst;
    case CheckRange: {
        const Inst* length = inst->inputs[1];
        return first->isConstant() && length->isConstant() && first->value < length->value ? nullptr : inst;
    }
    case InitializeType: return inst->operand->initState == InitState::Done ? nullptr : inst;
    default: return inst;
    }
}

} // namespace codicil::vm::ir
