// The few operations that a trampoline needs, so that its logic is written once for every architecture.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace codicil::jit {

/// A general register, by its hardware number.
using Register = unsigned;

struct Address {
    Register base;
    std::int32_t offset = 0; ///< From 0 to 4095, and a multiple of the width that is accessed.

    Address operator+(std::size_t bytes) const { return {base, offset + static_cast<std::int32_t>(bytes)}; }
};

/// None is callee-saved.
struct Registers {
    std::array<Register, 8> arguments;
    std::array<Register, 2> results;
    Register resultAddress; ///< For a struct that is returned in memory.
    Register stack;
    /// None is among the first four arguments. The first three carry no argument, and only the third a result.
    std::array<Register, 5> scratch;
};

/// A width is in bytes. What is narrower than four is extended to four, and what is narrower than eight has zeros
/// above.
class PortableAssembler {
public:
    using Label = std::uint32_t;

    virtual ~PortableAssembler() = default;
    [[nodiscard]] virtual const Registers& registers() const = 0;

    /// Makes the frame that UnwindRecord describes. `bytes` is a multiple of 16.
    virtual void enterFrame(std::uint32_t bytes) = 0;
    virtual void leaveFrame() = 0;
    virtual void ret() = 0;
    virtual void call(Register target) = 0;
    virtual void jump(Register target) = 0;

    virtual Label newLabel() = 0;
    virtual void bind(Label label) = 0;
    virtual void branchOnZero(Register value, bool ifZero, Label target) = 0;
    virtual void branchIfDifferent(Register a, Register b, Label target) = 0;

    virtual void load(Register to, Address from, std::uint32_t width = 8, bool isSigned = false) = 0;
    virtual void store(Address to, Register from, std::uint32_t width = 8) = 0;
    virtual void loadFloat(unsigned to, Address from, std::uint32_t width) = 0;
    virtual void storeFloat(Address to, unsigned from, std::uint32_t width) = 0;

    virtual void move(Register to, Register from, std::uint32_t width = 8, bool isSigned = false) = 0;
    virtual void moveFloatBits(Register to, unsigned from, std::uint32_t width) = 0;
    virtual void moveConstant(Register to, std::uint64_t value) = 0;
    virtual void moveAddress(Register to, Address address) = 0;
    /// Sign-extends the low four bytes of `from`.
    virtual void moveIndex(Register to, Register from) = 0;

    virtual void add(Register to, Register from) = 0;
    virtual void mask(Register to, Register from) = 0;
    virtual void shiftLeft(Register value, unsigned bits) = 0;
    /// Makes it 1 unless it is 0.
    virtual void normalizeBool(Register value) = 0;

    /// Position-independent code. Empty if an instruction could not be encoded.
    virtual std::vector<std::byte> finish() = 0;
};

std::unique_ptr<PortableAssembler> makeX86Assembler();
std::unique_ptr<PortableAssembler> makeAArch64Assembler();

} // namespace codicil::jit
