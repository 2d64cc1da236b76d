// A cache entry is a folder named by the hash of everything that went into it. It is filled under another name and
// then renamed, so it is complete or absent whatever other processes do, and however this one ends.
#include "cli/script_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/core.h>
#include <xxhash.h>

namespace codicil::cli {
namespace {

namespace fs = std::filesystem;
using Status = CompileResult::Status;

// FileBasedProgram admits a leading "#!" line.
constexpr std::array kRoslynOptions = {
    "-nologo",
    "-noconfig",
    "-utf8output",
    "-unsafe",
    "-langversion:latest",
    "-nullable:annotations",
    "-features:FileBasedProgram",
    "-debug:portable",
    "-deterministic",
};

// For one short compile, the server collector and profile-guided tiering only cost time; and ICU may be missing.
constexpr std::array kRoslynEnvironment = {"DOTNET_gcServer=0", "DOTNET_TieredPGO=0",
                                           "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"};

// Those of `dotnet run file.cs`.
constexpr std::string_view kImplicitUsings = R"(global using System;
global using System.Collections.Generic;
global using System.IO;
global using System.Linq;
global using System.Net.Http;
global using System.Threading;
global using System.Threading.Tasks;
)";

constexpr std::chrono::days kUnusedEntryLifetime{30};

struct Sdk {
    fs::path dotnet;
    fs::path roslyn;
    fs::path referenceFolder;
};

struct Inputs {
    fs::path source;
    std::string assemblyFileName;
    std::vector<fs::path> references;
    std::string hash;
    const char* optimizationOption;
};

/// Empty when the file cannot be read, with the reason in errno.
std::optional<std::string> readFile(const fs::path& path) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error) {
        errno = error.value();
        return std::nullopt;
    }
    std::string bytes(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return std::nullopt;
    return bytes;
}

/// In name order. A folder that cannot be listed has none.
std::vector<fs::path> dllsIn(const fs::path& folder) {
    std::vector<fs::path> dlls;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored))
        if (entry.path().native().ends_with(".dll")) dlls.push_back(entry.path());
    std::sort(dlls.begin(), dlls.end());
    return dlls;
}

/// The subfolder "10.0.N" with the highest N.
std::optional<fs::path> newestVersionIn(const fs::path& folder) {
    constexpr std::string_view kPrefix = "10.0.";
    std::optional<fs::path> newest;
    long newestPatch = -1;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        if (!name.starts_with(kPrefix)) continue;
        const long patch = std::strtol(name.c_str() + kPrefix.size(), nullptr, 10);
        if (patch <= newestPatch) continue;
        newestPatch = patch;
        newest = entry.path();
    }
    return newest;
}

/// The first that has an SDK of: the build's own, DOTNET_ROOT, and the home of each `dotnet` on the PATH.
fs::path findDotnetRoot() {
    std::vector<fs::path> roots = {CODICIL_DOTNET_ROOT};
    if (const char* root = std::getenv("DOTNET_ROOT")) roots.emplace_back(root);
    const char* searchPath = std::getenv("PATH");
    std::istringstream folders(searchPath ? searchPath : "");
    std::error_code ignored;
    for (std::string folder; std::getline(folders, folder, ':');)
        roots.push_back(fs::canonical(fs::path(folder) / "dotnet", ignored).parent_path());
    for (const fs::path& root : roots)
        if (root.is_absolute() && newestVersionIn(root / "sdk")) return root;
    return roots.front();
}

Sdk findSdk(const fs::path& root) {
    const auto sdk = newestVersionIn(root / "sdk");
    const auto pack = newestVersionIn(root / "packs/Microsoft.NETCore.App.Ref");
    if (!sdk || !pack) throw std::runtime_error(fmt::format("there is no .NET 10 SDK in {}", root.native()));
    return {root / "dotnet", *sdk / "Roslyn/bincore/csc.dll", *pack / "ref/net10.0"};
}

/// Whether a PE image has a CLI header (ECMA-335 II.25.2). Roslyn refuses a native DLL as a reference.
bool isManagedImage(std::string_view image) {
    constexpr std::size_t kPeOffsetField = 0x3c, kOptionalHeader = 24, kCliDirectory32 = 208, kCliDirectory64 = 224;
    constexpr std::uint32_t kPeSignature = 0x4550, kPe64Magic = 0x20b;
    const auto wordAt = [image](std::size_t offset) {
        std::uint32_t word = 0;
        if (offset + sizeof word <= image.size()) std::memcpy(&word, image.data() + offset, sizeof word);
        return word;
    };
    const std::size_t pe = wordAt(kPeOffsetField);
    if (!image.starts_with("MZ") || wordAt(pe) != kPeSignature) return false;
    const bool isPe64 = (wordAt(pe + kOptionalHeader) & 0xffff) == kPe64Magic;
    return wordAt(pe + kOptionalHeader + (isPe64 ? kCliDirectory64 : kCliDirectory32)) != 0;
}

/// A game may ship the class library beside its scripts. Referring to it would define every type twice.
bool isClassLibraryName(const fs::path& fileName, const Sdk& sdk) {
    return fileName.native().starts_with("System.Private.") || fs::exists(sdk.referenceFolder / fileName);
}

/// The source's own name, without the characters that mean something in an assembly name, and distinct from the
/// class library's assemblies.
std::string assemblyFileNameFor(const fs::path& source, const Sdk& sdk) {
    std::string name = source.stem();
    const auto isSpecial = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
    std::replace_if(name.begin(), name.end(), isSpecial, '_');
    name += ".dll";
    return isClassLibraryName(name, sdk) ? "_" + name : name;
}

fs::path pdbOf(fs::path assembly) { return assembly.replace_extension(".pdb"); }

/// Empty when the source cannot be read, with the reason in errno.
std::optional<Inputs> readInputs(const fs::path& source, const Sdk& sdk, Optimization optimization) {
    const auto text = readFile(source);
    if (!text) return std::nullopt;
    Inputs inputs{fs::absolute(source),
                  assemblyFileNameFor(source, sdk),
                  {},
                  {},
                  optimization == Optimization::On ? "-optimize" : "-define:DEBUG"};

    std::vector<XXH128_hash_t> parts;
    const auto add = [&parts](std::string_view part) { parts.push_back(XXH3_128bits(part.data(), part.size())); };
    add(*text);
    add(inputs.source.native()); // The PDB and [CallerFilePath] record it.
    add(sdk.roslyn.native());    // These two paths hold the versions.
    add(sdk.referenceFolder.native());
    add(kImplicitUsings);
    for (const char* option : kRoslynOptions) add(option);
    add(inputs.optimizationOption);

    for (const fs::path& dll : dllsIn(inputs.source.parent_path())) {
        const bool isEarlierBuild = dll.stem() == source.stem() || dll.filename() == inputs.assemblyFileName;
        if (isEarlierBuild || isClassLibraryName(dll.filename(), sdk)) continue;
        const auto image = readFile(dll);
        if (!image || !isManagedImage(*image)) continue;
        inputs.references.push_back(dll);
        add(dll.native());
        add(*image);
    }

    const XXH128_hash_t hash = XXH3_128bits(parts.data(), parts.size() * sizeof(XXH128_hash_t));
    inputs.hash = fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
    return inputs;
}

/// Runs a program to its end, with its output in `log` and none of our stdin. Returns its wait status.
int runProgram(const std::vector<std::string>& command, const fs::path& log) {
    std::vector<const char*> arguments(command.size() + 1);
    std::transform(command.begin(), command.end(), arguments.begin(), [](const auto& word) { return word.c_str(); });
    std::vector<const char*> environment(kRoslynEnvironment.begin(), kRoslynEnvironment.end());
    for (char** variable = environ; *variable != nullptr; ++variable) environment.push_back(*variable);
    environment.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, arguments[0], &files, nullptr, const_cast<char**>(arguments.data()),
                                  const_cast<char**>(environment.data()));
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) throw std::system_error(errno, std::generic_category(), command[0]);
    return status;
}

/// Roslyn splits an argument at commas and semicolons, unless they are inside quotes.
std::string quotedForRoslyn(const fs::path& path) { return fmt::format("\"{}\"", path.native()); }

/// Roslyn has no escape for these, and would compile some other file.
bool hasQuoteOrWildcard(const fs::path& source) {
    return source.native().find('"') != std::string::npos ||
           source.filename().native().find_first_of("*?") != std::string::npos;
}

CompileResult runRoslyn(const Sdk& sdk, const Inputs& inputs, const std::vector<fs::path>& sources,
                        const fs::path& folder) {
    const fs::path assembly = folder / inputs.assemblyFileName;
    std::vector<std::string> command{sdk.dotnet, sdk.roslyn, inputs.optimizationOption};
    command.insert(command.end(), kRoslynOptions.begin(), kRoslynOptions.end());
    command.push_back("-out:" + quotedForRoslyn(assembly));
    for (const fs::path& dll : dllsIn(sdk.referenceFolder)) command.push_back("-reference:" + quotedForRoslyn(dll));
    for (const fs::path& dll : inputs.references) command.push_back("-reference:" + quotedForRoslyn(dll));
    for (const fs::path& source : sources) command.push_back(quotedForRoslyn(source));

    const fs::path log = folder / "roslyn.log";
    const int status = runProgram(command, log);
    std::string messages = readFile(log).value_or("");
    if (status == 0) return {Status::Compiled, assembly, std::move(messages)};
    if (WIFEXITED(status) && messages.find("error CS") != std::string::npos)
        return {Status::SourceErrors, {}, std::move(messages)};
    return {Status::NoCompiler, {}, fmt::format("{} ended unexpectedly\n{}", sdk.roslyn.native(), messages)};
}

/// Implicit usings can make a name ambiguous in a file that has its own, so a file that fails with them is tried
/// without. If both fail, the shorter list of errors is the one that is about the file.
CompileResult compileInto(const fs::path& folder, const Sdk& sdk, const Inputs& inputs) {
    const fs::path usings = folder / "implicit_usings.cs";
    std::ofstream(usings) << kImplicitUsings;
    const CompileResult with = runRoslyn(sdk, inputs, {inputs.source, usings}, folder);
    if (with.status != Status::SourceErrors) return with;

    const CompileResult without = runRoslyn(sdk, inputs, {inputs.source}, folder);
    const auto lineCount = [](const std::string& text) { return std::count(text.begin(), text.end(), '\n'); };
    const bool isBetter = without.status == Status::Compiled || lineCount(without.messages) < lineCount(with.messages);
    return isBetter ? without : with;
}

/// The loader looks for an assembly's dependencies beside it.
void copyReferences(const Inputs& inputs, const fs::path& folder) {
    for (const fs::path& dll : inputs.references) {
        fs::copy_file(dll, folder / dll.filename());
        std::error_code optional;
        fs::copy_file(pdbOf(dll), folder / pdbOf(dll).filename(), optional);
    }
}

/// A power cut can leave an empty file behind a finished rename.
bool isCached(const fs::path& assembly) {
    std::error_code error;
    return fs::file_size(assembly, error) > 0 && !error;
}

/// A cache entry in the making. It is deleted unless it is published.
class PendingEntry {
public:
    explicit PendingEntry(const fs::path& cacheFolder) {
        fs::create_directories(cacheFolder);
        std::string name = cacheFolder / "pending-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), cacheFolder);
        folder_ = name;
    }
    PendingEntry(const PendingEntry&) = delete;
    PendingEntry& operator=(const PendingEntry&) = delete;
    ~PendingEntry() {
        std::error_code ignored;
        fs::remove_all(folder_, ignored);
    }

    const fs::path& folder() const { return folder_; }

    /// Makes this the entry that holds `assembly`, unless another process got there first.
    void publishAs(const fs::path& assembly) const {
        const fs::path entry = assembly.parent_path();
        std::error_code occupied;
        fs::rename(folder_, entry, occupied);
        if (isCached(assembly)) return;
        // The entry is damaged. Others may be mending it too, so replace it file by file, the assembly last.
        for (const auto& file : fs::directory_iterator(folder_))
            if (file.path().filename() != assembly.filename()) fs::rename(file, entry / file.path().filename());
        fs::rename(folder_ / assembly.filename(), assembly);
    }

private:
    fs::path folder_;
};

/// Every edit of a script makes an entry, and a killed run leaves a pending one.
void removeUnusedEntries(const fs::path& cacheFolder) {
    const auto cutoff = fs::file_time_type::clock::now() - kUnusedEntryLifetime;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(cacheFolder, error))
        if (entry.last_write_time(error) < cutoff && !error) fs::remove_all(entry, error);
}

void markUsed(const fs::path& entry) {
    std::error_code readOnlyCache;
    fs::last_write_time(entry, fs::file_time_type::clock::now(), readOnlyCache);
}

CompileResult compileThroughCache(const fs::path& source, const Sdk& sdk, const fs::path& cacheFolder,
                                  Optimization optimization) {
    for (;;) {
        const auto inputs = readInputs(source, sdk, optimization);
        if (!inputs)
            return {Status::Unreadable, {}, fmt::format("cannot read {}: {}\n", source.native(), std::strerror(errno))};
        if (hasQuoteOrWildcard(inputs->source))
            return {Status::Unreadable,
                    {},
                    fmt::format("Roslyn cannot open {}: the path has a \", * or ?\n", source.native())};
        const fs::path assembly = cacheFolder / inputs->hash / inputs->assemblyFileName;
        if (isCached(assembly)) {
            markUsed(assembly.parent_path());
            return {Status::Compiled, assembly, {}};
        }

        removeUnusedEntries(cacheFolder);
        const PendingEntry pending(cacheFolder);
        CompileResult result = compileInto(pending.folder(), sdk, *inputs);
        if (result.status != Status::Compiled) return result;
        copyReferences(*inputs, pending.folder());

        // If a file was saved while Roslyn ran, the result may not be what the hash stands for.
        const auto inputsNow = readInputs(source, sdk, optimization);
        if (!inputsNow || inputsNow->hash != inputs->hash) continue;
        pending.publishAs(assembly);
        result.assembly = assembly;
        return result;
    }
}

} // namespace

CompileResult compileScript(const fs::path& source, const fs::path& dotnetRoot, const fs::path& cacheFolder,
                            Optimization optimization) {
    try {
        return compileThroughCache(source, findSdk(dotnetRoot), cacheFolder, optimization);
    } catch (const std::runtime_error& error) {
        return {Status::NoCompiler, {}, fmt::format("cannot compile {}: {}\n", source.native(), error.what())};
    }
}

CompileResult compileScript(const fs::path& source, Optimization optimization) {
    // The XDG specification has a relative path ignored.
    for (const auto& [variable, suffix] : {std::pair{"XDG_CACHE_HOME", "codicil"}, {"HOME", ".cache/codicil"}}) {
        const char* folder = std::getenv(variable);
        if (folder != nullptr && folder[0] == '/')
            return compileScript(source, findDotnetRoot(), fs::path(folder) / suffix / "scripts", optimization);
    }
    return {Status::NoCompiler, {}, "there is no folder for compiled scripts: set XDG_CACHE_HOME or HOME\n"};
}

} // namespace codicil::cli
