#include "embed/api_check.h"
#include "embed/domain_options.h"
#include "embed/images.h"
#include "embed/root.h"
#include "vm/corelib/core_library.h"
#include "vm/interp/interpreter.h"

namespace codicil {

std::string_view defaultPolicy() { return vm::Policy::standardText(); }

Result<Domain> Domain::create(const Runtime& runtime, DomainOptions options) try {
    auto state = std::make_shared<embed::DomainState>(runtime.state_);
    embed::RuntimeState& shared = *runtime.state_;

    state->domain = std::make_unique<vm::Domain>(embed::toVmOptions(std::move(options), *state), shared.library,
                                                 vm::interp::interpreter(), shared.registry);
    state->bridge = std::make_unique<embed::Bridge>(*state);
    Domain created(state);
    const Result<> installed =
        embed::enter(*state, [](vm::Domain& domain) { vm::corelib::CoreLibrary::install(domain); });
    return installed ? Result<Domain>(std::move(created)) : installed.error();
} catch (...) {
    return embed::currentErrorFromCreating();
}

Domain& Domain::operator=(Domain&& other) noexcept {
    Domain replaced(std::move(other));
    std::swap(state_, replaced.state_);
    return *this;
}

Domain::~Domain() {
    if (state_) state_->close();
}

Result<Assembly> Domain::load(std::span<const std::byte> image, std::string_view name, Trust trust) {
    return load(image, {}, name, trust);
}

Result<Assembly> Domain::load(std::span<const std::byte> image, std::span<const std::byte> pdb, std::string_view name,
                              Trust trust) {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        vm::Module& module =
            domain.types.add(makeImage(*state_, image, pdb, std::string(name)), embed::originOf(domain, trust));
        checkAgainstBindings(*state_->bridge, module);
        return embed::Internals::wrap(*state_, module);
    });
}

Result<Assembly> Domain::loadFile(const std::filesystem::path& path, Trust trust) {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        vm::Module& module = domain.types.add(readImage(*state_, path), embed::originOf(domain, trust));
        state_->addFolderOf(path);
        checkAgainstBindings(*state_->bridge, module);
        return embed::Internals::wrap(*state_, module);
    });
}

Result<ScriptType> Domain::typeOf(const binding::TypeInfo& type) const {
    return embed::enter(
        *state_, [&](vm::Domain&) { return embed::Internals::wrap(*state_, state_->bridge->types.ofClass(type)); });
}

Result<ScriptObject> Domain::objectFor(const binding::TypeInfo& type, const void* pointer) const {
    embed::Bridge& bridge = *state_->bridge;
    return embed::enter(*state_, [&](vm::Domain&) {
        bridge.types.ofClass(*type.elementType);
        Object* standIn = nullptr;
        bridge.push(type, pointer, {&standIn}, "object");
        return embed::Internals::wrap(bridge, standIn);
    });
}

void Domain::interrupt() const {
    const std::lock_guard lock(state_->mutex);
    state_->domain->budget.interrupt();
}

bool Domain::isPoisoned() const { return state_->domain->isPoisoned; }

int Domain::exitCode() const { return state_->domain->exitCode; }

} // namespace codicil
