#include "embed/domain_options.h"
#include "embed/state.h"
#include "vm/corelib/core_library.h"
#include "vm/interp/interpreter.h"

namespace codicil {

Result<Domain> Domain::create(const Runtime& runtime, DomainOptions options) try {
    auto state = std::make_shared<embed::DomainState>(embed::DomainState{runtime.state_});
    embed::RuntimeState& shared = *runtime.state_;
    state->domain = std::make_unique<vm::Domain>(embed::toVmOptions(std::move(options), *state), shared.library,
                                                 vm::interp::interpreter(), shared.registry);
    return embed::enter(*state, [&](vm::Domain& domain) {
        vm::corelib::CoreLibrary::install(domain);
        return Domain(state);
    });
} catch (const std::system_error& error) {
    return Error{ErrorKind::OutOfMemory,
                 fmt::format("cannot reserve the domain's heap and stack: {}", error.code().message())};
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
    return embed::enter(*state_, [&](vm::Domain& domain) {
        return Assembly(state_, &domain.types.add(vm::loadImage(image, std::string(name)), false));
    });
}

Result<Assembly> Domain::loadFile(const std::filesystem::path& path) {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        vm::Module& module = domain.types.add(embed::readImage(path), false);
        state_->folders.push_back(absolute(path).parent_path());
        return Assembly(state_, &module);
    });
}

int Domain::exitCode() const { return state_->domain->exitCode; }

} // namespace codicil
