#include "jit/x86_64/emitter.h"

#include "vm/ir/control_flow.h"
#include "vm/runtime/unwinder.h"

namespace codicil::jit::x86_64 {

using ir::Op;

const vm::Code* emit(const Job& job) { return Emitter(job).run(); }

Emitter::Emitter(const Job& job)
    : job_(job), domain_(job.domain), function_(job.function), allocation_(job.allocation),
      as_(job.space, job.listing != nullptr), record_(function_) {}

const vm::Code* Emitter::run() {
    const std::byte* start = as_.here();
    for (const LirBlock& block : function_.blocks) {
        labels_.push_back(as_.newLabel());
        const ir::Block* source = block.source;
        isSkipped_.push_back(!source->isRoot && !block.polls && block.nodes.size() == 1 &&
                             source->end->op == Op::Jump && movesOnEdge(source, source->successors[0]).empty());
    }
    emitEntry();
    for (std::size_t index = 0; index < function_.blocks.size(); index = following_) {
        emitBlockStart(index);
        if (function_.blocks[index].polls) unrollIfShort(index);
        emitBlock(index, nextEmitted(index));
    }
    for (; !outOfLine_.empty(); outOfLine_.pop_front()) {
        as_.bind(outOfLine_.front().first);
        outOfLine_.front().second();
    }

    vm::Code* code = record_.finish(domain_, job_.request, allocation_);
    emitLiterals(*code);
    for (const auto& [cell, handler, target] : entrances_) cellAt(*code, cell) = {handler, as_.addressOf(target)};
    code->machineCode = {start, as_.here()};
    code->machineEntry = job_.request.loopEntry ? nullptr : start;
    domain_.arena.count(code->machineCode.size());
    if (job_.listing) *job_.listing = as_.listing();
    return as_.install() ? code : nullptr;
}

/// A compiled caller has the Method in rdx and the first arguments in registers. All others enter by the first cell.
void Emitter::emitEntry() {
    block_ = function_.blocks[0].source;
    auto slotTypes = registerSlotTypesOf(job_.request.method);
    const Label checked = as_.newLabel();
    if (job_.request.loopEntry) {
        slotTypes.fill(ValueType::Void);
    } else {
        // It aligns the stack, and unlike a gap holds nothing that the collector could take for a root.
        as_.push(rdx);
        as_.lea(rax, inWindow(function_.argumentsSize));
        as_.cmp(rax, x86::qword_ptr(kSession, kSessionLimit));
        as_.ja(job_.stubs.enterSlowly);
        as_.sub(kCountdown, 1);
        as_.jl(job_.stubs.enterSlowly);
    }
    as_.bind(checked);
    const Label fromCell = outOfLine([=, this] {
        for (std::uint32_t slot = 0; slot < kRegisterSlots; ++slot)
            if (const ValueType type = slotTypes[slot]; type != ValueType::Void)
                move({Location::Kind::Register, type, job_.registers.argument(slot, type)},
                     Location::inFrame(slot * ir::kSlotSize, type));
        as_.jmp(checked);
    });
    entrances_.push_back({record_.addRoot(block_), job_.stubs.start, fromCell});
    if (const std::uint32_t incoming = function_.graph.fixedSize; function_.graph.clearsFrame)
        zeroBytes(x86::ptr(kFrame, static_cast<I32>(incoming)),
                  allocation_.windowOffset + function_.argumentsSize - incoming);
    receiveParameters(slotTypes);
}

void Emitter::receiveParameters(std::span<const ValueType> slotTypes) {
    const auto inSlotRegister = [&](std::uint32_t slot) {
        return Location{Location::Kind::Register, slotTypes[slot], job_.registers.argument(slot, slotTypes[slot])};
    };
    std::array<bool, kRegisterSlots> needsMemory{};
    const auto noteMemoryUse = [&](const ir::Local* local) {
        if (local->isIncoming && local->offset / ir::kSlotSize < kRegisterSlots)
            needsMemory[local->offset / ir::kSlotSize] = true;
    };
    for (const ir::Local* local : function_.graph.locals)
        if (local->isPinned) noteMemoryUse(local);
    function_.graph.forEachInst([&](const ir::Inst* inst) {
        for (const ir::Inst* used : inst->inputs)
            if (used->op == Op::LocalAddress) noteMemoryUse(used->local);
    });
    std::vector<Move> moves;
    for (const auto& [value, inst] : function_.parameters) {
        const std::optional<std::uint32_t> slot = registerSlotOf(inst, slotTypes);
        if (!slot) noteMemoryUse(inst->local);
        const Variable& variable = allocation_.of(value);
        const Location from =
            slot ? inSlotRegister(*slot) : Location::inFrame(inst->local->offset + inst->value, inst->type);
        moves.push_back({homeOf(variable), from});
        if (variable.isSavedAtBirth) moves.push_back({Location::inFrame(variable.place, variable.type), from});
    }
    for (std::uint32_t slot = 0; slot < kRegisterSlots; ++slot)
        if (needsMemory[slot] && slotTypes[slot] != ValueType::Void)
            move(Location::inFrame(slot * ir::kSlotSize, slotTypes[slot]), inSlotRegister(slot));
    moveAll(std::move(moves));
}

std::size_t Emitter::nextEmitted(std::size_t index) const {
    return std::find(isSkipped_.begin() + static_cast<std::ptrdiff_t>(index) + 1, isSkipped_.end(), false) -
           isSkipped_.begin();
}

void Emitter::emitBlockStart(std::size_t index) {
    const LirBlock& block = function_.blocks[index];
    block_ = block.source;
    if (block.polls && !block_->isCold) as_.align(asmjit::AlignMode::kCode, 32);
    as_.bind(labels_[index]);
    if (block_->isRoot && index != 0) entrances_.push_back({record_.addRoot(block_), job_.stubs.start, labels_[index]});
    if (block.polls) {
        const Label polled = as_.newLabel();
        as_.sub(kCountdown, 1);
        as_.jl(outOfLine([this, polled, cell = record_.addPoll(block_)] {
            callKeepingRegisters(slow::kPoll, cell, {});
            as_.jmp(polled);
        }));
        as_.bind(polled);
    }
}

void Emitter::emitBlock(std::size_t index, std::size_t following) {
    const LirBlock& block = function_.blocks[index];
    block_ = block.source;
    following_ = following;
    function_.graph.charge(4 * block.nodes.size());
    for (const Node& node : block.nodes) {
        node_ = &node;
        if (&node != &block.nodes.back()) {
            emitNode();
            continue;
        }
        for (std::size_t id = 0; id < evicted_.size(); ++id)
            if (evicted_[id] && evicted_[id]->isLiveAt(allocation_.extents[index].to)) reload(id);
        emitTerminator();
        evicted_ = {};
    }
}

void Emitter::reload(std::size_t id) {
    const Variable& variable = *std::exchange(evicted_[id], nullptr);
    move(homeOf(variable), Location::inFrame(variable.place, variable.type));
}

void Emitter::emitNode() {
    std::span<const std::uint32_t> endangered;
    if (node_->clobber != Clobber::None) {
        endangered = allocation_.endangered[callCount_++];
        for (const std::uint32_t index : endangered)
            if (const Variable& variable = allocation_.variables[index];
                !variable.isSavedAtBirth && evicted_[variable.id] != &variable)
                move(Location::inFrame(variable.place, variable.type), homeOf(variable));
    } else {
        for (const Operand& operand : node_->inputs)
            if (operand.kind == Operand::Kind::Value)
                if (const Variable& variable = allocation_.of(operand.id);
                    variable.id != kNoRegister && evicted_[variable.id] == &variable)
                    reload(variable.id);
    }
    emitOperation();
    for (const std::uint32_t index : endangered)
        evicted_[allocation_.variables[index].id] = &allocation_.variables[index];
    if (node_->result == kNoValue) return;
    const Variable& variable = allocation_.of(node_->result);
    if (variable.id != kNoRegister) evicted_[variable.id] = nullptr;
    if (variable.isSavedAtBirth) move(Location::inFrame(variable.place, variable.type), homeOf(variable));
}

void Emitter::emitOperation() {
    if (!node_->inst) return move(result(), input(0));
    if (node_->form == kAsCall) return emitCallOfSlowPath();
    if (node_->form >= kRounding) return emitMathInstruction();
    if (node_->inst->op == Op::Call) return node_->clobber == Clobber::All ? emitScriptCall() : emitNativeCall();
    if (node_->inst->op == Op::Compare) return emitCompare();
    if (!emitIntegerOperation() && !emitMemoryOperation() && !emitFloatOperation() && !emitConversion() &&
        !emitObjectOperation())
        vm::fail(vm::FailureKind::Fatal, "the method compiler has no rule for {}", infoOf(node_->inst->op).name);
}

void Emitter::emitTerminator() {
    const ir::Inst* inst = node_->inst;
    const auto number = [](auto value) { return Location::constant(static_cast<I64>(value)); };
    switch (inst->op) {
    case Op::Jump: return takeEdge(block_->successors[0]);
    case Op::Branch: return emitBranch();
    case Op::Switch: return emitSwitch();
    case Op::Return: return emitReturn();
    case Op::TailCall: return emitTailCall();
    case Op::Throw:
        return callAndLeave(slow::kThrow,
                            {input(0), number(inst->value == 0 ? vm::ThrowKind::Fresh : vm::ThrowKind::Rethrow)});
    case Op::ResumeUnwind: return callAndLeave(slow::kResumeUnwind, {number(inst->region->id)});
    case Op::Transfer: {
        auto* loop = domain_.arena.make<slow::LoopTransfer>();
        *loop = {inst->site.ilOffset, static_cast<vm::Tier>(inst->value), nullptr};
        return callAndLeave(slow::kTransfer, {input(0), Location::pointer(loop)});
    }
    default:
        const auto [message, kind] = vm::failureOf(domain_.arena, inst);
        return callAndLeave(slow::kFail, {Location::pointer(message), number(kind)});
    }
}

std::vector<Emitter::Move> Emitter::movesOnEdge(const ir::Block* from, const ir::Block* to) const {
    std::vector<Move> moves;
    const std::vector<Phi>& phis = function_.blockOf(to).phis;
    const std::size_t way = phis.empty() ? 0 : predecessorIndex(to, from);
    for (const Phi& phi : phis)
        if (const Move step{homeOf(allocation_.of(phi.result)), locate(phi.inputs[way])}; step.to != step.from)
            moves.push_back(step);
    return moves;
}

std::size_t Emitter::destination(const ir::Block* block) const {
    while (isSkipped_[function_.indexOfBlock[block->id]]) block = block->successors[0];
    return function_.indexOfBlock[block->id];
}

Label Emitter::labelOfEdge(const ir::Block* to) {
    const Label target = labels_[destination(to)];
    std::vector<Move> moves = movesOnEdge(block_, to);
    if (moves.empty()) return target;
    return outOfLine([this, target, moves = std::move(moves)] {
        moveAll(moves);
        as_.jmp(target);
    });
}

void Emitter::takeEdge(const ir::Block* to) {
    moveAll(movesOnEdge(block_, to));
    if (destination(to) != following_) as_.jmp(labels_[destination(to)]);
}

void Emitter::emitBranch() {
    const ir::Block* taken = block_->successors[0];
    const ir::Block* passed = block_->successors[1];
    // The edge that is not jumped to has its moves in line.
    const auto gainsInLine = [&](const ir::Block* to) {
        const bool hasMoves = !movesOnEdge(block_, to).empty();
        return std::tuple(hasMoves && !to->isCold && to->weight >= block_->weight / 2, destination(to) == following_,
                          -to->weight);
    };
    vm::Condition condition = node_->inst->condition;
    const ValueType type = node_->inputs[0].type;
    if (gainsInLine(taken) > gainsInLine(passed)) {
        std::swap(taken, passed);
        condition = negated(condition, type);
    }
    const CondCode flags = emitComparison(condition);
    const Label target = labelOfEdge(taken), unordered = as_.newLabel();
    if (isFloat(type) && condition <= vm::Condition::Ne) as_.jp(condition == vm::Condition::Ne ? target : unordered);
    as_.j(flags, target);
    as_.bind(unordered);
    takeEdge(passed);
}

void Emitter::emitSwitch() {
    std::map<const ir::Block*, Label> edges;
    std::vector<Label> targets;
    for (const ir::Block* to : block_->successors) {
        if (!edges.contains(to)) edges[to] = labelOfEdge(to);
        targets.push_back(edges[to]);
    }
    const Gp index = inRegister(input(0), rax);
    as_.cmp(index, targets.size() - 1);
    as_.jae(targets.back());
    as_.lea(rdx, x86::ptr(jumpTables_.emplace_back(as_.newLabel(), std::move(targets)).first));
    as_.jmp(x86::qword_ptr(rdx, index.r64(), 3));
}

Label Emitter::outOfLine(std::function<void()> emit) {
    return outOfLine_.emplace_back(as_.newLabel(), std::move(emit)).first;
}

Label Emitter::faultLabel(vm::Fault fault) {
    const ir::Site site = node_->inst->site;
    const auto [found, isNew] = faults_.try_emplace({block_->region, site.frame, site.ilOffset, fault});
    if (!isNew) return found->second;
    return found->second = outOfLine([this, fault, cell = newCell()] {
               as_.mov(edx, cell);
               as_.jmp(job_.stubs.raise[static_cast<std::size_t>(fault)]);
           });
}

void Emitter::callKeepingRegisters(SlowPath path, std::uint32_t cell, std::span<const Location> arguments) {
    for (int offset = kSessionArguments - 8; const Location& argument : arguments)
        store(x86::ptr(kSession, offset += 8), argument, 8, rax);
    as_.mov(rax, path);
    as_.mov(edx, cell);
    as_.call(job_.stubs.callSlowPath);
}

Label Emitter::slowPathLabel(SlowPath path, std::vector<Location> arguments, const Label& after, Location output) {
    return outOfLine([=, this, cell = newCell(), arguments = std::move(arguments)] {
        callKeepingRegisters(path, cell, arguments);
        move(output, Location::of(rax));
        as_.jmp(after);
    });
}

void Emitter::callAndLeave(SlowPath path, const std::vector<Location>& arguments) {
    callKeepingRegisters(path, newCell(), arguments);
    as_.jmp(job_.stubs.leave);
}

} // namespace codicil::jit::x86_64
