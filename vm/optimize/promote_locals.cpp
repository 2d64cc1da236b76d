// Scalar replacement and SSA construction in one pass. Phis are made on demand, from each load back to the stores that
// reach it. When that search comes to a handler's entry, the variable is live into the handler: it is loaded there, and
// its stores are kept, so it is written through.
#include "vm/ir/builder.h"
#include "vm/ir/control_flow.h"
#include "vm/optimize/passes.h"

#include <algorithm>
#include <utility>

namespace codicil::vm::ir {
namespace {

constexpr std::size_t kMaxVariablesPerLocal = 64;
constexpr std::uint32_t kNone = ~0U;

/// One scalar of a local.
struct Variable {
    Local* local;
    I64 offset;
    Storage storage;
    std::uint32_t nextInLocal;
    bool isLiveAcrossBlocks = false;
    bool isWrittenThrough = false;
    // Its value at this point of the scan, if `block` is the block being scanned.
    Block* block = nullptr;
    Inst* value = nullptr;

    [[nodiscard]] I64 end() const { return offset + sizeOf(storage); }
};

struct LocalUse {
    std::uint32_t firstVariable = kNone;
    std::uint32_t variableCount = 0;
    bool isUsed = false;
    bool staysInMemory = false;
};

class Promoter {
public:
    explicit Promoter(Graph& graph) : graph_(graph), builder_(graph), uses_(graph.locals.size()) {}

    bool run() {
        graph_.forEachInst([&](const Inst* inst) { survey(inst); });
        for (const Inst* zero : zeroings_) checkZeroing(zero);
        if (std::ranges::none_of(uses_, [](const LocalUse& use) { return use.isUsed && !use.staysInMemory; }))
            return false;

        for (Block* block : graph_.blocks) rewrite(block);
        for (const auto& [block, variable, value] : definitions_)
            if (variables_[variable].isLiveAcrossBlocks) valuesAtEnd_[keyOf(block, variable)] = value;
        // In the order of the code, so that each search soon meets the result of an earlier one.
        for (std::size_t i = 0; i < unresolved_.size(); ++i) resolve(Definition(unresolved_[i]));
        finish();
        return true;
    }

private:
    struct Definition {
        Block* block;
        std::uint32_t variable;
        Inst* value;
    };

    static std::uint64_t keyOf(const Block* block, std::uint32_t variable) {
        return std::uint64_t{block->id} << 32 | variable;
    }

    [[nodiscard]] bool isPromoted(const Inst* address) const {
        return address->op == Op::LocalAddress && !uses_[address->local->id].staysInMemory;
    }

    /// Finds or adds the variable at that place. A partial overlap keeps the local in memory.
    std::uint32_t variableAt(const Inst* address, I64 offset, Storage storage) {
        LocalUse& use = uses_[address->local->id];
        const Variable wanted{address->local, address->value + offset, storage, use.firstVariable};
        for (std::uint32_t index = use.firstVariable; index != kNone; index = variables_[index].nextInLocal) {
            const Variable& other = variables_[index];
            if (other.offset == wanted.offset && other.end() == wanted.end()) return index;
            use.staysInMemory |= other.offset < wanted.end() && wanted.offset < other.end();
        }
        use.staysInMemory |=
            wanted.offset < 0 || wanted.end() > address->local->size || ++use.variableCount > kMaxVariablesPerLocal;
        if (use.staysInMemory) return kNone;
        variables_.push_back(wanted);
        return use.firstVariable = static_cast<std::uint32_t>(variables_.size() - 1);
    }

    void survey(const Inst* inst) {
        for (std::size_t i = 0; i < inst->inputs.size(); ++i) {
            const Inst* address = inst->inputs[i];
            if (!isPromoted(address)) continue;
            LocalUse& use = uses_[address->local->id];
            use.isUsed = true;
            use.staysInMemory = address->local->isPinned;
            if ((inst->op == Op::Load || inst->op == Op::Store) && i == 0)
                variableAt(address, inst->value, inst->storage);
            else if (inst->op == Op::Zero) zeroings_.push_back(inst);
            else if (inst->op != Op::Copy || !inst->operand->isFlat) use.staysInMemory = true;
            else
                for (const Leaf& leaf : inst->operand->leaves) variableAt(address, leaf.offset, leaf.storage);
        }
    }

    template <class Visit>
    void forEachVariableIn(const Inst* zero, const Visit& visit) {
        const Inst* address = zero->inputs[0];
        for (std::uint32_t index = uses_[address->local->id].firstVariable; index != kNone;
             index = variables_[index].nextInLocal)
            if (variables_[index].offset < address->value + zero->scale && address->value < variables_[index].end())
                visit(variables_[index]);
    }

    void checkZeroing(const Inst* zero) {
        const Inst* address = zero->inputs[0];
        forEachVariableIn(zero, [&](const Variable& variable) {
            uses_[address->local->id].staysInMemory |=
                variable.offset < address->value || variable.end() > address->value + zero->scale;
        });
    }

    Inst* placeholder(Block* block, std::uint32_t index) {
        Inst* phi = graph_.newInst(Op::Phi, valueTypeOf(variables_[index].storage));
        phi->storage = variables_[index].storage;
        variables_[index].isLiveAcrossBlocks = true;
        unresolved_.push_back({block, index, phi});
        return phi;
    }

    void define(std::uint32_t index, Inst* value) {
        Variable& variable = variables_[index];
        if (std::exchange(variable.block, builder_.block) != builder_.block) touched_.push_back(index);
        variable.value = value;
    }

    Inst* read(Inst* address, I64 offset, Storage storage) {
        if (!isPromoted(address)) return builder_.load(storage, address, offset);
        const std::uint32_t index = variableAt(address, offset, storage);
        if (variables_[index].block != builder_.block) define(index, placeholder(builder_.block, index));
        const Variable& variable = variables_[index];
        return storage == variable.storage ? variable.value : builder_.reinterpret(variable.value, storage);
    }

    void write(Inst* address, I64 offset, Storage storage, Inst* value) {
        builder_.store(storage, address, offset, value);
        if (!isPromoted(address)) return;
        const std::uint32_t index = variableAt(address, offset, storage);
        stores_.emplace_back(builder_.block->body.back(), index);
        define(index, builder_.reinterpret(resolved(value), variables_[index].storage));
    }

    /// Returns false for an instruction that stays as it is.
    bool rewrite(Inst* inst) {
        if (inst->op < Op::Load || inst->op > Op::Zero) return false;
        Inst* address = inst->inputs[0];
        if (!isPromoted(address) && !(inst->op == Op::Copy && isPromoted(inst->inputs[1]))) return false;
        builder_.site = inst->site;
        if (inst->op == Op::Load) {
            inst->replacement = read(address, inst->value, inst->storage);
        } else if (inst->op == Op::Store) {
            write(address, inst->value, inst->storage, inst->inputs[1]);
        } else if (inst->op == Op::Zero) {
            forEachVariableIn(inst, [&](const Variable& variable) {
                write(address, variable.offset - address->value, variable.storage,
                      graph_.constant(valueTypeOf(variable.storage), 0));
            });
        } else {
            const std::span<const Leaf> leaves = inst->operand->leaves;
            const std::span<Inst*> values = graph_.array<Inst*>(leaves.size());
            for (std::size_t i = 0; i < leaves.size(); ++i)
                values[i] = read(inst->inputs[1], leaves[i].offset, leaves[i].storage);
            for (std::size_t i = 0; i < leaves.size(); ++i)
                write(address, leaves[i].offset, leaves[i].storage, values[i]);
        }
        return true;
    }

    void rewrite(Block* block) {
        builder_.block = block;
        scratch_.assign(block->body.begin(), block->body.end());
        block->body.clear();
        for (Inst* inst : scratch_)
            if (!rewrite(inst)) block->body.push_back(inst);
        for (const std::uint32_t index : touched_) definitions_.push_back({block, index, variables_[index].value});
        touched_.clear();
    }

    Inst* valueAtEnd(Block* block, std::uint32_t index) {
        Block* source = block;
        auto found = valuesAtEnd_.find(keyOf(source, index));
        while (found == valuesAtEnd_.end() && source->predecessors.size() == 1) {
            source = source->predecessors[0];
            found = valuesAtEnd_.find(keyOf(source, index));
        }
        Inst* value = found != valuesAtEnd_.end() ? found->second
                                                  : valuesAtEnd_[keyOf(source, index)] = placeholder(source, index);
        return valuesAtEnd_[keyOf(block, index)] = value;
    }

    void resolve(const Definition& entry) {
        const auto [block, index, phi] = entry;
        Variable& variable = variables_[index];
        if (!block->isRoot) {
            phi->block = block;
            phi->inputs = graph_.array<Inst*>(block->predecessors.size());
            for (std::size_t i = 0; i < phi->inputs.size(); ++i)
                phi->inputs[i] = valueAtEnd(block->predecessors[i], index);
            block->phis.push_back(phi);
        } else if (block != graph_.blocks.front() || variable.local->isIncoming) {
            variable.isWrittenThrough |= block != graph_.blocks.front();
            variable.local->isPinned |= variable.isWrittenThrough;
            entryLoads_.push_back(entry);
        } else {
            phi->replacement = graph_.constant(phi->type, 0);
        }
    }

    void finish() {
        for (const auto& [store, index] : stores_)
            if (!variables_[index].isWrittenThrough) store->block = nullptr;
        for (Block* block : graph_.blocks) std::erase_if(block->body, [](const Inst* inst) { return !inst->block; });

        for (const auto& [block, index, inst] : entryLoads_) {
            const Variable& variable = variables_[index];
            Local* local = variable.local;
            inst->block = block;
            inst->value = variable.offset;
            // A parameter is used where it lies, so nothing may be stored over it.
            if (!local->isPinned && (local->isWidened || variable.storage >= Storage::I32)) {
                inst->op = Op::Parameter;
                inst->local = local;
            } else {
                inst->op = Op::Load;
                inst->inputs = graph_.array<Inst*>(1);
                inst->inputs[0] = graph_.addressOf(local);
                local->isPinned = true;
            }
            block->body.insert(block->body.begin(), inst);
        }
        applyReplacements(graph_);
    }

    Graph& graph_;
    Builder builder_;
    std::vector<LocalUse> uses_;
    std::vector<Variable> variables_;
    std::vector<const Inst*> zeroings_;
    std::vector<Inst*> scratch_;
    std::vector<std::uint32_t> touched_;
    std::vector<std::pair<Inst*, std::uint32_t>> stores_;
    std::vector<Definition> definitions_;
    std::vector<Definition> unresolved_; ///< Values at the start of a block.
    std::vector<Definition> entryLoads_;
    std::pmr::monotonic_buffer_resource memory_;
    std::pmr::unordered_map<std::uint64_t, Inst*> valuesAtEnd_{&memory_};
};

} // namespace

bool promoteLocals(Graph& graph) { return Promoter(graph).run(); }

} // namespace codicil::vm::ir
