#pragma once

#include "cli/commands.h"

namespace codicil::cli {

/// Speaks the Debug Adapter Protocol on stdin and stdout, and runs the program that the client launches. The file in
/// `settings`, and `arguments`, serve where the client names none.
int debug(Settings settings, std::span<const std::string> arguments);

} // namespace codicil::cli
