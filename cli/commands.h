// What the codicil command does, once its arguments are parsed. Each function returns the exit code.
#pragma once

#include <codicil/codicil.h>
#include <codicil/pack.h>

namespace codicil::cli {

// As in sysexits.h.
inline constexpr int kExitUsage = 64, kExitBadAssembly = 65, kExitNoCompiler = 69, kExitException = 70,
                     kExitExhausted = 75;

struct Settings {
    RuntimeOptions runtime;
    DomainOptions domain;
    std::filesystem::path file;
    std::filesystem::path policyFile; ///< An assembly, or a .cs file.
};

int run(const Settings& settings, std::span<const std::string> arguments);
int check(const Settings& settings);
int pack(const Settings& settings, const std::filesystem::path& folder, PackOptions options);
int printPolicy();
int disassemble(const Settings& settings, std::string_view method);

} // namespace codicil::cli
