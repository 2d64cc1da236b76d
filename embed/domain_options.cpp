#include "embed/domain_options.h"

namespace codicil::embed {

std::shared_ptr<const vm::Image> readImage(const std::filesystem::path& path) {
    try {
        // A copy, because the build that made the file may replace it.
        return vm::loadImage(vm::Mapping::file(path.string()).bytes(), path.string());
    } catch (const std::system_error& error) {
        vm::fail(vm::FailureKind::BadImage, "cannot read {}: {}", path.string(), error.code().message());
    }
}

vm::DomainOptions toVmOptions(DomainOptions options, const DomainState& state) {
    vm::DomainOptions result;
    result.heap = {options.heapBytes, options.tuning.youngBytes};
    result.stackBytes = options.stackBytes;
    result.budget.fuel = options.fuelPerCall;
    if (options.timePerCall) result.budget.nanoseconds = options.timePerCall->count();
    result.budget.grace = options.graceFuel;
    result.policy = std::move(options.policy);
    result.trustsAll = options.trustAllAssemblies;
    result.hotCalls = options.tuning.hotCalls;
    result.hotTurns = options.tuning.hotTurns;
    result.writeOutput = options.writeOutput ? std::move(options.writeOutput) : vm::writeStandardOutput;
    result.writeError = options.writeError ? std::move(options.writeError) : vm::writeStandardError;
    result.readInput = std::move(options.readInput);
    result.timersFollowRealTime = options.timersFollowRealTime && !options.fixedStartTime;
    if (options.fixedStartTime)
        result.fixedStartTime = std::chrono::nanoseconds(options.fixedStartTime->time_since_epoch()).count();
    result.seed = options.seed;
    result.findAssembly =
        [&state, ask = std::move(options.findAssembly)](std::string_view name) -> std::shared_ptr<const vm::Image> {
        if (const std::vector<std::byte> bytes = ask ? ask(name) : std::vector<std::byte>(); !bytes.empty())
            return vm::loadImage(bytes, fmt::format("{}.dll", name));
        std::error_code ignored;
        for (const std::filesystem::path& folder : state.folders)
            if (const auto path = folder / fmt::format("{}.dll", name);
                vm::isPlainFileName(name) && exists(path, ignored))
                return readImage(path);
        return nullptr;
    };
    return result;
}

} // namespace codicil::embed
