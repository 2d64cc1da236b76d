// A reload builds a second VM domain inside the same DomainState, and tries the new code there. Only when all has gone
// well are the host's handles turned to it. Until then they are of another generation, and so cannot be used.
#include "embed/api_check.h"
#include "embed/images.h"
#include "embed/root.h"
#include "vm/corelib/core_library.h"
#include "vm/debug/migration.h"
#include "vm/types/names.h"
#include "vm/verify/verify.h"

#include <strings.h>

namespace codicil {
namespace embed {
namespace {

bool isNamed(const vm::Image& image, std::string_view name) {
    return image.name().size() == name.size() && strncasecmp(image.name().data(), name.data(), name.size()) == 0;
}

std::string describe(const vm::Refusal& refusal) {
    return fmt::format("{}{}: {}", refusal.subject,
                       refusal.ilOffset ? fmt::format(" at IL_{:04x}", *refusal.ilOffset) : "", refusal.reason);
}

class Reload {
public:
    /// Puts a fresh domain in the place of the state's own. Throws if there is no room for one.
    explicit Reload(DomainState& state)
        : state_(state), oldGeneration_(state.generation), oldFolders_(state.folders),
          aside_(std::make_unique<vm::Domain>(state.domain->options, state.domain->library, state.domain->backend,
                                              state.domain->hostFunctions)) {
        Root::freeDropped(state);
        swapDomains();
        bridgeAside_ = std::move(state.bridge);
        oldLinks_ = std::exchange(state.links, {});
        oldTools_ = std::exchange(state.tools, {});
        state.generation = ++state.lastGeneration;
        state.isReloading = true;
    }

    ~Reload() {
        if (!isCommitted_) rollBack();
        state_.tools = std::move(oldTools_);
        for (const auto& tool : isCommitted_ ? state_.tools : Tools()) tool->moveTo(*state_.domain);
        // Destroying host objects may call scripts, or destroy the Domain.
        bridgeAside_.reset();
        aside_.reset();
        state_.isReloading = false;
        if (state_.isClosed) state_.close();
    }

    Reload(const Reload&) = delete;
    Reload& operator=(const Reload&) = delete;

    /// All that can fail. It runs inside a call on the new domain.
    ReloadReport prepare(const ReloadRequest& request) {
        vm::Domain& domain = *state_.domain;
        aside_->beginCall();
        vm::corelib::CoreLibrary::install(domain);
        const std::vector<vm::Module*> builds = loadAssemblies(request);
        verify(builds, request);

        vm::Migration migration(*aside_, domain);
        carryRoots(migration);
        migration.copyAll();
        state_.bridge->standIns.adopt(bridgeAside_->standIns, [&](Object* old) { return migration.copyOf(old); });
        migration.finish();
        carryLinks(migration);

        ReloadReport report{{}, {}, {migration.newFields.begin(), migration.newFields.end()}, migration.objectCount()};
        for (vm::Module* module : builds) report.assemblies.push_back(Internals::wrap(state_, *module));
        for (const auto& [subject, reason, count] : migration.losses.list())
            report.losses.push_back({subject, std::string(reason), count});
        return report;
    }

    void commit() {
        for (const auto& [link, record] : newLinks_) {
            *link = {link->kind, record ? state_.generation : kNoGeneration, record};
            if (record) state_.links.emplace(record, link);
        }
        for (const auto& [slot, handle] : newRoots_)
            *slot = handle ? RootSlot{handle->target, handle, state_.generation} : RootSlot{};
        const vm::Heap& heap = aside_->heap;
        state_.earlierHeaps.allocatedBytes += heap.totalAllocatedBytes();
        state_.earlierHeaps.collections += heap.collectionCount();
        state_.earlierHeaps.fullCollections += heap.fullCollectionCount();
        isCommitted_ = true;
    }

private:
    void swapDomains() {
        const std::lock_guard lock(state_.mutex);
        std::swap(state_.domain, aside_);
    }

    void rollBack() {
        for (const auto& [record, weak] : std::exchange(state_.links, std::move(oldLinks_)))
            if (const std::shared_ptr<Link> link = weak.lock()) *link = {link->kind, kNoGeneration, nullptr};
        for (RootSlot& slot : state_.rootSlots)
            if (slot.generation == state_.generation) slot = {};
        swapDomains();
        std::swap(state_.bridge, bridgeAside_);
        state_.generation = oldGeneration_;
        state_.folders = std::move(oldFolders_);
    }

    /// Returns the modules of the request's builds.
    std::vector<vm::Module*> loadAssemblies(const ReloadRequest& request) {
        vm::Domain& domain = *state_.domain;
        const auto& old = aside_->types.modules();
        for (const std::string& name : request.drop)
            if (std::ranges::none_of(
                    old, [&](auto& module) { return !module->isFramework && isNamed(*module->image, name); }))
                vm::fail(vm::FailureKind::Misuse, "cannot drop {}: no such assembly is loaded", name);
        std::vector<std::shared_ptr<const vm::Image>> images;
        for (const Build& build : request.builds) {
            const bool isFile = build.image.empty() && !build.file.empty();
            const std::string name = build.file.empty() ? "the new build" : build.file.string();
            images.push_back(isFile ? readImage(state_, build.file) : makeImage(state_, build.image, build.pdb, name));
            if (isFile) state_.addFolderOf(build.file);
        }

        // In the old order, which decides where the host's types are found.
        std::vector<vm::Module*> builds(images.size());
        const auto addBuild = [&](std::size_t i) {
            builds[i] = &domain.types.add(images[i], originOf(domain, request.builds[i].trust));
        };
        for (const auto& module : old) {
            const auto isIt = [&](std::string_view name) { return isNamed(*module->image, name); };
            if (module->isFramework) continue;
            if (const auto build = std::ranges::find_if(images, isIt, &vm::Image::name); build != images.end())
                addBuild(build - images.begin());
            else if (std::ranges::none_of(request.drop, isIt))
                kept_.emplace_back(
                    module.get(),
                    &domain.types.add(module->image, module->isTrusted ? vm::Origin::Trusted : vm::Origin::Untrusted));
        }
        for (std::size_t i = 0; i < images.size(); ++i)
            if (!builds[i]) addBuild(i);
        return builds;
    }

    /// A new build must have no refusals, and must cause none in the assemblies that use it.
    void verify(std::span<vm::Module* const> builds, const ReloadRequest& request) {
        std::vector<vm::Refusal> refusals;
        for (vm::Module* module : builds) {
            checkAgainstBindings(*state_.bridge, *module);
            std::ranges::move(findRefusals(*module), std::back_inserter(refusals));
        }
        for (const auto& [before, after] : kept_) {
            if (!refersToAny(*after, builds, request.drop)) continue;
            checkAgainstBindings(*state_.bridge, *after);
            std::vector<vm::Refusal> found = findRefusals(*after);
            std::set<std::string> known;
            for (const vm::Refusal& refusal : found.empty() ? found : findRefusals(*before))
                known.insert(describe(refusal));
            for (vm::Refusal& refusal : found)
                if (!known.contains(describe(refusal))) refusals.push_back(std::move(refusal));
        }
        if (refusals.empty()) return;
        std::string lines;
        for (const vm::Refusal& refusal : refusals) lines += "\n  " + describe(refusal);
        vm::fail(refusals.front().kind, "the new code cannot run:{}", lines);
    }

    static bool refersToAny(const vm::Module& module, std::span<vm::Module* const> builds,
                            std::span<const std::string> dropped) {
        for (const std::uint32_t row : module.metadata.rows(vm::Table::AssemblyRef)) {
            const std::string name(module.metadata.string(vm::column::kAssemblyRefName, row));
            if (std::ranges::any_of(builds, [&](vm::Module* build) { return isNamed(*build->image, name); }) ||
                std::ranges::any_of(dropped, [&](auto& other) { return strcasecmp(other.c_str(), name.c_str()) == 0; }))
                return true;
        }
        return false;
    }

    void carryRoots(vm::Migration& migration) {
        for (std::size_t i = 0; i < state_.rootSlots.size(); ++i) {
            RootSlot& slot = state_.rootSlots[i];
            if (slot.generation != oldGeneration_) continue;
            Object* copy = migration.carry(slot.object);
            newRoots_.emplace_back(&slot, copy ? Root::hold(*state_.domain, copy) : nullptr);
        }
    }

    void carryLinks(vm::Migration& migration) {
        for (const auto& [record, weak] : oldLinks_)
            if (std::shared_ptr<Link> link = weak.lock()) newLinks_.emplace_back(link, counterpartOf(*link, migration));
    }

    const void* counterpartOf(const Link& link, vm::Migration& migration) {
        constexpr std::string_view kGone = "the host has a handle to it, and it no longer exists in that form";
        if (link.kind == Link::Kind::Module)
            return migration.counterparts.of(*static_cast<const vm::Module*>(link.record));
        if (link.kind == Link::Kind::Type) {
            auto* type = static_cast<vm::Type*>(const_cast<void*>(link.record));
            if (!migration.counterparts.of(type)) migration.losses.add(type, kGone);
            return migration.counterparts.of(type);
        }
        const auto& call = *static_cast<const ScriptCall*>(link.record);
        try {
            // It may have moved to a base, or take another class where the host passes a ScriptObject.
            vm::Type* owner = migration.counterparts.of(call.method->owner);
            if (const std::vector<vm::Method*> methods = methodsNamed(owner, call.method->name); !methods.empty()) {
                vm::Method* const same = migration.counterparts.of(call.method);
                return &selectCall(*state_.bridge, same ? std::span(&same, 1) : methods, call.signature,
                                   call.method->isStatic());
            }
        } catch (const vm::Failure& failure) {
            if (!failure.isPermanent()) throw;
        }
        migration.losses.add(call.method, kGone);
        return nullptr;
    }

    DomainState& state_;
    const Generation oldGeneration_;
    std::vector<std::filesystem::path> oldFolders_;
    Links oldLinks_;
    Tools oldTools_;
    // The old ones, until a rollback makes them the new ones. They are destroyed either way.
    std::unique_ptr<vm::Domain> aside_;
    std::unique_ptr<Bridge> bridgeAside_;

    std::vector<std::pair<vm::Module*, vm::Module*>> kept_; ///< In the old domain, and in the new.
    std::vector<std::pair<RootSlot*, vm::Handle*>> newRoots_;
    std::vector<std::pair<std::shared_ptr<Link>, const void*>> newLinks_;
    bool isCommitted_ = false;
};

} // namespace
} // namespace embed

Result<ReloadReport> Domain::reload(const ReloadRequest& request) try {
    const std::shared_ptr<embed::DomainState> state = state_;
    if (std::optional<Error> error = state->refusalBetweenCalls("reload")) return *std::move(error);
    embed::Reload reload(*state);
    state->bridge = std::make_unique<embed::Bridge>(*state);
    Result<ReloadReport> report = embed::enter(*state, [&](vm::Domain&) { return reload.prepare(request); });
    if (report) reload.commit();
    return report;
} catch (...) {
    return embed::currentErrorFromCreating();
}

Result<ReloadReport> Domain::reload(std::span<const std::byte> image, std::span<const std::byte> pdb, Trust trust) {
    return reload({.builds = {{.image = image, .pdb = pdb, .trust = trust}}});
}

Result<ReloadReport> Domain::reloadFile(const std::filesystem::path& path, Trust trust) {
    return reload({.builds = {{.file = path, .trust = trust}}});
}

std::string ReloadReport::toString() const {
    std::string text = fmt::format("carried {} objects", objectCount);
    for (const auto& [subject, reason, count] : losses)
        text += fmt::format("\nlost {}: {}{}", subject, reason, count > 1 ? fmt::format(" ({} times)", count) : "");
    for (const std::string& field : newFields)
        text += fmt::format("\nnew {}: it is zero in the objects there were", field);
    return text;
}

} // namespace codicil
