#include "jit/asmjit_assembler.h"

// Debian leaves out <asmjit/a64.h>.
#include <asmjit/arm/a64assembler.h>

namespace codicil::jit {
namespace {

namespace a64 = asmjit::a64;
using Inst = a64::Inst;

constexpr Registers kArmRegisters = {.arguments = {0, 1, 2, 3, 4, 5, 6, 7},
                                     .results = {0, 1},
                                     .resultAddress = 8,
                                     .stack = a64::Gp::kIdSp,
                                     .scratch = {9, 10, 11, 12, 13}};

a64::Gp gpr(Register id, std::uint32_t width = 8) { return width == 8 ? a64::Gp(a64::x(id)) : a64::w(id); }
a64::Vec vector(unsigned id, std::uint32_t width) { return width == 8 ? a64::Vec(a64::d(id)) : a64::s(id); }
a64::Mem memory(Address address) { return a64::ptr(a64::x(address.base), address.offset); }

class AArch64Assembler final : public AsmjitAssembler<a64::Assembler> {
public:
    AArch64Assembler() : AsmjitAssembler(asmjit::Arch::kAArch64) {}

    [[nodiscard]] const Registers& registers() const override { return kArmRegisters; }

    void enterFrame(std::uint32_t bytes) override {
        emit_.stp(a64::x29, a64::x30, a64::ptr_pre(a64::sp, -16));
        emit_.mov(a64::x29, a64::sp);
        emit_.sub(a64::sp, a64::sp, bytes);
    }
    void leaveFrame() override {
        emit_.mov(a64::sp, a64::x29);
        emit_.ldp(a64::x29, a64::x30, a64::ptr_post(a64::sp, 16));
    }
    void ret() override { emit_.ret(a64::x30); }
    void call(Register target) override { emit_.blr(gpr(target)); }
    /// Where branch targets are checked, only x16 and x17 may jump to the start of a function.
    void jump(Register target) override {
        emit_.mov(a64::x16, gpr(target));
        emit_.br(a64::x16);
    }

    void branchOnZero(Register value, bool ifZero, Label target) override {
        emit_.emit(ifZero ? Inst::kIdCbz : Inst::kIdCbnz, gpr(value), asmjit::Label(target));
    }
    void branchIfDifferent(Register a, Register b, Label target) override {
        emit_.cmp(gpr(a), gpr(b));
        emit_.b_ne(asmjit::Label(target));
    }

    void load(Register to, Address from, std::uint32_t width, bool isSigned) override {
        const Inst::Id narrow =
            width == 1 ? (isSigned ? Inst::kIdLdrsb : Inst::kIdLdrb) : (isSigned ? Inst::kIdLdrsh : Inst::kIdLdrh);
        emit_.emit(width >= 4 ? Inst::kIdLdr : narrow, gpr(to, width), memory(from));
    }
    void store(Address to, Register from, std::uint32_t width) override {
        emit_.emit(width == 1   ? Inst::kIdStrb
                   : width == 2 ? Inst::kIdStrh
                                : Inst::kIdStr,
                   gpr(from, width), memory(to));
    }
    void loadFloat(unsigned to, Address from, std::uint32_t width) override {
        emit_.ldr(vector(to, width), memory(from));
    }
    void storeFloat(Address to, unsigned from, std::uint32_t width) override {
        emit_.str(vector(from, width), memory(to));
    }

    void move(Register to, Register from, std::uint32_t width, bool isSigned) override {
        const Inst::Id narrow =
            width == 1 ? (isSigned ? Inst::kIdSxtb : Inst::kIdUxtb) : (isSigned ? Inst::kIdSxth : Inst::kIdUxth);
        emit_.emit(width >= 4 ? Inst::kIdMov : narrow, gpr(to, width), gpr(from, width));
    }
    void moveFloatBits(Register to, unsigned from, std::uint32_t width) override {
        emit_.fmov(gpr(to, width), vector(from, width));
    }
    void moveConstant(Register to, std::uint64_t value) override { emit_.mov(gpr(to), value); }
    void moveAddress(Register to, Address address) override { emit_.add(gpr(to), gpr(address.base), address.offset); }
    void moveIndex(Register to, Register from) override { emit_.sxtw(gpr(to), gpr(from, 4)); }

    void add(Register to, Register from) override { emit_.add(gpr(to), gpr(to), gpr(from)); }
    void mask(Register to, Register from) override { emit_.and_(gpr(to), gpr(to), gpr(from)); }
    void shiftLeft(Register value, unsigned bits) override { emit_.lsl(gpr(value), gpr(value), bits); }
    void normalizeBool(Register value) override {
        emit_.cmp(gpr(value), 0);
        emit_.cset(gpr(value, 4), asmjit::Imm(a64::CondCode::kNE));
    }
};

} // namespace

std::unique_ptr<PortableAssembler> makeAArch64Assembler() { return std::make_unique<AArch64Assembler>(); }

} // namespace codicil::jit
