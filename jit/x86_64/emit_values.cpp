#include "jit/x86_64/emitter.h"

namespace codicil::jit::x86_64 {
namespace {

using Kind = Location::Kind;

Gp integerRegister(Location value) { return sized(x86::gpq(static_cast<std::uint32_t>(value.number)), value.type); }
Xmm floatRegister(Location value) { return x86::xmm(static_cast<std::uint32_t>(value.number - kFirstFloat)); }
Mem frameMemory(Location value) { return x86::ptr(kFrame, static_cast<I32>(value.number), isWide(value.type) ? 8 : 4); }

} // namespace

Location Emitter::homeOf(const Variable& variable) {
    return variable.id == kNoRegister ? Location::inFrame(variable.place, variable.type)
                                      : Location{Kind::Register, variable.type, variable.id};
}

Location Emitter::locate(const Operand& operand) const {
    switch (operand.kind) {
    case Operand::Kind::None: return {};
    case Operand::Kind::Constant:
        return {Kind::Constant, operand.type,
                operand.type == ValueType::F32 ? static_cast<I32>(operand.number) : operand.number};
    case Operand::Kind::Local:
        return {Kind::FrameAddress, ValueType::I64, function_.graph.locals[operand.id]->offset + operand.number};
    default:
        const Variable& variable = allocation_.of(operand.id);
        const bool isEvicted = variable.id != kNoRegister && evicted_[variable.id] == &variable;
        return isEvicted ? Location::inFrame(variable.place, variable.type) : homeOf(variable);
    }
}

Location Emitter::result() const {
    return node_->result == kNoValue ? Location{Kind::None, node_->inst->type} : homeOf(allocation_.of(node_->result));
}

Gp Emitter::resultRegister() const {
    return result().isInteger() ? integerRegister(result()) : sized(rax, result().type);
}

Xmm Emitter::resultFloatRegister() const { return result().isXmm() ? floatRegister(result()) : kScratchFloat; }

Gp Emitter::inRegister(Location value, const Gp& scratch) {
    if (value.isInteger()) return integerRegister(value);
    move(Location::of(scratch, value.type), value);
    return sized(scratch, value.type);
}

Xmm Emitter::inRegister(Location value, const Xmm& scratch) {
    if (value.isXmm()) return floatRegister(value);
    move(Location::of(scratch, value.type), value);
    return scratch;
}

asmjit::Operand Emitter::inRegisterOrMemory(Location value, const Gp& scratch) {
    if (value.kind == Kind::Frame) return frameMemory(value);
    if (value.isConstant()) return literal(static_cast<U64>(value.number), isWide(value.type) ? 8 : 4);
    return inRegister(value, scratch);
}

asmjit::Operand Emitter::asSource(Location value, const Gp& scratch) {
    return value.isImmediate() ? asmjit::Operand(asmjit::Imm(value.number)) : inRegisterOrMemory(value, scratch);
}

asmjit::Operand Emitter::asFloatSource(Location value) {
    return value.isXmm() ? asmjit::Operand(floatRegister(value)) : inRegisterOrMemory(value, rax);
}

void Emitter::store(Mem to, Location value, std::uint32_t size, const Gp& scratch) {
    to.setSize(size);
    if (value.isXmm()) {
        as_.emit(size == 8 ? InstId::kIdVmovsd : InstId::kIdVmovss, to, floatRegister(value));
    } else if (value.isImmediate() && (size != 8 || isWide(value.type) || value.number >= 0)) {
        as_.mov(to, size == 1   ? static_cast<std::int8_t>(value.number)
                    : size == 2 ? static_cast<std::int16_t>(value.number)
                                : value.number);
    } else {
        const Gp from = inRegister(value, scratch);
        as_.mov(to, size == 1   ? Gp(from.r8())
                    : size == 2 ? Gp(from.r16())
                    : size == 4 ? Gp(from.r32())
                                : Gp(from.r64()));
    }
}

void Emitter::move(Location to, Location from) {
    if (to == from || to.kind == Kind::None) return;
    if (to.kind == Kind::Frame) return store(frameMemory(to), from, isWide(to.type) ? 8 : 4, rax);
    from.type = to.type;
    if (to.isXmm()) {
        const Xmm target = floatRegister(to);
        if (from.isXmm()) as_.vmovaps(target, floatRegister(from));
        else if (from.isConstant() && from.number == 0) as_.vxorps(target, target, target);
        else as_.emit(isWide(to.type) ? InstId::kIdVmovq : InstId::kIdVmovd, target, inRegisterOrMemory(from, rax));
        return;
    }
    const Gp target = integerRegister(to);
    if (from.isXmm()) as_.emit(isWide(to.type) ? InstId::kIdVmovq : InstId::kIdVmovd, target, floatRegister(from));
    else if (from.isConstant()) as_.mov(target, isWide(to.type) ? from.number : static_cast<U32>(from.number));
    else if (from.kind == Kind::FrameAddress) as_.lea(target.r64(), frameMemory(from));
    else as_.emit(InstId::kIdMov, target, inRegisterOrMemory(from, rax));
}

void Emitter::moveAll(std::vector<Move> moves) {
    std::erase_if(moves, [](const Move& step) { return step.to == step.from; });
    ir::orderMoves(
        function_.graph, moves, [&](const Move& step) { move(step.to, step.from); },
        [&](const Move& step) {
            const ValueType type = std::ranges::find(moves, step.to, &Move::from)->from.type;
            move(Location::of(kScratchFloat, type), step.to);
            return Location::of(kScratchFloat, type);
        });
}

Mem Emitter::literal(U64 bits, std::uint32_t size) {
    const auto [found, isNew] = literals_.try_emplace(bits);
    if (isNew) found->second = as_.newLabel();
    return x86::ptr(found->second, 0, size);
}

Mem Emitter::addressOfCell(std::uint32_t offset) {
    return x86::qword_ptr(cellLiterals_.emplace_back(offset, as_.newLabel()).second);
}

void Emitter::emitLiterals(const vm::Code& code) {
    as_.align(asmjit::AlignMode::kData, 8);
    for (const auto& [offset, label] : cellLiterals_) {
        as_.bind(label);
        as_.embedUInt64(reinterpret_cast<U64>(code.instructions() + offset));
    }
    for (const auto& [bits, label] : literals_) {
        as_.bind(label);
        as_.embedUInt64(bits);
    }
    for (const auto& [table, targets] : jumpTables_) {
        as_.bind(table);
        for (const Label& target : targets) as_.embedUInt64(reinterpret_cast<U64>(as_.addressOf(target)));
    }
    // A packed operation reads eight bytes past its scalar mask.
    as_.embedUInt64(0);
}

} // namespace codicil::jit::x86_64
