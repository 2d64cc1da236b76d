#include "jit/asmjit_assembler.h"

#include <asmjit/x86.h>

namespace codicil::jit {
namespace {

namespace x86 = asmjit::x86;

constexpr Registers kX86Registers = {
    .arguments = {x86::Gp::kIdDi, x86::Gp::kIdSi, x86::Gp::kIdDx, x86::Gp::kIdCx, x86::Gp::kIdR8, x86::Gp::kIdR9},
    .results = {x86::Gp::kIdAx, x86::Gp::kIdDx},
    .resultAddress = x86::Gp::kIdDi,
    .stack = x86::Gp::kIdSp,
    .scratch = {x86::Gp::kIdR10, x86::Gp::kIdR11, x86::Gp::kIdAx, x86::Gp::kIdR8, x86::Gp::kIdR9}};

x86::Gp sized(Register id, std::uint32_t width = 8) {
    if (width <= 2) return width == 1 ? x86::Gp(x86::gpb_lo(id)) : x86::gpw(id);
    return width == 4 ? x86::Gp(x86::gpd(id)) : x86::gpq(id);
}

x86::Mem memory(Address address, std::uint32_t width) {
    return x86::ptr(x86::gpq(address.base), address.offset, width);
}

class X86Assembler final : public AsmjitAssembler<x86::Assembler> {
public:
    X86Assembler() : AsmjitAssembler(asmjit::Arch::kX64) {}

    [[nodiscard]] const Registers& registers() const override { return kX86Registers; }

    void enterFrame(std::uint32_t bytes) override {
        emit_.push(x86::rbp);
        emit_.mov(x86::rbp, x86::rsp);
        emit_.sub(x86::rsp, bytes);
    }
    void leaveFrame() override { emit_.leave(); }
    void ret() override { emit_.ret(); }
    void call(Register target) override { emit_.call(sized(target)); }
    void jump(Register target) override { emit_.jmp(sized(target)); }

    void branchOnZero(Register value, bool ifZero, Label target) override {
        emit_.test(sized(value), sized(value));
        emit_.j(ifZero ? x86::CondCode::kZ : x86::CondCode::kNZ, asmjit::Label(target));
    }
    void branchIfDifferent(Register a, Register b, Label target) override {
        emit_.cmp(sized(a), sized(b));
        emit_.jne(asmjit::Label(target));
    }

    void load(Register to, Address from, std::uint32_t width, bool isSigned) override {
        extend(to, memory(from, width), width, isSigned);
    }
    void store(Address to, Register from, std::uint32_t width) override {
        emit_.mov(memory(to, width), sized(from, width));
    }
    void loadFloat(unsigned to, Address from, std::uint32_t width) override {
        emit_.emit(floatMove(width), x86::xmm(to), memory(from, width));
    }
    void storeFloat(Address to, unsigned from, std::uint32_t width) override {
        emit_.emit(floatMove(width), memory(to, width), x86::xmm(from));
    }

    void move(Register to, Register from, std::uint32_t width, bool isSigned) override {
        extend(to, sized(from, width), width, isSigned);
    }
    void moveFloatBits(Register to, unsigned from, std::uint32_t width) override {
        emit_.emit(floatMove(width), sized(to, width), x86::xmm(from));
    }
    void moveConstant(Register to, std::uint64_t value) override { emit_.mov(sized(to), value); }
    void moveAddress(Register to, Address address) override { emit_.lea(sized(to), memory(address, 0)); }
    void moveIndex(Register to, Register from) override { emit_.movsxd(sized(to), sized(from, 4)); }

    void add(Register to, Register from) override { emit_.add(sized(to), sized(from)); }
    void mask(Register to, Register from) override { emit_.and_(sized(to), sized(from)); }
    void shiftLeft(Register value, unsigned bits) override { emit_.shl(sized(value), bits); }
    void normalizeBool(Register value) override {
        emit_.test(sized(value), sized(value));
        emit_.setnz(sized(value, 1));
        move(value, value, 1, false);
    }

private:
    static asmjit::InstId floatMove(std::uint32_t width) {
        return width == 4 ? x86::Inst::kIdMovd : x86::Inst::kIdMovq;
    }

    void extend(Register to, const asmjit::Operand& from, std::uint32_t width, bool isSigned) {
        if (width >= 4) emit_.emit(x86::Inst::kIdMov, sized(to, width), from);
        else emit_.emit(isSigned ? x86::Inst::kIdMovsx : x86::Inst::kIdMovzx, sized(to, 4), from);
    }
};

} // namespace

std::unique_ptr<PortableAssembler> makeX86Assembler() { return std::make_unique<X86Assembler>(); }

} // namespace codicil::jit
