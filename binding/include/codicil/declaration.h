// What the builders in <codicil/api.h> are made of. Nothing here is for a host to use.
#pragma once

#include <codicil/function.h>

#include <initializer_list>

namespace codicil::binding {

class Catalog;
struct Member;
struct TypeDeclaration;

/// Those from Borrowed on are classes of host objects.
enum class Category : std::uint8_t { Statics, Enum, Flags, Value, Alias, Borrowed, Shared, Owned, Base, Invoker };

// clang-format off
enum class MemberKind : std::uint8_t {
    Function, Method, Overridable, Constructor, Property, Grid, View, Event, Field, Constant,
};
// clang-format on

struct TypeFacts {
    const TypeInfo* type = nullptr; ///< For a class, that of a pointer to it.
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::size_t initializerCount = 0; ///< How many members an aggregate has; else zero.
};

class Declarer {
public:
    Declarer(Catalog& catalog, TypeDeclaration& type) : catalog_(&catalog), type_(&type) {}

protected:
    using Names = std::initializer_list<std::string_view>;

    void document(std::string_view text);
    void add(MemberKind kind, std::string_view name, Names parameters, const HostFunction& function);
    void addByShape(MemberKind kind, std::string_view name, Names parameters, std::string_view shape, void* address,
                    DirectCall call);
    /// `second` may be empty.
    void addAccessors(MemberKind kind, std::string_view name, bool hasInstance, const HostFunction& first,
                      const HostFunction& second);
    void addField(std::string_view name, const TypeInfo& type, std::ptrdiff_t offset);
    void addConstant(std::string_view name, const TypeInfo& type, std::string_view bytes);
    void setBase(const TypeInfo& base, std::ptrdiff_t offset, bool (*isInstance)(void* base));

private:
    Catalog* catalog_;
    TypeDeclaration* type_;
    Member* member_ = nullptr;
};

/// Moves a checked value into `target`: see "assign" in docs/containers.md.
void assignValue(const TypeInfo& type, void* target, void* source);
Error indexOutOfRange(std::int32_t index, std::size_t count);

struct AnyInitializer {
    template <class T>
    operator T() const;
};

template <class T, class... Initializers>
constexpr std::size_t countInitializers() {
    constexpr std::size_t kMost = 64;
    if constexpr (std::is_aggregate_v<T> && sizeof...(Initializers) < kMost && requires {
                      T{Initializers{}..., AnyInitializer{}};
                  })
        return countInitializers<T, Initializers..., AnyInitializer>();
    else return sizeof...(Initializers);
}

template <class T>
TypeFacts valueFactsOf() {
    static_assert(
        std::is_class_v<T> && std::is_trivially_copyable_v<T> && !HasTraits<T>,
        "A value struct must be trivially copyable. Bind any other class with handle<>, shared<> or owned<>.");
    static_assert(alignof(T) <= alignof(void*), "A value struct cannot be aligned to more than 8 bytes.");
    return {&kType<T>, sizeof(T), alignof(T), countInitializers<T>()};
}

/// Where a base or a member lies. `select` only computes an address, so no object is needed.
template <class T, class Select>
__attribute__((no_sanitize("undefined"))) std::ptrdiff_t offsetIn(const Select& select) {
    const auto storage = std::make_unique<std::aligned_storage_t<sizeof(T), alignof(T)>>();
    return reinterpret_cast<const char*>(std::addressof(select(*reinterpret_cast<T*>(storage.get())))) -
           reinterpret_cast<const char*>(storage.get());
}

template <class T, class... P>
T make(P&&... arguments) {
    if constexpr (std::is_constructible_v<T, P...>) return T(std::forward<P>(arguments)...);
    else return T{std::forward<P>(arguments)...};
}

template <class T, class... P>
std::shared_ptr<T> makeShared(P&&... arguments) {
    if constexpr (std::is_constructible_v<T, P...>) return std::make_shared<T>(std::forward<P>(arguments)...);
    else return std::shared_ptr<T>(new T{std::forward<P>(arguments)...});
}

/// The accessors of a variable. `Self` is a reference to its owner, or nothing for a global.
template <auto kSource, class... Self>
struct Accessors {
    static constexpr bool kIsMember = sizeof...(Self) != 0;

    static decltype(auto) get(Self... self) {
        if constexpr (std::is_invocable_v<decltype(kSource), Self...>) return std::invoke(kSource, self...);
        else return *kSource;
    }
    using Declared = std::remove_reference_t<decltype(get(std::declval<Self>()...))>;
    using Type = std::remove_cv_t<Declared>;

    static std::ptrdiff_t offset() { return offsetIn<std::remove_reference_t<Self>...>(&get); }

    static HostFunction getter() {
        using Returned = std::conditional_t<kIsLowered<Type> || kRootType<Type>.size == 0, const Type&, Type>;
        return adapt<Returned, Self...>([](Self... self) -> Returned { return get(self...); });
    }

    static HostFunction setter() {
        constexpr Kind kKind = kRootType<Type>.kind;
        if constexpr (std::is_const_v<Declared> || kRootType<Type>.size == 0 || kKind == Kind::StringView ||
                      kKind == Kind::CString || kKind == Kind::Span || kKind == Kind::Object ||
                      (kKind == Kind::Pointer && kRootType<Type>.elementType->kind != Kind::Named &&
                       (kRootType<Type>.isConst || !kRootType<Type>.hasRows))) {
            return {};
        } else if constexpr (kIsLowered<Type>) {
            return adapt<void, Self..., Type&&>([](Self... self, Type&& value) {
                assignValue(kRootType<Type>, std::addressof(get(self...)), std::addressof(value));
            });
        } else if constexpr (kRootType<Type>.hasRows) {
            using Target = std::remove_pointer_t<Type>&&;
            return adapt<Result<>, Self..., Target>([](Self... self, Target value) -> Result<> {
                if (!get(self...)) return Error{ErrorKind::Misuse, "the field points at nothing"};
                return assignValue(*kRootType<Type>.elementType, get(self...), std::addressof(value)), Result<>();
            });
        } else {
            return adapt<void, Self..., Type>([](Self... self, Type value) { get(self...) = value; });
        }
    }

    static HostFunction counter() {
        return adapt<std::int32_t, Self...>(
            [](Self... self) { return static_cast<std::int32_t>(get(self...).size()); });
    }
    static HostFunction indexer() {
        using Item = Result<std::remove_cvref_t<decltype(*std::declval<Type>().begin())>>;
        return adapt<Item, Self..., std::int32_t>([](Self... self, std::int32_t index) -> Item {
            const auto& items = get(self...);
            if (static_cast<std::size_t>(index) >= items.size()) return indexOutOfRange(index, items.size());
            return items.begin()[index];
        });
    }

    static HostFunction adder() {
        using Handler = typename Type::Handler;
        return adapt<void, Self..., Handler>(
            [](Self... self, Handler handler) { get(self...).add(std::move(handler)); });
    }
    static HostFunction remover() {
        using Handler = typename Type::Handler;
        return adapt<void, Self..., Handler>(
            [](Self... self, const Handler& handler) { get(self...).remove(handler); });
    }
};

template <class T, auto kSource>
using Variable = std::conditional_t<std::is_member_pointer_v<decltype(kSource)>,
                                    Accessors<kSource, std::add_lvalue_reference_t<T>>, Accessors<kSource>>;

} // namespace codicil::binding
