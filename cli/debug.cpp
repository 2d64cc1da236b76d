#include "cli/debug.h"

#include <codicil/tools.h>

#include <unistd.h>

#include <csignal>

namespace codicil::cli {

int debug(Settings settings, std::span<const std::string> arguments) {
    std::signal(SIGPIPE, SIG_IGN);
    // The process's own streams carry the protocol.
    DebugServer* server = nullptr;
    const Print printError = [&](std::string_view text) { server->print(text, true); };
    settings.domain.writeOutput = [&](std::string_view text) { server->print(text); };
    settings.domain.writeError = printError;
    settings.domain.readInput = nullptr;
    settings.optimization = Optimization::Off;

    Result<Domain> domain = createDomain(settings);
    if (!domain) return report(domain.error());
    Result<DebugServer> started = DebugServer::serve(*domain, STDIN_FILENO, STDOUT_FILENO);
    if (!started) return report(started.error());
    server = &*started;
    const std::optional<DebugLaunch> launch = server->waitForLaunch();
    if (!launch) return 0;
    if (!launch->program.empty()) settings.file = launch->program;
    if (!launch->arguments.empty()) arguments = launch->arguments;

    const auto run = [&](const Assembly& assembly) {
        if (!server->waitForClient()) return 0;
        const Result<int> code = assembly.runMain(arguments);
        // A client that leaves interrupts the program.
        return code ? *code : server->isConnected() ? report(code.error(), printError) : 0;
    };
    const int exitCode = settings.file.empty()
                             ? report({ErrorKind::Misuse, "the launch request names no \"program\""}, printError)
                             : withAssembly(*domain, settings, run, printError);
    server->reportExit(exitCode);
    return exitCode;
}

} // namespace codicil::cli
