#include "vm/interp/program.h"

#include <algorithm>
#include <cassert>

namespace codicil::vm::interp {

Instruction Program::make(Opcode opcode, ir::Site site, std::span<const Operand> operands) {
    assert(operands.size() == infoOf(opcode).operands.size());
    const std::span<Operand> copy = graph.array<Operand>(operands.size());
    std::ranges::copy(operands, copy.begin());
    return {opcode, site, copy};
}

Instruction Program::materialize(const ir::Inst* value, Operand to) {
    if (value->op == ir::Op::LocalAddress)
        return make(Opcode::AddressOfFrame, {}, {to, {Operand::Kind::Local, value->local->id, value->value}});
    return make(Opcode::ConstantI32 + static_cast<std::size_t>(value->type), {},
                {to, {Operand::Kind::Immediate, 0, value->value}});
}

} // namespace codicil::vm::interp
