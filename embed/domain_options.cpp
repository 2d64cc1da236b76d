#include "embed/domain_options.h"

#include "embed/images.h"

#if CODICIL_JIT
#include "jit/method_compiler.h"
#endif

namespace codicil::embed {

vm::DomainOptions toVmOptions(DomainOptions options, DomainState& state) {
    vm::DomainOptions result;
    result.heap = {options.heapBytes, options.tuning.youngBytes};
    auto& [reserve, release, discard] = options.pages;
    if (!reserve != !release || (discard && !reserve))
        vm::fail(vm::FailureKind::Misuse, "DomainOptions::pages needs both reserve and release");
    result.heap.pages = {std::move(reserve), std::move(release), std::move(discard)};
    result.stackBytes = options.stackBytes;
    result.budget.fuel = options.fuelPerCall;
    if (options.timePerCall) result.budget.nanoseconds = options.timePerCall->count();
    result.budget.grace = options.graceFuel;
    result.policy = std::move(options.policy);
    result.trustsAll = options.trustAllAssemblies;
    result.hotCalls = options.tuning.hotCalls;
    result.hotTurns = options.tuning.hotTurns;
#if CODICIL_JIT
    if (state.runtime->compilesMethods && options.tuning.compilesMethods)
        result.makeCompiler = [settings =
                                   jit::CompilerOptions{state.runtime->writesPerfMap, options.tuning.maxRegisters}](
                                  vm::Domain& domain) { return jit::makeMethodCompiler(domain, settings); };
#endif
    result.writeOutput = options.writeOutput ? std::move(options.writeOutput) : vm::writeStandardOutput;
    result.writeError = options.writeError ? std::move(options.writeError) : vm::writeStandardError;
    state.measuresTime = options.measureTime;
    state.warn = std::move(options.warn);
    if (!state.warn)
        state.warn = [write = result.writeError](std::string_view text) { write(fmt::format("codicil: {}\n", text)); };
    result.readInput = std::move(options.readInput);
    result.timersFollowRealTime = options.timersFollowRealTime && !options.fixedStartTime;
    if (options.fixedStartTime)
        result.fixedStartTime = std::chrono::nanoseconds(options.fixedStartTime->time_since_epoch()).count();
    result.seed = options.seed;
    result.findAssembly =
        [&state, ask = std::move(options.findAssembly)](std::string_view name) -> std::shared_ptr<const vm::Image> {
        if (const std::vector<std::byte> bytes = ask ? ask(name) : std::vector<std::byte>(); !bytes.empty())
            return makeImage(state, bytes, {}, fmt::format("{}.dll", name));
        std::error_code ignored;
        for (const std::filesystem::path& folder : state.folders)
            if (const auto path = folder / fmt::format("{}.dll", name);
                vm::isPlainFileName(name) && exists(path, ignored))
                return readImage(state, path);
        return nullptr;
    };
    return result;
}

} // namespace codicil::embed
