// The part of C# that a debugger can evaluate without running any code: member paths, indexes, literals, arithmetic,
// comparisons and logic.
#pragma once

#include "vm/debug/scopes.h"

#include <variant>

namespace codicil::vm {

struct Number {
    long double value;
    bool isInteger;
};

/// A literal or a result; a place in the script's memory; or, halfway along a path, a class. The first is null.
using Operand = std::variant<std::monostate, bool, Number, std::string, Variable, Type*>;

/// Fails with Misuse, and says what is wrong or is not supported.
Operand evaluate(const Inspector& inspector, const DebugFrame& frame, std::string_view expression);
/// Also fails if the result is no bool.
bool evaluateCondition(const Inspector& inspector, const DebugFrame& frame, std::string_view expression);

std::string summaryOf(const Inspector& inspector, const Operand& operand);

} // namespace codicil::vm
