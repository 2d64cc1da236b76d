// Methods with exception clauses are never inlined, so all of this concerns the outermost importer.
#include "vm/translate/importer.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

#include <utility>

namespace codicil::vm {

using ir::Inst;
using ir::Op;
using Kind = ExceptionClause::Kind;

namespace {

// Copies multiply with nesting, so a finally inside more than this many others has just one.
constexpr std::uint32_t kMaxCopiedDepth = 3;

bool tryHolds(const ExceptionClause& clause, std::int64_t offset) {
    return offset >= clause.tryBegin && offset < clause.tryEnd;
}

bool handlerHolds(const ExceptionClause& clause, std::uint32_t offset) {
    return offset >= clause.handlerBegin && offset < clause.handlerEnd;
}

bool isCleanup(const ExceptionClause& clause) { return clause.kind >= Kind::Finally; }

} // namespace

template <class Test>
const ExceptionClause* Importer::findClause(const Test& test) const {
    graph_.charge(body_->clauses.size() / 16);
    const auto found = std::ranges::find_if(body_->clauses, test);
    return found == body_->clauses.end() ? nullptr : &*found;
}

const ExceptionClause* Importer::filterAt(std::uint32_t offset) const {
    return findClause(
        [&](const ExceptionClause& clause) { return offset >= clause.filterBegin && offset < clause.handlerBegin; });
}

bool Importer::isInHandler(std::uint32_t offset) const {
    return filterAt(offset) || findClause([&](const ExceptionClause& clause) { return handlerHolds(clause, offset); });
}

std::uint32_t Importer::finallyDepth(std::uint32_t offset) const {
    const auto depth = std::ranges::count_if(body_->clauses, [&](const ExceptionClause& clause) {
        return clause.kind == Kind::Finally && handlerHolds(clause, offset);
    });
    return std::min(static_cast<std::uint32_t>(depth), kMaxCopiedDepth);
}

ir::Region* Importer::regionAt(Position position) {
    // An exception inside a filter stops at the filter's own frame.
    if (filterAt(position.offset)) return nullptr;
    const ExceptionClause* clause = findClause([&](const ExceptionClause& c) { return tryHolds(c, position.offset); });
    return clause ? regionOf(*clause, position.copies) : nullptr;
}

ir::Region* Importer::regionOf(const ExceptionClause& clause, std::uint32_t copies) {
    const std::uint32_t depth = finallyDepth(clause.tryBegin);
    copies &= (1U << depth) - 1;
    ir::Region*& region = regions_[{&clause, copies}];
    if (region) return region;
    checkNativeStack();

    region = graph_.make<ir::Region>();
    region->id = static_cast<std::uint32_t>(graph_.regions.size());
    graph_.regions.push_back(region);
    region->kind = isCleanup(clause)            ? ir::Region::Kind::Cleanup
                   : clause.kind == Kind::Catch ? ir::Region::Kind::Catch
                                                : ir::Region::Kind::Filter;
    if (clause.kind == Kind::Catch) region->catchType = resolveType(module_, clause.catchType, contextOf(method_));
    region->state = graph_.newLocal(sizeof(ir::HandlerState));
    region->state->isPinned = true;
    const ExceptionClause* outer =
        findClause([&](const ExceptionClause& c) { return &c > &clause && tryHolds(c, clause.tryBegin); });
    region->parent = outer ? regionOf(*outer, copies) : nullptr;

    if (clause.kind == Kind::Finally && depth < kMaxCopiedDepth) copies |= 1U << depth;
    region->handler = importHandlerEntry(clause, *region, {clause.handlerBegin, copies});
    if (clause.kind == Kind::Filter) region->filter = importHandlerEntry(clause, *region, {clause.filterBegin, copies});
    return region;
}

ir::Block* Importer::importHandlerEntry(const ExceptionClause& clause, ir::Region& region, Position target) {
    ir::Block* const outerBlock = emitter_.block;
    auto* const outerLayout = std::exchange(emitter_.layout, &handlerEntries_);
    ir::Region* const outerRegion = std::exchange(emitter_.region, region.parent);

    ir::Block* entry = graph_.newBlock();
    entry->isRoot = entry->isCold = true;
    emitter_.start(entry);
    if (isCleanup(clause)) {
        enterCleanup(clause, target.copies);
        Inst* resume = emitter_.make(Op::ResumeUnwind, ValueType::Void);
        resume->region = &region;
        emitter_.finish(resume);
    } else {
        Inst* exception = emitter_.load(Storage::Ref, graph_.addressOf(region.state));
        exception->known = {region.catchType, false, true};
        flowTo(emitter_.jump(exception), target);
    }

    emitter_.block = outerBlock;
    emitter_.layout = outerLayout;
    emitter_.region = outerRegion;
    return entry;
}

/// Runs the handler, and continues in a new block that follows it.
void Importer::enterCleanup(const ExceptionClause& clause, std::uint32_t copies) {
    Cleanup& cleanup = cleanups_[{&clause, copies}];
    if (!cleanup.selector) cleanup.selector = graph_.addressOf(graph_.newLocal(sizeof(I32)));
    emitter_.store(Storage::I32, cleanup.selector, 0, graph_.int32(static_cast<I64>(cleanup.continuations.size())));
    flowTo(emitter_.jump(), {clause.handlerBegin, copies});
    emitter_.start(cleanup.continuations.emplace_back(graph_.newBlock()));
}

void Importer::importLeave(std::int64_t target) {
    const std::uint32_t offset = emitter_.site.ilOffset;
    for (const ExceptionClause& clause : body_->clauses)
        if (clause.kind == Kind::Finally && tryHolds(clause, offset) && !tryHolds(clause, target))
            enterCleanup(clause, position_.copies);
    stack_.clear();
    known_.clear();
    branchTo(emitter_.jump(), target);
}

void Importer::importEndFinally() {
    const ExceptionClause* clause =
        findClause([&](const ExceptionClause& c) { return handlerHolds(c, emitter_.site.ilOffset); });
    const auto found = cleanups_.find({clause, position_.copies});
    if (found == cleanups_.end()) emitter_.invalid("endfinally is outside a finally");
    Cleanup& cleanup = found->second;
    const Edge edge = emitter_.jump();
    if (!cleanup.dispatch) emitter_.start(cleanup.dispatch = graph_.newBlock());
    edge.from->successors[0] = cleanup.dispatch;
    emitter_.block = nullptr;
}

void Importer::importRethrow() {
    const ExceptionClause* clause =
        findClause([&](const ExceptionClause& c) { return !isCleanup(c) && handlerHolds(c, emitter_.site.ilOffset); });
    if (!clause) emitter_.invalid("rethrow is outside a catch");
    Inst* exception = emitter_.load(Storage::Ref, graph_.addressOf(regionOf(*clause, position_.copies)->state));
    Inst* rethrow = emitter_.make(Op::Throw, ValueType::Void, {exception});
    rethrow->value = 1;
    emitter_.finish(rethrow);
}

void Importer::finishCleanups() {
    for (auto& [key, cleanup] : cleanups_) {
        if (!cleanup.dispatch) continue;
        emitter_.block = cleanup.dispatch;
        emitter_.finish(
            cleanup.continuations.size() == 1
                ? emitter_.make(Op::Jump, ValueType::Void)
                : emitter_.make(Op::Switch, ValueType::Void, {emitter_.load(Storage::I32, cleanup.selector)}));
        cleanup.dispatch->successors.assign(cleanup.continuations.begin(), cleanup.continuations.end());
    }
}

} // namespace codicil::vm
