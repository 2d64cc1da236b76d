// Delegates and events, as C++ sees them.
#pragma once

#include <codicil/function.h>

#include <algorithm>

namespace codicil {
namespace binding {

/// Keeps one script object alive. It may be destroyed on any thread, before or after its domain.
class ScriptReference {
public:
    virtual ~ScriptReference() = default;

    /// False once the domain is destroyed.
    [[nodiscard]] virtual bool isAlive() const = 0;
    /// For a delegate. `type` is the callback's.
    virtual std::optional<Error> invoke(const TypeInfo& type, const void* const* arguments, void* result) const = 0;
    [[nodiscard]] virtual bool equals(const ScriptReference& other) const = 0;
};

/// At most one of the two is set.
struct CallbackTarget {
    std::shared_ptr<ScriptReference> script;
    std::shared_ptr<void> host; ///< A std::function.
};

/// Gives an argument for a script the address that its TypeInfo describes.
template <class P>
struct Passed {
    const void* pointer;
    [[nodiscard]] const void* address() const { return std::is_lvalue_reference_v<P> ? &pointer : pointer; }
};

/// `call` takes the addresses of the arguments and of the result, and returns a std::optional<Error>.
template <class R, class... P, class Call>
Result<R> callScript(const Call& call, Passed<P>... passed) {
    static_assert(!std::is_reference_v<R> && kRootType<R>.kind != Kind::StringView &&
                      kRootType<R>.kind != Kind::CString && kRootType<R>.kind != Kind::Span &&
                      kRootType<R>.kind != Kind::Object && kRootType<R>.kind != Kind::Unique &&
                      kRootType<R>.kind != Kind::Result,
                  "What a script returns must own its value: take a std::string, a std::vector or a ScriptObject.");
    const void* const arguments[] = {passed.address()..., nullptr};
    std::conditional_t<std::is_void_v<R>, std::monostate, R> result{};
    if (std::optional<Error> error = call(arguments, &result)) return *std::move(error);
    return Result<R>(std::move(result));
}

} // namespace binding

template <class Signature>
class Callback;

/// A C# Action or Func, which it keeps alive; or a C++ callable, which a script sees as one. Copies share the target.
template <class R, class... P>
class Callback<R(P...)> {
public:
    using HostCallable = std::function<R(P...)>;

    Callback() = default;
    template <class Callable, class = std::enable_if_t<!std::is_same_v<Callable, Callback> &&
                                                       std::is_invocable_r_v<R, Callable&, P...>>>
    Callback(Callable callable) : target_{nullptr, std::make_shared<HostCallable>(std::move(callable))} {}

    /// False if it is empty, or if its domain has been destroyed.
    explicit operator bool() const { return target_.host || (target_.script && target_.script->isAlive()); }

    /// Runs a script's delegate under its domain's limits. Fails with Misuse, and does nothing, if it is false.
    Result<R> operator()(P... arguments) const {
        // The call may destroy this object.
        const binding::CallbackTarget target = target_;
        if (target.script) {
            const auto call = [&](const void* const* addresses, void* result) {
                return target.script->invoke(binding::kType<Callback>, addresses, result);
            };
            return binding::callScript<R, P...>(call, {std::addressof(arguments)}...);
        }
        if (!target.host) return Error{ErrorKind::Misuse, "the callback is empty"};
        const auto& callable = *static_cast<const HostCallable*>(target.host.get());
        if constexpr (std::is_void_v<R>) return callable(std::forward<P>(arguments)...), Result<>();
        else return callable(std::forward<P>(arguments)...);
    }

    /// Delegates compare as they do in C#. A C++ callable equals only its own copies.
    bool operator==(const Callback& other) const {
        if (target_.script && other.target_.script) return target_.script->equals(*other.target_.script);
        return target_.script == other.target_.script && target_.host == other.target_.host;
    }

private:
    binding::CallbackTarget target_;
};

template <class R, class... P>
struct TypeTraits<Callback<R(P...)>> {
    using HostCallable = std::function<R(P...)>;
    /// Stands for the callable in signatures, where a std::function is refused.
    struct Target;

    template <class T>
    static constexpr binding::TypeInfo describe() {
        return {.kind = binding::Kind::Callback,
                .size = sizeof(T),
                .id = &binding::typeId<Target>,
                .mention = &binding::mentionOf<T>,
                .tupleTypes = binding::kSignature<R, P...>};
    }

    static binding::HostFunction invoker() {
        return binding::adapt<R, Target&, P...>([](Target& target, P... arguments) -> R {
            return reinterpret_cast<HostCallable&>(target)(std::forward<P>(arguments)...);
        });
    }

    template <class T>
    static constexpr binding::Operations operations() {
        binding::Operations result = binding::lifetimeOf<T>();
        result.refill = [](void* to, void* from) { std::swap(binding::as<T>(to), binding::as<T>(from)); };
        result.invoker = &invoker;
        return result;
    }
};

template <class Signature>
class Event;

/// A list of handlers, which scripts see as a C# event. Those of a destroyed domain are dropped. It takes no lock.
template <class... P>
class Event<void(P...)> {
public:
    using Handler = Callback<void(P...)>;

    void add(Handler handler) {
        // Pruning only before the vector grows keeps adding linear.
        if (handlers_.size() == handlers_.capacity()) prune();
        if (handler) handlers_.push_back(std::move(handler));
    }

    /// Removes the last one that is equal, if there is one.
    void remove(const Handler& handler) {
        const auto found = std::find(handlers_.rbegin(), handlers_.rend(), handler);
        if (found != handlers_.rend()) handlers_.erase(found.base() - 1);
    }

    [[nodiscard]] std::size_t size() const {
        return std::count_if(handlers_.begin(), handlers_.end(), [](const Handler& handler) { return !!handler; });
    }

    /// Calls every handler, whatever the others do, and returns the first error. A handler may change or destroy the
    /// event.
    Result<> operator()(P... arguments) {
        prune();
        Result<> outcome;
        for (const Handler& handler : std::vector(handlers_))
            if (Result<> result = handler ? handler(arguments...) : Result<>(); outcome && !result) outcome = result;
        return outcome;
    }

private:
    void prune() {
        std::erase_if(handlers_, [](const Handler& handler) { return !handler; });
    }

    std::vector<Handler> handlers_;
};

} // namespace codicil
