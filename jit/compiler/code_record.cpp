#include "jit/compiler/code_record.h"

namespace codicil::jit {

std::uint32_t CodeRecord::addCell(const ir::Block* block, ir::Site site) {
    const std::uint32_t region = block->region ? block->region->id : vm::kNoRegion;
    // An address stands for the instruction that it is past the start of.
    if (sites_.empty() || sites_.back().region != region || sites_.back().site != site)
        sites_.push_back({std::max(size_, 1U) - 1, region, site});
    return std::exchange(size_, size_ + sizeof(Cell));
}

std::uint32_t CodeRecord::addRoot(const ir::Block* root) {
    return cellOfRoot_[function_.indexOfBlock[root->id]] = addPoll(root);
}

std::uint32_t CodeRecord::addPoll(const ir::Block* header) {
    if (header->isAbortPoint) abortPoints_.push_back(size_);
    return addCell(header, header->isRoot ? ir::Site{} : header->end->site);
}

vm::Code* CodeRecord::finish(vm::Domain& domain, const vm::TranslationRequest& request,
                             const Allocation& allocation) const {
    vm::Code* code = newCode(domain.arena, function_.graph, request, size_,
                             [&](const ir::Block* root) { return cellOfRoot_[function_.indexOfBlock[root->id]]; });
    code->windowOffset = allocation.windowOffset;
    code->frameSize = allocation.windowOffset + function_.argumentsSize;
    code->sites = domain.arena.copy(sites_);
    code->abortPoints = domain.arena.copy(abortPoints_);
    code->hostCalls = domain.arena.copy(hostCalls_);
    return code;
}

} // namespace codicil::jit
