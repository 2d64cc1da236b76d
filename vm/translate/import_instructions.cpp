#include "vm/translate/importer.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"

namespace codicil::vm {

using ir::Inst;
using ir::Op;

namespace {

constexpr Op kNone = Op::Unreachable;

/// The IR operation for each ValueType.
struct ArithmeticRule {
    Il il;
    Op ops[4];
    bool isUnsigned = false;
};

// clang-format off
constexpr ArithmeticRule kArithmetic[] = {
    {Il::Add,      {Op::AddI32, Op::AddI64, Op::AddF32, Op::AddF64}},
    {Il::Sub,      {Op::SubI32, Op::SubI64, Op::SubF32, Op::SubF64}},
    {Il::Mul,      {Op::MulI32, Op::MulI64, Op::MulF32, Op::MulF64}},
    {Il::Div,      {Op::DivI32, Op::DivI64, Op::DivF32, Op::DivF64}},
    {Il::Rem,      {Op::RemI32, Op::RemI64, Op::RemF32, Op::RemF64}},
    {Il::Neg,      {Op::NegI32, Op::NegI64, Op::NegF32, Op::NegF64}},
    {Il::DivUn,    {Op::DivU32, Op::DivU64, kNone, kNone}, true},
    {Il::RemUn,    {Op::RemU32, Op::RemU64, kNone, kNone}, true},
    {Il::And,      {Op::AndI32, Op::AndI64, kNone, kNone}},
    {Il::Or,       {Op::OrI32, Op::OrI64, kNone, kNone}},
    {Il::Xor,      {Op::XorI32, Op::XorI64, kNone, kNone}},
    {Il::Not,      {Op::NotI32, Op::NotI64, kNone, kNone}},
    {Il::Shl,      {Op::ShlI32, Op::ShlI64, kNone, kNone}},
    {Il::Shr,      {Op::ShrI32, Op::ShrI64, kNone, kNone}},
    {Il::ShrUn,    {Op::ShrU32, Op::ShrU64, kNone, kNone}},
    {Il::AddOvf,   {Op::CheckedAddI32, Op::CheckedAddI64, kNone, kNone}},
    {Il::SubOvf,   {Op::CheckedSubI32, Op::CheckedSubI64, kNone, kNone}},
    {Il::MulOvf,   {Op::CheckedMulI32, Op::CheckedMulI64, kNone, kNone}},
    {Il::AddOvfUn, {Op::CheckedAddU32, Op::CheckedAddU64, kNone, kNone}, true},
    {Il::SubOvfUn, {Op::CheckedSubU32, Op::CheckedSubU64, kNone, kNone}, true},
    {Il::MulOvfUn, {Op::CheckedMulU32, Op::CheckedMulU64, kNone, kNone}, true},
};
// clang-format on

// A larger stackalloc of constant size is not worth the growth of the frame.
constexpr I64 kMaxFrameAllocation = 1024;

} // namespace

std::pair<Inst*, Inst*> Importer::popOperands(bool isUnsigned) {
    const Value b = pop();
    const Value a = pop();
    const ValueType type = std::max(emitter_.scalar(a)->type, emitter_.scalar(b)->type);
    Inst* left = emitter_.coerce(a, type, isUnsigned);
    return {left, emitter_.coerce(b, type, isUnsigned)};
}

bool Importer::importArithmetic(Il op) {
    if (isBetween(op, Il::Ceq, Il::CltUn)) {
        using enum Condition;
        const Condition condition = std::array{Eq, Gt, GtUn, Lt, LtUn}[distanceFrom(Il::Ceq, op)];
        const auto [a, b] = popOperands(condition >= LtUn);
        push(emitter_.compare(condition, a, b));
        return true;
    }
    const auto* rule = std::ranges::find(kArithmetic, op, &ArithmeticRule::il);
    if (rule == std::end(kArithmetic)) return false;

    Inst* a = nullptr;
    Inst* b = nullptr;
    if (isBetween(op, Il::Shl, Il::ShrUn)) b = emitter_.coerce(pop(), ValueType::I32);
    if (isBetween(op, Il::Shl, Il::Not)) a = emitter_.scalar(pop());
    else std::tie(a, b) = popOperands(rule->isUnsigned);
    const Op operation = rule->ops[static_cast<std::size_t>(a->type)];
    if (operation == kNone) emitter_.invalid("an integer operation is given a floating-point value");
    push(b ? emitter_.binary(operation, a, b) : emitter_.unary(operation, a));
    return true;
}

bool Importer::importConversion(Il op) {
    using N = Numeric;
    const auto convert = [&](Numeric to, bool isSourceUnsigned = false) {
        push(emitter_.convert(emitter_.scalar(pop()), to, isSourceUnsigned));
        return true;
    };
    const auto convertChecked = [&](Numeric to, bool isSourceUnsigned = false) {
        push(emitter_.convertChecked(emitter_.scalar(pop()), to, isSourceUnsigned));
        return true;
    };
    if (isBetween(op, Il::ConvI1, Il::ConvU8))
        return convert(
            std::array{N::I8, N::I16, N::I32, N::I64, N::F32, N::F64, N::U32, N::U64}[distanceFrom(Il::ConvI1, op)],
            op == Il::ConvU8);
    if (isBetween(op, Il::ConvOvfI1, Il::ConvOvfU8)) return convertChecked(N(distanceFrom(Il::ConvOvfI1, op)));
    if (isBetween(op, Il::ConvOvfI1Un, Il::ConvOvfUUn)) {
        constexpr Numeric kTargets[] = {N::I8, N::I16, N::I32, N::I64, N::U8, N::U16, N::U32, N::U64, N::I64, N::U64};
        return convertChecked(kTargets[distanceFrom(Il::ConvOvfI1Un, op)], true);
    }
    switch (op) {
    case Il::ConvU1: return convert(N::U8);
    case Il::ConvU2: return convert(N::U16);
    case Il::ConvI: return convert(N::I64);
    case Il::ConvU: return convert(N::U64, true);
    case Il::ConvOvfI: return convertChecked(N::I64);
    case Il::ConvOvfU: return convertChecked(N::U64);
    // With conv.r4 next, the pair is one conversion and rounds once.
    case Il::ConvRUn: return convert(peek().op == Il::ConvR4 ? N::F32 : N::F64, true);
    default: return false;
    }
}

bool Importer::importIndirect(Il op) {
    const auto type = [&] { return emitter_.types.primitive(accessedTypeOf(op)); };
    if (isBetween(op, Il::LdindI1, Il::LdindRef)) {
        Inst* address = popWord();
        emitter_.checkNull(address);
        push(emitter_.loadValue(type(), address));
    } else if (isBetween(op, Il::StindRef, Il::StindR8) || op == Il::StindI) {
        const Value value = pop();
        Inst* address = popWord();
        emitter_.checkNull(address);
        emitter_.storeValue(type(), address, 0, value);
    } else if (isBetween(op, Il::LdelemI1, Il::LdelemRef)) {
        importLoadElement(type());
    } else if (isBetween(op, Il::StelemI, Il::StelemRef)) {
        importStoreElement(type());
    } else {
        return false;
    }
    return true;
}

void Importer::importLocalloc() {
    Inst* size = emitter_.coerce(pop(), ValueType::I64, true);
    // Code that takes the frame over would not know of the block.
    const bool mayUseFrame =
        !isInLoop_ && !emitter_.request.loopEntry && (emitter_.request.tier == Tier::Hot || !body_->hasLoop);
    if (!mayUseFrame || !size->isConstant() || size->value <= 0 || size->value > kMaxFrameAllocation)
        return push(emitter_.callHelper(Helper::StackAlloc, ValueType::I64, {size}));
    ir::Local* local = graph_.newLocal(static_cast<std::uint32_t>(size->value));
    push(graph_.addressOf(local));
    if (body_->zeroesLocals) emitter_.zero(stack_.back().inst, local->size);
}

void Importer::importInstruction(const IlInstruction& instruction) {
    const Il op = instruction.op;
    if (isBetween(op, Il::Br, Il::BltUn)) return importBranch(instruction);
    switch (op) {
    case Il::Nop:
    case Il::Break:
    case Il::Unaligned:
    case Il::Volatile:
    case Il::No: return;
    case Il::Tail: hasTailPrefix_ = true; return;
    case Il::Constrained: constraint_ = typeOperand(instruction); return;
    case Il::Readonly: isReadOnly_ = true; return;

    case Il::Ldarg:
    case Il::Ldloc: return push(loadVariable(variableIndex(instruction)));
    case Il::Ldarga:
    case Il::Ldloca: return push(addressOf(variableIndex(instruction)));
    case Il::Starg:
    case Il::Stloc: return storeVariable(variableIndex(instruction), pop());

    case Il::Ldnull: return push(graph_.int64(0));
    case Il::LdcI4: return push(graph_.int32(instruction.operand));
    case Il::LdcI8: return push(graph_.int64(instruction.operand));
    case Il::LdcR4: return push(graph_.constant(ValueType::F32, instruction.operand));
    case Il::LdcR8: return push(graph_.constant(ValueType::F64, instruction.operand));
    case Il::Pop: pop(); return;
    case Il::Dup: {
        const Value value = pop();
        // The original gets a new address instruction, so that consume() never drops a copy that has been read.
        push(value.structType ? Value(graph_.addressOf(value.inst->local), value.structType) : value);
        return push(value.structType ? emitter_.loadValue(value.structType, value.inst) : value);
    }
    case Il::Ckfinite: {
        const Value value = pop();
        emitter_.unary(Op::CheckFinite, emitter_.coerce(value, ValueType::F64));
        return push(value);
    }

    case Il::Localloc: return importLocalloc();
    case Il::Cpblk:
    case Il::Initblk: {
        Inst* size = emitter_.coerce(pop(), ValueType::I64, true);
        Inst* source = op == Il::Cpblk ? popWord() : emitter_.coerce(pop(), ValueType::I32);
        if (op == Il::Cpblk) emitter_.moveBytes(popWord(), source, size, true);
        else emitter_.callHelper(Helper::FillBytes, ValueType::Void, {popWord(), source, size});
        return;
    }

    case Il::Switch: return importSwitch(instruction);
    case Il::Ret: return importReturn();
    case Il::Leave: return importLeave(instruction.operand);
    case Il::Endfinally: return importEndFinally();
    case Il::Rethrow: return importRethrow();
    case Il::Throw: return emitter_.finish(emitter_.make(Op::Throw, ValueType::Void, {popWord()}));
    case Il::Endfilter:
        if (!filter_) emitter_.invalid("endfilter is outside a filter");
        return emitter_.finishWithReturn(emitter_.types.primitive(ElementType::I4), pop());

    case Il::Call:
    case Il::Callvirt: return importCall(instruction);
    case Il::Calli: return importIndirectCall(instruction.token());
    case Il::Newobj: return importNew(methodOperand(instruction));
    case Il::Ldftn:
    case Il::Ldvirtftn: return importFunctionPointer(instruction);

    case Il::Mkrefany:
    case Il::Refanyval:
    case Il::Refanytype: return importTypedReference(instruction);
    case Il::Jmp:
    case Il::Arglist:
        fail(FailureKind::BadImage, "the method {} uses {}, which is not supported", nameOf(method_),
             op == Il::Jmp ? "jmp" : "varargs (__arglist)");
    default:
        if (!importObjectInstruction(instruction) && !importArithmetic(op) && !importConversion(op) &&
            !importIndirect(op))
            emitter_.invalid("the opcode is unknown");
    }
}

} // namespace codicil::vm
