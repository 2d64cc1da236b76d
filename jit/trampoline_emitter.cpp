#include "jit/trampoline_emitter.h"

#include "binding/binding.h"
#include "binding/call_plan.h"
#include "binding/object_table.h"
#include "jit/portable_assembler.h"

#include <bit>

namespace codicil::jit {
namespace {

using binding::Architecture;
using binding::CallPlan;
using binding::CallRecord;
using binding::InstructionLayout;
using binding::Lineage;
using binding::Location;
using binding::NativeCall;
using binding::NativeType;
using binding::ObjectRecord;
using binding::Piece;
using binding::Shape;
using Form = NativeType::Form;

constexpr std::uint32_t kWordBytes = 8;
constexpr std::uint32_t kMaxFrameBytes = 4080;
constexpr std::size_t kMaxSlots = 255;

static_assert(std::has_single_bit(sizeof(ObjectRecord)) && offsetof(CallRecord, native) == 0);

bool isSigned(TypeCode code) { return code == TypeCode::Int8 || code == TypeCode::Int16; }

/// The part that both kinds of trampoline share: from slots to registers, and back.
class CallEmitter {
public:
    CallEmitter(PortableAssembler& assembler, const Shape& shape, CallPlan plan)
        : as(assembler), registers(assembler.registers()), shape(shape), temp(registers.scratch[2]),
          plan_(std::move(plan)), frameBytes_(plan_.stackBytes), staged_(shape.parameters.size()) {
        for (std::size_t i = 0; i < shape.parameters.size(); ++i)
            if (needsStaging(i)) staged_[i] = newLocal(shape.parameters[i].size);
        if (shape.result.form == Form::Struct) buffer_ = newLocal(), spill_ = newLocal();
    }

protected:
    ~CallEmitter() = default;

    /// May use `scratch` to compute the address.
    virtual Address slot(std::size_t index, Register scratch) = 0;
    virtual Address record(Register scratch) = 0;

    Address newLocal(std::uint32_t size = kWordBytes) {
        const Address local = Address{registers.stack} + frameBytes_;
        frameBytes_ += (size + kWordBytes - 1) / kWordBytes * kWordBytes;
        return local;
    }

    bool enterFrame() {
        if (frameBytes_ > kMaxFrameBytes || shape.slotCount() > kMaxSlots) return false;
        as.enterFrame((frameBytes_ + 15) / 16 * 16);
        return true;
    }

    /// Keeps scratch registers 0 and 1 until the call.
    void emitCall() {
        if (shape.result.form == Form::Struct) {
            as.load(temp, slot(shape.parameters.size(), temp));
            as.store(buffer_, temp);
        }
        // Memory first, while the argument registers are still free to use.
        for (std::size_t i = 0; i < shape.parameters.size(); ++i) passInMemory(i);
        for (std::size_t i = 0; i < shape.parameters.size(); ++i) passInRegisters(i);
        if (plan_.result.isIndirect) as.load(registers.resultAddress, buffer_);
        const Address native = record(temp);
        if (shape.hasState) as.load(registers.arguments[plan_.stateRegister], native + offsetof(NativeCall, state));
        as.load(temp, native + offsetof(NativeCall, address));
        as.call(temp);
    }

    /// Leaves the slot's payload in the first result register: a scalar widened, or the address of a struct's buffer.
    void collectResult() {
        const NativeType& type = shape.result;
        const Register payload = registers.results[0], buffer = registers.scratch[0];
        if (type.form != Form::Struct) {
            // The callee may leave anything in the bits above its result.
            if (plan_.result.pieces[0].isFloat) as.moveFloatBits(payload, 0, type.size);
            else if (type.size < kWordBytes) as.move(payload, payload, type.size, isSigned(type.code));
            return;
        }
        as.load(buffer, buffer_);
        for (const Piece& piece : plan_.result.isIndirect ? std::span<const Piece>() : plan_.result.pieces) {
            const Address to = Address{buffer} + piece.offset;
            if (piece.isFloat) {
                as.storeFloat(to, piece.index, piece.size);
            } else if (std::has_single_bit(piece.size)) {
                as.store(to, registers.results[piece.index], piece.size);
            } else {
                as.store(spill_, registers.results[piece.index]);
                copy(to, spill_, piece.size);
            }
        }
        as.move(payload, buffer);
    }

    /// The argument is taken from there, and not from its slot.
    Address stage(std::size_t index) { return *(staged_[index] = newLocal()); }

    PortableAssembler& as;
    const Registers& registers;
    const Shape& shape;
    const Register temp;

private:
    /// No load may pass the end of a struct, so one with a piece of an odd size is copied to the frame first.
    [[nodiscard]] bool needsStaging(std::size_t index) const {
        const Location& location = plan_.parameters[index];
        return location.isIndirect || (!location.pieces.empty() && !std::has_single_bit(location.pieces.back().size));
    }

    Address structAt(std::size_t index) {
        as.load(temp, slot(index, temp));
        return {temp};
    }

    void copy(Address to, Address from, std::uint32_t size) {
        for (std::uint32_t offset = 0, width = 0; offset < size; offset += width) {
            width = std::min(kWordBytes, std::bit_floor(size - offset));
            as.load(registers.scratch[3], from + offset, width);
            as.store(to + offset, registers.scratch[3], width);
        }
    }

    /// Extends to 32 bits by the type's sign, as a Clang-built callee expects.
    void loadWord(Register to, std::size_t index) {
        const NativeType& type = shape.parameters[index];
        if (plan_.parameters[index].isIndirect) return as.moveAddress(to, *staged_[index]);
        const Address from = staged_[index] ? *staged_[index] : slot(index, temp);
        if (type.code != TypeCode::Boolean) return as.load(to, from, type.size, isSigned(type.code));
        as.load(to, from, sizeof(std::int32_t));
        as.normalizeBool(to);
    }

    void passInMemory(std::size_t index) {
        const NativeType& type = shape.parameters[index];
        const Location& location = plan_.parameters[index];
        if (needsStaging(index)) copy(*staged_[index], structAt(index), type.size);
        if (!location.pieces.empty()) return;
        const Address to = Address{registers.stack} + location.stackOffset;
        if (type.form == Form::Struct && !location.isIndirect) return copy(to, structAt(index), type.size);
        loadWord(temp, index);
        as.store(to, temp);
    }

    void passInRegisters(std::size_t index) {
        const Location& location = plan_.parameters[index];
        if (location.pieces.empty()) return;
        const bool isStruct = shape.parameters[index].form == Form::Struct && !location.isIndirect;
        if (!isStruct && !location.pieces[0].isFloat)
            return loadWord(registers.arguments[location.pieces[0].index], index);
        const Address value = staged_[index] ? *staged_[index] : isStruct ? structAt(index) : slot(index, temp);
        for (const Piece& piece : location.pieces) {
            if (piece.isFloat) as.loadFloat(piece.index, value + piece.offset, piece.size);
            else as.load(registers.arguments[piece.index], value + piece.offset, std::bit_ceil(piece.size));
        }
    }

    CallPlan plan_;
    std::uint32_t frameBytes_;
    std::vector<std::optional<Address>> staged_;
    Address buffer_{};
    Address spill_{};
};

/// It is entered with the slots, the context, the offset and the NativeCall.
class SharedCallEmitter final : CallEmitter {
public:
    using CallEmitter::CallEmitter;

    bool emit() {
        const Address savedWindow = newLocal();
        if (!enterFrame()) return false;
        as.moveIndex(window_, registers.arguments[2]);
        as.shiftLeft(window_, std::countr_zero(sizeof(StackData)));
        as.add(window_, registers.arguments[0]);
        as.store(savedWindow, window_);
        as.move(record_, registers.arguments[3]);
        emitCall();
        if (shape.result.code != TypeCode::Void) {
            collectResult();
            const ObjectType tag =
                shape.result.form == Form::Struct ? ObjectType::ByRef : objectTypeOf(shape.result.code);
            as.load(window_, savedWindow);
            as.store({window_}, registers.results[0]);
            as.moveConstant(temp, static_cast<std::uint32_t>(tag));
            as.store(Address{window_} + offsetof(StackData, type), temp, sizeof tag);
        }
        as.leaveFrame();
        as.ret();
        return true;
    }

private:
    Address slot(std::size_t index, Register) override { return Address{window_} + index * sizeof(StackData); }
    Address record(Register) override { return {record_}; }

    const Register window_ = registers.scratch[0];
    const Register record_ = registers.scratch[1];
};

/// It is entered with the instruction, the frame, the machine and the countdown, and hands them on.
class HandlerEmitter final : CallEmitter {
public:
    HandlerEmitter(PortableAssembler& assembler, const Shape& shape, CallPlan plan, const InstructionLayout& layout)
        : CallEmitter(assembler, shape, std::move(plan)), layout_(layout),
          pieceCount_(std::min(shape.slotCount(), InstructionLayout::kMostPieces)) {}

    bool emit() {
        const Address savedMachine = newLocal(), savedInstruction = newLocal();
        std::vector<std::pair<std::size_t, Address>> handles;
        for (std::size_t i = 0; i < shape.parameters.size(); ++i)
            if (shape.parameters[i].form == Form::Handle) handles.emplace_back(i, stage(i));
        if (!enterFrame()) return false;

        const PortableAssembler::Label slow = as.newLabel(), raised = as.newLabel();
        for (const auto& [index, pointer] : handles) resolveHandle(index, pointer, slow);
        as.store(savedMachine, kMachine);
        as.store(savedInstruction, kInstruction);
        as.moveAddress(temp, Address{kInstruction, layout_.firstPiece} + pieceCount_ * layout_.pieceSize);
        as.store({kMachine, layout_.instructionField}, temp);
        as.store({kMachine, layout_.frameField}, kFrame);
        as.store({kMachine, layout_.countdownField}, kCountdown);
        as.move(instruction_ = registers.scratch[0], kInstruction);
        as.move(frame_ = registers.scratch[1], kFrame);
        emitCall();
        finishInstruction(savedMachine, savedInstruction, raised);

        leaveFor(raised, layout_.raisedHandler);
        if (!handles.empty()) leaveFor(slow, layout_.slowHandler);
        return true;
    }

private:
    Address slot(std::size_t index, Register scratch) override {
        const std::size_t inWindow = shape.slotCount() - pieceCount_;
        const Address piece = Address{instruction_, layout_.firstPiece} + (index - inWindow) * layout_.pieceSize;
        as.load(scratch, index < inWindow ? Address{instruction_, layout_.windowOperand} : piece,
                sizeof(std::uint32_t));
        as.add(scratch, frame_);
        return Address{scratch} + (index < inWindow ? index * sizeof(StackData) : 0);
    }

    Address record(Register scratch) override {
        as.load(scratch, {instruction_, layout_.bindingOperand});
        return {scratch};
    }

    /// Does what ObjectTable::find and Lineage::derivesFrom do.
    void resolveHandle(std::size_t index, Address pointer, PortableAssembler::Label slow) {
        const auto [key, object, value, other, expected] = registers.scratch;
        as.load(key, slot(index, key));
        as.branchOnZero(key, true, slow);
        as.load(key, {key, layout_.keyField});
        const Address call = record(expected);
        as.load(object, call + offsetof(CallRecord, indexMask));
        as.mask(object, key);
        as.shiftLeft(object, std::countr_zero(sizeof(ObjectRecord)));
        as.load(value, call + offsetof(CallRecord, records));
        as.add(object, value);
        as.load(value, Address{object} + offsetof(ObjectRecord, key));
        as.branchIfDifferent(value, key, slow);

        as.load(expected, call + offsetof(CallRecord, classes));
        as.load(expected, Address{expected} + index * sizeof(void*));
        as.load(value, Address{object} + offsetof(ObjectRecord, type));
        as.load(other, Address{expected} + offsetof(Lineage, depthBytes));
        as.add(value, other);
        as.load(value, Address{value} + offsetof(Lineage, ancestors));
        as.branchIfDifferent(value, expected, slow);

        as.load(value, Address{object} + offsetof(ObjectRecord, root));
        as.load(other, Address{expected} + offsetof(Lineage, fromRoot));
        as.add(value, other);
        as.store(pointer, value);
    }

    void finishInstruction(Address savedMachine, Address savedInstruction, PortableAssembler::Label raised) {
        const bool hasPayload = shape.result.code != TypeCode::Void && shape.result.form != Form::Struct;
        const Register payload = registers.scratch[0], other = registers.scratch[1];
        if (shape.result.code != TypeCode::Void) collectResult();
        if (hasPayload) as.move(payload, registers.results[0]);
        as.load(kMachine, savedMachine);
        as.load(kInstruction, {kMachine, layout_.instructionField});
        as.load(kFrame, {kMachine, layout_.frameField});
        as.load(kCountdown, {kMachine, layout_.countdownField});
        as.load(other, {kMachine, layout_.raisedField}, sizeof(bool));
        as.branchOnZero(other, false, raised);
        if (hasPayload) {
            as.load(other, savedInstruction);
            as.load(other, {other, layout_.resultOperand}, sizeof(std::uint32_t));
            as.add(other, kFrame);
            as.store({other}, payload);
        }
        as.leaveFrame();
        if (layout_.returnsToLoop) return as.ret();
        as.load(other, {kInstruction});
        as.jump(other);
    }

    void leaveFor(PortableAssembler::Label label, const void* handler) {
        as.bind(label);
        as.leaveFrame();
        as.moveConstant(temp, reinterpret_cast<std::uintptr_t>(handler));
        as.jump(temp);
    }

    const Register kInstruction = registers.arguments[0], kFrame = registers.arguments[1],
                   kMachine = registers.arguments[2], kCountdown = registers.arguments[3];
    const InstructionLayout& layout_;
    const std::size_t pieceCount_;
    Register instruction_ = kInstruction;
    Register frame_ = kFrame;
};

} // namespace

std::vector<std::byte> emitTrampoline(Architecture architecture, const Shape& shape, const InstructionLayout* layout) {
    const std::unique_ptr<PortableAssembler> assembler =
        architecture == Architecture::X64 ? makeX86Assembler() : makeAArch64Assembler();
    const CallPlan plan = planCall(architecture, shape);
    const bool fits = layout ? HandlerEmitter(*assembler, shape, plan, *layout).emit()
                             : SharedCallEmitter(*assembler, shape, plan).emit();
    return fits ? assembler->finish() : std::vector<std::byte>();
}

} // namespace codicil::jit
