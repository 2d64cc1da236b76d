// The Code of a compiled method. To the rest of the VM its instructions are cells: an address in a frame header, a
// handler's offset and the domain's `ip` all refer to one. Dispatching to a cell enters the machine code.
#pragma once

#include "jit/compiler/allocation.h"
#include "vm/runtime/domain.h"

namespace codicil::jit {

struct Cell {
    const void* handler; ///< Null where execution never goes on.
    const void* target;  ///< In the machine code.
};

class CodeRecord {
public:
    explicit CodeRecord(const Function& function) : function_(function), cellOfRoot_(function.blocks.size()) {}

    /// Returns the new cell's offset. The first must be the entry.
    std::uint32_t addCell(const ir::Block* block, ir::Site site);
    std::uint32_t addRoot(const ir::Block* root);
    std::uint32_t addPoll(const ir::Block* header);
    std::uint32_t addHostCall(const ir::Block* block, ir::Site site) {
        return hostCalls_.emplace_back(addCell(block, site));
    }

    /// Its cells and its machine code are yet to be filled in.
    vm::Code* finish(vm::Domain& domain, const vm::TranslationRequest& request, const Allocation& allocation) const;

private:
    const Function& function_;
    std::vector<vm::CodeSite> sites_;
    std::vector<std::uint32_t> cellOfRoot_, abortPoints_, hostCalls_;
    std::uint32_t size_ = 0;
};

inline Cell& cellAt(vm::Code& code, std::uint32_t offset) {
    return *reinterpret_cast<Cell*>(reinterpret_cast<std::byte*>(&code + 1) + offset);
}

} // namespace codicil::jit
