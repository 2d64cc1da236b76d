// Which containers and strings can be bound. An engine's own join with one line each:
//
//     template <class E> struct codicil::TypeTraits<gd::vector<E>> : codicil::VectorOf<E> {};
//
// A container needs a default and a move constructor, size, clear and iteration. It is never assigned.
#pragma once

#include <codicil/type_of.h>

#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace codicil {
namespace binding {

template <class T, class E>
concept HoldsPlainRow = kType<E>
.isPlain() && !std::is_same_v<E, bool> && requires(T & container) { static_cast<const E*>(container.data()); };

/// `Traits` supplies `add`, which takes what the container's iterator gives.
template <class T, class Traits>
constexpr Operations growableOperations() {
    Operations operations = lifetimeOf<T>();
    operations.size = [](const void* container) -> std::size_t { return as<const T>(container).size(); };
    operations.reserve = []([[maybe_unused]] void* container, [[maybe_unused]] std::size_t count) {
        if constexpr (requires(T & growable) { growable.reserve(count); }) as<T>(container).reserve(count);
    };
    operations.refill = [](void* to, void* from) {
        as<T>(to).clear();
        for (auto&& item : as<T>(from)) Traits::add(as<T>(to), std::move(item));
    };
    return operations;
}

/// A std::vector<bool> has no elements to point at, so the reference may be to a copy.
template <class T, class E>
bool forEachElement(const void* container, Operations::Visitor visit) {
    for (const E& element : as<const T>(container))
        if (!visit(nullptr, std::addressof(element))) return false;
    return true;
}

template <class... E>
inline constexpr std::array<const TypeInfo*, sizeof...(E)> kTypes = {&kType<E>...};

template <Kind kKind, class... E>
struct TupleTraits {
    template <class T>
    static constexpr TypeInfo describe() {
        return {.kind = kKind, .size = sizeof(T), .length = sizeof...(E), .tupleTypes = kTypes<E...>};
    }

    template <class T>
    static constexpr Operations operations() {
        Operations result = lifetimeOf<T>();
        result.at = [](const void* tuple, std::size_t index) {
            const auto pick = [index](auto&... members) {
                const void* const addresses[] = {std::addressof(members)..., nullptr};
                return const_cast<void*>(addresses[index]);
            };
            return std::apply(pick, as<T>(tuple));
        };
        return result;
    }
};

} // namespace binding

/// Needs push_back. With data and assign too, plain elements are copied in one piece.
template <class E>
struct VectorOf : binding::TraitsOf<binding::Kind::Vector, E> {
    template <class T, class Item>
    static void add(T& vector, Item&& item) {
        vector.push_back(std::forward<Item>(item));
    }

    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::growableOperations<T, VectorOf>();
        result.forEach = &binding::forEachElement<T, E>;
        result.insert = [](void* vector, void*, void* value) {
            add(as<T>(vector), std::move(as<E>(value)));
            return true;
        };
        result.newRow = []() -> void* { return new T(); };
        result.deleteRow = [](void* row) { delete static_cast<T*>(row); };
        if constexpr (std::is_pointer_v<E>)
            result.at = [](const void* vector, std::size_t index) -> void* { return &as<T>(vector).begin()[index]; };
        if constexpr (binding::HoldsPlainRow<T, E> && requires(T & vector, const E* at) { vector.assign(at, at); }) {
            result.data = [](const void* vector) -> const void* { return as<T>(vector).data(); };
            result.copyIn = [](void* vector, const void* data, std::size_t count) {
                as<T>(vector).assign(static_cast<const E*>(data), static_cast<const E*>(data) + count);
            };
        }
        return result;
    }
};

/// Needs insert.
template <class E>
struct SetOf : binding::TraitsOf<binding::Kind::Set, E> {
    template <class T, class Item>
    static bool add(T& set, Item&& item) {
        const std::size_t before = set.size();
        set.insert(std::forward<Item>(item));
        return set.size() != before;
    }

    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::growableOperations<T, SetOf>();
        result.forEach = &binding::forEachElement<T, E>;
        result.insert = [](void* set, void*, void* value) { return add(as<T>(set), std::move(as<E>(value))); };
        return result;
    }
};

/// Needs emplace, and entries with `first` and `second`.
template <class K, class V>
struct MapOf {
    template <class T, class Entry>
    static void add(T& map, Entry&& entry) {
        map.emplace(entry.first, std::move(entry.second));
    }

    template <class T>
    static constexpr binding::TypeInfo describe() {
        return {.kind = binding::Kind::Map,
                .size = sizeof(T),
                .keyType = &binding::kType<K>,
                .valueType = &binding::kType<V>};
    }

    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::growableOperations<T, MapOf>();
        result.forEach = [](const void* map, binding::Operations::Visitor visit) {
            for (const auto& entry : as<const T>(map))
                if (!visit(std::addressof(entry.first), std::addressof(entry.second))) return false;
            return true;
        };
        // The key is copied, so that an error can still name it.
        result.insert = [](void* container, void* key, void* value) {
            T& map = as<T>(container);
            const std::size_t before = map.size();
            // Keys often arrive in order, and then the hint saves the search.
            if constexpr (requires { map.emplace_hint(map.end(), as<const K>(key), std::move(as<V>(value))); })
                map.emplace_hint(map.end(), as<const K>(key), std::move(as<V>(value)));
            else map.emplace(as<const K>(key), std::move(as<V>(value)));
            return map.size() != before;
        };
        return result;
    }
};

/// Needs data, size and assign(const char*, size).
struct Utf8String : binding::TraitsOf<binding::Kind::String> {
    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::lifetimeOf<T>();
        result.size = [](const void* text) -> std::size_t { return as<T>(text).size(); };
        result.data = [](const void* text) -> const void* { return as<T>(text).data(); };
        result.copyIn = [](void* text, const void* data, std::size_t count) {
            as<T>(text).assign(static_cast<const char*>(data), count);
        };
        result.refill = [](void* to, void* from) { as<T>(to).assign(as<T>(from).data(), as<T>(from).size()); };
        return result;
    }
};

template <class Allocator>
struct TypeTraits<std::basic_string<char, std::char_traits<char>, Allocator>> : Utf8String {};
template <class E, class... Rest>
struct TypeTraits<std::vector<E, Rest...>> : VectorOf<E> {};
template <class E, class... Rest>
struct TypeTraits<std::set<E, Rest...>> : SetOf<E> {};
template <class E, class... Rest>
struct TypeTraits<std::unordered_set<E, Rest...>> : SetOf<E> {};
template <class K, class V, class... Rest>
struct TypeTraits<std::map<K, V, Rest...>> : MapOf<K, V> {};
template <class K, class V, class... Rest>
struct TypeTraits<std::unordered_map<K, V, Rest...>> : MapOf<K, V> {};
template <class A, class B>
struct TypeTraits<std::pair<A, B>> : binding::TupleTraits<binding::Kind::Pair, A, B> {};
template <class... E>
struct TypeTraits<std::tuple<E...>> : binding::TupleTraits<binding::Kind::Tuple, E...> {};

template <class E, std::size_t kLength>
struct TypeTraits<std::array<E, kLength>> {
    template <class T>
    static constexpr binding::TypeInfo describe() {
        return {.kind = binding::Kind::Array, .size = sizeof(T), .length = kLength, .elementType = &binding::kType<E>};
    }

    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::lifetimeOf<T>();
        result.at = [](const void* array, std::size_t index) -> void* { return as<T>(array).data() + index; };
        if constexpr (binding::HoldsPlainRow<T, E>) {
            result.data = [](const void* array) -> const void* { return as<T>(array).data(); };
            result.copyIn = [](void* array, const void* data, std::size_t) {
                if constexpr (kLength != 0) __builtin_memcpy(array, data, sizeof(T));
            };
        }
        return result;
    }
};

} // namespace codicil
