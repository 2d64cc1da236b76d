// Runs C# inside a C++ program. No function here throws: each failure is an Error in a Result.
//
//     Runtime    the class library and the host's functions; one serves the whole program
//     Domain     one script world, with its own statics, heap and limits
//     Assembly   a .dll that a domain has loaded
//
// <codicil/api.h> describes what scripts can reach, and <codicil/script_object.h> what the host can.
#pragma once

#include <codicil/api.h>
#include <codicil/domain_options.h>
#include <codicil/profile.h>
#include <codicil/reload.h>
#include <codicil/script_object.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace codicil {

namespace embed {
struct RuntimeState;
}

struct RuntimeOptions {
    /// The folder of Microsoft.NETCore.App 10.0 for Linux, whole or packed. Empty means the first that exists of
    /// "class-library" beside the program, "../share/codicil/class-library", and the one that Codicil was built with.
    std::filesystem::path classLibrary = {};
    /// Compiles hot methods and calls to the host, where the system allows executable memory. With false, none is ever
    /// mapped.
    bool jit = true;
    /// How many host objects all scripts together can refer to at once. Past it, a call that returns one throws.
    std::size_t maxHostObjects = 1'000'000;
    /// Takes the place of that folder, for a game with archives of its own. It gets a name without ".dll", on the
    /// thread of any domain but one call at a time, and returns nothing if there is no such assembly. All that it
    /// returns is trusted, so it must not look where mods can put files.
    std::function<std::vector<std::byte>(std::string_view name)> readClassLibrary = {};
    /// Appends the name of each compiled method to /tmp/perf-PID.map, for Linux `perf`.
    bool perfMap = false;
};

struct BindingStatistics {
    std::array<std::size_t, 3> functionsByRoute = {}; ///< In the order of Route.
    std::size_t trampolines = 0;
};

/// What domains share. Bind the host's functions first, on one thread; after that, any thread can use it. Copies refer
/// to the same runtime, which lasts as long as any of them or of its domains.
class Runtime {
public:
    /// Fails with ClassLibrary.
    static Result<Runtime> create(const RuntimeOptions& options = {});

    /// Binds all that `describe` declares, and may be called again for more. Fails with Misuse, and a line for each
    /// mistake, such as a duplicate; the members that it does not name are bound.
    Result<> bind(const Describe& describe);
    /// Binds one function as a static method of `type`, such as "Game.Host".
    template <auto kFunction>
    Result<> bind(std::string_view type, std::string_view method) {
        return bind([&](Api& api) { api.statics(type).template function<kFunction>(method); });
    }

    /// Makes every script's references to `object` dead. Call it before destroying an object that a script may have
    /// borrowed; `T` is its class, or any bound base. Any thread may call it, but not while another uses the object.
    template <class T>
    void invalidate(const T* object) const {
        invalidate(binding::kNamedType<T>, object);
    }

    [[nodiscard]] BindingStatistics bindingStatistics() const;

private:
    friend class Domain;
    explicit Runtime(std::shared_ptr<embed::RuntimeState> state) : state_(std::move(state)) {}

    void invalidate(const binding::TypeInfo& type, const void* object) const;

    std::shared_ptr<embed::RuntimeState> state_;
};

/// The rules on what sandboxed code may use of the class library. The text also describes their form.
std::string_view defaultPolicy();

/// A reason why some code of an assembly cannot run.
struct Refusal {
    std::string subject; ///< A method's signature, or a type's name.
    std::optional<std::uint32_t> ilOffset;
    ErrorKind kind; ///< Refused, BadImage, or Missing for something that it needs.
    std::string reason;
};

/// After its domain is destroyed, each function fails with Misuse; after a reload has dropped it, with Missing.
class Assembly {
public:
    /// Finds a static method by a name such as "Game.Rules.Score" or "Game.Outer+Inner.Run". Fails with Missing, and
    /// lists the overloads that there are, if none has exactly that signature.
    template <class Signature>
    Result<Function<Signature>> function(std::string_view name) const {
        Result<embed::MethodHandle> found = findMethod(name, embed::signatureOf(static_cast<Signature*>(nullptr)));
        if (!found) return found.error();
        return Function<Signature>(*std::move(found));
    }

    /// Fails with Missing.
    [[nodiscard]] Result<ScriptType> type(std::string_view name) const;
    /// Its classes, structs, interfaces and enums, less those that are generic or that the compiler made.
    [[nodiscard]] Result<std::vector<ScriptType>> types() const;
    /// Those that can have instances, and derive from a class that is declared with Api::base.
    template <class Base>
    [[nodiscard]] Result<std::vector<Subclass<Base>>> derivedFrom() const {
        const Result<std::vector<ScriptType>> found = findSubclasses(binding::kNamedType<Base>);
        if (!found) return found.error();
        return std::vector<Subclass<Base>>(found->begin(), found->end());
    }

    /// Runs the entry point and then the handlers of ProcessExit, and returns the exit code. Environment.Exit is no
    /// error here.
    Result<int> runMain(std::span<const std::string> arguments = {}) const;

    /// Verifies every type and method, as a call does only for those that it reaches. No script code runs. A trusted
    /// assembly has no refusals.
    [[nodiscard]] Result<std::vector<Refusal>> check() const;

    /// Optimises all of its methods that are not generic, so that no later frame has to. It runs no script code, and
    /// passes over what is refused. What has run before is optimised by its profile, and so better.
    Result<> compileAhead() const;

    /// The optimised code of each method of that name: machine code where that is made, else threaded code. The type
    /// may be left out. No script code runs.
    [[nodiscard]] Result<std::string> disassemble(std::string_view name) const;

private:
    friend struct embed::Internals;
    Assembly(std::shared_ptr<embed::DomainState> domain, std::shared_ptr<embed::Link> module)
        : domain_(std::move(domain)), module_(std::move(module)) {}

    Result<embed::MethodHandle> findMethod(std::string_view name, embed::Signature signature) const;
    Result<std::vector<ScriptType>> findSubclasses(const binding::TypeInfo& base) const;

    std::shared_ptr<embed::DomainState> domain_;
    std::shared_ptr<embed::Link> module_;
};

struct ReloadReport {
    std::vector<Assembly> assemblies; ///< One for each build, in order.
    std::vector<ReloadLoss> losses;
    /// Instance fields that carried objects did not have. They are zero there: no initializer runs for them.
    std::vector<std::string> newFields;
    std::size_t objectCount = 0;

    /// A line for each of the above, for a log. It has no final newline.
    [[nodiscard]] std::string toString() const;
};

/// Use it, and what comes from it, on one thread at a time; separate domains can run in parallel. Destroying it frees
/// all that its scripts hold: at once, or, from inside one of its own calls, when that call returns.
class Domain {
public:
    /// Fails with OutOfMemory if the limits leave no room for the class library, or cannot be reserved; with
    /// Misuse for a mistake in the policy.
    static Result<Domain> create(const Runtime& runtime, DomainOptions options = {});

    Domain(Domain&&) noexcept = default;
    Domain& operator=(Domain&& other) noexcept;
    ~Domain();

    /// Loads an assembly from memory, and runs none of its code. `image` is copied; `name` is for messages. Fails with
    /// BadImage; or with Missing, and a line for each mismatch, if it was built for other bindings than the runtime
    /// has. Load the API's assembly first, or let DomainOptions::findAssembly supply it. An assembly that is found by
    /// name is sandboxed, and a trusted one can refer only to others that are trusted.
    Result<Assembly> load(std::span<const std::byte> image, std::string_view name, Trust trust = Trust::Sandboxed);
    /// The same, with the portable PDB that gives traces their files and lines; one that is embedded needs no asking.
    /// It is read at once. If it is stale or damaged, DomainOptions::warn hears of that and the load goes on.
    Result<Assembly> load(std::span<const std::byte> image, std::span<const std::byte> pdb, std::string_view name,
                          Trust trust = Trust::Sandboxed);
    /// The same, from a file. Its PDB and the assemblies that it refers to are also looked for in its folder.
    Result<Assembly> loadFile(const std::filesystem::path& path, Trust trust = Trust::Sandboxed);

    /// Replaces, adds and drops assemblies, and carries the statics, the waiting work, what the host holds and all that
    /// they reach over to the new code, by type and field name. Handles stay valid. It needs room for a second heap.
    /// After an error the old code goes on as it was: the errors of load; a line for each refusal that Assembly::check
    /// would find; those of a static constructor or a GetHashCode that had to run; or Misuse inside a call.
    Result<ReloadReport> reload(const ReloadRequest& request);
    /// The same for one assembly.
    Result<ReloadReport> reload(std::span<const std::byte> image, std::span<const std::byte> pdb = {},
                                Trust trust = Trust::Sandboxed);
    Result<ReloadReport> reloadFile(const std::filesystem::path& path, Trust trust = Trust::Sandboxed);

    /// A method of a bound class, such as an overridable one of a base. Fails with Missing.
    template <class T, class Signature>
    [[nodiscard]] Result<Method<Signature>> method(std::string_view name) const {
        const Result<ScriptType> type = typeOf(binding::kNamedType<T>);
        return type ? type->template method<Signature>(name) : type.error();
    }

    /// The script's object for a host object: the same one each time.
    template <class T>
    [[nodiscard]] Result<ScriptObject> objectFor(T* object) const {
        return objectFor(binding::kType<T*>, &object);
    }

    /// Moves game time on, and runs the timers, awaits and queued tasks that are then ready, as one call under the
    /// domain's limits. Work that they queue in turn waits for the next tick.
    Result<> tick(std::chrono::duration<double> elapsed);

    /// Spends up to about `budget` on garbage collection that would otherwise fall inside script calls.
    Result<> collect(std::chrono::nanoseconds budget);
    /// Frees all garbage, however long that takes, and runs its finalizers.
    Result<> collectAll();
    [[nodiscard]] HeapStatistics heapStatistics() const;
    /// Of the calls that have ended.
    [[nodiscard]] Usage usage() const;

    /// Samples every call from now on, through reloads too. Starting and stopping have all methods translated afresh,
    /// and fail with Misuse inside a call or out of turn.
    Result<> startProfiling();
    Result<Profile> stopProfiling();

    /// Ends the call that is running, if any, with Interrupted. Any thread may call this while the Domain exists.
    void interrupt() const;
    /// Whether a call has had to be ended inside trusted code. Every later one then fails with Poisoned.
    [[nodiscard]] bool isPoisoned() const;

    /// What the script has passed to Environment.Exit or stored in Environment.ExitCode; at first, zero.
    [[nodiscard]] int exitCode() const;

private:
    friend struct embed::Internals;
    explicit Domain(std::shared_ptr<embed::DomainState> state) : state_(std::move(state)) {}

    Result<ScriptType> typeOf(const binding::TypeInfo& type) const;
    Result<ScriptObject> objectFor(const binding::TypeInfo& type, const void* pointer) const;

    std::shared_ptr<embed::DomainState> state_;
};

} // namespace codicil
