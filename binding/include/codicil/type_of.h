// Builds the TypeInfo tree of a C++ type at compile time.
#pragma once

#include <codicil/result.h>
#include <codicil/stack_data.h>
#include <codicil/type_info.h>

#include <new>
#include <optional>
#include <type_traits>

namespace codicil {

/// Specialise it to make a container or a string of your own bindable: see <codicil/containers.h>.
template <class T>
struct TypeTraits {};

namespace binding {

/// Its address stands for `T`, without RTTI.
template <class T>
inline char typeId = 0;

template <class T>
const char* mentionOf() {
    return __PRETTY_FUNCTION__;
}

template <class T>
concept HasTraits = requires {
    TypeTraits<T>::template describe<T>();
};

template <class T, bool kIsRoot>
constexpr TypeInfo describeType();

/// A root is a whole parameter, result or field.
template <class T, bool kIsRoot = false>
inline constexpr TypeInfo kType = describeType<std::remove_cv_t<T>, kIsRoot>();

template <class T>
inline constexpr const TypeInfo& kRootType =
    kType<std::conditional_t<std::is_rvalue_reference_v<T>, std::remove_reference_t<T>, T>, true>;

/// `T` may be incomplete.
template <class T>
inline constexpr TypeInfo kNamedType = {.kind = Kind::Named, .id = &typeId<T>, .mention = &mentionOf<T>};

template <class T>
T& as(const void* value) {
    return *static_cast<T*>(const_cast<void*>(value));
}

/// The operations of every type that has a constructor and a destructor.
template <class T>
constexpr Operations lifetimeOf() {
    Operations operations;
    if constexpr (std::is_default_constructible_v<T>) operations.construct = [](void* at) { ::new (at) T(); };
    operations.destroy = [](void* value) { as<T>(value).~T(); };
    return operations;
}

template <class T>
inline constexpr Operations kOperations = TypeTraits<T>::template operations<T>();

/// The base of the traits of a type that holds at most one other.
template <Kind kKind, class Element = void>
struct TraitsOf {
    template <class T>
    static constexpr TypeInfo describe() {
        TypeInfo type{.kind = kKind, .size = sizeof(T), .mention = &mentionOf<T>};
        if constexpr (kKind == Kind::Shared || kKind == Kind::Unique)
            type.elementType = &kNamedType<std::remove_cv_t<Element>>;
        else if constexpr (kKind == Kind::Result || !std::is_void_v<Element>)
            type.elementType = &kType<Element, kKind == Kind::Result>;
        if constexpr (kKind == Kind::Vector) type.hasRows = kType<Element>.hasRows;
        type.isConst = std::is_const_v<Element>;
        return type;
    }

    template <class T>
    static constexpr Operations operations() {
        return lifetimeOf<T>();
    }
};

template <class Target, bool kIsRoot>
constexpr TypeInfo describeIndirection(Kind kind) {
    using Bare = std::remove_cv_t<Target>;
    TypeInfo type{.kind = kind, .isConst = std::is_const_v<Target>, .size = sizeof(void*)};
    if constexpr (std::is_class_v<Bare> && !HasTraits<Bare>) type.elementType = &kNamedType<Bare>;
    else type.elementType = &kType<Bare, kIsRoot>;
    type.hasRows = type.elementType->isContainer();
    return type;
}

template <class T, bool kIsRoot>
constexpr TypeInfo describeType() {
    if constexpr (std::is_void_v<T>) {
        return {.code = TypeCode::Void};
    } else if constexpr (Scalar<T>) {
        return {.kind = Kind::Scalar, .code = typeCodeOf<T>(), .size = sizeof(T)};
    } else if constexpr (std::is_enum_v<T>) {
        constexpr TypeInfo kInteger = kType<std::underlying_type_t<T>>;
        return {.kind = kInteger.kind == Kind::Scalar ? Kind::Enum : Kind::Unsupported,
                .code = kInteger.code,
                .size = sizeof(T),
                .id = &typeId<T>,
                .mention = &mentionOf<T>};
    } else if constexpr (std::is_same_v<T, void*> || std::is_same_v<T, const void*>) {
        return {.kind = Kind::Scalar, .code = TypeCode::IntPtr, .size = sizeof(void*)};
    } else if constexpr (std::is_same_v<T, Object*>) {
        return {.kind = Kind::Object, .size = sizeof(void*), .mention = &mentionOf<T>};
    } else if constexpr (std::is_same_v<T, const char*>) {
        return {.kind = Kind::CString, .size = sizeof(void*), .mention = &mentionOf<T>};
    } else if constexpr (std::is_pointer_v<T>) {
        return describeIndirection<std::remove_pointer_t<T>, kIsRoot>(Kind::Pointer);
    } else if constexpr (std::is_reference_v<T>) {
        return describeIndirection<std::remove_reference_t<T>, kIsRoot>(Kind::Reference);
    } else if constexpr (HasTraits<T>) {
        TypeInfo type = TypeTraits<T>::template describe<T>();
        type.operations = &kOperations<T>;
        if (kIsRoot && type.kind == Kind::Vector && type.elementType->kind == Kind::Pointer &&
            type.elementType->elementType->kind == Kind::Named)
            type.kind = Kind::View;
        return type;
    } else if constexpr (std::is_class_v<T>) {
        TypeInfo type = kNamedType<T>;
        type.size = std::is_trivially_copyable_v<T> ? sizeof(T) : 0;
        return type;
    } else {
        return {.kind = Kind::Unsupported, .mention = &mentionOf<T>};
    }
}

/// Refuses at compile time what no declaration could make bindable. The rest is checked when it is bound.
template <class T>
constexpr const TypeInfo* checkedType() {
    constexpr const TypeInfo& kRoot = kRootType<T>;
    static_assert((kRoot.isIndirect() ? kRoot.elementType->kind : kRoot.kind) != Kind::Unsupported,
                  "Codicil cannot pass this type to or from a script. In place of char or long double use a sized "
                  "number, and in place of a function pointer or a std::function use a codicil::Callback.");
    static_assert(kRoot.kind != Kind::Named || kRoot.size != 0,
                  "Codicil can pass a class by value only if it is trivially copyable. Pass a host object by "
                  "pointer, by reference or in a smart pointer.");
    return &kRoot;
}

/// The result, then the parameters.
template <class R, class... P>
inline constexpr const TypeInfo* kSignature[] = {checkedType<R>(), checkedType<P>()...};

} // namespace binding

template <>
struct TypeTraits<std::string_view> : binding::TraitsOf<binding::Kind::StringView> {};

template <class E>
struct TypeTraits<std::span<E>> : binding::TraitsOf<binding::Kind::Span, E> {
    static_assert(sizeof(std::span<E>) == sizeof(binding::RawSpan));
};

template <class E>
struct TypeTraits<std::optional<E>> : binding::TraitsOf<binding::Kind::Optional, E> {
    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::lifetimeOf<T>();
        result.size = [](const void* optional) -> std::size_t { return as<T>(optional).has_value(); };
        result.forEach = [](const void* optional, binding::Operations::Visitor visit) {
            return !as<T>(optional) || visit(nullptr, &*as<T>(optional));
        };
        result.insert = [](void* optional, void*, void* value) {
            as<T>(optional).emplace(std::move(as<E>(value)));
            return true;
        };
        result.refill = [](void* to, void* from) {
            if (as<T>(from)) as<T>(to).emplace(std::move(*as<T>(from)));
            else as<T>(to).reset();
        };
        return result;
    }
};

template <class E>
struct TypeTraits<std::shared_ptr<E>> : binding::TraitsOf<binding::Kind::Shared, E> {
    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::lifetimeOf<T>();
        result.takeOwner = [](void* pointer) -> std::shared_ptr<void> {
            return std::const_pointer_cast<std::remove_cv_t<E>>(as<T>(pointer));
        };
        result.setOwner = [](void* pointer, const std::shared_ptr<void>& owner, void* object) {
            as<T>(pointer) = T(owner, static_cast<E*>(object));
        };
        result.refill = [](void* to, void* from) { as<T>(to).swap(as<T>(from)); };
        return result;
    }
};

template <class E, class Deleter>
struct TypeTraits<std::unique_ptr<E, Deleter>> : binding::TraitsOf<binding::Kind::Unique, E> {
    template <class T>
    static constexpr binding::Operations operations() {
        binding::Operations result = binding::lifetimeOf<T>();
        result.takeOwner = [](void* pointer) -> std::shared_ptr<void> {
            return std::const_pointer_cast<std::remove_cv_t<E>>(std::shared_ptr<E>(std::move(binding::as<T>(pointer))));
        };
        return result;
    }
};

template <class E>
struct TypeTraits<Result<E>> : binding::TraitsOf<binding::Kind::Result, E> {
    template <class T>
    static constexpr binding::Operations operations() {
        using binding::as;
        binding::Operations result = binding::lifetimeOf<T>();
        result.error = [](const void* outcome) { return as<T>(outcome) ? nullptr : &as<T>(outcome).error(); };
        result.at = [](const void* outcome, std::size_t) -> void* { return &*as<T>(outcome); };
        return result;
    }
};

} // namespace codicil
