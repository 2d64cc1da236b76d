#include "vm/verify/regions.h"

#include "vm/verify/sandbox.h"

#include <unordered_map>

namespace codicil::vm {

namespace {

/// Visual Basic's `Resume` leaves a catch for the middle of its own try block.
bool isInCatchOf(const Regions::Region& tried, std::int64_t offset) {
    return std::ranges::any_of(tried.clauses, [&](const ExceptionClause* clause) {
        return offset >= clause->handlerBegin && offset < clause->handlerEnd;
    });
}

} // namespace

Regions::Regions(const IlBody& body) {
    const auto size = static_cast<std::uint32_t>(body.code.size());
    std::vector<Region> all{{Kind::Method, 0, size}};
    for (const ExceptionClause& clause : body.clauses) {
        const bool isCleanup = clause.kind >= ExceptionClause::Kind::Finally;
        all.push_back({Kind::Try, clause.tryBegin, clause.tryEnd, {&clause}});
        all.push_back({isCleanup ? Kind::Cleanup : Kind::Catch, clause.handlerBegin, clause.handlerEnd, {&clause}});
        if (clause.filterBegin != clause.handlerBegin)
            all.push_back({Kind::Filter, clause.filterBegin, clause.handlerBegin, {&clause}});
    }
    std::ranges::stable_sort(all, {}, [](const Region& r) { return std::tuple(r.begin, ~r.end, r.kind == Kind::Try); });
    for (Region& region : all) {
        Region* last = regions_.empty() ? nullptr : &regions_.back();
        if (last && last->kind == Kind::Try && last->begin == region.begin && last->end == region.end)
            last->clauses.push_back(region.clauses.front());
        else regions_.push_back(std::move(region));
    }
    link(size);
    checkClauses();
}

void Regions::link(std::uint32_t codeSize) {
    const Region* open = &regions_.front();
    innermost_.push_back(open);
    if (regions_.size() == 1) return;
    innermost_.resize(codeSize);
    auto next = regions_.begin() + 1;
    for (std::uint32_t offset = 0; offset < codeSize; ++offset) {
        while (open->end <= offset) open = open->parent;
        for (; next != regions_.end() && next->begin == offset; ++next) {
            if (next->end > open->end) refuse("its exception regions overlap");
            if (open->kind == Kind::Filter) refuse("a filter holds an exception region");
            if (open->depth == kMaxDepth) refuse("its exception regions nest more than {} deep", kMaxDepth);
            next->parent = open;
            next->depth = open->depth + 1;
            next->handler = next->kind == Kind::Try ? open->handler : &*next;
            next->mayRunInPassing = open->mayRunInPassing || next->kind >= Kind::Filter;
            open = &*next;
        }
        innermost_[offset] = open;
    }
}

void Regions::checkClauses() const {
    std::unordered_map<const ExceptionClause*, const Region*> parents;
    for (const Region& region : regions_) {
        for (const ExceptionClause* clause : region.clauses) {
            if (parents.emplace(clause, region.parent).first->second != region.parent)
                refuse("a handler and its try block lie in different regions");
            if (region.parent->kind != Kind::Method && region.parent->clauses.front() <= clause)
                refuse("an exception clause comes after one that encloses it");
        }
    }
}

void Regions::checkEdge(std::int64_t from, std::uint32_t to, bool isLeave) const {
    const Region* common = &at(to);
    for (; common->parent && !common->holds(from); common = common->parent)
        if (common->kind != Kind::Try || (common->begin != to && !(isLeave && isInCatchOf(*common, from))))
            refuse("control jumps into a try block or a handler");
    for (const Region* left = from < 0 ? common : &at(static_cast<std::uint32_t>(from)); left != common;
         left = left->parent)
        if (!isLeave || left->kind >= Kind::Filter) refuse("control jumps out of a try block or a handler");
}

} // namespace codicil::vm
