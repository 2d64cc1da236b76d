#pragma once

#include "vm/verify/il.h"

#include <vector>

namespace codicil::vm {

/// For the arguments and then the locals: whether code from `offset` on may read it, or take its address, before it
/// stores to it.
std::vector<bool> liveVariablesAt(const IlBody& body, std::uint32_t offset, std::size_t argumentCount,
                                  std::size_t variableCount);

} // namespace codicil::vm
