#include "cli/profile.h"

#include <codicil/tools.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>

namespace codicil::cli {
namespace {

void printHottest(const Profile& profile) {
    constexpr std::size_t kShown = 10;
    const auto milliseconds = [](std::chrono::nanoseconds time) { return static_cast<double>(time.count()) / 1e6; };
    const std::vector<Profile::Method> methods = profile.methods();
    fmt::print(stderr, "{:>9} {:>9} {:>9} {:>9} {:>10}  method\n", "own ms", "host ms", "GC ms", "total ms",
               "alloc KB");
    for (const Profile::Method& method : std::span(methods).first(std::min(kShown, methods.size()))) {
        const Profile::Frame& frame = profile.frames[method.frame];
        const std::string file = std::filesystem::path(frame.file).filename();
        fmt::print(stderr, "{:9.1f} {:9.1f} {:9.1f} {:9.1f} {:10}  {}{}\n", milliseconds(method.ownTime),
                   milliseconds(method.hostTime), milliseconds(method.collectorTime), milliseconds(method.totalTime),
                   method.allocatedBytes / 1024, frame.name,
                   file.empty() ? "" : fmt::format("  {}:{}", file, frame.line));
    }
}

} // namespace

int profile(const Settings& settings, std::span<const std::string> arguments, const std::filesystem::path& output) {
    const auto failToWrite = [&] {
        fmt::print(stderr, "codicil: cannot write {}: {}\n", output.string(), std::strerror(errno));
        return kExitCannotWrite;
    };
    Result<Domain> domain = createDomain(settings);
    if (!domain) return report(domain.error());
    return withAssembly(*domain, settings, [&](const Assembly& assembly) {
        // Opened first, so that a long run is not wasted.
        std::ofstream file(output);
        if (!file) return failToWrite();
        if (const Result<> started = domain->startProfiling(); !started) return report(started.error());
        const Result<int> code = assembly.runMain(arguments);
        const int exitCode = code ? *code : report(code.error());
        const Result<Profile> samples = domain->stopProfiling();
        if (!samples) return report(samples.error());
        printHottest(*samples);
        return file << toSpeedscope(*samples, settings.file.filename().string()) << std::flush ? exitCode
                                                                                               : failToWrite();
    });
}

} // namespace codicil::cli
