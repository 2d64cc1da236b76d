// The command line of codicil.
#include "cli/commands.h"
#include "cli/debug.h"
#include "cli/profile.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace {

using namespace codicil;

constexpr std::size_t kMegabyte = std::size_t{1} << 20;
constexpr double kLongestTimeout = 1e9;

std::size_t readStandardInput(std::span<char> buffer) {
    return static_cast<std::size_t>(std::max<ssize_t>(0, read(STDIN_FILENO, buffer.data(), buffer.size())));
}

void addLibraryOptions(CLI::App& command, cli::Settings& settings) {
    command.add_option("--class-library", settings.runtime.classLibrary, "The folder of Microsoft.NETCore.App 10.0")
        ->type_name("FOLDER");
    command.add_option("--policy", settings.policyFile, "Rules that widen or narrow what `codicil policy` prints")
        ->type_name("FILE")
        ->check(CLI::ExistingFile.description(""));
}

void addFileOptions(CLI::App& command, cli::Settings& settings) {
    addLibraryOptions(command, settings);
    command.add_flag_callback(
        "--no-jit", [&] { settings.runtime.jit = false; }, "Map no executable memory");
    command.add_flag("--trusted", settings.domain.trustAllAssemblies,
                     "Verify nothing, and allow pointers and the whole class library");
    command.add_option("FILE", settings.file, "An assembly, or a .cs file to compile first")->required()->type_name("");
}

void addRunOptions(CLI::App& run, cli::Settings& settings) {
    DomainOptions& domain = settings.domain;
    run.add_flag("--perf-map", settings.runtime.perfMap, "Name compiled methods for Linux perf");
    run.add_option("--fuel", domain.fuelPerCall, "Stop after this many calls and taken branches")
        ->type_name("N")
        ->check(CLI::Range(0LL, LLONG_MAX).description(""));
    run.add_option_function<std::size_t>(
           "--max-heap", [&](std::size_t megabytes) { domain.heapBytes = megabytes * kMegabyte; },
           "Stop when objects, types and code need more than this (default 4096)")
        ->type_name("MB")
        ->check(CLI::Range(1, 1 << 20).description(""));
    run.add_option_function<double>(
           "--timeout",
           [&](double seconds) {
               domain.timePerCall =
                   std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
           },
           "Stop after this long")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, kLongestTimeout).description(""));

    const std::string group = "Tuning, which changes speed and never results";
    run.add_option("--hot-calls", domain.tuning.hotCalls, "Optimise a method after this many calls")
        ->type_name("N")
        ->group(group);
    run.add_option("--hot-turns", domain.tuning.hotTurns, "Optimise a running loop after this many turns")
        ->type_name("N")
        ->group(group);
    run.add_option("--max-registers", domain.tuning.maxRegisters, "Let compiled code use only so many of each kind")
        ->type_name("N")
        ->group(group);
    run.add_option("--young-bytes", domain.tuning.youngBytes, "Collect garbage after allocating this much")
        ->type_name("N")
        ->group(group);
}

void addPackOptions(CLI::App& pack, std::filesystem::path& folder, PackOptions& options) {
    pack.add_option("-o,--output", folder, "Where to write; a game looks in class-library beside its program")
        ->required()
        ->type_name("FOLDER");
    CLI::App& contents = *pack.add_option_group("Contents")->require_option();
    contents.add_option("SCRIPTS", options.scripts, "What these assemblies can reach")->type_name("");
    contents.add_flag("--allow-list", options.allowList, "What the policy lets any sandboxed mod reach");
    contents.add_option("--include", options.include, "This assembly of the class library; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    contents.add_flag("--all", options.everything, "The whole class library");
}

} // namespace

int main(int count, char** arguments) {
    cli::Settings settings;
    settings.domain = {.heapBytes = 4096 * kMegabyte,
                       .stackBytes = 64 * kMegabyte,
                       .fuelPerCall = std::nullopt,
                       .timePerCall = std::nullopt,
                       .readInput = readStandardInput,
                       .timersFollowRealTime = true};

    CLI::App app("Runs C# on Codicil.", "codicil");
    app.require_subcommand(1);
    app.set_version_flag("--version", CODICIL_VERSION, "Print the version and exit");
    app.footer(
        "Exit codes: the script's own; 64 for a wrong command line; 65 for a file that is malformed or refused;\n"
        "69 if a .cs file needs a .NET 10 SDK and there is none; 70 for an unhandled exception; 73 for a profile\n"
        "that cannot be written; 75 for exhausted fuel, time, heap or stack.");

    std::vector<std::string> scriptArguments;
    CLI::App& run = *app.add_subcommand("run", "Run a program");
    addRunOptions(run, settings);
    addFileOptions(run, settings);
    run.add_option("ARGS", scriptArguments, "Passed to the program")->type_name("");
    run.positionals_at_end();
    std::filesystem::path profileFile;
    run.add_option("--profile", profileFile, "Write a profile for speedscope, and print the ten hottest methods")
        ->type_name("OUT.json");

    CLI::App& debug = *app.add_subcommand("debug", "Be a debug adapter on stdin and stdout, for an editor to start");
    addRunOptions(debug, settings);
    addFileOptions(debug, settings);
    debug.get_option("FILE")->required(false)->description("The program, unless the launch request names one");
    debug.add_option("ARGS", scriptArguments, "Passed to the program")->type_name("");
    debug.positionals_at_end();

    CLI::App& check = *app.add_subcommand("check", "Verify every method without running it, and list what is refused");
    addFileOptions(check, settings);

    const CLI::App& policy = *app.add_subcommand("policy", "Print what sandboxed code may use of the class library");

    std::string method;
    CLI::App& disasm =
        *app.add_subcommand("disasm", "Print the machine code of a method, or with --no-jit its threaded code");
    addFileOptions(disasm, settings);
    disasm.add_option("METHOD", method, "Such as Game.Rules.Score, or just Score")->required()->type_name("");

    std::filesystem::path packFolder;
    PackOptions packOptions;
    CLI::App& pack = *app.add_subcommand("pack", "Copy the part of the class library that a game must ship");
    addPackOptions(pack, packFolder, packOptions);
    addLibraryOptions(pack, settings);

    try {
        app.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : cli::kExitUsage;
    }
    if (pack.parsed()) return cli::pack(settings, packFolder, packOptions);
    if (debug.parsed() || !profileFile.empty()) {
#if CODICIL_TOOLS
        return debug.parsed() ? cli::debug(settings, scriptArguments)
                              : cli::profile(settings, scriptArguments, profileFile);
#else
        return cli::report({ErrorKind::Misuse, "debug and --profile need a build with CODICIL_TOOLS"});
#endif
    }
    if (policy.parsed()) return cli::printPolicy();
    if (check.parsed()) return cli::check(settings);
    return run.parsed() ? cli::run(settings, scriptArguments) : cli::disassemble(settings, method);
}
