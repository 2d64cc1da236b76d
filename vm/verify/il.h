// Decodes CIL (ECMA-335 Partition III), and finds the shape of a method's control flow.
#pragma once

#include "vm/types/type_system.h"

namespace codicil::vm {

// clang-format off
enum class Il : std::uint16_t {
    Nop, Break, Ldarg0, Ldarg3 = 0x05, Ldloc0, Ldloc3 = 0x09, Stloc0, Stloc3 = 0x0D, LdargS, LdargaS, StargS, LdlocS,
    LdlocaS, StlocS, Ldnull, LdcI4M1, LdcI4_0, LdcI4_8 = 0x1E, LdcI4S, LdcI4, LdcI8, LdcR4, LdcR8,
    Dup = 0x25, Pop, Jmp, Call, Calli, Ret, BrS, BltUnS = 0x37,
    Br, Brfalse, Brtrue, Beq, Bge, Bgt, Ble, Blt, BneUn, BgeUn, BgtUn, BleUn, BltUn, Switch,
    LdindI1, LdindRef = 0x50, StindRef, StindI1, StindR8 = 0x57,
    Add, Sub, Mul, Div, DivUn, Rem, RemUn, And, Or, Xor, Shl, Shr, ShrUn, Neg, Not,
    ConvI1, ConvI2, ConvI4, ConvI8, ConvR4, ConvR8, ConvU4, ConvU8,
    Callvirt, Cpobj, Ldobj, Ldstr, Newobj, Castclass, Isinst, ConvRUn,
    Unbox = 0x79, Throw, Ldfld, Ldflda, Stfld, Ldsfld, Ldsflda, Stsfld, Stobj, ConvOvfI1Un, ConvOvfUUn = 0x8B,
    Box, Newarr, Ldlen, Ldelema, LdelemI1, LdelemRef = 0x9A, StelemI, StelemI1, StelemR8 = 0xA1, StelemRef,
    Ldelem, Stelem, UnboxAny, ConvOvfI1 = 0xB3, ConvOvfU8 = 0xBA, Refanyval = 0xC2, Ckfinite, Mkrefany = 0xC6,
    Ldtoken = 0xD0, ConvU2, ConvU1, ConvI, ConvOvfI, ConvOvfU, AddOvf, AddOvfUn, MulOvf, MulOvfUn, SubOvf, SubOvfUn,
    Endfinally, Leave, LeaveS, StindI, ConvU,
    Arglist = 0xFE00, Ceq, Cgt, CgtUn, Clt, CltUn, Ldftn, Ldvirtftn, Ldarg = 0xFE09, Ldarga, Starg, Ldloc, Ldloca, Stloc,
    Localloc, Endfilter = 0xFE11, Unaligned, Volatile, Tail, Initobj, Constrained, Cpblk, Initblk, No, Rethrow,
    Sizeof = 0xFE1C, Refanytype, Readonly,
};
// clang-format on

constexpr bool isBetween(Il op, Il first, Il last) { return op >= first && op <= last; }
constexpr std::size_t distanceFrom(Il first, Il op) {
    return static_cast<std::size_t>(op) - static_cast<std::size_t>(first);
}

/// Whether control never passes on to the next instruction.
bool endsFlow(Il op);

/// What an ldind, stind, ldelem or stelem that names no type reads or writes.
ElementType accessedTypeOf(Il op);

/// One instruction. Short and implicit forms are decoded as their general ones, and branch targets are absolute.
struct IlInstruction {
    Il op;
    std::uint32_t next;   ///< The offset that follows it.
    std::int64_t operand; ///< For a switch, the number of targets.

    [[nodiscard]] Token token() const { return Token(static_cast<std::uint32_t>(operand)); }
};

/// A method body, scanned once for all of its instantiations.
struct IlBody {
    enum Mark : std::uint8_t {
        kInstruction = 1,
        kBlockStart = 2,
        kEntered = 4,      ///< Some edge leads to this block.
        kMerge = 8,        ///< More than one does.
        kLoopTarget = 16,  ///< One of them runs backward.
        kInLoop = 32,      ///< A backward edge spans this offset.
        kThrows = 64,      ///< The block ends in a throw.
        kUnverified = 128, ///< The instruction must not run.
    };
    enum Use : std::uint8_t { kStored = 1, kAddressTaken = 2 };
    /// An instruction that needs something that is missing, or that the policy does not allow.
    struct Gap {
        std::uint32_t offset;
        FailureKind kind;
        std::span<const char> message;
    };

    Bytes code;
    std::string_view file;
    Token locals;
    std::span<const ExceptionClause> clauses;
    std::span<std::uint8_t> marks; ///< By offset.
    std::span<const std::uint8_t> argumentUses;
    std::span<const std::uint8_t> localUses; ///< Both end at the last variable that has a Use.
    std::span<const Gap> gaps;               ///< Ascending.
    std::uint16_t maxStack;
    bool zeroesLocals;
    bool returns;
    bool hasBranch;
    bool hasLoop;
    bool hasLocalloc;

    [[nodiscard]] IlInstruction decode(std::uint32_t offset) const;
    [[nodiscard]] std::int64_t switchTarget(const IlInstruction& instruction, std::int64_t index) const;
    [[nodiscard]] bool has(std::uint32_t offset, Mark mark) const { return (marks[offset] & mark) != 0; }
};

/// Fails with BadImage if a branch or a clause points outside the code or into an instruction.
IlBody* scanBody(Module& module, std::uint32_t address);

/// Zero if the method has no IL.
std::uint32_t ilAddressOf(const Method* method);

} // namespace codicil::vm
