#include "vm/interp/program.h"

#include <algorithm>
#include <cassert>

namespace codicil::vm::interp {
namespace {

constexpr std::size_t kFormsPerCondition = 4;
constexpr std::size_t kFormsPerType = kFormsPerCondition * kConditionCount;

} // namespace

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

Opcode compareOpcode(ValueType type, Condition condition, bool isBranch, bool hasImmediate) {
    return Opcode::IsEqI32 +
           (static_cast<std::size_t>(type) * kFormsPerType + static_cast<std::size_t>(condition) * kFormsPerCondition +
            (isBranch ? 2 : 0) + (hasImmediate ? 1 : 0));
}

bool isConditionalBranch(Opcode opcode) {
    return opcode >= Opcode::IsEqI32 && opcode <= Opcode::IfGeUnF64Imm &&
           (opcode - Opcode::IsEqI32) % kFormsPerCondition >= 2;
}

Opcode invertedBranch(Opcode opcode) {
    const std::size_t index = opcode - Opcode::IsEqI32;
    const auto type = static_cast<ValueType>(index / kFormsPerType);
    const auto condition = static_cast<Condition>(index % kFormsPerType / kFormsPerCondition);
    return compareOpcode(type, negated(condition, type), true, index % 2 == 1);
}

} // namespace codicil::vm::interp
