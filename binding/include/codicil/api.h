// Describes what scripts can reach. Each binding is written once, here in C++, and the C# side is generated from it.
//
//     void describe(codicil::Api& api) {
//         auto game = api.ns("Game");
//         game.statics("Host").function<&add>("Add", "a", "b").doc("Adds two numbers.");
//         game.handle<Entity>("Entity").field<&Entity::health>("Health").method<&Entity::jump>("Jump", "height");
//     }
//
// Types may be declared in any order. Strings are copied. Nothing here fails: mistakes are listed, all at once, by
// whatever was given the `describe` function. The builders are valid only while that function runs.
#pragma once

#include <codicil/callback.h>
#include <codicil/declaration.h>

namespace codicil {

enum class Access : std::uint8_t { ReadOnly, Writable };

/// Adds members to one C# type. After a member's name come the names of its parameters, all or none; write "out x" to
/// make a `ref` parameter `out`. `T` is void for a static class.
template <class T, bool kIsValue = false>
class TypeBuilder : binding::Declarer {
    using MemberKind = binding::MemberKind;

public:
    explicit TypeBuilder(const Declarer& declarer) : Declarer(declarer) {}

    /// Documents the member that was added last or, before any, the type.
    TypeBuilder& doc(std::string_view text) { return document(text), *this; }

    /// A static method. Bind each overload separately.
    template <auto kFunction, class... Names>
    TypeBuilder& function(std::string_view name, const Names&... parameters) {
        return add(MemberKind::Function, name, {parameters...}, binding::describeFunction<kFunction>()), *this;
    }
    /// The same, for a lambda or a function pointer. The runtime keeps the lambda, and all its domains share it.
    template <binding::HasSignature Callable, class... Names>
    TypeBuilder& function(std::string_view name, Callable callable, const Names&... parameters) {
        return add(MemberKind::Function, name, {parameters...}, binding::describeCallable(std::move(callable))), *this;
    }
    /// The same, for a C function known only at run time. `shape`, such as "float(float, ref int)", is taken on trust.
    template <class... Names>
    TypeBuilder& function(std::string_view name, void* address, std::string_view shape, const Names&... parameters) {
        return addByShape(MemberKind::Function, name, {parameters...}, shape, address, nullptr), *this;
    }

    /// A method that reads and writes raw slots. In a static class it is static; elsewhere it has an instance.
    template <class... Names>
    TypeBuilder& directCall(std::string_view name, std::string_view shape, DirectCall call,
                            const Names&... parameters) {
        constexpr MemberKind kKind = std::is_void_v<T> ? MemberKind::Function : MemberKind::Method;
        return addByShape(kKind, name, {parameters...}, shape, nullptr, call), *this;
    }

    /// An instance method, from a member function or from a function that takes a reference to the object first.
    template <auto kMethod, class... Names>
    TypeBuilder& method(std::string_view name, const Names&... parameters) {
        return add(MemberKind::Method, name, {parameters...}, describe<kMethod>()), *this;
    }
    template <binding::HasSignature Callable, class... Names>
    TypeBuilder& method(std::string_view name, Callable callable, const Names&... parameters) {
        const auto function =
            binding::describeMethod<T, false>(std::move(callable), binding::nullSignatureOf<Callable>());
        return add(MemberKind::Method, name, {parameters...}, function), *this;
    }

    /// A virtual method of a base class, which calls `kMethod` unless a script overrides it.
    template <auto kMethod, class... Names>
    TypeBuilder& overridable(std::string_view name, const Names&... parameters) {
        return add(MemberKind::Overridable, name, {parameters...}, describe<kMethod>()), *this;
    }
    /// The same, but it does nothing unless it is overridden.
    template <class Signature, class... Names>
    TypeBuilder& overridable(std::string_view name, const Names&... parameters) {
        const auto types = []<class R, class... P>(R (*)(P...)) { return std::span(binding::kSignature<R, T&, P...>); };
        return add(MemberKind::Overridable, name, {parameters...}, {types(static_cast<Signature*>(nullptr))}), *this;
    }

    /// The script owns the object that it constructs.
    template <class... P, class... Names>
    TypeBuilder& constructor(const Names&... parameters) {
        if constexpr (kIsValue) {
            const auto construct = [](T& self, P... arguments) {
                self = binding::make<T>(std::forward<P>(arguments)...);
            };
            add(MemberKind::Constructor, {}, {parameters...}, binding::adapt<void, T&, P...>(construct));
        } else {
            const auto construct = [](P... arguments) { return binding::makeShared<T>(std::forward<P>(arguments)...); };
            add(MemberKind::Constructor, {}, {parameters...}, binding::adapt<std::shared_ptr<T>, P...>(construct));
        }
        return *this;
    }

    /// A data member or a global variable. A value struct must list all of its own. Elsewhere it becomes a property,
    /// which has no setter if the variable is const, does not own its text, or is a view.
    template <auto kField>
    TypeBuilder& field(std::string_view name) {
        using Field = binding::Variable<T, kField>;
        if constexpr (kIsValue && Field::kIsMember)
            addField(name, binding::kType<typename Field::Type>, Field::offset());
        else if constexpr (binding::kRootType<typename Field::Type>.kind == binding::Kind::View) view<kField>(name);
        else addAccessors(MemberKind::Property, name, Field::kIsMember, Field::getter(), Field::setter());
        return *this;
    }

    /// From a getter and an optional setter. With a data member as the getter, it is a read-only field.
    template <auto kGetter, auto kSetter = nullptr>
    TypeBuilder& property(std::string_view name) {
        binding::HostFunction setter;
        if constexpr (!std::is_null_pointer_v<decltype(kSetter)>) setter = describe<kSetter>();
        return addAccessors(MemberKind::Property, name, !std::is_void_v<T>, describe<kGetter>(), setter), *this;
    }

    /// A live, read-only list over a vector of object pointers: a variable, or what a getter returns by reference.
    template <auto kSource>
    TypeBuilder& view(std::string_view name) {
        using Source = binding::Variable<T, kSource>;
        static_assert(binding::kRootType<typename Source::Type>.kind == binding::Kind::View,
                      "view<> binds only a vector of pointers to host objects.");
        return addAccessors(MemberKind::View, name, Source::kIsMember, Source::counter(), Source::indexer()), *this;
    }

    /// A variable such as a vector<vector<T*>*>. If it is writable, it must own its rows, each made with `new`.
    template <auto kField>
    TypeBuilder& grid(std::string_view name, Access access) {
        using Field = binding::Variable<T, kField>;
        static_assert(binding::kRootType<typename Field::Type>.hasRows, "grid<> binds only a vector of row pointers.");
        const binding::HostFunction setter = access == Access::Writable ? Field::setter() : binding::HostFunction{};
        return addAccessors(MemberKind::Grid, name, Field::kIsMember, Field::getter(), setter), *this;
    }

    /// A codicil::Event that is a data member or a global variable.
    template <auto kEvent>
    TypeBuilder& event(std::string_view name) {
        using Source = binding::Variable<T, kEvent>;
        return addAccessors(MemberKind::Event, name, Source::kIsMember, Source::adder(), Source::remover()), *this;
    }

    /// A C# `const`, which is copied into the scripts that use it.
    template <class Value>
    TypeBuilder& constant(std::string_view name, const Value& value) {
        if constexpr (Scalar<Value> || std::is_enum_v<Value>) {
            addConstant(name, binding::kType<Value>, {reinterpret_cast<const char*>(&value), sizeof value});
        } else {
            static_assert(std::is_convertible_v<Value, std::string_view>,
                          "A constant is a number, an enum or a string.");
            addConstant(name, binding::kType<std::string_view>, value);
        }
        return *this;
    }

    /// Makes this class derive from a bound one. With RTTI, a polymorphic `Base*` arrives as this class if it is one.
    template <class Base>
    TypeBuilder& extends() {
        static_assert(
            !kIsValue && requires(Base * base) { static_cast<T*>(base); },
            "extends<> takes a public base class that is not virtual.");
        bool (*isInstance)(void* base) = nullptr;
#ifdef __cpp_rtti
        if constexpr (std::is_polymorphic_v<Base>)
            isInstance = [](void* base) { return dynamic_cast<T*>(static_cast<Base*>(base)) != nullptr; };
#endif
        const auto toBase = [](T& object) -> Base& { return object; };
        return setBase(binding::kNamedType<Base>, binding::offsetIn<T>(toBase), isInstance), *this;
    }

private:
    template <auto kTarget>
    static binding::HostFunction describe() {
        using Target = decltype(kTarget);
        constexpr bool kIsFunction = std::is_function_v<std::remove_pointer_t<Target>>;
        if constexpr (!kIsFunction && !std::is_member_function_pointer_v<Target>)
            return binding::Variable<T, kTarget>::getter();
        else if constexpr (std::is_void_v<T>) return binding::describeFunction<kTarget>();
        else
            return binding::describeMethod<T, !kIsFunction>(binding::Constant<kTarget>{},
                                                            binding::nullSignatureOf<Target>());
    }
};

template <class T>
class EnumBuilder : binding::Declarer {
public:
    static_assert(std::is_enum_v<T>, "enumeration<> and flags<> bind only an enum.");
    explicit EnumBuilder(const Declarer& declarer) : Declarer(declarer) {}

    EnumBuilder& doc(std::string_view text) { return document(text), *this; }
    EnumBuilder& value(std::string_view name, T value) {
        return addConstant(name, binding::kType<T>, {reinterpret_cast<const char*>(&value), sizeof value}), *this;
    }
};

/// A C# namespace; at first, the global one.
class Api {
    using Category = binding::Category;

public:
    explicit Api(binding::Catalog& catalog) : catalog_(&catalog) {}

    /// A namespace inside this one. `name` may have dots.
    [[nodiscard]] Api ns(std::string_view name) const;

    /// A static class. Naming it again adds to it.
    TypeBuilder<void> statics(std::string_view name) { return TypeBuilder<void>(declare(Category::Statics, name, {})); }

    /// An enum that is not declared crosses as its underlying integer.
    template <class T>
    EnumBuilder<T> enumeration(std::string_view name) {
        return EnumBuilder<T>(declare(Category::Enum, name, {binding::checkedType<T>()}));
    }
    template <class T>
    EnumBuilder<T> flags(std::string_view name) {
        return EnumBuilder<T>(declare(Category::Flags, name, {binding::checkedType<T>()}));
    }

    /// A C# struct with the same bytes.
    template <class T>
    TypeBuilder<T, true> value(std::string_view name) {
        return TypeBuilder<T, true>(declare(Category::Value, name, binding::valueFactsOf<T>()));
    }
    /// Makes `T` cross as a struct of System.Numerics, such as "System.Numerics.Vector3".
    template <class T>
    void alias(std::string_view fullName) {
        Api(*catalog_).declare(Category::Alias, fullName, binding::valueFactsOf<T>());
    }

    /// A class whose objects the host owns. It must call Runtime::invalidate before it destroys one.
    template <class T>
    TypeBuilder<T> handle(std::string_view name) {
        return declareClass<T>(Category::Borrowed, name);
    }
    /// A class whose objects cross in a std::shared_ptr, and live while either side holds them.
    template <class T>
    TypeBuilder<T> shared(std::string_view name) {
        return declareClass<T>(Category::Shared, name);
    }
    /// A class whose objects a script constructs, or is given in a std::unique_ptr.
    template <class T>
    TypeBuilder<T> owned(std::string_view name) {
        return declareClass<T>(Category::Owned, name);
    }
    /// A class that scripts derive from. Each of their objects has a `T` of its own.
    template <class T>
    TypeBuilder<T> base(std::string_view name) {
        return declareClass<T>(Category::Base, name);
    }
    /// A handle to a type that may be incomplete.
    template <class T>
    TypeBuilder<T> opaque(std::string_view name) {
        return TypeBuilder<T>(declare(Category::Borrowed, name, {&binding::kType<T*>}));
    }

    /// Lets the host hand scripts a C++ Callback of a signature that no binding mentions.
    template <class Signature>
    void callback() {
        declareCallback(binding::kType<Callback<Signature>>);
    }

    /// Makes the members that follow skip the routes before this one. It changes speed and never results.
    void prefer(Route route);

private:
    template <class T>
    TypeBuilder<T> declareClass(Category category, std::string_view name) {
        static_assert(std::is_class_v<T> && !binding::HasTraits<T>,
                      "Only a class that is no container can be a host object.");
        return TypeBuilder<T>(declare(category, name, {&binding::kType<T*>, sizeof(T)}));
    }
    binding::Declarer declare(Category category, std::string_view name, const binding::TypeFacts& facts);
    void declareCallback(const binding::TypeInfo& type);

    binding::Catalog* catalog_;
    std::string prefix_;
};

/// The one function in which a host writes its bindings.
using Describe = std::function<void(Api& api)>;

/// The C# declarations of the API, to be compiled into the assembly that scripts refer to. Fails with Misuse, and
/// lists every mistake in the bindings.
Result<std::string> generateCSharp(const Describe& describe);

} // namespace codicil
