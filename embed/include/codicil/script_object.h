// A script's objects, types and methods, as the host holds them. Use them on their domain's thread; any thread may
// destroy them. Each call runs under the domain's limits, and fails with Misuse once the domain is destroyed. They
// follow a reload, and fail with Missing if it has lost what they refer to.
#pragma once

#include <codicil/api.h>

#include <variant>

namespace codicil {

class ScriptObject;
class ScriptType;

/// A value whose type is known only at run time. An enum or a char is an integer, and a struct is a boxed copy.
using ScriptValue = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, ScriptObject>;

namespace embed {

struct DomainState;
struct Link;
struct Internals;

using Signature = std::span<const binding::TypeInfo* const>;

template <class R, class... P>
Signature signatureOf(R (*)(P...)) {
    return binding::kSignature<R, P...>;
}

/// The part of Function and of Method that does not depend on the signature.
class MethodHandle {
public:
    MethodHandle(std::shared_ptr<DomainState> domain, std::shared_ptr<Link> call)
        : domain_(std::move(domain)), call_(std::move(call)) {}

    std::optional<Error> call(const ScriptObject* self, const void* const* arguments, void* result) const;
    /// `objectAt` returns null past the end.
    std::optional<Error> callEach(binding::FunctionRef<const ScriptObject*(std::size_t)> objectAt,
                                  const void* const* arguments,
                                  binding::FunctionRef<void(std::size_t, const Error&)> onError) const;

private:
    std::shared_ptr<DomainState> domain_;
    std::shared_ptr<Link> call_;
};

} // namespace embed

template <class Signature>
class Function;

/// A static method of a script, whose signature has been checked.
template <class R, class... P>
class Function<R(P...)> {
public:
    explicit Function(embed::MethodHandle method) : method_(std::move(method)) {}

    /// The domain stays usable after any error. A host function may call this too.
    Result<R> operator()(P... arguments) const {
        const auto call = [&](const void* const* addresses, void* result) {
            return method_.call(nullptr, addresses, result);
        };
        return binding::callScript<R, P...>(call, {std::addressof(arguments)}...);
    }

private:
    embed::MethodHandle method_;
};

template <class Signature>
class Method;

/// An instance method, whose signature has been checked. A call runs the override that the object has.
template <class R, class... P>
class Method<R(P...)> {
public:
    explicit Method(embed::MethodHandle method) : method_(std::move(method)) {}

    /// Fails with Misuse if the object is null, or of another class or domain.
    Result<R> operator()(const ScriptObject& object, P... arguments) const {
        const auto call = [&](const void* const* addresses, void* result) {
            return method_.call(&object, addresses, result);
        };
        return binding::callScript<R, P...>(call, {std::addressof(arguments)}...);
    }

    /// Calls it on each of `objects`, which has `size` and `[]` and may change meanwhile, as one call under the
    /// domain's limits. Results are dropped. `onError(object, error)` hears of each failure. The rest still run, unless
    /// a limit has been reached: that error is also returned.
    template <class Objects, class OnError>
    Result<> each(Objects& objects, P... arguments, const OnError& onError) const {
        const auto objectAt = [&](std::size_t index) -> const ScriptObject* {
            return index < objects.size() ? &objects[index] : nullptr;
        };
        const auto report = [&](std::size_t index, const Error& error) {
            if (index < objects.size()) onError(objects[index], error);
        };
        const auto call = [&](const void* const* addresses, void*) {
            return method_.callEach(objectAt, addresses, report);
        };
        return binding::callScript<void, P...>(call, {std::addressof(arguments)}...);
    }

private:
    embed::MethodHandle method_;
};

/// Keeps an object of a script alive, or is null. In a signature it stands for `object`, and in that of a script's
/// method for any class. Members are found by name, private ones too; a missing one fails with Missing.
class ScriptObject {
public:
    /// False if it is null, if its domain has been destroyed, or if a reload has lost it.
    explicit operator bool() const { return root_ && root_->isAlive(); }
    /// By identity.
    bool operator==(const ScriptObject& other) const;

    [[nodiscard]] Result<ScriptType> type() const;

    /// A field or a property, which must have just the C# type of `T`.
    template <class T>
    [[nodiscard]] Result<T> get(std::string_view name) const {
        const auto call = [&](const void* const*, void* result) {
            return getTyped(name, binding::kSignature<T>, result);
        };
        return binding::callScript<T>(call);
    }
    template <class T>
    Result<> set(std::string_view name, const T& value) const {
        using Passed = std::decay_t<const T>;
        const Passed& passed = value;
        const auto call = [&](const void* const* addresses, void*) {
            return setTyped(name, binding::kSignature<void, Passed>, addresses);
        };
        return binding::callScript<void, Passed>(call, {std::addressof(passed)});
    }

    /// The same for any type. Writing fails with Misuse if the value does not fit.
    [[nodiscard]] Result<ScriptValue> read(std::string_view name) const;
    Result<> write(std::string_view name, const ScriptValue& value) const;
    /// Calls the first overload that the arguments fit.
    Result<ScriptValue> invoke(std::string_view name, const std::vector<ScriptValue>& arguments) const;

    /// Adds a handler to a C# event whose type is that Action or Func.
    template <class Signature>
    Result<> subscribe(std::string_view event, const Callback<Signature>& handler) const {
        return callAccessor("add_", event, binding::kSignature<void, Callback<Signature>>, &handler);
    }
    template <class Signature>
    Result<> unsubscribe(std::string_view event, const Callback<Signature>& handler) const {
        return callAccessor("remove_", event, binding::kSignature<void, Callback<Signature>>, &handler);
    }

    /// The host object that it stands for or derives from. Fails with Misuse if that is no `T`, or is gone.
    template <class T>
    [[nodiscard]] Result<T*> native() const {
        return binding::callScript<T*>(
            [&](const void* const*, void* result) { return getNative(binding::kType<T*>, result); });
    }

private:
    friend struct embed::Internals;

    std::optional<Error> getTyped(std::string_view name, embed::Signature getter, void* result) const;
    std::optional<Error> setTyped(std::string_view name, embed::Signature setter, const void* const* value) const;
    Result<> callAccessor(std::string_view prefix, std::string_view name, embed::Signature signature,
                          const void* value) const;
    std::optional<Error> getNative(const binding::TypeInfo& pointer, void* result) const;

    std::shared_ptr<binding::ScriptReference> root_;
    // Copies of what is in the root, so that Method::each reads only the host's own array.
    const embed::DomainState* domain_ = nullptr;
    mutable Object* object_ = nullptr;
    mutable std::uint32_t generation_ = 0; ///< The copy is out of date once the domain has been reloaded.
};

template <>
struct TypeTraits<ScriptObject> : binding::TraitsOf<binding::Kind::Rooted> {
    template <class T>
    static constexpr binding::Operations operations() {
        binding::Operations result = binding::lifetimeOf<T>();
        result.refill = [](void* to, void* from) { std::swap(binding::as<T>(to), binding::as<T>(from)); };
        return result;
    }
};

struct ScriptField {
    std::string name;
    std::string typeName; ///< Such as "float" or "Game.Entity".
    bool isStatic = false;
    bool isPublic = false;
    std::vector<ScriptObject> attributes = {};
};

/// A class or a struct of a script.
class ScriptType {
public:
    /// Such as "Game.Outer+Inner".
    [[nodiscard]] const std::string& name() const { return name_; }
    bool operator==(const ScriptType& other) const;

    /// Those of its bases first, less the class library's and the API's. Making attributes runs their constructors.
    [[nodiscard]] Result<std::vector<ScriptField>> fields() const;
    [[nodiscard]] Result<std::vector<ScriptObject>> attributes() const;

    /// Runs the first constructor that the arguments fit.
    [[nodiscard]] Result<ScriptObject> create(const std::vector<ScriptValue>& arguments = {}) const;

    /// Fails with Missing, and lists the overloads that there are, if none has exactly that signature.
    template <class Signature>
    [[nodiscard]] Result<Method<Signature>> method(std::string_view name) const {
        Result<embed::MethodHandle> found = findMethod(name, embed::signatureOf(static_cast<Signature*>(nullptr)));
        if (!found) return found.error();
        return Method<Signature>(*std::move(found));
    }

    /// As those of ScriptObject, for static members.
    [[nodiscard]] Result<ScriptValue> read(std::string_view name) const;
    Result<> write(std::string_view name, const ScriptValue& value) const;
    Result<ScriptValue> invoke(std::string_view name, const std::vector<ScriptValue>& arguments) const;

protected:
    Result<ScriptObject> createAround(const binding::TypeInfo& base, const std::shared_ptr<void>& native) const;

private:
    friend struct embed::Internals;
    ScriptType() = default;

    Result<embed::MethodHandle> findMethod(std::string_view name, embed::Signature signature) const;

    std::shared_ptr<embed::DomainState> domain_;
    std::shared_ptr<embed::Link> type_;
    std::string name_;
};

/// A script class that derives from the host's `Base`.
template <class Base>
class Subclass : public ScriptType {
public:
    explicit Subclass(const ScriptType& type) : ScriptType(type) {}

    /// Constructs a `Base` from the arguments, and then runs the script's constructor that takes none, which can
    /// already use it. The script's object owns it.
    template <class... Arguments>
    [[nodiscard]] Result<ScriptObject> create(Arguments&&... arguments) const {
        return createAround(binding::kNamedType<Base>,
                            binding::makeShared<Base>(std::forward<Arguments>(arguments)...));
    }
};

} // namespace codicil
