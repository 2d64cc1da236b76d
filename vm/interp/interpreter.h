#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm::interp {

/// The back end that turns IR into direct-threaded code. It has no state, and maps no executable memory.
const Backend& interpreter();

/// One line for each instruction, then the exception regions.
std::string disassemble(const Code& code);

} // namespace codicil::vm::interp
