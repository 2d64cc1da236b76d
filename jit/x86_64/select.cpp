// Makes a node of each IR instruction that is needed, and folds address arithmetic into the accesses that use it.
// Instructions are visited last first, so one that has been folded everywhere is never made.
#include "jit/x86_64/target.h"
#include "vm/ir/control_flow.h"
#include "vm/types/names.h"

namespace codicil::jit::x86_64 {
namespace {

using ir::Inst, ir::Op;

bool fitsOffset(I64 offset) { return offset == static_cast<I32>(offset) && std::abs(offset) < (1 << 30); }

/// Operations with no short form in machine code.
bool isCalled(Op op) {
    return op == Op::RemF32 || op == Op::RemF64 || op == Op::F64ToU64 || op == Op::CheckedF64ToU64 ||
           op == Op::CheckFinite || op == Op::MoveBytes;
}

/// IEEE 754 fixes the results of these, so they are those of the seam.
bool selectMathInstruction(Node& node) {
    const ir::CallInfo& call = *node.inst->call;
    if (call.kind != ir::CallKind::Native || !call.method || !isFloat(node.inst->type) || node.inputs.empty())
        return false;
    const std::string_view owner = simpleNameOf(call.method->owner), name = call.method->name;
    if ((owner != "Math" && owner != "MathF" && owner != "Single" && owner != "Double") ||
        node.inputs[0].type != node.inst->type)
        return false;
    constexpr std::string_view kByMode[] = {"Round", "Floor", "Ceiling", "Truncate"};
    node.scale = static_cast<std::uint8_t>(std::ranges::find(kByMode, name) - kByMode);
    if (node.inputs.size() == 1 && node.scale < std::size(kByMode)) node.form = kRounding;
    if (name == "FusedMultiplyAdd" || name == "MultiplyAddEstimate") node.form = kMultiplyAdd;
    return node.form != kPlain;
}

class Selector {
public:
    Selector(vm::Domain& domain, ir::Graph& graph)
        : domain_(domain), graph_(graph), function_{graph}, values_(graph.instCount(), kNoValue),
          useCounts_(graph.instCount()) {}

    Function run() {
        function_.indexOfBlock.resize(graph_.blockCount());
        graph_.forEachInst([&](const Inst* inst) {
            for (const Inst* input : inst->inputs) ++useCounts_[input->id];
        });
        for (const ir::Block* block : graph_.blocks) {
            function_.indexOfBlock[block->id] = static_cast<std::uint32_t>(function_.blocks.size());
            LirBlock& target = function_.blocks.emplace_back(LirBlock{block});
            for (const Inst* phi : block->phis) target.phis.push_back({use(phi).id, useAll(phi->inputs)});
        }
        const std::vector<ir::Block*> order = reversePostorder(graph_);
        for (auto block = order.rbegin(); block != order.rend(); ++block) selectBlock(**block);
        return std::move(function_);
    }

private:
    struct Address {
        Operand base, index = {};
        std::uint8_t scale = 1;
        I32 offset = 0;
    };

    void selectBlock(const ir::Block& block) {
        block_ = &block;
        std::vector<Node>& nodes = function_.blockOf(&block).nodes;
        nodes.push_back(select(block.end));
        for (position_ = block.body.size(); position_-- > 0;) {
            const Inst* inst = block.body[position_];
            if (!inst->hasEffect() && values_[inst->id] == kNoValue) continue;
            if (inst->op == Op::Parameter) function_.parameters.push_back({values_[inst->id], inst});
            else nodes.push_back(select(inst));
        }
        std::ranges::reverse(nodes);
    }

    Operand use(const Inst* value) {
        if (value->isConstant()) return {Operand::Kind::Constant, value->type, 0, value->integer()};
        if (value->op == Op::LocalAddress)
            return {Operand::Kind::Local, ValueType::I64, value->local->id, value->value};
        if (values_[value->id] == kNoValue) values_[value->id] = function_.newValue(value->type);
        return {Operand::Kind::Value, value->type, values_[value->id]};
    }

    std::span<Operand> useAll(std::span<Inst* const> values) {
        const std::span<Operand> operands = graph_.array<Operand>(values.size());
        std::ranges::transform(values, operands.begin(), [&](const Inst* value) { return use(value); });
        return operands;
    }

    std::span<Operand> keep(std::initializer_list<Operand> operands) {
        const std::span<Operand> kept = graph_.array<Operand>(operands.size());
        std::ranges::copy(operands, kept.begin());
        return kept;
    }

    /// Folding what lies in another block could bring it back into a loop.
    [[nodiscard]] bool isFoldable(const Inst* inst, Op op) const {
        return inst->op == op && inst->block == block_ && useCounts_[inst->id] == 1;
    }

    Address simpleAddress(const Inst* address, I64 offset) {
        if (address->op == Op::AddI64 && address->inputs[1]->isConstant() && fitsOffset(address->inputs[1]->value) &&
            fitsOffset(offset + address->inputs[1]->value))
            return {.base = use(address->inputs[0]), .offset = static_cast<I32>(offset + address->inputs[1]->value)};
        return {.base = use(address), .offset = static_cast<I32>(offset)};
    }

    Address scalarAddress(const Inst* access) {
        const Inst* address = access->inputs[0];
        if (address->op == Op::ElementAddress && std::has_single_bit(address->scale) && address->scale <= 8 &&
            values_[address->id] == kNoValue && address->block->weight >= block_->weight / 2 &&
            fitsOffset(address->value + access->value))
            return {use(address->inputs[0]), use(address->inputs[1]), static_cast<std::uint8_t>(address->scale),
                    static_cast<I32>(address->value + access->value)};
        return simpleAddress(address, access->value);
    }

    Form barrierFor(const Inst* store, const Address& address) {
        if (store->storage != vm::Storage::Ref || store->inputs[1]->isConstant() ||
            address.base.kind == Operand::Kind::Local ||
            isFreshAt(store->inputs[0], std::span(block_->body).first(position_)))
            return kPlain;
        const bool startsAtObject =
            store->alias == ir::kElementAlias
                ? address.index.kind != Operand::Kind::None && address.offset == vm::kArrayDataOffset
                : store->alias && !address.base.isConstant() && address.index.kind == Operand::Kind::None;
        return startsAtObject ? kBarrierInObject : kBarrier;
    }

    void selectAccess(Node& node) {
        const Inst* inst = node.inst;
        const Address address = inst->op == Op::Zero ? simpleAddress(inst->inputs[0], 0) : scalarAddress(inst);
        node.inputs = keep({address.base, address.index, inst->op == Op::Store ? use(inst->inputs[1]) : Operand{}});
        node.scale = address.scale;
        node.offset = address.offset;
        if (inst->op == Op::Store) node.form = barrierFor(inst, address);
    }

    void selectCopy(Node& node) {
        const Address to = simpleAddress(node.inst->inputs[0], 0), from = simpleAddress(node.inst->inputs[1], 0);
        node.inputs = keep({to.base, from.base});
        node.offset = to.offset;
        node.secondOffset = from.offset;
        if (node.inst->operand->valueHoldsReferences() && to.base.kind != Operand::Kind::Local) node.form = kBarrier;
    }

    /// Whether its size is known, and small enough for a run of the heap.
    bool isAllocatedInline(const Inst* inst) {
        const Inst* length = inst->op == Op::AllocateArray ? inst->inputs[0] : nullptr;
        return (!length || length->isConstant()) && !inst->operand->hasFinalizer() &&
               domain_.heap.runFor(inst->operand->baseSize + (length ? length->value * inst->operand->elementSize : 0));
    }

    Node select(const Inst* inst) {
        Node node{inst, values_[inst->id]};
        const Op op = inst->op;
        const Inst* a = inst->inputs.empty() ? nullptr : inst->inputs[0];
        const Inst* b = inst->inputs.size() < 2 ? nullptr : inst->inputs[1];
        if (op == Op::Load || op == Op::Store || op == Op::Zero) {
            selectAccess(node);
        } else if (op == Op::Copy && inst->operand->dataSize <= kMaxUnrolledBytes) {
            selectCopy(node);
        } else if (op == Op::CheckRange && isFoldable(b, Op::Length)) {
            node.inputs = keep({use(a), use(b->inputs[0])});
            node.form = kOfObject;
        } else if (op == Op::Branch && isFoldable(a, Op::TypeOf)) {
            node.inputs = keep({use(a->inputs[0]), use(b)});
            node.form = kOfObject;
        } else {
            node.inputs = useAll(inst->inputs);
        }
        if (isCalled(op) || (op == Op::Copy && inst->operand->dataSize > kMaxUnrolledBytes) ||
            ((op == Op::Allocate || op == Op::AllocateArray) && !isAllocatedInline(inst))) {
            node.form = kAsCall;
            node.clobber = Clobber::Volatile;
        }
        if ((op == Op::Call && !selectMathInstruction(node)) || op == Op::TailCall) {
            // The last piece may overrun its slot.
            function_.argumentsSize = std::max(function_.argumentsSize, inst->call->argumentsSize + ir::kSlotSize);
            if (op == Op::Call)
                node.clobber = inst->call->kind >= ir::CallKind::Native ? Clobber::Volatile : Clobber::All;
        }
        return node;
    }

    vm::Domain& domain_;
    ir::Graph& graph_;
    Function function_;
    std::vector<std::uint32_t> values_; ///< By the id of an instruction, once it is needed.
    std::vector<std::uint32_t> useCounts_;
    const ir::Block* block_ = nullptr;
    std::size_t position_ = 0;
};

} // namespace

Function select(vm::Domain& domain, ir::Graph& graph) { return Selector(domain, graph).run(); }

} // namespace codicil::jit::x86_64
