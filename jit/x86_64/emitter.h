// Writes the machine code of one method. An I32 in a register is always zero-extended.
#pragma once

#include "jit/compiler/code_record.h"
#include "jit/compiler/slow_paths.h"
#include "jit/x86_64/assembler.h"

#include <functional>
#include <map>

namespace codicil::binding {
struct Binding;
struct CallPlan;
} // namespace codicil::binding

namespace codicil::jit::x86_64 {

using InstId = x86::Inst::Id;
using x86::CondCode;

/// Where a value is just now.
struct Location {
    enum class Kind : std::uint8_t { None, Register, Frame, Constant, FrameAddress };

    Kind kind = Kind::None;
    ValueType type = ValueType::I64;
    I64 number = 0; ///< A RegisterId, an offset from the frame, or the constant.

    /// The type takes no part.
    bool operator==(const Location& other) const { return kind == other.kind && number == other.number; }

    static Location of(const Gp& reg, ValueType type = ValueType::I64) { return {Kind::Register, type, reg.id()}; }
    static Location of(const Xmm& reg, ValueType type) { return {Kind::Register, type, kFirstFloat + reg.id()}; }
    static Location constant(I64 value) { return {Kind::Constant, ValueType::I64, value}; }
    static Location pointer(const void* address) { return constant(reinterpret_cast<I64>(address)); }
    static Location inFrame(std::uint32_t offset, ValueType type) { return {Kind::Frame, type, offset}; }

    [[nodiscard]] bool isInteger() const { return kind == Kind::Register && number < kFirstFloat; }
    [[nodiscard]] bool isXmm() const { return kind == Kind::Register && number >= kFirstFloat; }
    [[nodiscard]] bool isConstant() const { return kind == Kind::Constant; }
    [[nodiscard]] bool isImmediate() const { return isConstant() && number == static_cast<I32>(number); }
};

inline bool isWide(ValueType type) { return type == ValueType::I64 || type == ValueType::F64; }
inline Gp sized(const Gp& reg, ValueType type) { return isWide(type) ? Gp(reg.r64()) : Gp(reg.r32()); }

class Emitter {
public:
    explicit Emitter(const Job& job);
    const vm::Code* run();

private:
    struct Move {
        Location to, from;
    };

    // emit_values.cpp: locations and moves.
    [[nodiscard]] Location locate(const Operand& operand) const;
    [[nodiscard]] Location input(std::size_t index) const { return locate(node_->inputs[index]); }
    static Location homeOf(const Variable& variable);
    /// Nowhere, if it is not used.
    [[nodiscard]] Location result() const;
    /// These load the value into `scratch` only if it is not usable where it is.
    Gp inRegister(Location value, const Gp& scratch);
    Xmm inRegister(Location value, const Xmm& scratch);
    asmjit::Operand inRegisterOrMemory(Location value, const Gp& scratch);
    asmjit::Operand asSource(Location value, const Gp& scratch);
    asmjit::Operand asFloatSource(Location value);
    /// The result's own register if it has one, else scratch. setResult() must follow.
    [[nodiscard]] Gp resultRegister() const;
    [[nodiscard]] Xmm resultFloatRegister() const;
    void setResult(const Gp& value) { move(result(), Location::of(value)); }
    void setResult(const Xmm& value) { move(result(), Location::of(value, result().type)); }
    /// It keeps the flags. From memory to memory it uses rax.
    void move(Location to, Location from);
    void store(Mem to, Location value, std::uint32_t size, const Gp& scratch);
    void moveAll(std::vector<Move> moves);
    Mem literal(U64 bits, std::uint32_t size = 8);
    Mem literal(const void* address) { return literal(reinterpret_cast<U64>(address)); }
    Mem addressOfCell(std::uint32_t offset);
    void emitLiterals(const vm::Code& code);

    // emitter.cpp: blocks, and what lies out of line.
    void emitEntry();
    void receiveParameters(std::span<const ValueType> slotTypes);
    [[nodiscard]] std::size_t nextEmitted(std::size_t index) const;
    /// Its label, and its poll.
    void emitBlockStart(std::size_t index);
    void emitBlock(std::size_t index, std::size_t following);
    void emitNode();
    void emitOperation();
    void emitTerminator();
    void reload(std::size_t id);
    void emitBranch();
    void emitSwitch();
    [[nodiscard]] std::vector<Move> movesOnEdge(const ir::Block* from, const ir::Block* to) const;
    [[nodiscard]] std::size_t destination(const ir::Block* block) const;
    Label labelOfEdge(const ir::Block* to);
    void takeEdge(const ir::Block* to);
    /// The label of code that is emitted after all blocks. It must have read its locations beforehand.
    Label outOfLine(std::function<void()> emit);
    Label faultLabel(vm::Fault fault);
    std::uint32_t newCell() { return record_.addCell(block_, node_->inst->site); }
    /// Keeps every register but rax, which gets the result, and rdx.
    void callKeepingRegisters(SlowPath path, std::uint32_t cell, std::span<const Location> arguments);
    /// Out of line, calls `path` and then goes to `after`.
    Label slowPathLabel(SlowPath path, std::vector<Location> arguments, const Label& after, Location output = {});
    void callAndLeave(SlowPath path, const std::vector<Location>& arguments);

    // unroll.cpp
    /// The blocks from a loop's header to one that jumps back to it.
    struct ShortLoop {
        std::size_t last = 0;
        std::size_t extraCopies = 0;
    };
    [[nodiscard]] ShortLoop shortLoopAt(std::size_t header) const;
    /// Emits all copies of the loop but the last.
    void unrollIfShort(std::size_t header);

    // emit_numbers.cpp
    bool emitIntegerOperation();
    bool emitFloatOperation();
    bool emitConversion();
    void emitTwoAddress(InstId instruction, std::optional<CondCode> overflow = {});
    void emitShift(InstId byConstant, InstId byRegister);
    void emitDivision(bool isSigned, bool wantsRemainder);
    void divideByConstant(Location dividend, I64 divisor, bool isSigned);
    void emitMinimumOrMaximum(bool isMinimum);
    void emitTruncation();
    void emitMathInstruction();
    void emitFromInteger(bool isUnsigned);
    /// Compares the node's inputs. A floating-point Eq or Ne also depends on the parity flag.
    CondCode emitComparison(vm::Condition condition);
    void emitCompare();
    Label evaluatedSlowly(const Label& after);

    // emit_memory.cpp
    bool emitMemoryOperation();
    /// It may use both scratch registers, but the address depends on rdx alone.
    Mem addressFrom(Location base, Location index, std::uint32_t scale, I32 offset);
    Mem addressFrom(Location base, I32 offset, const Gp& scratch);
    Mem nodeAddress() { return addressFrom(input(0), input(1), node_->scale, node_->offset); }
    void emitLoad();
    void emitElementAddress();
    void dirtyCard(const Mem& address, bool mayLieOutside);
    void recordStoreInObject(Location object, Location index, std::uint32_t scale, I32 offset);
    void copyBytes(const Mem& to, const Mem& from, std::uint32_t size);
    void zeroBytes(const Mem& to, std::uint32_t size);
    void emitCopy();
    void checkNull(Location address);
    void checkRange(Location index, const asmjit::Operand& length);
    void emitGridPosition();

    // emit_objects.cpp
    bool emitObjectOperation();
    void emitAllocation();
    void emitTypeTest();
    void emitStoreReference();
    /// Leaves the entry's address in rdx.
    void probeLookupCache(Location object, const void* key, const Label& miss);
    /// The same for the type in rax.
    void probeLookupCache(Location key, const Label& miss);

    // emit_calls.cpp
    void emitScriptCall();
    void emitTailCall();
    void emitReturn();
    void emitNativeCall();
    void emitCallOfSlowPath();
    void storeArguments(bool skipsRegisters);
    /// Makes the moves, brings the domain's registers up to date, and leaves its address in rdi.
    void publishRegisters(std::uint32_t cell, std::vector<Move> moves);
    void publishThrough(const Gp& domain, std::uint32_t cell);
    /// Leaves the domain's address in rcx.
    void reloadCountdown();
    void emitHostCall(const binding::Binding& binding);
    void callHostDirectly(const binding::Binding& binding, const binding::CallPlan& plan, const Label& declined);
    Location resolveHandle(const binding::Binding& binding, std::size_t index, const Label& failed);
    void normalize(const Gp& value, TypeCode code);
    [[nodiscard]] Mem inWindow(std::uint32_t offset) const {
        return x86::ptr(kFrame, static_cast<I32>(allocation_.windowOffset + offset));
    }

    const Job& job_;
    vm::Domain& domain_;
    Function& function_;
    const Allocation& allocation_;
    Assembler as_;
    CodeRecord record_;

    std::vector<Label> labels_; ///< Of each block.
    std::vector<bool> isSkipped_;
    std::deque<std::pair<Label, std::function<void()>>> outOfLine_;
    std::map<std::tuple<const ir::Region*, std::uint32_t, std::uint32_t, vm::Fault>, Label> faults_;
    std::map<U64, Label> literals_;
    std::vector<std::pair<std::uint32_t, Label>> cellLiterals_;
    std::vector<std::pair<Label, std::vector<Label>>> jumpTables_;
    struct Entrance {
        std::uint32_t cell;
        const void* handler;
        Label target;
    };
    std::vector<Entrance> entrances_;

    const ir::Block* block_ = nullptr;
    std::size_t following_ = 0; ///< The block that comes next.
    const Node* node_ = nullptr;
    std::size_t callCount_ = 0;
    /// For each register, the variable that a call has left in its place in the frame, if any.
    std::array<const Variable*, 2 * kFirstFloat> evicted_{};
};

} // namespace codicil::jit::x86_64
