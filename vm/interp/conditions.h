// Expresses each condition of the IR as one of the interpreter's few tests.
#pragma once

#include "vm/interp/program.h"

namespace codicil::vm::interp {

/// A test, less its operands in slots. The opcode that branches follows `opcode`, which gives a value.
struct Test {
    Opcode opcode;
    bool swapsOperands = false;
    std::size_t immediateCount = 0;
    std::array<I64, 3> immediates = {};
};

/// For two values in slots.
Test relationTest(ValueType type, Condition condition);
/// For a value and the bits of a constant. Nothing if no range expresses it.
std::optional<Test> rangeTest(ValueType type, Condition condition, I64 constant);

bool isConditionalBranch(Opcode opcode);
void negateBranch(Instruction& branch);

} // namespace codicil::vm::interp
