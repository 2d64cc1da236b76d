#include "cli/commands.h"

#include <fmt/core.h>
#include <fstream>
#include <sstream>
#include <strings.h>

namespace codicil::cli {
namespace {

std::string readPolicy(const Settings& settings) {
    if (settings.policyFile.empty()) return {};
    return (std::ostringstream() << std::ifstream(settings.policyFile).rdbuf()).str();
}

/// Loads the file into a new domain, and returns what `use` makes of it.
int withAssembly(const Settings& settings, const std::function<int(const Assembly&)>& use) {
    Result<Domain> domain = createDomain(settings);
    return domain ? withAssembly(*domain, settings, use) : report(domain.error());
}

} // namespace

void printToStderr(std::string_view text) { fmt::print(stderr, "{}", text); }

int report(const Error& error, const Print& print) {
    print(fmt::format("{}{}\n",
                      error.kind == ErrorKind::Exception ? "Unhandled exception. " : "codicil: ", error.toString()));
    switch (error.kind) {
    case ErrorKind::OutOfFuel:
    case ErrorKind::Timeout:
    case ErrorKind::OutOfMemory:
    case ErrorKind::StackOverflow: return kExitExhausted;
    case ErrorKind::Exception:
    case ErrorKind::Fatal: return kExitException;
    case ErrorKind::Misuse: return kExitUsage;
    default: return kExitBadAssembly;
    }
}

Result<Domain> createDomain(const Settings& settings) {
    const Result<Runtime> runtime = Runtime::create(settings.runtime);
    if (!runtime) return runtime.error();
    DomainOptions options = settings.domain;
    options.policy = readPolicy(settings);
    return Domain::create(*runtime, std::move(options));
}

int withAssembly(Domain& domain, const Settings& settings, const std::function<int(const Assembly&)>& use,
                 const Print& print) {
    std::filesystem::path file = settings.file;
    if (strcasecmp(file.extension().c_str(), ".cs") == 0) {
        const CompileResult compiled = compileScript(file, settings.optimization);
        if (!compiled.messages.empty()) print(compiled.messages);
        if (compiled.status == CompileResult::Status::NoCompiler) return kExitNoCompiler;
        if (compiled.status != CompileResult::Status::Compiled) return kExitBadAssembly;
        file = compiled.assembly;
    }
    const Result<Assembly> assembly = domain.loadFile(file);
    return assembly ? use(*assembly) : report(assembly.error(), print);
}

int run(const Settings& settings, std::span<const std::string> arguments) {
    return withAssembly(settings, [&](const Assembly& assembly) {
        const Result<int> code = assembly.runMain(arguments);
        return code ? *code : report(code.error());
    });
}

int check(const Settings& settings) {
    return withAssembly(settings, [&](const Assembly& assembly) {
        const Result<std::vector<Refusal>> refusals = assembly.check();
        if (!refusals) return report(refusals.error());
        for (const auto& [subject, ilOffset, kind, reason] : *refusals)
            fmt::print(stderr, "{}{}: {}\n", subject, ilOffset ? fmt::format(" at IL_{:04x}", *ilOffset) : "", reason);
        fmt::print("{}: {} refusal{}\n", settings.file.string(), refusals->size(), refusals->size() == 1 ? "" : "s");
        return refusals->empty() ? 0 : kExitBadAssembly;
    });
}

int pack(const Settings& settings, const std::filesystem::path& folder, PackOptions options) {
    options.classLibrary = settings.runtime.classLibrary;
    options.policy = readPolicy(settings);
    const Result<PackReport> packed = packClassLibrary(folder, options);
    if (!packed) return report(packed.error());

    constexpr double kMegabyte = 1e6;
    double before = 0, after = 0;
    for (const PackReport::Entry& entry : packed->assemblies) {
        before += static_cast<double>(entry.originalBytes) / kMegabyte;
        after += static_cast<double>(entry.packedBytes) / kMegabyte;
    }
    const std::size_t count = packed->assemblies.size();
    fmt::print("{}: {} assembl{}, {:.1f} MB, from {:.1f} MB\n", folder.string(), count, count == 1 ? "y" : "ies", after,
               before);
    if (!packed->hasLicence)
        fmt::print(stderr, "codicil: no LICENSE.txt lies beside the class library: add .NET's before you ship this\n");
    return 0;
}

int printPolicy() {
    fmt::print("{}", defaultPolicy());
    return 0;
}

int disassemble(const Settings& settings, std::string_view method) {
    return withAssembly(settings, [&](const Assembly& assembly) {
        const Result<std::string> text = assembly.disassemble(method);
        if (!text) return report(text.error());
        fmt::print("{}", *text);
        return 0;
    });
}

} // namespace codicil::cli
