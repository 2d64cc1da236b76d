#include "embed/state.h"
#include "vm/corelib/core_library.h"
#include "vm/interp/interpreter.h"

namespace codicil {
namespace {

std::shared_ptr<const vm::Image> readImage(const std::filesystem::path& path) {
    try {
        // A copy, because the build that made the file may replace it.
        return vm::loadImage(vm::Mapping::file(path.string()).bytes(), path.string());
    } catch (const std::system_error& error) {
        vm::fail(vm::FailureKind::BadImage, "cannot read {}: {}", path.string(), error.code().message());
    }
}

vm::DomainOptions convert(DomainOptions options, const embed::DomainState& state) {
    vm::DomainOptions result;
    result.heap = {options.heapBytes, options.tuning.youngBytes};
    result.stackBytes = options.stackBytes;
    result.budget.fuel = options.fuelPerCall;
    if (options.timePerCall) result.budget.nanoseconds = options.timePerCall->count();
    result.hotCalls = options.tuning.hotCalls;
    result.hotTurns = options.tuning.hotTurns;
    result.writeOutput = options.writeOutput ? std::move(options.writeOutput) : vm::writeStandardOutput;
    result.writeError = options.writeError ? std::move(options.writeError) : vm::writeStandardError;
    result.readInput = std::move(options.readInput);
    result.findAssembly = [&state](std::string_view name) -> std::shared_ptr<const vm::Image> {
        std::error_code ignored;
        for (const std::filesystem::path& folder : state.folders)
            if (const auto path = folder / fmt::format("{}.dll", name); vm::isPlainFileName(name) && exists(path, ignored)) return readImage(path);
        return nullptr;
    };
    return result;
}

} // namespace

Result<Domain> Domain::create(const Runtime& runtime, DomainOptions options) try {
    auto state = std::make_shared<embed::DomainState>(embed::DomainState{runtime.state_});
    embed::RuntimeState& shared = *runtime.state_;
    state->domain = std::make_unique<vm::Domain>(convert(std::move(options), *state), shared.library, vm::interp::interpreter(), shared.registry);
    return embed::enter(*state, [&](vm::Domain& domain) {
        vm::corelib::CoreLibrary::install(domain);
        return Domain(state);
    });
} catch (const std::system_error& error) {
    return Error{ErrorKind::OutOfMemory, fmt::format("cannot reserve the domain's heap and stack: {}", error.code().message())};
} catch (...) {
    return embed::currentError();
}

Domain& Domain::operator=(Domain&& other) noexcept {
    Domain replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
}

Domain::~Domain() {
    if (state_) state_->close();
}

Result<Assembly> Domain::load(std::span<const std::byte> image, std::string_view name) {
    return embed::enter(*state_, [&](vm::Domain& domain) { return Assembly(state_, &domain.types.add(vm::loadImage(image, std::string(name)), false)); });
}

Result<Assembly> Domain::loadFile(const std::filesystem::path& path) {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        vm::Module& module = domain.types.add(readImage(path), false);
        state_->folders.push_back(absolute(path).parent_path());
        return Assembly(state_, &module);
    });
}

int Domain::exitCode() const { return state_->domain->exitCode; }

} // namespace codicil
