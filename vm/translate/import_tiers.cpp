// Cold code counts how often each block runs. Hot code gets its weights from that, and from them what to inline and how
// to lay itself out.
//
// Code that takes over a running loop is made for that loop alone. At the head of a loop that has never run, it hands
// the frame to new cold code, so that the loop gets a profile; at the head of an enclosing one, to hot code that starts
// there, and so sees it as a loop with one way in.
#include "vm/translate/importer.h"
#include "vm/translate/liveness.h"
#include "vm/types/layout.h"

namespace codicil::vm {

using ir::Inst;
using ir::Op;

void Importer::prepareCounts() {
    MethodFacts& facts = factsOf(method_, emitter_.environment);
    const bool isCold = emitter_.request.tier == Tier::Cold;
    if (isCold && facts.blockCounts.empty() && body_->hasBranch)
        facts.blockCounts = emitter_.types.arena().array<std::uint16_t>(body_->code.size() + 1);
    if (isCold || (!facts.blockCounts.empty() && facts.blockCounts.back() != 0)) counts_ = facts.blockCounts;
    if (!emitter_.request.loopEntry) count(static_cast<std::uint32_t>(body_->code.size()));
}

void Importer::count(std::uint32_t offset) {
    if (emitter_.request.tier != Tier::Cold || counts_.empty()) return;
    // The first block runs once for each call, unless it heads a loop.
    if (offset == 0 && !body_->has(0, IlBody::kLoopTarget)) return;
    Inst* inst = emitter_.make(Op::CountBlock, ValueType::Void);
    inst->value = reinterpret_cast<I64>(&counts_[offset]);
    emitter_.append(inst);
}

bool Importer::hasNeverReached(std::uint32_t offset) const {
    return !counts_.empty() && offset != 0 && counts_[offset] == 0;
}

float Importer::weightAt(std::uint32_t offset) const {
    constexpr float kGuessedTurns = 8, kNeverCount = 0.1F, kMaxWeight = 1e9F;
    if (offset == 0 && !body_->has(0, IlBody::kLoopTarget)) return entryWeight_;
    const float guess = body_->has(offset, IlBody::kInLoop) ? kGuessedTurns : 1;
    const float share = counts_.empty()
                            ? guess
                            : (counts_[offset] == 0 ? kNeverCount * guess : static_cast<float>(counts_[offset])) /
                                  std::max<float>(counts_.back(), 1);
    return std::min(entryWeight_ * share, kMaxWeight);
}

/// Returns whether it has ended the block.
bool Importer::importLoopHeader() {
    const TranslationRequest& request = emitter_.request;
    const std::uint32_t offset = position_.offset;
    if (caller_ || !statements_.empty() || !stack_.empty() || isInHandler(offset)) return false;
    if (request.tier == Tier::Cold) emitter_.emit(Op::CountLoop, ValueType::Void);
    if (request.tier == Tier::Cold || !request.loopEntry || offset == *request.loopEntry) return false;
    if (offset > *request.loopEntry && !hasNeverReached(offset)) return false;
    transferTo(offset < *request.loopEntry ? Tier::Hot : Tier::Cold);
    return true;
}

void Importer::transferTo(Tier tier) {
    // Values may lie in the very places of other variables, so all are gathered first.
    ir::Local* gathered = graph_.newLocal(graph_.fixedSize);
    emitter_.zero(graph_.addressOf(gathered), gathered->size);
    const std::vector<bool> isLive = liveVariablesAt(*body_, position_.offset, argumentCount_, variables_.size());
    for (std::size_t i = 0; i < variables_.size(); ++i)
        if (const ir::Local* home = variables_[i].address->local; isLive[i] || home->isPinned)
            emitter_.storeValue(variables_[i].type, graph_.addressOf(gathered), home->offset, loadVariable(i));
    Inst* transfer = emitter_.make(Op::Transfer, ValueType::Void, {graph_.addressOf(gathered)});
    transfer->value = static_cast<I64>(tier);
    emitter_.finish(transfer);
}

/// Whether a short block starts there that ends by branching back to the instruction that is next.
bool Importer::isLoopTest(std::uint32_t offset) const {
    constexpr std::uint32_t kMaxTestSize = 32;
    if (emitter_.request.tier == Tier::Cold || offset <= next_ || isRare_) return false;
    if (std::ranges::count(body_->clauses, offset, &ExceptionClause::tryBegin) != 0) return false;
    for (std::uint32_t at = offset; at < std::min<std::size_t>(offset + kMaxTestSize, body_->code.size());) {
        const IlInstruction instruction = body_->decode(at);
        at = instruction.next;
        if (body_->has(at, IlBody::kBlockStart))
            return isBetween(instruction.op, Il::Brfalse, Il::BltUn) && instruction.operand == next_;
    }
    return false;
}

} // namespace codicil::vm
