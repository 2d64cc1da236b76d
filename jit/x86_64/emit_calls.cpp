// Calls to script methods, to the VM's C++ and to the host. A script method returns a scalar in rax, even a float.
#include "binding/binding.h"
#include "binding/call_plan.h"
#include "binding/object_table.h"
#include "jit/x86_64/emitter.h"
#include "vm/types/dispatch.h"

#include <cassert>

namespace codicil::jit::x86_64 {
namespace {

using binding::NativeType;
using ir::CallKind, ir::Op, vm::FrameHeader, x86::qword_ptr;

constexpr x86::Gpq kNativeArguments[] = {x86::rdi, x86::rsi, x86::rdx, x86::rcx, x86::r8, x86::r9};

bool fitsInRegisters(const binding::CallPlan& plan) {
    return plan.stackBytes == 0 && !plan.result.isIndirect &&
           std::ranges::none_of(plan.parameters, &binding::Location::isIndirect);
}

} // namespace

void Emitter::storeArguments(bool skipsRegisters) {
    // A script that collects expects what earlier callees held to be dead. The stack's reserve has room for this.
    constexpr std::uint32_t kClearedForCallees = 1024;
    if (const vm::Method* callee = node_->inst->call->method;
        function_.graph.clearsFrame && callee && callee->name.find("Collect") != std::string_view::npos)
        zeroBytes(inWindow(0), function_.argumentsSize + kClearedForCallees);
    const std::span<const ir::Piece> pieces = node_->inst->call->pieces;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const Mem place = inWindow(pieces[i].offset);
        if (pieces[i].size != 0) copyBytes(place, addressFrom(input(i), 0, rdx), pieces[i].size);
        else if (!skipsRegisters || !travelsInRegister(pieces[i]))
            store(place, input(i), isWide(input(i).type) ? 8 : 4, rax);
    }
}

void Emitter::emitScriptCall() {
    const ir::CallInfo& call = *node_->inst->call;
    storeArguments(true);
    std::vector<Move> moves;
    for (std::size_t i = 0; i < call.pieces.size(); ++i)
        if (const ValueType type = input(i).type; travelsInRegister(call.pieces[i]))
            moves.push_back(
                {{Location::Kind::Register, type, job_.registers.argument(call.pieces[i].offset / ir::kSlotSize, type)},
                 input(i)});
    if (call.kind == CallKind::Indirect) moves.push_back({Location::of(rdx), input(call.pieces.size())});
    moveAll(std::move(moves));
    // What they last held would keep objects alive.
    if (function_.graph.clearsFrame)
        for (const RegisterId id : job_.registers.preservedIntegers) as_.xor_(x86::gpd(id), x86::gpd(id));

    const Location receiver = Location::of(x86::gpq(kIntegerArguments[0]));
    Label slowly;
    if (call.kind == CallKind::Direct) {
        as_.mov(rdx, call.method);
    } else if (call.kind == CallKind::Indirect) {
        checkNull(Location::of(rdx));
    } else if (call.kind == CallKind::Virtual) {
        const std::uint32_t slot = slotOf(call.method);
        as_.mov(rax, addressFrom(receiver, 0, rax));
        as_.mov(rax, qword_ptr(rax, offsetof(vm::Type, vtable)));
        as_.mov(rdx, qword_ptr(rax, static_cast<I32>(slot * sizeof(void*))));
        slowly = outOfLine([this, slot] {
            as_.mov(x86::r11d, slot);
            as_.jmp(job_.stubs.enterSlowly);
        });
    } else {
        const Label found = as_.newLabel();
        probeLookupCache(
            receiver, call.method,
            slowPathLabel(slow::kFindEntry, {receiver, Location::pointer(call.method)}, found, Location::of(rdx)));
        as_.mov(rdx, qword_ptr(rdx, offsetof(vm::LookupCache::Entry, value)));
        as_.bind(found);
    }

    const std::uint32_t window = allocation_.windowOffset, cell = newCell();
    const auto setField = [&](std::size_t offset, const Gp& value) { as_.mov(headerField(offset, window), value); };
    setField(offsetof(FrameHeader, caller), kFrame);
    as_.mov(rax, addressOfCell(cell));
    setField(offsetof(FrameHeader, returnAddress), rax);
    as_.lea(rax, x86::ptr(kFrame,
                          static_cast<I32>(call.resultBuffer ? call.resultBuffer->offset : allocation_.resultPlace)));
    setField(offsetof(FrameHeader, result), rax);
    as_.mov(rax, qword_ptr(rdx, offsetof(vm::Method, code)));
    setField(offsetof(FrameHeader, code), rax);
    as_.add(kFrame, window);
    as_.mov(rax, qword_ptr(rax, offsetof(vm::Code, machineEntry)));
    as_.test(rax, rax);
    if (slowly.isValid()) as_.jz(slowly);
    else as_.jz(job_.stubs.enterSlowly);
    as_.call(rax);
    as_.bind(entrances_.emplace_back(Entrance{cell, job_.stubs.resume, as_.newLabel()}).target);
    as_.sub(kFrame, window);
    setResult(rax);
}

void Emitter::emitTailCall() {
    const ir::CallInfo& call = *node_->inst->call;
    storeArguments(false);
    Location method = Location::pointer(call.method);
    if (call.kind == CallKind::Indirect) checkNull(method = input(call.pieces.size()));
    if (call.kind == CallKind::Virtual || call.kind == CallKind::Lookup) {
        const Label found = as_.newLabel();
        probeLookupCache(input(0), call.method, slowPathLabel(slow::kFindEntry, {input(0), method}, found));
        as_.mov(rax, qword_ptr(rdx, offsetof(vm::LookupCache::Entry, value)));
        as_.bind(found);
        method = Location::of(rax);
    }
    publishRegisters(newCell(), {{Location::of(x86::rsi), method}});
    as_.mov(edx, call.argumentsSize);
    as_.call(literal(reinterpret_cast<const void*>(slow::kTailCall)));
    as_.jmp(job_.stubs.leave);
}

/// The end of a session stores rax as the result whatever the type, so it must spoil no struct and hold nothing stale.
void Emitter::emitReturn() {
    if (const ir::CallInfo* value = node_->inst->call) {
        as_.mov(rdx, headerField(offsetof(FrameHeader, result)));
        for (std::size_t i = 0; i < value->pieces.size(); ++i) {
            const Mem place = x86::ptr(rdx, static_cast<I32>(value->pieces[i].offset));
            // Such a piece is the only one.
            if (value->pieces[i].size != 0) copyBytes(place, addressFrom(input(i), 0, x86::rsi), value->pieces[i].size);
            else store(place, input(i), isWide(input(i).type) ? 8 : 4, rax);
        }

        as_.mov(rax, qword_ptr(rdx));
    } else if (!node_->inputs.empty()) {
        move(Location::of(rax, input(0).type), input(0));
    } else {
        as_.xor_(eax, eax);
    }
    as_.add(x86::rsp, 8);
    as_.ret();
}

void Emitter::publishRegisters(std::uint32_t cell, std::vector<Move> moves) {
    moveAll(std::move(moves));
    as_.mov(x86::rdi, &domain_);
    publishThrough(x86::rdi, cell);
}

void Emitter::publishThrough(const Gp& domain, std::uint32_t cell) {
    as_.mov(rax, addressOfCell(cell));
    as_.mov(qword_ptr(domain, offsetIn(domain_, domain_.ip)), rax);
    as_.mov(qword_ptr(domain, offsetIn(domain_, domain_.frame)), kFrame);
    as_.mov(qword_ptr(domain, offsetIn(domain_, domain_.countdown)), kCountdown);
}

void Emitter::reloadCountdown() {
    as_.mov(x86::rcx, &domain_);
    as_.mov(kCountdown, qword_ptr(x86::rcx, offsetIn(domain_, domain_.countdown)));
}

void Emitter::emitCallOfSlowPath() {
    const ir::Inst* inst = node_->inst;
    std::vector<Move> moves;
    const auto pass = [&](Location value) {
        moves.push_back({Location::of(kNativeArguments[moves.size() + 1], value.type), value});
    };
    for (const Operand& operand : node_->inputs) pass(locate(operand));
    SlowPath path = nullptr;
    switch (inst->op) {
    case Op::MoveBytes: path = inst->storage == vm::Storage::Ref ? slow::kMoveReferences : slow::kMoveBytes; break;
    case Op::Copy: path = slow::kCopyValue; break;
    case Op::Allocate: path = slow::kNewObject; break;
    case Op::AllocateArray: path = slow::kNewArray; break;
    default: path = slow::evaluate(inst->op);
    }
    if (inst->op == Op::Copy || inst->op == Op::Allocate || inst->op == Op::AllocateArray)
        pass(Location::pointer(inst->operand));
    publishRegisters(newCell(), std::move(moves));
    as_.call(literal(reinterpret_cast<const void*>(path)));
    reloadCountdown();
    setResult(rax);
}

void Emitter::emitNativeCall() {
    const ir::CallInfo& call = *node_->inst->call;
    if (call.kind == CallKind::Host) return emitHostCall(*static_cast<const binding::Binding*>(call.native));
    // A DirectCall takes the slots, the context and an offset.
    storeArguments(false);
    publishRegisters(newCell(), {});
    as_.lea(x86::rsi, x86::ptr(x86::rdi, offsetIn(domain_, static_cast<CallContext&>(domain_))));
    as_.lea(x86::rdi, inWindow(0));
    as_.xor_(edx, edx);
    as_.call(literal(call.native));
    reloadCountdown();
    move(result(), Location::inFrame(allocation_.windowOffset, result().type));
}

void Emitter::emitHostCall(const binding::Binding& binding) {
    std::vector<Location> arguments;
    for (const Operand& operand : node_->inputs) arguments.push_back(locate(operand));
    const auto callThroughSlots = [=, this, &binding, cell = newCell(), output = result()] {
        for (std::size_t i = 0; i < arguments.size(); ++i) store(inWindow(i * ir::kSlotSize), arguments[i], 8, rax);
        publishRegisters(cell, {{Location::of(x86::rsi), Location::pointer(&binding)}});
        as_.lea(rdx, inWindow(0));
        as_.call(literal(reinterpret_cast<const void*>(slow::kCallHost)));
        reloadCountdown();
        move(output, Location::inFrame(allocation_.windowOffset, output.type));
    };
    const binding::CallPlan plan = planCall(binding::Architecture::X64, binding.shape);
    if (!binding.trampolines || !fitsInRegisters(plan)) return callThroughSlots();

    const Label done = as_.newLabel();
    // A handle that is null or dead has its error, or its meaning, from the general route.
    const Label declined = outOfLine([=, this] {
        callThroughSlots();
        as_.jmp(done);
    });
    callHostDirectly(binding, plan, declined);
    as_.bind(done);
}

/// Returns where the host's pointer is left.
Location Emitter::resolveHandle(const binding::Binding& binding, std::size_t index, const Label& failed) {
    using binding::ObjectRecord;
    const binding::Lineage* expected = binding.classes[index];
    const Gp standIn = inRegister(input(index), rax);
    as_.test(standIn, standIn);
    as_.jz(failed);
    as_.mov(rdx, qword_ptr(standIn, vm::kObjectHeaderSize));
    as_.mov(rax, binding.indexMask);
    as_.and_(rax, rdx);
    as_.shl(rax, std::countr_zero(sizeof(ObjectRecord)));
    as_.add(rax, literal(binding.records));
    as_.cmp(rdx, qword_ptr(rax, offsetof(ObjectRecord, key)));
    as_.jne(failed);
    as_.mov(rdx, qword_ptr(rax, offsetof(ObjectRecord, type)));
    as_.mov(rdx, qword_ptr(rdx, static_cast<I32>(offsetof(binding::Lineage, ancestors) + expected->depthBytes)));
    as_.cmp(rdx, literal(expected));
    as_.jne(failed);
    as_.mov(rax, qword_ptr(rax, offsetof(ObjectRecord, root)));
    if (expected->fromRoot != 0) as_.add(rax, expected->fromRoot);
    const Location pointer = Location::inFrame(allocation_.windowOffset + index * ir::kSlotSize, ValueType::I64);
    move(pointer, Location::of(rax));
    return pointer;
}

/// Widens a small integer, of which only the low bits count.
void Emitter::normalize(const Gp& value, TypeCode code) {
    switch (code) {
    case TypeCode::Boolean:
        as_.test(value.r8(), value.r8());
        as_.setne(value.r8());
        [[fallthrough]];
    case TypeCode::UInt8: as_.movzx(value.r32(), value.r8()); break;
    case TypeCode::Int8: as_.movsx(value.r32(), value.r8()); break;
    case TypeCode::Char:
    case TypeCode::UInt16: as_.movzx(value.r32(), value.r16()); break;
    case TypeCode::Int16: as_.movsx(value.r32(), value.r16()); break;
    default: break;
    }
}

void Emitter::callHostDirectly(const binding::Binding& binding, const binding::CallPlan& plan, const Label& declined) {
    const binding::Shape& shape = binding.shape;
    const auto registerFor = [](const binding::Piece& piece, const Gp& integer, ValueType type) {
        return piece.isFloat ? Location::of(x86::xmm(piece.index), type) : Location::of(integer, type);
    };
    // A struct is always a temporary of whole slots.
    const auto partOf = [&](std::size_t slot, const binding::Piece& piece) {
        assert(input(slot).kind == Location::Kind::FrameAddress);
        return Location::inFrame(input(slot).number + piece.offset, piece.size > 4 ? ValueType::I64 : ValueType::I32);
    };
    std::vector<Move> moves;
    if (shape.hasState)
        moves.push_back({Location::of(kNativeArguments[plan.stateRegister]), Location::pointer(binding.native.state)});
    for (std::size_t i = 0; i < shape.parameters.size(); ++i) {
        const NativeType::Form form = shape.parameters[i].form;
        for (const binding::Piece& piece : plan.parameters[i].pieces) {
            const Location from = form == NativeType::Form::Struct   ? partOf(i, piece)
                                  : form == NativeType::Form::Handle ? resolveHandle(binding, i, declined)
                                                                     : input(i);
            moves.push_back({registerFor(piece, kNativeArguments[piece.isFloat ? 0 : piece.index], from.type), from});
        }
    }
    const std::uint32_t cell = record_.addHostCall(block_, node_->inst->site);
    as_.mov(rdx, &domain_);
    publishThrough(rdx, cell);
    moveAll(std::move(moves));
    for (std::size_t i = 0; i < shape.parameters.size(); ++i)
        if (shape.parameters[i].form == NativeType::Form::Value && !plan.parameters[i].pieces[0].isFloat)
            normalize(kNativeArguments[plan.parameters[i].pieces[0].index], shape.parameters[i].code);
    as_.call(literal(binding.native.address));

    // The host seldom spends steps, and a load would make each turn of a loop wait for the store before it.
    const Label counted = as_.newLabel();
    as_.mov(x86::rcx, &domain_);
    as_.cmp(kCountdown, qword_ptr(x86::rcx, offsetIn(domain_, domain_.countdown)));
    as_.jne(outOfLine([=, this] {
        reloadCountdown();
        as_.jmp(counted);
    }));
    as_.bind(counted);
    as_.cmp(x86::byte_ptr(x86::rcx, offsetIn(domain_, domain_.hasRaised)), 0);
    as_.jne(slowPathLabel(slow::kThrowRaised, {}, declined));
    for (const binding::Piece& piece : plan.result.pieces) {
        const Gp integer = piece.index == 0 ? rax : rdx;
        if (shape.result.form == NativeType::Form::Struct) {
            const Location part = partOf(shape.parameters.size(), piece);
            move(part, registerFor(piece, integer, part.type));
        } else {
            if (!piece.isFloat) normalize(rax, shape.result.code);
            move(result(), registerFor(piece, integer, result().type));
        }
    }
}

} // namespace codicil::jit::x86_64
