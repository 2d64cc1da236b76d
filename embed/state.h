// What lies behind the public handles, and the one way in from the host.
#pragma once

#include "binding/registry.h"
#include "embed/links.h"
#include "vm/runtime/class_library.h"
#include "vm/runtime/invocation.h"

#include <codicil/codicil.h>

namespace codicil::embed {

struct RuntimeState {
    RuntimeState(vm::ClassLibrary::Source source, std::unique_ptr<binding::TrampolineFactory> factory,
                 std::size_t maxHostObjects)
        : library(std::move(source)), trampolines(std::move(factory)), registry(trampolines.get(), maxHostObjects) {}

    vm::ClassLibrary library;
    std::unique_ptr<binding::TrampolineFactory> trampolines;
    binding::Registry registry;
    bool compilesMethods = false, writesPerfMap = false;
};

class Bridge;

/// A profiler or a debugger, which stays with a domain through its reloads.
class Tool {
public:
    virtual ~Tool() = default;
    /// A reload has replaced the VM's domain. The old one lasts until this returns.
    virtual void moveTo(vm::Domain& domain) = 0;
    /// Around each outermost call from the host.
    virtual void callBegins() {}
    virtual void callEnds() {}
};
using Tools = std::vector<std::shared_ptr<Tool>>;

/// What a Root refers to. It is all zero once a reload has lost the object.
struct RootSlot {
    Object* object = nullptr;
    vm::Handle* handle = nullptr;
    Generation generation = kNoGeneration;
};

/// Handles share this, so it outlives the domain proper.
struct DomainState : std::enable_shared_from_this<DomainState> {
    explicit DomainState(std::shared_ptr<RuntimeState> shared);
    ~DomainState();

    // These three are null once the domain is destroyed.
    std::shared_ptr<RuntimeState> runtime;
    std::unique_ptr<vm::Domain> domain;
    std::unique_ptr<Bridge> bridge;

    bool isClosed = false; ///< It is destroyed, or will be when the running call returns.
    std::size_t depth = 0; ///< How many calls from the host are running.
    std::vector<std::filesystem::path> folders;
    std::function<void(std::string_view message)> warn;
    Tools tools; ///< It does not change during a call.

    Generation generation = 1, lastGeneration = 1;
    bool isReloading = false;
    Links links;
    std::deque<RootSlot> rootSlots;
    std::vector<RootSlot*> freeRootSlots;

    Usage usage;
    bool measuresTime = false;
    HeapStatistics earlierHeaps; ///< The counts of those that reloads have replaced.

    /// Guards `droppedRoots`, and `domain` against a reload while another thread interrupts it.
    std::mutex mutex;
    /// Any thread may drop a Root, so its slot waits here for the domain's own.
    std::vector<RootSlot*> droppedRoots;
    std::atomic<bool> hasDroppedRoots = false;

    [[nodiscard]] bool isBusy() const { return depth != 0 || isReloading; }
    /// Why the host cannot `act` now, if that needs a sound domain in which no script is running.
    [[nodiscard]] std::optional<Error> refusalBetweenCalls(std::string_view act) const;
    void addFolderOf(const std::filesystem::path& file);
    void close();

    std::shared_ptr<Link> linkTo(Link::Kind kind, const void* record);
    /// Fails with Missing if a reload has removed it.
    template <class Record>
    [[nodiscard]] Record* follow(const Link& link) const {
        if (link.generation != generation) failUnlinked(link.generation);
        return static_cast<Record*>(const_cast<void*>(link.record));
    }
    [[noreturn]] static void failUnlinked(Generation generation);
};

/// Converts the C++ exception that is being handled.
Error currentError();
/// The same, where it may have come from reserving a domain's memory.
Error currentErrorFromCreating();
/// Reads the script's exception. That runs script code, and so may throw.
Error errorFrom(vm::Domain& domain, Object* exception);

/// Runs `body` under the domain's budget, with the native stack below as a root.
std::optional<Error> enter(DomainState& state, void (*body)(vm::Domain& domain, const void* context),
                           const void* context);

/// The same for a lambda. It may throw an Error.
template <class Body>
std::optional<Error> tryEnter(DomainState& state, const Body& body) {
    return enter(
        state, [](vm::Domain& domain, const void* context) { (*static_cast<const Body*>(context))(domain); }, &body);
}

template <class Body, class Value = std::invoke_result_t<Body, vm::Domain&>>
Result<Value> enter(DomainState& state, const Body& body) {
    if constexpr (std::is_void_v<Value>) {
        std::optional<Error> error = tryEnter(state, body);
        return error ? Result<>(*std::move(error)) : Result<>();
    } else {
        std::optional<Value> value;
        const Result<> outcome = enter(state, [&](vm::Domain& domain) { value.emplace(body(domain)); });
        return outcome ? Result<Value>(*std::move(value)) : Result<Value>(outcome.error());
    }
}

} // namespace codicil::embed
