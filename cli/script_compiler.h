#pragma once

#include <filesystem>
#include <string>

namespace codicil::cli {

struct CompileResult {
    enum class Status {
        Compiled,
        SourceErrors, ///< Roslyn refused the source.
        Unreadable,   ///< The source file cannot be read.
        NoCompiler,   ///< Roslyn cannot be run: there is no SDK, it crashed, or the cache cannot be written.
    } status;
    /// When Compiled: a file in the cache. Its PDB and the assemblies it may refer to lie beside it.
    std::filesystem::path assembly;
    /// Whole lines, ready to print: why it failed, or Roslyn's warnings. A cached result has none.
    std::string messages;
};

/// Without it, Roslyn keeps every local and every statement for a debugger, and defines DEBUG.
enum class Optimization { On, Off };

/// Compiles one C# file with the .NET SDK's Roslyn, referring to the assemblies in the same folder.
/// The result is cached by content under $XDG_CACHE_HOME/codicil. Any number of processes may call this at once.
CompileResult compileScript(const std::filesystem::path& source, Optimization optimization = Optimization::On);

/// The same, with the SDK under `dotnetRoot` and the results in `cacheFolder`.
CompileResult compileScript(const std::filesystem::path& source, const std::filesystem::path& dotnetRoot,
                            const std::filesystem::path& cacheFolder, Optimization optimization = Optimization::On);

} // namespace codicil::cli
