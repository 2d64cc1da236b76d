#pragma once

#include "vm/ir/graph.h"

#include <initializer_list>

namespace codicil::vm::ir {

/// Appends instructions to a block, folding each as it comes.
class Builder {
public:
    explicit Builder(Graph& graph) : graph(graph) {}

    Graph& graph;
    Block* block = nullptr;
    Site site;

    /// Made but not yet appended, so that its other fields can be set.
    Inst* make(Op op, ValueType type, std::initializer_list<Inst*> inputs = {}) {
        return graph.newInst(op, type, {inputs.begin(), inputs.size()});
    }
    /// Returns what the instruction folded to.
    Inst* append(Inst* inst);

    Inst* emit(Op op, ValueType type, std::initializer_list<Inst*> inputs = {}, Type* operand = nullptr);
    Inst* unary(Op op, Inst* a) { return emit(op, infoOf(op).result, {a}); }
    Inst* binary(Op op, Inst* a, Inst* b) { return emit(op, infoOf(op).result, {a, b}); }
    Inst* compare(Condition condition, Inst* a, Inst* b);
    Inst* offset(Inst* address, I64 distance) { return binary(Op::AddI64, address, graph.int64(distance)); }
    Inst* elementAddress(Inst* base, Inst* index, std::uint32_t scale, I64 offset);

    Inst* load(Storage storage, Inst* address, I64 offset = 0, Alias alias = nullptr);
    void store(Storage storage, Inst* address, I64 offset, Inst* value, Alias alias = nullptr);
    void copy(Type* type, Inst* to, Inst* from) { emit(Op::Copy, ValueType::Void, {to, from}, type); }
    void zero(Inst* address, std::uint32_t size);
    void checkNull(Inst* address) { emit(Op::CheckNull, ValueType::Void, {address}); }

    /// The value as it reads after being stored as `storage`, whose size it has.
    Inst* reinterpret(Inst* value, Storage storage);

    /// Ends the block. Successors start null, for the caller to fill in.
    void finish(Inst* terminator, std::size_t successorCount = 0);
};

} // namespace codicil::vm::ir
