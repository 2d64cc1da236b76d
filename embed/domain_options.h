#pragma once

#include "embed/state.h"

namespace codicil::embed {

/// Moves what the VM does not need into `state`, which must outlive the result.
vm::DomainOptions toVmOptions(DomainOptions options, DomainState& state);

} // namespace codicil::embed
