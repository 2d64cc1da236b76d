#pragma once

#include "binding/architecture.h"
#include "binding/trampoline_factory.h"

namespace codicil::jit {

/// The code of a SharedCall or, given a layout, of a handler. Empty if its frame would be over a page, and so could
/// step over the guard page of a stack.
std::vector<std::byte> emitTrampoline(binding::Architecture architecture, const binding::Shape& shape,
                                      const binding::InstructionLayout* layout);

} // namespace codicil::jit
