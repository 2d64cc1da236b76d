// What the codicil command does, once its arguments are parsed. Each function returns the exit code.
#pragma once

#include "cli/script_compiler.h"

#include <codicil/codicil.h>
#include <codicil/pack.h>

namespace codicil::cli {

// As in sysexits.h.
inline constexpr int kExitUsage = 64, kExitBadAssembly = 65, kExitNoCompiler = 69, kExitException = 70,
                     kExitCannotWrite = 73, kExitExhausted = 75;

struct Settings {
    RuntimeOptions runtime;
    DomainOptions domain;
    std::filesystem::path file; ///< An assembly, or a .cs file.
    std::filesystem::path policyFile;
    Optimization optimization = Optimization::On;
};

using Print = std::function<void(std::string_view text)>;
void printToStderr(std::string_view text);
int report(const Error& error, const Print& print = printToStderr);

Result<Domain> createDomain(const Settings& settings);
/// Loads the file, after compiling it if need be, and returns what `use` makes of it.
int withAssembly(Domain& domain, const Settings& settings, const std::function<int(const Assembly&)>& use,
                 const Print& print = printToStderr);

int run(const Settings& settings, std::span<const std::string> arguments);
int check(const Settings& settings);
int pack(const Settings& settings, const std::filesystem::path& folder, PackOptions options);
int printPolicy();
int disassemble(const Settings& settings, std::string_view method);

} // namespace codicil::cli
