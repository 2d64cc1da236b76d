#include "cli/commands.h"

#include "cli/script_compiler.h"

#include <fmt/core.h>
#include <strings.h>

namespace codicil::cli {
namespace {

int report(const Error& error) {
    fmt::print(stderr, "{}{}\n",
               error.kind == ErrorKind::Exception ? "Unhandled exception. " : "codicil: ", error.toString());
    switch (error.kind) {
    case ErrorKind::OutOfFuel:
    case ErrorKind::Timeout:
    case ErrorKind::OutOfMemory:
    case ErrorKind::StackOverflow: return kExitExhausted;
    case ErrorKind::Exception:
    case ErrorKind::Fatal: return kExitException;
    default: return kExitBadAssembly;
    }
}

/// Loads the file into a new domain, and returns what `use` makes of it.
template <class Use>
int withAssembly(const Settings& settings, const Use& use) {
    const Result<Runtime> runtime = Runtime::create(settings.runtime);
    if (!runtime) return report(runtime.error());

    std::filesystem::path file = settings.file;
    if (strcasecmp(file.extension().c_str(), ".cs") == 0) {
        const CompileResult compiled = compileScript(file);
        fmt::print(stderr, "{}", compiled.messages);
        if (compiled.status == CompileResult::Status::NoCompiler) return kExitNoCompiler;
        if (compiled.status != CompileResult::Status::Compiled) return kExitBadAssembly;
        file = compiled.assembly;
    }

    Result<Domain> domain = Domain::create(*runtime, settings.domain);
    if (!domain) return report(domain.error());
    const Result<Assembly> assembly = domain->loadFile(file);
    return assembly ? use(*assembly) : report(assembly.error());
}

} // namespace

int run(const Settings& settings, std::span<const std::string> arguments) {
    return withAssembly(settings, [&](const Assembly& assembly) {
        const Result<int> code = assembly.runMain(arguments);
        return code ? *code : report(code.error());
    });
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
