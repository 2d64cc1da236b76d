// Runs C# inside a C++ program. No function here throws: each failure is an Error in a Result.
//
//     Runtime    the class library and the host's functions; one serves the whole program
//     Domain     one script world, with its own statics, heap and limits
//     Assembly   a .dll that a domain has loaded
//     Function   a script method that C++ can call
#pragma once

#include <codicil/domain_options.h>
#include <codicil/function.h>
#include <codicil/result.h>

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
struct DomainState;
} // namespace embed

struct RuntimeOptions {
    /// The folder of Microsoft.NETCore.App 10.0 for Linux. Empty means the one that Codicil was built with.
    std::filesystem::path classLibrary = {};
    /// With false, no executable memory is ever mapped.
    bool jit = true;
};

/// What domains share. Bind the host's functions first, on one thread; after that, any thread can use it. Copies refer
/// to the same runtime, which lasts as long as any of them or of its domains.
class Runtime {
public:
    /// Fails with ClassLibrary.
    static Result<Runtime> create(const RuntimeOptions& options = {});

    /// Lets scripts call `kFunction` as the method `[MethodImpl(MethodImplOptions.InternalCall)] static extern` of that
    /// name in `type`, such as "Game.Host". See hostFunction for the types that it may take. A C++ exception that it
    /// throws reaches the script as an InvalidOperationException. Fails with Misuse if that overload is bound already.
    template <auto kFunction>
    Result<> bind(std::string_view type, std::string_view method) {
        return bind(type, method, hostFunction<kFunction>());
    }
    Result<> bind(std::string_view type, std::string_view method, const HostFunction& function);

private:
    friend class Domain;
    explicit Runtime(std::shared_ptr<embed::RuntimeState> state) : state_(std::move(state)) {}

    std::shared_ptr<embed::RuntimeState> state_;
};

namespace embed {

/// The part of Function that does not depend on its signature.
class MethodHandle {
public:
    /// Moves arguments into their slots, or the result out of its slot.
    using Transfer = void (*)(Stack slots, void* values);

    MethodHandle(std::shared_ptr<DomainState> domain, void* method) : domain_(std::move(domain)), method_(method) {}

    std::optional<Error> call(Transfer storeArguments, void* arguments, Transfer loadResult, void* result) const;

private:
    std::shared_ptr<DomainState> domain_;
    void* method_;
};

} // namespace embed

template <class Signature>
class Function;

/// A static method of a script, whose signature has been checked. After its domain is destroyed, a call fails with
/// Misuse.
template <class R, class... Parameters>
class Function<R(Parameters...)> {
public:
    /// Runs under the domain's limits. The domain stays usable after any error. A host function may call this too.
    Result<R> operator()(Parameters... parameters) const {
        std::tuple<Parameters&...> arguments(parameters...);
        std::conditional_t<std::is_void_v<R>, std::monostate, R> result{};
        if (std::optional<Error> error = method_.call(storeArguments, &arguments, loadResult, &result))
            return *std::move(error);
        return result;
    }

private:
    friend class Assembly;
    explicit Function(embed::MethodHandle method) : method_(std::move(method)) {}

    static void storeArguments([[maybe_unused]] Stack slots, void* values) {
        std::apply(
            [&](Parameters&... arguments) {
                [[maybe_unused]] int index = 0;
                (Marshal<std::remove_cvref_t<Parameters>>::store(slots[index++], slots.context(), arguments), ...);
            },
            *static_cast<std::tuple<Parameters&...>*>(values));
    }

    static void loadResult([[maybe_unused]] Stack slots, [[maybe_unused]] void* result) {
        if constexpr (!std::is_void_v<R>) *static_cast<R*>(result) = Marshal<R>::load(slots[0], slots.context());
    }

    embed::MethodHandle method_;
};

/// After its domain is destroyed, each function fails with Misuse.
class Assembly {
public:
    /// Finds a static method by a name such as "Game.Rules.Score" or "Game.Outer+Inner.Run". Fails with Missing, and
    /// lists the overloads that there are, if none has exactly that signature.
    template <class Signature>
    Result<Function<Signature>> function(std::string_view name) const {
        return find(name, static_cast<Signature*>(nullptr));
    }

    /// Runs the entry point, and returns its exit code. Environment.Exit is no error here.
    Result<int> runMain(std::span<const std::string> arguments = {}) const;

    /// The optimised threaded code of each method of that name. The type may be left out. No script code runs.
    [[nodiscard]] Result<std::string> disassemble(std::string_view name) const;

private:
    friend class Domain;
    Assembly(std::shared_ptr<embed::DomainState> domain, void* module) : domain_(std::move(domain)), module_(module) {}

    template <class R, class... Parameters>
    Result<Function<R(Parameters...)>> find(std::string_view name, R (*)(Parameters...)) const {
        const TypeInfo types[] = {Marshal<R>::kType, Marshal<std::remove_cvref_t<Parameters>>::kType...};
        Result<embed::MethodHandle> method = findMethod(name, types[0], std::span(types).subspan(1));
        if (!method) return method.error();
        return Function<R(Parameters...)>(*std::move(method));
    }
    Result<embed::MethodHandle> findMethod(std::string_view name, const TypeInfo& result,
                                           std::span<const TypeInfo> parameters) const;

    std::shared_ptr<embed::DomainState> domain_;
    void* module_;
};

/// Use it, and what comes from it, on one thread at a time; separate domains can run in parallel. Destroying it frees
/// all that its scripts hold: at once, or, from inside one of its own calls, when that call returns.
class Domain {
public:
    /// Fails with OutOfMemory if the limits leave no room for the class library, or cannot be reserved.
    static Result<Domain> create(const Runtime& runtime, DomainOptions options = {});

    Domain(Domain&&) noexcept = default;
    Domain& operator=(Domain&& other) noexcept;
    ~Domain();

    /// Loads an assembly from memory, and runs none of its code. `image` is copied; `name` is for messages. Fails with
    /// BadImage. What the assembly refers to is looked for when it is first used.
    Result<Assembly> load(std::span<const std::byte> image, std::string_view name);
    /// The same, from a file. The assemblies that it refers to are also looked for in its folder.
    Result<Assembly> loadFile(const std::filesystem::path& path);

    /// Moves game time on, and runs the timers, awaits and queued tasks that are then ready, as one call under the
    /// domain's limits. Work that they queue in turn waits for the next tick.
    Result<> tick(std::chrono::duration<double> elapsed);

    /// Spends up to about `budget` on garbage collection that would otherwise fall inside script calls.
    Result<> collect(std::chrono::nanoseconds budget);
    /// Frees all garbage, however long that takes, and runs its finalizers.
    Result<> collectAll();
    [[nodiscard]] HeapStatistics heapStatistics() const;

    /// What the script has passed to Environment.Exit or stored in Environment.ExitCode; at first, zero.
    [[nodiscard]] int exitCode() const;

private:
    explicit Domain(std::shared_ptr<embed::DomainState> state) : state_(std::move(state)) {}

    std::shared_ptr<embed::DomainState> state_;
};

} // namespace codicil
