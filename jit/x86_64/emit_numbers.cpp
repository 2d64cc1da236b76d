// Arithmetic, comparisons and conversions. Only the common cases are in line: the edges, such as a NaN or a divisor of
// minus one, are left to the definitions that the interpreter runs.
#include "jit/x86_64/emitter.h"

namespace codicil::jit::x86_64 {

using ir::Op;
using vm::Condition, vm::Fault;

Label Emitter::evaluatedSlowly(const Label& after) {
    std::vector<Location> operands;
    for (const Operand& operand : node_->inputs) operands.push_back(locate(operand));
    return slowPathLabel(slow::evaluate(node_->inst->op), std::move(operands), after, result());
}

void Emitter::emitTwoAddress(InstId instruction, std::optional<CondCode> overflow) {
    Location a = input(0), b = input(1);
    if (instruction != InstId::kIdSub && (b == result() || a.isConstant())) std::swap(a, b);
    const Gp target = b == result() && a != b ? sized(rax, a.type) : resultRegister();
    const bool adds = instruction == InstId::kIdAdd && !overflow;
    if (adds && a.isInteger() && a != result() && (b.isImmediate() || b.isInteger())) {
        const Gp base = inRegister(a, rax).r64();
        as_.lea(target,
                b.isInteger() ? x86::ptr(base, inRegister(b, rdx).r64()) : x86::ptr(base, static_cast<I32>(b.number)));
    } else if (instruction == InstId::kIdImul && b.isImmediate()) {
        as_.emit(instruction, target, inRegisterOrMemory(a, rdx), asmjit::Imm(b.number));
    } else if (a == result() && a.kind == Location::Kind::Frame && instruction != InstId::kIdImul && !overflow) {
        as_.emit(instruction, inRegisterOrMemory(a, rax), b.isImmediate() ? asSource(b, rdx) : inRegister(b, rdx));
        return;
    } else {
        move(Location::of(target, a.type), a);
        as_.emit(instruction, target, asSource(b, rdx));
    }
    if (overflow) as_.j(*overflow, faultLabel(Fault::Overflow));
    setResult(target);
}

void Emitter::emitShift(InstId byConstant, InstId byRegister) {
    const Location value = input(0), count = input(1);
    const Gp target = resultRegister();
    if (count.isConstant()) {
        move(Location::of(target, value.type), value);
        as_.emit(byConstant, target, asmjit::Imm(count.number & (isWide(value.type) ? 63 : 31)));
    } else {
        as_.emit(byRegister, target, inRegisterOrMemory(value, rax), sized(inRegister(count, rdx), value.type));
    }
    setResult(target);
}

/// Leaves the quotient in rdx. The divisor is at least 2 (Granlund and Montgomery, 1994).
void Emitter::divideByConstant(Location dividend, I64 divisor, bool isSigned) {
    using U128 = __uint128_t;
    const unsigned log = std::bit_width(static_cast<U64>(divisor) - 1);
    const bool isShort = !isWide(dividend.type);
    if (isShort && isSigned) as_.emit(InstId::kIdMovsxd, rax, inRegisterOrMemory(dividend, rax));
    else move(Location::of(rax, dividend.type), dividend);

    if (isShort && (!isSigned || divisor > 2)) {
        // With 64 bits of the reciprocal, no correction is needed but that of the sign.
        as_.emit(isSigned ? InstId::kIdImul : InstId::kIdMul, rdx, rax,
                 literal(static_cast<U64>((U128{1} << 64) / divisor) + 1));
    } else if (isShort) {
        as_.mov(rdx, rax);
        as_.shr(rax, 63);
        as_.add(rdx, rax);
        as_.sar(rdx, 1);
        return;
    } else if (isSigned) {
        as_.imul(rdx, rax, literal(static_cast<U64>((U128{1} << (63 + log)) / divisor) + 1));
        as_.emit(InstId::kIdAdd, rdx, inRegisterOrMemory(dividend, rax));
        as_.sar(rdx, log - 1);
    } else {
        as_.mul(rdx, rax, literal(static_cast<U64>((((U128{1} << log) - divisor) << 64) / divisor) + 1));
        move(Location::of(rax), dividend);
        as_.sub(rax, rdx);
        as_.shr(rax, 1);
        as_.add(rdx, rax);
        as_.shr(rdx, log - 1);
    }
    if (!isSigned) return;
    move(Location::of(rax, dividend.type), dividend);
    as_.shr(sized(rax, dividend.type), isShort ? 31 : 63);
    as_.add(rdx, rax);
}

void Emitter::emitDivision(bool isSigned, bool wantsRemainder) {
    const Location a = input(0), b = input(1);
    const Gp low = sized(rax, a.type), high = sized(rdx, a.type);
    if (b.isConstant() && b.number >= 2) {
        divideByConstant(a, b.number, isSigned);
        if (!wantsRemainder) return setResult(high);
        as_.emit(InstId::kIdImul, high, asSource(b, rax));
        move(Location::of(rax, a.type), a);
        as_.sub(low, high);
        return setResult(low);
    }
    const Label done = as_.newLabel(), slowly = evaluatedSlowly(done);
    // Zero, and for a signed division minus one, may fault.
    move(Location::of(rax, a.type), b);
    as_.add(low, 1);
    as_.cmp(low, 1);
    as_.j(isSigned ? CondCode::kBE : CondCode::kE, slowly);
    if (b.kind == Location::Kind::FrameAddress) as_.jmp(slowly);
    const asmjit::Operand divisor = inRegisterOrMemory(b, rax);
    move(Location::of(rax, a.type), a);
    if (isSigned) as_.emit(isWide(a.type) ? InstId::kIdCqo : InstId::kIdCdq, high, low);
    else as_.xor_(edx, edx);
    as_.emit(isSigned ? InstId::kIdIdiv : InstId::kIdDiv, high, low, divisor);
    setResult(wantsRemainder ? high : low);
    as_.bind(done);
}

bool Emitter::emitIntegerOperation() {
    const auto unary = [&](InstId instruction, bool isInPlace) {
        const Gp target = sized(resultRegister(), input(0).type);
        if (isInPlace) move(Location::of(target, input(0).type), input(0));
        if (isInPlace) as_.emit(instruction, target);
        else as_.emit(instruction, target, inRegisterOrMemory(input(0), rax));
        setResult(target);
    };
    const auto choose = [&](InstId replacesIf) {
        const Gp low = sized(rax, input(0).type);
        const asmjit::Operand other = inRegisterOrMemory(input(1), rdx);
        move(Location::of(rax, input(0).type), input(0));
        as_.emit(InstId::kIdCmp, low, other);
        as_.emit(replacesIf, low, other);
        setResult(low);
    };
    const auto multiplyWide = [&] {
        move(Location::of(rax, input(0).type), input(0));
        as_.emit(InstId::kIdMul, sized(rdx, input(0).type), sized(rax, input(0).type),
                 inRegisterOrMemory(input(1), rdx));
    };
    // clang-format off
    switch (node_->inst->op) {
    case Op::AddI32: case Op::AddI64: emitTwoAddress(InstId::kIdAdd); break;
    case Op::SubI32: case Op::SubI64: emitTwoAddress(InstId::kIdSub); break;
    case Op::MulI32: case Op::MulI64: emitTwoAddress(InstId::kIdImul); break;
    case Op::AndI32: case Op::AndI64: emitTwoAddress(InstId::kIdAnd); break;
    case Op::OrI32: case Op::OrI64: emitTwoAddress(InstId::kIdOr); break;
    case Op::XorI32: case Op::XorI64: emitTwoAddress(InstId::kIdXor); break;
    case Op::CheckedAddI32: case Op::CheckedAddI64: emitTwoAddress(InstId::kIdAdd, CondCode::kO); break;
    case Op::CheckedAddU32: case Op::CheckedAddU64: emitTwoAddress(InstId::kIdAdd, CondCode::kC); break;
    case Op::CheckedSubI32: case Op::CheckedSubI64: emitTwoAddress(InstId::kIdSub, CondCode::kO); break;
    case Op::CheckedSubU32: case Op::CheckedSubU64: emitTwoAddress(InstId::kIdSub, CondCode::kC); break;
    case Op::CheckedMulI32: case Op::CheckedMulI64: emitTwoAddress(InstId::kIdImul, CondCode::kO); break;
    case Op::ShlI32: case Op::ShlI64: emitShift(InstId::kIdShl, InstId::kIdShlx); break;
    case Op::ShrI32: case Op::ShrI64: emitShift(InstId::kIdSar, InstId::kIdSarx); break;
    case Op::ShrU32: case Op::ShrU64: emitShift(InstId::kIdShr, InstId::kIdShrx); break;
    case Op::DivI32: case Op::DivI64: emitDivision(true, false); break;
    case Op::DivU32: case Op::DivU64: emitDivision(false, false); break;
    case Op::RemI32: case Op::RemI64: emitDivision(true, true); break;
    case Op::RemU32: case Op::RemU64: emitDivision(false, true); break;
    case Op::MinI32: case Op::MinI64: choose(InstId::kIdCmovg); break;
    case Op::MaxI32: case Op::MaxI64: choose(InstId::kIdCmovl); break;
    case Op::NegI32: case Op::NegI64: unary(InstId::kIdNeg, true); break;
    case Op::NotI32: case Op::NotI64: unary(InstId::kIdNot, true); break;
    case Op::LeadingZerosI32: case Op::LeadingZerosI64: unary(InstId::kIdLzcnt, false); break;
    case Op::TrailingZerosI32: case Op::TrailingZerosI64: unary(InstId::kIdTzcnt, false); break;
    case Op::PopCountI32: case Op::PopCountI64: unary(InstId::kIdPopcnt, false); break;
    // clang-format on
    case Op::RotateLeftI32:
    case Op::RotateLeftI64:
        if (input(1).isConstant()) return emitShift(InstId::kIdRol, InstId::kIdNone), true;
        move(Location::of(rax, input(0).type), input(0));
        move(Location::of(rdx, ValueType::I32), input(1));
        as_.xchg(rdx, x86::rcx);
        as_.rol(sized(rax, input(0).type), x86::cl);
        as_.mov(x86::rcx, rdx);
        setResult(rax);
        break;
    case Op::CheckedMulU32:
    case Op::CheckedMulU64:
        multiplyWide();
        as_.jo(faultLabel(Fault::Overflow));
        setResult(rax);
        break;
    case Op::MulHighU64:
        multiplyWide();
        setResult(rdx);
        break;
    case Op::CheckAtMost:
        as_.j(emitComparison(Condition::GtUn), faultLabel(Fault::Overflow));
        move(result(), input(0));
        break;
    default: return false;
    }
    return true;
}

void Emitter::emitMinimumOrMaximum(bool isMinimum) {
    const bool isDouble = isWide(input(0).type);
    const Xmm a = inRegister(input(0), kScratchFloat), b = inRegister(input(1), kSecondScratchFloat),
              target = resultFloatRegister();
    const Label chosen = as_.newLabel(), done = as_.newLabel(), unordered = evaluatedSlowly(done);
    as_.emit(isDouble ? InstId::kIdVucomisd : InstId::kIdVucomiss, a, b);
    as_.je(outOfLine([=, this] {
        as_.jp(unordered);
        // They can differ only in the sign of zero.
        as_.emit(isMinimum ? InstId::kIdVorps : InstId::kIdVandps, target, a, b);
        as_.jmp(chosen);
    }));
    as_.emit(isMinimum ? (isDouble ? InstId::kIdVminsd : InstId::kIdVminss)
                       : (isDouble ? InstId::kIdVmaxsd : InstId::kIdVmaxss),
             target, a, b);
    as_.bind(chosen);
    setResult(target);
    as_.bind(done);
}

bool Emitter::emitFloatOperation() {
    const auto binary = [&](InstId instruction, Location b) {
        as_.emit(instruction, resultFloatRegister(), inRegister(input(0), kScratchFloat), asFloatSource(b));
        setResult(resultFloatRegister());
    };
    const auto masked = [&](InstId instruction, U64 mask) {
        as_.emit(instruction, resultFloatRegister(), inRegister(input(0), kScratchFloat), literal(mask, 16));
        setResult(resultFloatRegister());
    };
    // Taking the unused lanes from the operand spares a dependency on another register.
    const auto unary = [&](InstId instruction) {
        const Xmm operand = inRegister(input(0), kScratchFloat);
        as_.emit(instruction, resultFloatRegister(), operand, operand);
        setResult(resultFloatRegister());
    };
    switch (node_->inst->op) {
    case Op::AddF32: binary(InstId::kIdVaddss, input(1)); break;
    case Op::AddF64: binary(InstId::kIdVaddsd, input(1)); break;
    case Op::SubF32: binary(InstId::kIdVsubss, input(1)); break;
    case Op::SubF64: binary(InstId::kIdVsubsd, input(1)); break;
    case Op::MulF32: binary(InstId::kIdVmulss, input(1)); break;
    case Op::MulF64: binary(InstId::kIdVmulsd, input(1)); break;
    case Op::DivF32: binary(InstId::kIdVdivss, input(1)); break;
    case Op::DivF64: binary(InstId::kIdVdivsd, input(1)); break;
    case Op::MinF32:
    case Op::MinF64: emitMinimumOrMaximum(true); break;
    case Op::MaxF32:
    case Op::MaxF64: emitMinimumOrMaximum(false); break;
    case Op::NegF32: masked(InstId::kIdVxorps, U64{1} << 31); break;
    case Op::NegF64: masked(InstId::kIdVxorps, U64{1} << 63); break;
    case Op::AbsF32: masked(InstId::kIdVandps, INT32_MAX); break;
    case Op::AbsF64: masked(InstId::kIdVandps, INT64_MAX); break;
    case Op::SqrtF32: unary(InstId::kIdVsqrtss); break;
    case Op::SqrtF64: unary(InstId::kIdVsqrtsd); break;
    case Op::F32ToF64: unary(InstId::kIdVcvtss2sd); break;
    case Op::F64ToF32: unary(InstId::kIdVcvtsd2ss); break;
    default: return false;
    }
    return true;
}

void Emitter::emitMathInstruction() {
    constexpr int kRaisesNoInexact = 8;
    const bool isDouble = isWide(input(0).type);
    if (node_->form == kRounding) {
        const Xmm operand = inRegister(input(0), kScratchFloat);
        as_.emit(isDouble ? InstId::kIdVroundsd : InstId::kIdVroundss, resultFloatRegister(), operand, operand,
                 asmjit::Imm(node_->scale | kRaisesNoInexact));
        return setResult(resultFloatRegister());
    }
    move(Location::of(kScratchFloat, input(0).type), input(0));
    as_.emit(isDouble ? InstId::kIdVfmadd213sd : InstId::kIdVfmadd213ss, kScratchFloat,
             inRegister(input(1), kSecondScratchFloat), asFloatSource(input(2)));
    setResult(kScratchFloat);
}

/// The processor gives the least integer for all that does not fit.
void Emitter::emitTruncation() {
    const bool isUnsigned = node_->inst->op == Op::F64ToU32;
    const Gp integer = sized(rax, isUnsigned ? ValueType::I64 : result().type);
    const Label done = as_.newLabel();
    as_.emit(isWide(input(0).type) ? InstId::kIdVcvttsd2si : InstId::kIdVcvttss2si, integer, asFloatSource(input(0)));
    if (isUnsigned) as_.cmp(rax, literal(UINT32_MAX));
    else as_.cmp(integer, 1);
    as_.j(isUnsigned ? CondCode::kA : CondCode::kO, evaluatedSlowly(done));
    setResult(integer);
    as_.bind(done);
}

void Emitter::emitFromInteger(bool isUnsigned) {
    const bool isDouble = isWide(result().type);
    const InstId convert = isDouble ? InstId::kIdVcvtsi2sd : InstId::kIdVcvtsi2ss;
    const Gp integer = inRegister(input(0), rax);
    const Xmm target = resultFloatRegister();
    const Label converted = as_.newLabel();
    as_.vxorps(target, target, target);
    if (isUnsigned) {
        as_.test(integer, integer);
        as_.js(outOfLine([=, this] {
            // Halve it, and keep the lowest bit for the rounding.
            as_.mov(rdx, integer);
            as_.mov(rax, rdx);
            as_.shr(rax, 1);
            as_.and_(edx, 1);
            as_.or_(rax, rdx);
            as_.emit(convert, target, target, rax);
            as_.emit(isDouble ? InstId::kIdVaddsd : InstId::kIdVaddss, target, target, target);
            as_.jmp(converted);
        }));
    }
    as_.emit(convert, target, target, integer);
    as_.bind(converted);
    setResult(target);
}

bool Emitter::emitConversion() {
    const auto extend = [&](InstId instruction, std::uint32_t size) {
        const Gp source = inRegister(input(0), rax);
        as_.emit(instruction, resultRegister(), size == 1 ? Gp(source.r8()) : size == 2 ? Gp(source.r16()) : source);
        setResult(resultRegister());
    };
    // clang-format off
    switch (node_->inst->op) {
    case Op::ToI8: extend(InstId::kIdMovsx, 1); break;
    case Op::ToU8: extend(InstId::kIdMovzx, 1); break;
    case Op::ToI16: extend(InstId::kIdMovsx, 2); break;
    case Op::ToU16: extend(InstId::kIdMovzx, 2); break;
    case Op::SignExtend: extend(InstId::kIdMovsxd, 4); break;
    case Op::ZeroExtend: setResult(inRegister(input(0), resultRegister())); break;
    case Op::F32ToBits: case Op::F64ToBits: case Op::F32FromBits: case Op::F64FromBits: move(result(), input(0)); break;
    case Op::I32ToF32: case Op::I32ToF64: case Op::I64ToF32: case Op::I64ToF64: emitFromInteger(false); break;
    case Op::U64ToF32: case Op::U64ToF64: emitFromInteger(true); break;
    case Op::F32ToI32: case Op::F64ToI32: case Op::F64ToU32: case Op::F64ToI64: case Op::CheckedF64ToI64:
        emitTruncation();
        break;
    // clang-format on
    case Op::Truncate:
        as_.mov(resultRegister(), inRegister(input(0), rax).r32());
        setResult(resultRegister());
        break;
    case Op::ClampIndex:
        as_.mov(edx, UINT32_MAX);
        move(Location::of(rax), input(0));
        as_.cmp(rax, rdx);
        as_.cmova(eax, edx);
        setResult(eax);
        break;
    default: return false;
    }
    return true;
}

CondCode Emitter::emitComparison(Condition condition) {
    using enum CondCode;
    Location a = input(0), b = input(1);
    if (isFloat(a.type)) {
        // An unordered result sets the flags of "below" and of "equal".
        if (condition == Condition::Lt || condition == Condition::Le || condition >= Condition::GtUn) {
            std::swap(a, b);
            condition = mirrored(condition);
        }
        as_.emit(isWide(a.type) ? InstId::kIdVucomisd : InstId::kIdVucomiss, inRegister(a, kScratchFloat),
                 asFloatSource(b));
        return std::array{kE, kNE, kE, kE, kA, kAE, kB, kBE}[static_cast<std::size_t>(condition)];
    }
    if (node_->form == kOfObject) {
        as_.mov(rax, addressFrom(a, 0, rax));
        a = Location::of(rax);
    }
    if (a.isInteger() && b.isConstant() && b.number == 0) as_.test(inRegister(a, rax), inRegister(a, rax));
    else if (b.isImmediate() || b.isInteger()) as_.emit(InstId::kIdCmp, inRegisterOrMemory(a, rax), asSource(b, rdx));
    else as_.emit(InstId::kIdCmp, inRegister(a, rax), asSource(b, rdx));
    return std::array{kE, kNE, kL, kLE, kG, kGE, kB, kBE, kA, kAE}[static_cast<std::size_t>(condition)];
}

void Emitter::emitCompare() {
    const Condition condition = node_->inst->condition;
    as_.set(emitComparison(condition), x86::al);
    if (isFloat(node_->inputs[0].type) && condition <= Condition::Ne) {
        as_.set(condition == Condition::Eq ? CondCode::kNP : CondCode::kP, x86::dl);
        as_.emit(condition == Condition::Eq ? InstId::kIdAnd : InstId::kIdOr, x86::al, x86::dl);
    }
    as_.movzx(resultRegister(), x86::al);
    setResult(resultRegister());
}

} // namespace codicil::jit::x86_64
