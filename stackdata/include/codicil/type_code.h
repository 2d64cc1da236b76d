#pragma once

#include <cstdint>
#include <type_traits>

/// Each scalar: its TypeCode, its C++ type, the ObjectType of its slot and its C# keyword.
#define CODICIL_SCALAR_TYPES(X)                \
    X(Boolean, bool, Int32, "bool")            \
    X(Char, char16_t, UInt16, "char")          \
    X(Int8, std::int8_t, Int8, "sbyte")        \
    X(UInt8, std::uint8_t, UInt8, "byte")      \
    X(Int16, std::int16_t, Int16, "short")     \
    X(UInt16, std::uint16_t, UInt16, "ushort") \
    X(Int32, std::int32_t, Int32, "int")       \
    X(UInt32, std::uint32_t, UInt32, "uint")   \
    X(Int64, std::int64_t, Int64, "long")      \
    X(UInt64, std::uint64_t, UInt64, "ulong")  \
    X(Single, float, Single, "float")          \
    X(Double, double, Double, "double")        \
    X(IntPtr, std::int64_t, Int64, "nint")     \
    X(UIntPtr, std::uint64_t, UInt64, "nuint")

namespace codicil {

/// A script type, as far as a slot cares. `Object` stands for every type that is not listed.
enum class TypeCode : std::uint8_t {
#define CODICIL_AS_ENUMERATOR(code, Native, tag, keyword) code,
    CODICIL_SCALAR_TYPES(CODICIL_AS_ENUMERATOR)
#undef CODICIL_AS_ENUMERATOR
    // The codes from here on are no scalars.
    Void,
    String,
    Object,
};

constexpr bool isScalar(TypeCode code) { return code < TypeCode::Void; }

/// A type whose code has to be worked out at run time: the counterpart of `System.Type`.
struct TypeDescriptor {
    TypeCode declaredCode = TypeCode::Void;
    const TypeDescriptor* underlying = nullptr; ///< For an enum, its integer type. Not owned.

    /// The code under which values of the type are stored.
    [[nodiscard]] constexpr TypeCode code() const {
        return underlying != nullptr ? underlying->declaredCode : declaredCode;
    }
};

/// The C++ types that a slot holds by value. Plain `char` and `wchar_t` are left out because their
/// sign or width, and so the C# signature, would differ between platforms.
template <class T>
concept Scalar = std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, char> && !std::is_same_v<T, wchar_t> &&
                 !std::is_same_v<T, long double>;

/// Integers go by width and sign, so `long` and `long long` are both Int64.
template <Scalar T>
constexpr TypeCode typeCodeOf() {
    constexpr bool kSigned = std::is_signed_v<T>;
    if constexpr (std::is_same_v<T, bool>) {
        return TypeCode::Boolean;
    } else if constexpr (std::is_same_v<T, char16_t>) {
        return TypeCode::Char;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? TypeCode::Single : TypeCode::Double;
    } else if constexpr (sizeof(T) == 1) {
        return kSigned ? TypeCode::Int8 : TypeCode::UInt8;
    } else if constexpr (sizeof(T) == 2) {
        return kSigned ? TypeCode::Int16 : TypeCode::UInt16;
    } else if constexpr (sizeof(T) == 4) {
        return kSigned ? TypeCode::Int32 : TypeCode::UInt32;
    } else {
        return kSigned ? TypeCode::Int64 : TypeCode::UInt64;
    }
}

/// Calls `visit` with a zero of the C++ type of `code`. Does nothing if `code` is no scalar.
template <class Visitor>
constexpr void visitScalar(TypeCode code, Visitor visit) {
#define CODICIL_AS_VISIT(name, Native, tag, keyword) \
    if (code == TypeCode::name) {                    \
        return visit(static_cast<Native>(0));        \
    }
    CODICIL_SCALAR_TYPES(CODICIL_AS_VISIT)
#undef CODICIL_AS_VISIT
}

} // namespace codicil
