#pragma once

#include "embed/bridge.h"

namespace codicil::embed {

/// Fails with Missing, and a line for each mismatch, if the assembly or one that it refers to was built for other
/// bindings than the runtime has. An API that only lacks some of them is no mismatch. It runs no script code.
void checkAgainstBindings(Bridge& bridge, vm::Module& module);

} // namespace codicil::embed
