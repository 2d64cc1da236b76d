#pragma once

#include "vm/heap/heap.h"
#include "vm/runtime/budget.h"
#include "vm/runtime/code.h"
#include "vm/runtime/host_context.h"
#include "vm/types/type_system.h"
#include "vm/verify/sandbox.h"

#include <functional>

namespace codicil::binding {
class Registry;
}

namespace codicil::vm {

class ClassLibrary;
class Domain;
class DomainEnvironment;

/// Turns IR into something that runs, and runs it.
class Backend {
public:
    virtual const Code* generate(Domain& domain, ir::Graph& graph, const TranslationRequest& request) const = 0;
    /// Runs from the domain's `ip` and `frame` until `ip` is null.
    virtual void execute(Domain& domain) const = 0;
    /// Code that sets `ip` to null: what a call from C++ returns to.
    [[nodiscard]] virtual const std::byte* exit() const = 0;

protected:
    ~Backend() = default;
};

/// Turns hot IR into machine code, for one domain.
class MethodCompiler {
public:
    virtual ~MethodCompiler() = default;
    /// If not, the interpreter serves.
    virtual bool accepts(const ir::Graph& graph) = 0;
    /// Returns null if the system has refused the memory, and then accepts no more. `listing` may be null.
    virtual const Code* compile(ir::Graph& graph, const TranslationRequest& request, std::string* listing) = 0;
};

/// The native side of the class library, with its state for one domain.
class Seams {
public:
    virtual ~Seams() = default;
    virtual NativeTarget find(Method* method) = 0;
    /// Runs pending finalizers, if the script is at a point where that is safe.
    virtual void offerToFinalize() = 0;
};

/// A profiler or a debugger. The frame chain is valid in each call, which must run no script code and throw nothing.
class Observer {
public:
    /// The countdown has run out.
    virtual void polled() {}
    /// The search for a handler has ended, and nothing is unwound yet. `boundary` is where it ended if there is none.
    virtual void threw(Object* /*exception*/, bool /*isFresh*/, std::byte* /*boundary*/) {}

protected:
    ~Observer() = default;
};

struct DomainOptions {
    HeapOptions heap = {};
    std::size_t stackBytes = 0;
    Budget::Limits budget = {};
    bool trustsAll = false;
    std::string policy = {}; ///< The host's own rules.
    /// How many calls, or turns of a loop, make a method hot. With no calls, every method starts hot.
    std::uint32_t hotCalls = 40;
    std::uint32_t hotTurns = 400;
    bool timersFollowRealTime = false; ///< Else they follow the host's ticks.
    std::optional<std::int64_t> fixedStartTime =
        {}; ///< Nanoseconds since 1970. With it, every clock follows the timers'.
    std::optional<std::uint64_t> seed = {};
    std::function<void(std::string_view utf8)> writeOutput = {};
    std::function<void(std::string_view utf8)> writeError = {};
    /// Fills part of the buffer and returns how much; zero is the end of the input.
    std::function<std::size_t(std::span<char> buffer)> readInput = {};
    /// Supplies assemblies that are not part of the framework; returns null for an unknown name.
    std::function<std::shared_ptr<const Image>(std::string_view name)> findAssembly = {};
    /// Empty, or giving null, if all is to be interpreted.
    std::function<std::unique_ptr<MethodCompiler>(Domain& domain)> makeCompiler = {};
};

/// Remembers the answers of interface dispatch and of casts.
class LookupCache {
public:
    struct Entry {
        const Type* type;
        const void* key;
        void* value;
    };

    static constexpr unsigned kIndexBits = 10, kKeyShift = 5;
    static constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;

    /// The entry may be for another pair.
    Entry& entryFor(const Type* type, const void* key) {
        const std::uintptr_t mixed = reinterpret_cast<std::uintptr_t>(type) ^ reinterpret_cast<std::uintptr_t>(key)
                                                                                  << kKeyShift;
        return entries_[mixed * kMultiplier >> (64 - kIndexBits)];
    }
    [[nodiscard]] const Entry* entries() const { return entries_.data(); }

    template <class Compute>
    void* get(const Type* type, const void* key, const Compute& compute) {
        if (all_.size() > kMaxRemembered) all_.clear();
        auto found = all_.find({type, key});
        if (found == all_.end()) found = all_.emplace(Pair{type, key}, compute()).first;
        entryFor(type, key) = {type, key, found->second};
        return found->second;
    }

private:
    static constexpr std::size_t kMaxRemembered = 1 << 16;

    using Pair = std::pair<const void*, const void*>;
    struct PairHash {
        std::size_t operator()(const Pair& pair) const {
            return reinterpret_cast<std::uintptr_t>(pair.first) * 31 + reinterpret_cast<std::uintptr_t>(pair.second);
        }
    };

    std::array<Entry, std::size_t{1} << kIndexBits> entries_{};
    std::unordered_map<Pair, void*, PairHash> all_; ///< Two hot pairs may share an entry.
};

/// One script world: its types, code, statics, heap and stack. It runs on one thread at a time.
class Domain final : public HostContext, RootSource, AssemblySource, Meter {
public:
    /// The references must outlive the domain; `hostFunctions` may grow meanwhile. Set `seams` before running code.
    Domain(DomainOptions settings, ClassLibrary& library, const Backend& backend,
           const binding::Registry& hostFunctions);
    ~Domain() override;

    // The running code's registers. They are up to date whenever C++ outside the back end runs.
    std::byte* frame = nullptr; ///< Null when no script is running.
    const std::byte* ip = nullptr;
    std::int64_t countdown = 0;
    std::uintptr_t stackLimit = 0;

    const DomainOptions options;
    ClassLibrary& library;
    const Backend& backend;
    const binding::Registry& hostFunctions;
    Arena arena;
    Heap heap;
    Sandbox sandbox;
    TypeSystem types;
    LookupCache lookups;
    Budget budget;
    Mapping stack;
    std::unique_ptr<DomainEnvironment> environment;
    std::unique_ptr<Seams> seams;
    std::unique_ptr<MethodCompiler> compiler; ///< Null if all is interpreted.
    /// Until so many steps have been spent in all, optimising more would hold the script up for too long.
    std::uint64_t optimizedUntil = 0;
    Mapping shadowTags; ///< In the checked build, a tag for each byte of the stack.

    const void* nativeStackTop = nullptr; ///< Where the outermost call from the host began.
    bool keepsNextTrace = false;          ///< ExceptionDispatchInfo is about to rethrow.
    int exitCode = 0;
    Module* entryModule = nullptr;
    std::vector<Observer*> observers; ///< It does not change while a script runs.

    // aborts.cpp says how a call is ended.
    std::optional<Failure> abort; ///< Why the running call must end. The first cause stands.
    bool isPoisoned = false;

    /// Makes ready for a call from the host.
    void beginCall();
    /// Handles an expired countdown where `ip` is the start of a block. It may run script code.
    void pollAtInstruction();
    /// The same within an instruction.
    void poll();
    /// For a wait or a long search, which changes nothing, and so can end as it might with an exception.
    void pollWhileWaiting();
    /// Has the call end as soon as it safely can.
    void scheduleAbort(const Failure& failure);
    /// Returns only if there is now more room for the frame of `callee`.
    void handleStackOverflow(const Method* callee);
    /// Whether the innermost script frame is at a site in untrusted code.
    [[nodiscard]] bool isInUntrustedCode() const;

    /// Charges for work that is not made of calls and loop turns.
    void chargeForBytes(std::size_t bytes) { countdown -= static_cast<std::int64_t>(bytes / kBytesPerStep); }
    static constexpr std::size_t kBytesPerStep = 256;

    /// Zeroed memory that lasts until the current frame returns.
    std::byte* stackAllocate(std::size_t size);
    /// Frees the stack allocations of frames at or above `lowest`, which have all returned.
    void releaseStackAllocations(const std::byte* lowest);
    [[nodiscard]] Failure stackOverflow() const;
    [[noreturn]] void failStackOverflow() const { throw stackOverflow(); }
    /// Past the limit, for trusted code to finish in.
    static constexpr std::size_t kStackReserve = std::size_t{256} << 10;

private:
    struct StackAllocation {
        const std::byte* owner;
        std::size_t end;
    };

    void markRoots(Marker& marker) override;
    void chargeForCollection(std::size_t bytes) override { chargeForBytes(bytes); }
    Found findAssembly(std::string_view name) override;
    bool isInFramework(std::string_view name) override;
    void chargeForWork(std::size_t units) override;
    void renew(bool isSafeToAbort);
    [[noreturn]] void poison();

    std::uint64_t graceEnd_ = 0; ///< In steps spent.
    Mapping stackAllocationSpace_;
    std::vector<StackAllocation> stackAllocations_;
};

} // namespace codicil::vm
