// Gives each value one register for its whole life, or else a place in the frame. The values that gain most choose
// first. A register that a call would change is saved before it and loaded again when it is next needed, so a call on a
// cold path costs the hot one nothing.
#pragma once

#include "jit/compiler/lir.h"

namespace codicil::jit {

/// Integer and floating-point registers are numbered together.
using RegisterId = std::uint8_t;
inline constexpr RegisterId kNoRegister = 0xFF;
inline constexpr std::size_t kMaxRegisters = 64;

struct RegisterFile {
    /// Each in order of preference.
    std::span<const RegisterId> volatileIntegers, preservedIntegers, floats;
    /// By slot.
    std::span<const RegisterId, kRegisterSlots> integerArguments, floatArguments;

    [[nodiscard]] RegisterId argument(std::uint32_t slot, ValueType type) const {
        return (isFloat(type) ? floatArguments : integerArguments)[slot];
    }
    [[nodiscard]] bool survives(RegisterId id, Clobber clobber) const {
        return clobber == Clobber::None ||
               (clobber == Clobber::Volatile && std::ranges::count(preservedIntegers, id) != 0);
    }
};

/// The values that share one register and one place.
struct Variable {
    ir::Ranges ranges;
    ValueType type;
    RegisterId id = kNoRegister;
    bool isSavedAtBirth = false; ///< Its place always holds it, so calls need not save it.
    std::uint32_t place = 0;     ///< In the frame, if it has no register or lives across a call.

    [[nodiscard]] bool isLiveAt(std::uint32_t position) const;
};

struct Allocation {
    std::vector<Variable> variables;
    std::vector<std::uint32_t> variableOfValue;
    std::vector<ir::Range> extents; ///< Of each block. Its nodes read at every second position after the first.
    /// For each node that clobbers, in order: the variables whose registers it changes, and that live on after it.
    std::vector<std::vector<std::uint32_t>> endangered;
    std::uint32_t resultPlace = 0; ///< Where a callee's scalar result goes when it comes by way of the interpreter.
    std::uint32_t windowOffset = 0;

    [[nodiscard]] const Variable& of(std::uint32_t value) const { return variables[variableOfValue[value]]; }
};

/// Also places the locals that the function uses. Fails with BadImage if the frame is too large.
Allocation allocate(Function& function, const RegisterFile& registers);

/// The slot in whose register the parameter arrives, if it does.
std::optional<std::uint32_t> registerSlotOf(const ir::Inst* parameter, std::span<const ValueType> slotTypes);
/// For each of the first slots, the type of the scalar argument in it, or Void.
std::array<ValueType, kRegisterSlots> registerSlotTypesOf(vm::Method* method);

inline bool travelsInRegister(const ir::Piece& piece) {
    return piece.isWhole && piece.offset < kRegisterSlots * ir::kSlotSize;
}

} // namespace codicil::jit
