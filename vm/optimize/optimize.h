#pragma once

#include "vm/ir/graph.h"

namespace codicil::vm {

/// Takes the translator's output to the form that the back ends consume. No pass changes a floating-point result.
void optimize(ir::Graph& graph);

} // namespace codicil::vm
