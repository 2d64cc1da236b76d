// What loads read, and what loops write.
#pragma once

#include "vm/ir/loops.h"

namespace codicil::vm::ir {

/// A place in memory whose value is known.
struct Cell {
    const void* base; ///< A Local, or an instruction that gives an address.
    bool isLocal;
    I64 offset;
    Storage storage;
    Alias alias;
    Inst* value;

    static Cell of(const Inst* access, Inst* value) {
        const Inst* address = access->inputs[0];
        if (address->op != Op::LocalAddress)
            return {address, false, access->value, access->storage, access->alias, value};
        return {address->local, true, address->value + access->value, access->storage, nullptr, value};
    }

    bool operator==(const Cell&) const = default;

    [[nodiscard]] bool mayOverlap(const Cell& other) const {
        if (base == other.base)
            return offset < other.offset + sizeOf(other.storage) && other.offset < offset + sizeOf(storage);
        // Only the heap has aliases.
        if (isLocal || other.isLocal) return isLocal != other.isLocal && !alias && !other.alias;
        return !alias || !other.alias || alias == other.alias;
    }
};

class LoopWrites {
public:
    LoopWrites(const Graph& graph, const Loops& loops);

    [[nodiscard]] bool mayChange(const Loop* loop, const Cell& cell) const;

private:
    struct Summary {
        bool writesAnything = false;
        std::vector<const Inst*> stores;
    };

    std::unordered_map<const Loop*, Summary> summaries_;
};

} // namespace codicil::vm::ir
