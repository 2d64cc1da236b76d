#pragma once

#include "vm/ir/graph.h"

#include <optional>

namespace codicil::vm::ir {

/// Simplifies one instruction, looking only at its inputs. Returns the instruction itself, perhaps rewritten; an
/// existing value that replaces it; or null for a check that cannot fail.
Inst* fold(Graph& graph, Inst* inst);

/// Simplifies the operands and the condition of a Compare or a Branch. Returns the outcome if it is certain.
std::optional<bool> foldCondition(Graph& graph, Inst* inst);

/// The exact type of the object, if there is one and its type is known.
Type* exactTypeOf(const Inst* value);

} // namespace codicil::vm::ir
