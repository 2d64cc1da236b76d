#pragma once

#include <codicil/stack.h>
#include <codicil/type_info.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace codicil {

/// How a C++ value of type `T` goes into a slot and comes out of one. `store` writes the tag;
/// `load` trusts that the slot holds a `kType`. Failures go to CallContext::raise.
template <class T>
struct Marshal {
    static_assert(!std::is_same_v<T, T>,
                  "Codicil cannot pass this type to or from a script. Use bool, char16_t, a sized "
                  "integer, float, double, an enum, std::string or std::string_view.");
};

template <>
struct Marshal<void> {
    static constexpr TypeInfo kType = builtinType(TypeCode::Void);
};

template <Scalar T>
struct Marshal<T> {
    static constexpr TypeInfo kType = builtinType(typeCodeOf<T>());

    static void store(StackData& slot, CallContext& /*context*/, const T& value) { storeScalar(slot, value); }
    static T load(const StackData& slot, CallContext& /*context*/) { return loadScalar<T>(slot); }
};

/// A script sees an enum as its underlying integer.
template <class T>
requires std::is_enum_v<T>
struct Marshal<T> {
    using Integer = std::underlying_type_t<T>;
    static constexpr TypeInfo kType = {{TypeCode::Object, &Marshal<Integer>::kType}, Marshal<Integer>::kType.name};

    static void store(StackData& slot, CallContext& /*context*/, const T& value) {
        storeScalar(slot, static_cast<Integer>(value));
    }
    static T load(const StackData& slot, CallContext& /*context*/) { return static_cast<T>(loadScalar<Integer>(slot)); }
};

/// There is no `load`, as a view needs storage behind it: see binding::Argument.
template <>
struct Marshal<std::string_view> {
    static constexpr TypeInfo kType = builtinType(TypeCode::String, NativeForm::StringView);

    static void store(StackData& slot, CallContext& context, std::string_view utf8) {
        storeRef(slot, context.newString(utf8));
    }
};

template <>
struct Marshal<std::string> {
    static constexpr TypeInfo kType = builtinType(TypeCode::String, NativeForm::StdString);

    static void store(StackData& slot, CallContext& context, const std::string& utf8) {
        Marshal<std::string_view>::store(slot, context, utf8);
    }
    /// A null string raises, and gives an empty one.
    static std::string load(const StackData& slot, CallContext& context);
};

namespace binding {

/// A surrogate that lacks its partner becomes U+FFFD.
std::string toUtf8(std::u16string_view text);

/// Holds one argument of a host function for the length of the call. `load` returns false once it
/// has raised, and the function must then not be called. Call `get` once.
template <class T>
class Argument {
public:
    bool load(const StackData& slot, CallContext& context) {
        value_ = Marshal<T>::load(slot, context);
        return true;
    }
    [[nodiscard]] T get() const { return value_; }

private:
    T value_{};
};

template <>
class Argument<std::string> {
public:
    bool load(const StackData& slot, CallContext& context);
    std::string&& get() { return std::move(text_); }

private:
    std::string text_;
};

template <>
class Argument<std::string_view> {
public:
    /// A string of up to this many UTF-16 units is converted without allocating.
    static constexpr std::size_t kInlineUnits = 128;
    static constexpr std::size_t kMaxBytesPerUnit = 3;

    Argument(); // Out of line, so that `Argument{}` does not clear the buffer.
    Argument(const Argument&) = delete;
    Argument& operator=(const Argument&) = delete;

    bool load(const StackData& slot, CallContext& context);
    [[nodiscard]] std::string_view get() const { return view_; }

private:
    std::string_view view_;
    std::string longText_;
    char shortText_[kInlineUnits * kMaxBytesPerUnit];
};

} // namespace binding
} // namespace codicil
