#pragma once

#include "cli/commands.h"

namespace codicil::cli {

/// Runs the program under the profiler, writes a file for speedscope, and prints the hottest methods to stderr.
int profile(const Settings& settings, std::span<const std::string> arguments, const std::filesystem::path& output);

} // namespace codicil::cli
