// Lays the blocks out, adds the jumps between them, and writes the threaded code.
#include "vm/interp/conditions.h"
#include "vm/interp/fusions.h"
#include "vm/interp/host_handlers.h"
#include "vm/interp/program.h"
#include "vm/runtime/domain.h"

namespace codicil::vm::interp {
namespace {

using Kind = Operand::Kind;

constexpr std::uint32_t kNotPlaced = ~0U;

class Encoder {
public:
    Encoder(Domain& domain, Program& program)
        : domain_(domain), program_(program), offsets_(program.blocks.size(), kNotPlaced) {}

    const Code* run(const TranslationRequest& request) {
        const std::vector<std::uint32_t> order = layOut();
        for (std::size_t i = 0; i < order.size(); ++i) {
            offsets_[order[i]] = size_;
            if (const ir::Block* source = program_.blocks[order[i]].source; source && source->isAbortPoint)
                abortPoints_.push_back(size_);
            appendBody(program_.blocks[order[i]], i + 1 < order.size() ? order[i + 1] : kNotPlaced,
                       request.tier == Tier::Hot);
        }

        Code* code = newCode(domain_.arena, program_.graph, request, size_,
                             [&](const ir::Block* root) { return offsets_[program_.indexOfBlock[root->id]]; });
        code->frameSize = program_.windowOffset + program_.argumentsSize;
        code->windowOffset = program_.windowOffset;
        code->sites = domain_.arena.copy(sites_);
        code->abortPoints = domain_.arena.copy(abortPoints_);

        start_ = reinterpret_cast<std::byte*>(code + 1);
        std::byte* at = start_;
        const std::vector<Handler> handlers = chooseHandlers(request.tier);
        for (std::size_t i = 0; i < instructions_.size(); ++i) {
            write(at, instructions_[i], handlers[i]);
            at += infoOf(instructions_[i].opcode).size;
        }
        return code;
    }

private:
    /// Whether the block is an abort point, or holds the moves on the way to one.
    [[nodiscard]] bool leadsToAbortPoint(std::uint32_t index) const {
        const ProgramBlock& block = program_.blocks[index];
        const ir::Block* source = block.source ? block.source : program_.blocks[block.successors[0]].source;
        return source && source->isAbortPoint;
    }

    /// Only a taken branch polls. So where a script's loop starts with inlined trusted code, the branch that closes it
    /// must go to its first block, and not past it.
    [[nodiscard]] bool mustBeBranchedTo(const ProgramBlock& block) const {
        if (!block.source || !block.source->isAbortPoint || block.source->predecessors.size() < 2) return false;
        return std::ranges::any_of(block.successors, [&](std::uint32_t next) {
            return (block.instructions.empty() || offsets_[next] != kNotPlaced) && !leadsToAbortPoint(next);
        });
    }

    /// Where a branch to `index` really leads, past blocks that have turned out empty.
    [[nodiscard]] std::uint32_t destination(std::uint32_t index) const {
        // An empty endless loop has no destination.
        constexpr int kMaxHops = 8;
        for (int hops = 0; hops < kMaxHops; ++hops) {
            const ProgramBlock& block = program_.blocks[index];
            if (!block.instructions.empty() || mustBeBranchedTo(block)) break;
            index = block.successors[0];
        }
        return index;
    }

    /// Keeps the order of the IR. An edge's moves go between its blocks where that costs no jump, and else last.
    std::vector<std::uint32_t> layOut() {
        std::vector<ProgramBlock>& blocks = program_.blocks;
        std::vector<bool> isWanted(blocks.size());
        for (std::size_t index = 0; index < blocks.size(); ++index) {
            if (blocks[index].source && blocks[index].source->isRoot) isWanted[index] = true;
            for (std::uint32_t& successor : blocks[index].successors)
                isWanted[successor = destination(successor)] = true;
        }
        std::vector<std::uint32_t> order;
        const auto place = [&](std::uint32_t index) {
            if (isWanted[index]) order.push_back(index);
            isWanted[index] = false;
        };
        for (std::uint32_t index = 0; index < blocks.size(); ++index) {
            if (!isWanted[index]) continue;
            place(index);
            std::uint32_t following = index + 1;
            while (following < blocks.size() && !isWanted[following]) ++following;
            if (std::ranges::count(blocks[index].successors, following) != 0) continue;
            for (const std::uint32_t successor : blocks[index].successors)
                if (!blocks[successor].source && blocks[successor].successors[0] == following) place(successor);
        }
        return order;
    }

    void append(const Instruction& instruction, std::uint32_t region) {
        // Moves and constants have no site, and take that of the instruction before.
        const bool hasSite = instruction.opcode < Opcode::ConstantI32 || instruction.opcode > Opcode::AddressOfFrame;
        const bool isNew =
            sites_.empty() || sites_.back().region != region || (hasSite && sites_.back().site != instruction.site);
        if (isNew) sites_.push_back({size_, region, instruction.site});
        instructions_.push_back(instruction);
        size_ += infoOf(instruction.opcode).size;
    }

    /// Appends the block's instructions and its way out, given which block comes next.
    void appendBody(const ProgramBlock& block, std::uint32_t following, bool mayCopy) {
        const std::uint32_t region = block.source && block.source->region ? block.source->region->id : kNoRegion;
        const ir::Site site = block.source ? block.source->end->site : ir::Site{};
        const auto jumpTo = [&](std::uint32_t target) {
            append(program_.make(Opcode::Jump, site, {{Kind::Block, target}}), region);
        };
        for (const Instruction& instruction : block.instructions) append(instruction, region);
        if (block.successors.empty()) return;

        std::uint32_t fallsTo = block.successors.back();
        const Opcode last = block.instructions.empty() ? Opcode::Jump : block.instructions.back().opcode;
        if (last == Opcode::Switch) {
            std::ranges::for_each(block.successors, jumpTo);
            return;
        }
        if (isConditionalBranch(last)) {
            std::uint32_t taken = block.successors.front();
            Instruction& branch = instructions_.back();
            // With neither block next, the branch should go to the likelier one: the one that closes a loop.
            const bool inverts = taken == following || (fallsTo != following && offsets_[fallsTo] != kNotPlaced &&
                                                        offsets_[taken] == kNotPlaced);
            if (inverts) std::swap(taken, fallsTo);
            branch = program_.make(last, branch.site, branch.operands);
            if (inverts) negateBranch(branch);
            branch.operands.back() = {Kind::Block, taken};
            branch.branchesBack = offsets_[taken] != kNotPlaced;
        }
        // An abort point must not share its offset with trusted code.
        if (block.instructions.empty() && mustBeBranchedTo(block)) return jumpTo(fallsTo);
        if (fallsTo == following) return;
        // Copying a short tail, most often a loop's test or a return, saves the jump to it.
        constexpr std::size_t kMaxCopiedInstructions = 3;
        const ProgramBlock& tail = program_.blocks[fallsTo];
        const bool isShort = !tail.instructions.empty() && tail.instructions.size() <= kMaxCopiedInstructions &&
                             (tail.successors.empty() || isConditionalBranch(tail.instructions.back().opcode));
        if (mayCopy && isShort && block.source && !block.source->isCold && !mustBeBranchedTo(tail))
            appendBody(tail, following, false);
        else jumpTo(fallsTo);
    }

    std::vector<Handler> chooseHandlers(Tier tier) {
        std::vector<Handler> handlers;
        for (const Instruction& instruction : instructions_) {
            const Opcode opcode = instruction.opcode;
            const bool callsHost = opcode >= Opcode::CallHost0 && opcode <= Opcode::CallHost5;
            handlers.push_back(callsHost ? hostHandlerFor(domain_, opcode,
                                                          reinterpret_cast<const void*>(instruction.operands[2].number))
                                         : infoOf(opcode).handler);
        }
        // The checker looks at each instruction between dispatches.
        if (CODICIL_CHECKED || tier == Tier::Cold) return handlers;
        program_.fusionInputs = describeForFusion(instructions_);
        const std::vector<FusionTable::Choice> choices = FusionTable::instance().choose(program_.fusionInputs);
        for (std::size_t i = 0; i < choices.size(); ++i)
            if (choices[i].fusion) handlers[i] = choices[i].fusion->handler;
        return handlers;
    }

    void write(std::byte* start, const Instruction& instruction, Handler handler) const {
        writeAs(start, handler);
        std::byte* at = start + sizeof(Handler);
        const std::span<const OperandInfo> roles = infoOf(instruction.opcode).operands;
        for (std::size_t i = 0; i < roles.size(); at += roles[i++].size) {
            const Operand& operand = instruction.operands[i];
            if (operand.kind == Kind::Immediate) {
                std::memcpy(at, &operand.number, roles[i].size);
            } else if (operand.kind == Kind::Block) {
                writeAs(at, start_ + offsets_[operand.id]);
            } else {
                writeAs(at, operand.id);
                if (roles[i].role == Role::Argument)
                    writeAs(at + 4, static_cast<U32>(program_.windowOffset + operand.number));
                if (roles[i].role == Role::ResultPiece) writeAs(at + 4, static_cast<U32>(operand.number));
            }
        }
    }

    Domain& domain_;
    Program& program_;
    std::vector<std::uint32_t> offsets_; ///< Of each block.
    std::vector<Instruction> instructions_;
    std::vector<CodeSite> sites_;
    std::vector<std::uint32_t> abortPoints_;
    std::uint32_t size_ = 0;
    std::byte* start_ = nullptr;
};

} // namespace

const Code* encode(Domain& domain, Program& program, const TranslationRequest& request) {
    return Encoder(domain, program).run(request);
}

} // namespace codicil::vm::interp
