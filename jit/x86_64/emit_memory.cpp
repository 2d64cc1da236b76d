// Loads, stores, copies, the write barrier, and the checks that come before them.
#include "jit/x86_64/emitter.h"

namespace codicil::jit::x86_64 {

using ir::Op;
using vm::Fault, vm::Storage;

Mem Emitter::addressFrom(Location base, I32 offset, const Gp& scratch) {
    if (const I64 sum = base.number + offset; base.kind == Location::Kind::FrameAddress && sum == static_cast<I32>(sum))
        return x86::ptr(kFrame, static_cast<I32>(sum));
    return x86::ptr(inRegister(base, scratch), offset);
}

Mem Emitter::addressFrom(Location base, Location index, std::uint32_t scale, I32 offset) {
    Mem address = addressFrom(base, offset, rdx);
    if (index.kind == Location::Kind::None) return address;
    const bool isBaseLoaded = address.baseId() == rdx.id();
    address.setIndex(inRegister(index, isBaseLoaded ? rax : rdx).r64(), std::countr_zero(scale));
    if (!isBaseLoaded || index.isInteger()) return address;
    as_.lea(rdx, address);
    return x86::ptr(rdx);
}

void Emitter::emitLoad() {
    constexpr InstId kLoads[] = {InstId::kIdMovsx,  InstId::kIdMovzx,  InstId::kIdMovsx,
                                 InstId::kIdMovzx,  InstId::kIdMov,    InstId::kIdMov,
                                 InstId::kIdVmovss, InstId::kIdVmovsd, InstId::kIdMov};
    const Storage storage = node_->inst->storage;
    Mem address = nodeAddress();
    address.setSize(sizeOf(storage));
    const InstId load = kLoads[static_cast<std::size_t>(storage)];
    if (isFloat(result().type)) as_.emit(load, resultFloatRegister(), address), setResult(resultFloatRegister());
    else as_.emit(load, resultRegister(), address), setResult(resultRegister());
}

void Emitter::emitElementAddress() {
    std::uint32_t scale = node_->inst->scale;
    const I64 offset = node_->inst->value;
    const bool isOffsetShort = std::abs(offset) < (1 << 30);
    Gp index = inRegister(input(1), rax).r64();
    // Many sizes are a scale that an address can have, times 1, 3, 5 or 9.
    const std::uint32_t lastScale = scale == 0 ? 1 : std::min(1U << std::countr_zero(scale), 8U);
    if (scale /= lastScale; scale != 1) {
        if (scale == 2 || scale == 3 || scale == 5 || scale == 9)
            as_.lea(rax, x86::ptr(index, index, std::countr_zero(scale - 1)));
        else as_.imul(rax, index, scale);
        index = rax;
    }
    Mem address = addressFrom(input(0), isOffsetShort ? static_cast<I32>(offset) : 0, rdx);
    address.setIndex(index, std::countr_zero(lastScale));
    as_.lea(resultRegister(), address);
    if (!isOffsetShort) as_.add(resultRegister(), literal(static_cast<U64>(offset)));
    setResult(resultRegister());
}

/// As Heap::recordStore does.
void Emitter::dirtyCard(const Mem& address, bool mayLieOutside) {
    const vm::Heap::Barrier barrier = domain_.heap.barrier();
    const Label outside = as_.newLabel();
    as_.lea(rax, address);
    as_.sub(rax, literal(barrier.base));
    if (mayLieOutside) {
        as_.cmp(rax, literal(barrier.capacity));
        as_.jae(outside);
    }
    as_.shr(rax, std::countr_zero(vm::Heap::kCardSize));
    as_.mov(rdx, barrier.cards);
    as_.mov(x86::byte_ptr(rdx, rax), 1);
    as_.shr(rax, std::countr_zero(vm::kBlockSize / vm::Heap::kCardSize));
    as_.mov(rdx, barrier.dirtyBlocks);
    as_.mov(x86::byte_ptr(rdx, rax), 1);
    as_.bind(outside);
}

/// As Heap::recordStoreIn does. Most stores are into young objects, which need no card.
void Emitter::recordStoreInObject(Location object, Location index, std::uint32_t scale, I32 offset) {
    const vm::Heap::Barrier barrier = domain_.heap.barrier();
    move(Location::of(rax), object);
    as_.sub(rax, literal(barrier.base));
    as_.shr(rax, std::countr_zero(vm::kMinCellSize * 64));
    as_.shl(rax, 4); // The marks have every second word.
    as_.mov(rdx, barrier.marks);
    as_.add(rax, x86::qword_ptr(rdx));
    as_.mov(rax, x86::qword_ptr(rax));
    // The heap starts on a page, so the low bits of the address are those of the offset.
    as_.emit(InstId::kIdRorx, rdx, inRegisterOrMemory(object, rdx), asmjit::Imm(std::countr_zero(vm::kMinCellSize)));
    as_.bt(rax, rdx);
    const Label recorded = as_.newLabel();
    as_.jc(outOfLine([=, this] {
        dirtyCard(addressFrom(object, index, scale, offset), false);
        as_.jmp(recorded);
    }));
    as_.bind(recorded);
}

/// Past kMaxUnrolledBytes it uses rax, which neither address may depend on.
void Emitter::copyBytes(const Mem& to, const Mem& from, std::uint32_t size) {
    const auto copy = [&](std::uint32_t offset, std::uint32_t width) {
        Mem source = from.cloneAdjusted(offset), target = to.cloneAdjusted(offset);
        source.setSize(width);
        target.setSize(width);
        if (width == 1) {
            as_.vpinsrb(kScratchFloat, kScratchFloat, source, 0);
            as_.vpextrb(target, kScratchFloat, 0);
            return;
        }
        const InstId instruction = width == 16 ? InstId::kIdVmovups : width == 8 ? InstId::kIdVmovq : InstId::kIdVmovd;
        as_.emit(instruction, kScratchFloat, source);
        as_.emit(instruction, target, kScratchFloat);
    };
    std::uint32_t done = 0;
    if (size > kMaxUnrolledBytes) {
        const Label again = as_.newLabel();
        done = size / 16 * 16;
        as_.xor_(eax, eax);
        as_.bind(again);
        Mem source = from, target = to;
        source.setIndex(rax);
        target.setIndex(rax);
        as_.vmovups(kScratchFloat, source);
        as_.vmovups(target, kScratchFloat);
        as_.add(eax, 16);
        as_.cmp(eax, done);
        as_.jb(again);
        as_.sub(kCountdown, size / vm::Domain::kBytesPerStep);
    }
    // A small struct has most likely just been written in words, and a wider load would have to wait for those stores.
    for (const std::uint32_t width : {16U, 8U, 4U, 1U})
        for (; size - done >= width && (width != 16 || size > 32); done += width) copy(done, width);
}

void Emitter::zeroBytes(const Mem& to, std::uint32_t size) {
    std::uint32_t done = 0;
    if (size >= 16) as_.vxorps(kScratchFloat, kScratchFloat, kScratchFloat);
    if (size > kMaxUnrolledBytes) {
        const Label again = as_.newLabel();
        as_.mov(eax, (done = size / 16 * 16) - 16);
        as_.bind(again);
        Mem target = to;
        target.setIndex(rax);
        as_.vmovups(target, kScratchFloat);
        as_.sub(eax, 16);
        as_.jae(again);
        as_.sub(kCountdown, size / vm::Domain::kBytesPerStep);
    }
    for (; size - done >= 16; done += 16) as_.vmovups(to.cloneAdjusted(done), kScratchFloat);
    for (const std::uint32_t width : {8U, 4U, 2U, 1U})
        if (size - done >= width)
            store(to.cloneAdjusted(std::exchange(done, done + width)), Location::constant(0), width, rax);
}

void Emitter::emitCopy() {
    const vm::Type* type = node_->inst->operand;
    const Mem to = addressFrom(input(0), node_->offset, rdx);
    copyBytes(to, addressFrom(input(1), node_->secondOffset, rax), type->dataSize);
    if (node_->form != kBarrier) return;
    const auto [first, last] = std::ranges::minmax(type->referenceOffsets);
    for (std::uint32_t offset = first;; offset = std::min<std::uint32_t>(offset + vm::Heap::kCardSize, last)) {
        dirtyCard(addressFrom(input(0), node_->offset + static_cast<I32>(offset), rdx), true);
        if (offset == last) return;
    }
}

void Emitter::checkNull(Location address) {
    if (address.kind == Location::Kind::Frame)
        as_.emit(InstId::kIdCmp, inRegisterOrMemory(address, rax), asmjit::Imm(0));
    else as_.test(inRegister(address, rax), inRegister(address, rax));
    as_.jz(faultLabel(Fault::NullReference));
}

/// It may use rax.
void Emitter::checkRange(Location index, const asmjit::Operand& length) {
    if (index.isConstant() && !length.isImm()) {
        as_.emit(InstId::kIdCmp, length, asSource(index, rax));
        as_.jbe(faultLabel(Fault::IndexOutOfRange));
    } else {
        as_.emit(InstId::kIdCmp, inRegister(index, rax), length);
        as_.jae(faultLabel(Fault::IndexOutOfRange));
    }
}

void Emitter::emitGridPosition() {
    checkNull(input(0));
    const Gp array = inRegister(input(0), rdx);
    const auto bound = [&](int index) {
        return x86::dword_ptr(array, static_cast<I32>(vm::kArrayDataOffset) + 4 * index);
    };
    for (const int dimension : {1, 0}) {
        move(Location::of(rax, ValueType::I32), input(dimension + 1));
        as_.sub(eax, bound(2 + dimension));
        checkRange(Location::of(rax, ValueType::I32), bound(dimension));
    }
    as_.imul(eax, bound(1));
    as_.sub(eax, bound(3));
    as_.emit(InstId::kIdAdd, eax, asSource(input(2), rdx));
    setResult(eax);
}

bool Emitter::emitMemoryOperation() {
    const auto lengthOf = [&](Location array) {
        Mem length = addressFrom(array, vm::kLengthOffset, rdx);
        length.setSize(4);
        return length;
    };
    switch (node_->inst->op) {
    case Op::Load: emitLoad(); break;
    case Op::Store: {
        store(nodeAddress(), input(2), sizeOf(node_->inst->storage), rax);
        if (node_->form == kPlain) break;
        if (node_->form == kBarrierInObject) recordStoreInObject(input(0), input(1), node_->scale, node_->offset);
        else dirtyCard(nodeAddress(), true);
        break;
    }
    case Op::ElementAddress: emitElementAddress(); break;
    case Op::Length:
    case Op::TypeOf:
        as_.mov(resultRegister(), node_->inst->op == Op::Length ? lengthOf(input(0)) : addressFrom(input(0), 0, rdx));
        setResult(resultRegister());
        break;
    case Op::Copy: emitCopy(); break;
    case Op::Zero: zeroBytes(nodeAddress(), node_->inst->scale); break;
    case Op::CheckNull: checkNull(input(0)); break;
    case Op::CheckRange:
        checkRange(input(0), node_->form == kOfObject ? asmjit::Operand(lengthOf(input(1))) : asSource(input(1), rdx));
        break;
    case Op::GridPosition: emitGridPosition(); break;
    default: return false;
    }
    return true;
}

} // namespace codicil::jit::x86_64
