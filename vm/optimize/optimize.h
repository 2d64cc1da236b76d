#pragma once

#include "vm/translate/translate.h"

namespace codicil::vm {

/// Takes the translator's graph, and leaves one that a back end can consume. Cold code gets only the cheap passes.
void optimize(ir::Graph& graph, Tier tier);

} // namespace codicil::vm
