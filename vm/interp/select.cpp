// Chooses opcodes. Time follows the number of dispatches, so constants become immediates, and address arithmetic and
// checks fold into the accesses that follow them. Instructions are visited last first: a value is computed only if
// something that was emitted still needs it in a slot.
#include "vm/interp/conditions.h"
#include "vm/interp/program.h"
#include "vm/ir/control_flow.h"
#include "vm/runtime/domain_environment.h"
#include "vm/types/casts.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"

#include <cassert>

namespace codicil::vm::interp {
namespace {

using ir::Inst;
using ir::Op;
using Kind = Operand::Kind;

Operand immediate(I64 value) { return {Kind::Immediate, 0, value}; }
Operand immediate(const void* pointer) { return immediate(reinterpret_cast<I64>(pointer)); }
Operand inLocal(const Inst* address, I64 offset = 0) {
    return {Kind::Local, address->local->id, address->value + offset};
}
Operand inWindow(I64 offset) { return {Kind::Window, 0, offset}; }

/// The operands of one instruction.
class OperandList {
public:
    OperandList(std::initializer_list<Operand> operands = {}) { add(operands); }
    OperandList& add(std::span<const Operand> operands) {
        for (const Operand& operand : operands) items_[size_++] = operand;
        return *this;
    }
    OperandList& add(std::initializer_list<Operand> operands) { return add({operands.begin(), operands.size()}); }
    operator std::span<const Operand>() const { return {items_.data(), size_}; }

private:
    std::array<Operand, kMaxFusedPieces + 4> items_;
    std::size_t size_ = 0;
};

/// An addressing mode, named by its first opcode, with its operands.
struct Access {
    Opcode family;
    OperandList operands;
};

bool isLengthOf(const Inst* length, const Inst* array) {
    if (array->op == Op::AllocateArray) return length == array->inputs[0];
    if (array->isConstant() && array->known.isExact)
        return length->isConstant() && length->value == lengthOf(array->pointer<Object>());
    return length->op == Op::Length && length->inputs[0] == array;
}

std::size_t storeIndex(Storage storage, bool isImmediate) {
    constexpr std::size_t kOfSlot[] = {0, 0, 1, 1, 2, 3, 4, 5, 6};
    if (isImmediate) return Opcode::StoreFrameImm8 - Opcode::LoadFrameI8 + std::countr_zero(sizeOf(storage));
    return Opcode::StoreFrameI8 - Opcode::LoadFrameI8 + kOfSlot[static_cast<std::size_t>(storage)];
}

class Selector {
public:
    Selector(Domain& domain, ir::Graph& graph) : domain_(domain), graph_(graph), program_{graph} {}

    Program run() {
        program_.indexOfBlock.resize(graph_.blockCount());
        for (const ir::Block* block : graph_.blocks) {
            program_.indexOfBlock[block->id] = static_cast<std::uint32_t>(program_.blocks.size());
            program_.blocks.push_back({block});
        }

        isNeeded_.resize(graph_.instCount());
        for (const ir::Block* block : graph_.blocks)
            for (const Inst* phi : block->phis)
                for (const Inst* input : phi->inputs) isNeeded_[input->id] = true;

        const std::vector<ir::Block*> order = reversePostorder(graph_);
        for (auto block = order.rbegin(); block != order.rend(); ++block) selectBlock(**block);
        return std::move(program_);
    }

private:
    /// A constant that is put in its slot once, before the loop that uses it.
    struct Hoisted {
        const Inst* value;
        Operand slot;
    };

    void selectBlock(ir::Block& block) {
        ProgramBlock& target = program_.blocks[program_.indexOfBlock[block.id]];
        for (const ir::Block* successor : block.successors)
            target.successors.push_back(program_.indexOfBlock[successor->id]);
        body_ = block.body;
        const auto selectOne = [&](const Inst* inst) {
            site_ = inst->site;
            select(inst);
            target.instructions.insert(target.instructions.end(), emitted_.rbegin(), emitted_.rend());
            emitted_.clear();
        };
        target.instructions.reserve(body_.size() + 1);
        position_ = body_.size();
        block_ = &block;
        selectOne(block.end);
        // Its loop has been selected already.
        if (const auto found = hoisted_.find(&block); found != hoisted_.end())
            for (const auto& [value, slot] : found->second)
                target.instructions.push_back(program_.materialize(value, slot));
        while (position_-- > 0)
            if (const Inst* inst = body_[position_]; inst && (inst->hasEffect() || isNeeded_[inst->id]))
                selectOne(inst);
        if (block.id == graph_.blocks.front()->id && graph_.clearsFrame)
            target.instructions.push_back(program_.make(Opcode::ClearFrame, {}, {}));
        std::erase(block.body, nullptr);
        std::ranges::reverse(target.instructions);
    }

    void emit(Opcode opcode, const OperandList& operands) {
        emitted_.push_back(program_.make(opcode, site_, operands));
    }

    static Operand result(const Inst* inst) { return {Kind::Value, inst->id}; }

    Operand use(const Inst* value) {
        if (!needsNoSlot(value)) {
            isNeeded_[value->id] = true;
            return result(value);
        }
        if (block_->preheader) {
            auto& hoisted = hoisted_[block_->preheader];
            const auto found = std::ranges::find(hoisted, value, &Hoisted::value);
            return found != hoisted.end()
                       ? found->slot
                       : hoisted.emplace_back(Hoisted{value, result(graph_.newInst(Op::Constant, value->type))}).slot;
        }
        const Operand temporary = result(graph_.newInst(Op::Constant, value->type));
        emitted_.push_back(program_.materialize(value, temporary));
        return temporary;
    }

    Operand useOrImmediate(const Inst* value) { return value->isConstant() ? immediate(value->value) : use(value); }

    /// Removes the check that `isWanted` accepts from just before the current instruction, which then makes that check
    /// itself. Only instructions that cannot tell the difference may lie between.
    template <class Test>
    const Inst* absorb(Op check, const Test& isWanted) {
        constexpr std::size_t kLookBack = 12;
        for (std::size_t i = position_; i-- > position_ - std::min(position_, kLookBack);) {
            const Inst* inst = body_[i];
            if (!inst) continue;
            if (inst->op == check && isWanted(inst)) {
                body_[i] = nullptr;
                site_ = inst->site;
                return inst;
            }
            // A plain load checks for null by itself, and one null reference is as good as another.
            const bool checksNull =
                inst->op == Op::CheckNull || (inst->op == Op::Load && inst->inputs[0]->op != Op::AddI64 &&
                                              inst->inputs[0]->op != Op::ElementAddress);
            if (checksNull ? check != Op::CheckNull : inst->hasEffect() || inst->op == Op::Load) break;
        }
        return nullptr;
    }

    void absorbNullCheck(const Inst* address) {
        absorb(Op::CheckNull, [&](const Inst* check) { return check->inputs[0] == address; });
    }

    /// Absorbs the check that `address` is an element of its array or string.
    bool absorbIndexCheck(const Inst* address) {
        const Inst* array = address->inputs[0];
        if (!absorb(Op::CheckRange, [&](const Inst* check) {
                return check->inputs[0] == address->inputs[1] && isLengthOf(check->inputs[1], array);
            }))
            return false;
        absorbNullCheck(array);
        return true;
    }

    Access elementAccess(const Inst* address, I64 offset, Storage storage, bool isLoad) {
        const Inst* base = address->inputs[0];
        const Inst* index = address->inputs[1];
        if (offset == kArrayDataOffset && absorbIndexCheck(address))
            return {Opcode::LoadElementI8, {use(base), use(index)}};
        if (offset == kStringDataOffset && isLoad && storage == Storage::U16 && absorbIndexCheck(address))
            return {Opcode::LoadChar, {use(base), use(index)}};
        const auto isOfIndex = [&](const Inst* check) {
            return check->inputs[0] == index && !check->inputs[1]->isConstant();
        };
        if (const Inst* check = offset == 0 ? absorb(Op::CheckRange, isOfIndex) : nullptr)
            return {Opcode::LoadSpanI8, {use(base), use(index), use(check->inputs[1])}};
        if (index->op == Op::SignExtend)
            return {Opcode::LoadSignedI8, {use(base), use(index->inputs[0]), immediate(offset)}};
        return {index->type == ValueType::I32 ? Opcode::LoadIndex32I8 : Opcode::LoadIndex64I8,
                {use(base), use(index), immediate(offset)}};
    }

    /// The two modes that whole structs use.
    Access blockAccess(const Inst* address, I64 offset = 0) {
        if (address->op == Op::LocalAddress) return {Opcode::LoadFrameI8, {inLocal(address, offset)}};
        if (address->op == Op::AddI64 && address->inputs[1]->isConstant() && fitsOffset(address->inputs[1]->value) &&
            fitsOffset(offset + address->inputs[1]->value)) {
            offset += address->inputs[1]->value;
            address = address->inputs[0];
        }
        absorbNullCheck(address);
        return {Opcode::LoadFieldI8, {use(address), immediate(offset)}};
    }

    static bool fitsOffset(I64 offset) { return offset == static_cast<I32>(offset); }

    Access scalarAccess(const Inst* access) {
        const Inst* address = access->inputs[0];
        if (address->isConstant() && !address->isZero())
            return {Opcode::LoadStaticI8,
                    {immediate(static_cast<I64>(static_cast<U64>(address->value) + access->value))}};
        if (address->op == Op::ElementAddress && address->scale == sizeOf(access->storage) && !isNeeded_[address->id] &&
            fitsOffset(address->value + access->value))
            return elementAccess(address, address->value + access->value, access->storage, access->op == Op::Load);
        return blockAccess(address, access->value);
    }

    void selectLoad(const Inst* load) {
        const Access access = scalarAccess(load);
        const Storage storage = load->storage == Storage::Ref ? Storage::I64 : load->storage;
        const Opcode opcode =
            access.family == Opcode::LoadChar ? access.family : access.family + static_cast<std::size_t>(storage);
        emit(opcode, OperandList{result(load)}.add(access.operands));
    }

    void selectStore(const Inst* store) {
        const Inst* value = store->inputs[1];
        Access access = scalarAccess(store);
        // An object that code refers to is a root for good, so storing it needs no barrier either.
        const bool needsNoBarrier =
            access.family == Opcode::LoadFrameI8 || isFreshAt(store->inputs[0], body_.first(position_));
        const Storage storage = store->storage == Storage::Ref && needsNoBarrier ? Storage::I64 : store->storage;
        Opcode opcode = access.family + storeIndex(storage, value->isConstant());
        if (opcode == Opcode::StoreFieldRef && store->alias && store->alias != ir::kElementAlias)
            opcode = Opcode::StoreMemberRef;
        emit(opcode, access.operands.add({useOrImmediate(value)}));
    }

    void emitCopy(Access to, const Inst* from, std::uint32_t size, bool holdsReferences) {
        const Access source = blockAccess(from);
        const bool toField = to.family == Opcode::LoadFieldI8;
        emit(Opcode::CopyFrameToFrame + ((toField ? 2 : 0) + (source.family == Opcode::LoadFieldI8 ? 1 : 0)),
             to.operands.add(source.operands).add({immediate(size), immediate(toField && holdsReferences)}));
    }

    void selectZero(const Inst* zero) {
        Access access = blockAccess(zero->inputs[0]);
        if (zero->scale <= sizeof(I64) && std::has_single_bit(zero->scale))
            return emit(access.family + (Opcode::StoreFrameImm8 - Opcode::LoadFrameI8 + std::countr_zero(zero->scale)),
                        access.operands.add({immediate(I64{0})}));
        emit(access.family == Opcode::LoadFrameI8 ? Opcode::ZeroFrame : Opcode::ZeroField,
             access.operands.add({immediate(zero->scale)}));
    }

    void selectElementAddress(const Inst* inst) {
        const bool isChecked = inst->value == kArrayDataOffset && absorbIndexCheck(inst);
        const Inst* index = inst->inputs[1];
        const bool isSigned = index->op == Op::SignExtend;
        OperandList operands{result(inst), use(inst->inputs[0]), use(isSigned ? index->inputs[0] : index),
                             immediate(inst->scale)};
        if (isChecked) return emit(Opcode::AddressOfElement, operands);
        emit(isSigned                        ? Opcode::AddressOfSigned
             : index->type == ValueType::I32 ? Opcode::AddressOfIndex32
                                             : Opcode::AddressOfIndex64,
             operands.add({immediate(inst->value)}));
    }

    void selectRangeCheck(const Inst* index, const Inst* length) {
        if (length->op == Op::Length && !isNeeded_[length->id]) {
            absorbNullCheck(length->inputs[0]);
            return emit(index->isConstant() ? Opcode::CheckIndexImm : Opcode::CheckIndex,
                        {use(length->inputs[0]), useOrImmediate(index)});
        }
        if (length->isConstant()) return emit(Opcode::CheckRangeImm, {use(index), immediate(length->value)});
        emit(index->isConstant() ? Opcode::CheckImmRange : Opcode::CheckRange, {useOrImmediate(index), use(length)});
    }

    void selectTest(const Inst* inst) {
        const Inst* a = inst->inputs[0];
        const Inst* b = inst->inputs[1];
        const std::optional<Test> range =
            b->isConstant() ? rangeTest(a->type, inst->condition, b->value) : std::nullopt;
        const Test test = range ? *range : relationTest(a->type, inst->condition);
        OperandList operands;
        if (inst->op == Op::Compare) operands.add({result(inst)});
        operands.add({use(test.swapsOperands ? b : a)});
        if (!range) operands.add({use(test.swapsOperands ? a : b)});
        for (const I64 number : std::span(test.immediates).first(test.immediateCount))
            operands.add({immediate(number)});
        if (inst->op == Op::Compare) emit(test.opcode, operands);
        else emit(test.opcode + 1, operands.add({{Kind::Block}}));
    }

    void selectTypeTest(const Inst* inst) {
        Type* type = complete(inst->operand);
        emit((inst->op == Op::Cast ? Opcode::CastExact : Opcode::AsExact) + static_cast<std::size_t>(typeTestFor(type)),
             {result(inst), use(inst->inputs[0]), immediate(type)});
    }

    /// Emits the pieces that the call or the return cannot move itself, through `emitPiece`, and returns the rest.
    /// A piece is written as eight bytes, so where they lie closer than that they must be written in order.
    template <class EmitPiece>
    OperandList selectPieces(const Inst* inst, std::size_t& count, const EmitPiece& emitPiece) {
        const std::span<const ir::Piece> pieces = inst->call->pieces;
        const bool isOrdered =
            inst->call->kind == ir::CallKind::Host ||
            std::ranges::any_of(pieces, [](const ir::Piece& piece) { return piece.offset % sizeof(I64) != 0; });
        const std::span<bool> isFused = graph_.array<bool>(pieces.size());
        for (std::size_t i = pieces.size(); i-- > 0 && count < kMaxFusedPieces;) {
            isFused[i] = pieces[i].size == 0 &&
                         (isOrdered || inst->op == Op::Return || block_->preheader || !needsNoSlot(inst->inputs[i]));
            if (isFused[i]) ++count;
            else if (isOrdered) break;
        }
        OperandList fused;
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            if (isFused[i]) fused.add({{Kind::Value, use(inst->inputs[i]).id, pieces[i].offset}});
            else emitPiece(pieces[i], inst->inputs[i]);
        }
        return fused;
    }

    void selectCall(const Inst* inst) {
        const ir::CallInfo& call = *inst->call;
        // The last piece may overrun its slot.
        program_.argumentsSize = std::max(program_.argumentsSize, call.argumentsSize + ir::kSlotSize);
        const bool isTail = inst->op == Op::TailCall;
        OperandList operands{isTail              ? immediate(call.argumentsSize)
                             : call.resultBuffer ? Operand{Kind::Local, call.resultBuffer->id}
                                                 : result(inst),
                             inWindow(0)};
        switch (call.kind) {
        case ir::CallKind::Direct: operands.add({immediate(call.method)}); break;
        case ir::CallKind::Indirect: operands.add({use(inst->inputs.back())}); break;
        case ir::CallKind::Native:
        case ir::CallKind::Host: operands.add({immediate(call.native)}); break;
        case ir::CallKind::Virtual:
        case ir::CallKind::Lookup:
            absorbNullCheck(inst->inputs[0]);
            site_ = inst->site;
            operands.add({use(inst->inputs[0]), call.kind == ir::CallKind::Virtual ? immediate(slotOf(call.method))
                                                                                   : immediate(call.method)});
        }
        std::size_t count = isTail ? kMaxFusedPieces : 0;
        operands.add(selectPieces(inst, count, [&](const ir::Piece& piece, const Inst* value) {
            if (piece.size != 0) emitCopy({Opcode::LoadFrameI8, {inWindow(piece.offset)}}, value, piece.size, false);
            else if (needsNoSlot(value)) emitted_.push_back(program_.materialize(value, inWindow(piece.offset)));
            else emit(Opcode::Move, {inWindow(piece.offset), use(value)});
        }));
        if (isTail) emit(Opcode::TailCall + static_cast<std::size_t>(call.kind), operands);
        else emit(Opcode::Call0 + (static_cast<std::size_t>(call.kind) * (kMaxFusedPieces + 1) + count), operands);
    }

    void selectReturn(const Inst* inst) {
        if (!inst->call)
            return inst->inputs.empty() ? emit(Opcode::Return0, {}) : emit(Opcode::ReturnValue, {use(inst->inputs[0])});
        std::size_t count = 0;
        const OperandList operands = selectPieces(inst, count, [&](const ir::Piece& piece, const Inst* value) {
            if (piece.size != 0) emit(Opcode::SetResultBytes, {use(value), immediate(piece.size)});
            else emit(Opcode::SetResultPiece, {{Kind::Value, use(value).id, piece.offset}});
        });
        emit(Opcode::Return0 + count, operands);
    }

    void select(const Inst* inst) {
        const Inst* a = inst->inputs.empty() ? nullptr : inst->inputs[0];
        const Inst* b = inst->inputs.size() < 2 ? nullptr : inst->inputs[1];
        const auto index = static_cast<std::size_t>(inst->op);
        // With the input that was made just before always second, one fusion serves both orders.
        if ((infoOf(inst->op).traits & kCommutes) != 0 && !b->isConstant() && position_ > 0 &&
            body_[position_ - 1] == a)
            std::swap(a, b);
        if (isBinary(inst->op))
            return emit(Opcode{} + (2 * index + (b->isConstant() ? 1 : 0)), {result(inst), use(a), useOrImmediate(b)});
        if (isUnary(inst->op))
            return emit(Opcode::NegI32 + (index - static_cast<std::size_t>(Op::NegI32)), {result(inst), use(a)});

        switch (inst->op) {
        case Op::Compare:
        case Op::Branch: return selectTest(inst);
        case Op::GridPosition: return emit(Opcode::GridPosition, {result(inst), use(a), use(b), use(inst->inputs[2])});
        case Op::Switch:
            return emit(Opcode::Switch, {use(a), immediate(static_cast<I64>(inst->block->successors.size() - 1))});
        case Op::ElementAddress: return selectElementAddress(inst);
        case Op::Length:
        case Op::TypeOf:
            absorbNullCheck(a);
            return inst->op == Op::Length ? emit(Opcode::LoadFieldI32, {result(inst), use(a), immediate(kLengthOffset)})
                                          : emit(Opcode::LoadFieldI64, {result(inst), use(a), immediate(I64{0})});
        case Op::TypeObject: return emit(Opcode::TypeObject, {result(inst), use(a)});
        case Op::IsInstance:
        case Op::Cast: return selectTypeTest(inst);
        case Op::Load: return selectLoad(inst);
        case Op::Store: return selectStore(inst);
        case Op::Copy:
            return emitCopy(blockAccess(a), b, inst->operand->dataSize, inst->operand->valueHoldsReferences());
        case Op::Zero: return selectZero(inst);
        case Op::MoveBytes:
            return emit(inst->storage == Storage::Ref ? Opcode::MoveReferences : Opcode::MoveBytes,
                        {use(a), use(b), use(inst->inputs[2])});
        case Op::StoreReference: return emit(Opcode::StoreReference, {use(a), use(b), use(inst->inputs[2])});
        case Op::CheckNull: return emit(Opcode::CheckNull, {use(a)});
        case Op::CheckRange: return selectRangeCheck(a, b);
        case Op::CheckUnbox: return emit(Opcode::CheckUnbox, {use(a), immediate(inst->operand)});
        case Op::CheckArrayType: return emit(Opcode::CheckArrayType, {use(a), immediate(inst->operand)});
        case Op::InitializeType: return emit(Opcode::InitializeType, {immediate(inst->operand)});
        case Op::Allocate:
            if (const Heap::Run* run = domain_.heap.runFor(inst->operand->baseSize);
                run && !inst->operand->hasFinalizer())
                return emit(Opcode::New, {result(inst), immediate(inst->operand), immediate(run)});
            return emit(Opcode::NewSlowly, {result(inst), immediate(inst->operand)});
        case Op::AllocateArray: return emit(Opcode::NewArray, {result(inst), use(a), immediate(inst->operand)});
        case Op::TailCall:
        case Op::Call: return selectCall(inst);
        case Op::Return: return selectReturn(inst);

        case Op::CountCall: return emit(Opcode::CountCall, {immediate(domain_.options.hotCalls)});
        case Op::CountLoop:
            return emit(Opcode::CountLoop,
                        {immediate(domain_.options.hotTurns), immediate(inst->site.ilOffset), immediate(I64{0})});
        case Op::CountBlock: return emit(Opcode::CountBlock, {immediate(inst->value)});
        case Op::Transfer:
            return emit(Opcode::Transfer,
                        {inLocal(a), immediate(inst->site.ilOffset), immediate(inst->value), immediate(I64{0})});
        case Op::Profile: return emit(Opcode::Profile, {use(a), immediate(inst->profile)});
        case Op::Throw: return emit(inst->value == 0 ? Opcode::Throw : Opcode::Rethrow, {use(a)});
        case Op::ResumeUnwind: return emit(Opcode::ResumeUnwind, {immediate(inst->region->id)});
        case Op::Fail:
        case Op::Unreachable: {
            const auto [message, kind] = failureOf(domain_.arena, inst);
            return emit(Opcode::Fail, {immediate(message), immediate(static_cast<I64>(kind))});
        }
        default: assert(inst->op == Op::Jump || inst->op == Op::Parameter);
        }
    }

    Domain& domain_;
    ir::Graph& graph_;
    Program program_;
    std::vector<bool> isNeeded_;
    std::unordered_map<const ir::Block*, std::vector<Hoisted>> hoisted_; ///< By preheader.
    const ir::Block* block_ = nullptr;
    std::span<Inst*> body_; ///< Of the current block; an absorbed check becomes null.
    std::size_t position_ = 0;
    ir::Site site_;
    std::vector<Instruction> emitted_; ///< For the current IR instruction, in order.
};

} // namespace

Program selectInstructions(Domain& domain, ir::Graph& graph) { return Selector(domain, graph).run(); }

} // namespace codicil::vm::interp
