// What each operation on numbers means. The constant folder and the interpreter both run this code, so they agree.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace codicil::vm {

using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = std::int64_t;
using U64 = std::uint64_t;
using F32 = float;
using F64 = double;

/// What a value is held as. Small integers widen to I32; references, byrefs and pointers are I64.
enum class ValueType : std::uint8_t { I32, I64, F32, F64, Void };

template <class T>
inline constexpr ValueType kValueTypeOf = std::is_floating_point_v<T>
                                              ? (sizeof(T) == 4 ? ValueType::F32 : ValueType::F64)
                                              : (sizeof(T) <= 4 ? ValueType::I32 : ValueType::I64);

/// An exception that the VM raises by itself.
enum class Fault : std::uint8_t { None, NullReference, IndexOutOfRange, DivideByZero, Overflow, ArrayTypeMismatch };

constexpr Fault overflowIf(bool overflows) { return overflows ? Fault::Overflow : Fault::None; }

template <class T>
constexpr Fault divisionFault(T a, T b) {
    if (b == 0) return Fault::DivideByZero;
    return overflowIf(std::is_signed_v<T> && b == static_cast<T>(-1) && a == std::numeric_limits<T>::min());
}

template <class T>
constexpr Fault additionFault(T a, T b) {
    return overflowIf(__builtin_add_overflow(a, b, &a));
}
template <class T>
constexpr Fault subtractionFault(T a, T b) {
    return overflowIf(__builtin_sub_overflow(a, b, &a));
}
template <class T>
constexpr Fault productFault(T a, T b) {
    return overflowIf(__builtin_mul_overflow(a, b, &a));
}

/// 2^N, for the N value bits of an integer type.
template <class Integer>
inline constexpr F64 kUpperBound = 2.0 * static_cast<F64>(std::numeric_limits<Integer>::max() / 2 + 1);

template <class Integer>
constexpr bool fitsWhenTruncated(F64 value) {
    return (std::is_signed_v<Integer> ? value >= -kUpperBound<Integer> : value > -1.0) && value < kUpperBound<Integer>;
}

/// Since .NET 9 an unchecked conversion saturates, and NaN becomes zero.
template <class Integer>
constexpr Integer saturate(F64 value) {
    if (fitsWhenTruncated<Integer>(value)) [[likely]]
        return static_cast<Integer>(value);
    if (std::isnan(value)) return 0;
    return value < 0 ? std::numeric_limits<Integer>::min() : std::numeric_limits<Integer>::max();
}

/// As in IEEE 754-2019: a NaN wins, and negative zero is the smaller zero.
template <class F>
constexpr F minimum(F a, F b) {
    if (a != b) return a < b || std::isnan(a) ? a : b;
    return std::signbit(a) ? a : b;
}

template <class F>
constexpr F maximum(F a, F b) {
    if (a != b) return b < a || std::isnan(a) ? a : b;
    return std::signbit(b) ? a : b;
}

enum OperationTrait : std::uint8_t {
    kPure = 0,
    kCommutes = 1,
    kFaults = 2,  ///< It may raise an exception, depending on its inputs alone.
    kReads = 4,   ///< Its result depends on memory that can change.
    kWrites = 8,  ///< It changes memory, or runs code that may.
    kUnique = 16, ///< Each execution has a result of its own.
    kKept = 32,   ///< It has an effect that the optimiser cannot see.
};

// clang-format off
// Rows: name, result, operand types, traits, the fault for `a` and `b`, the result for `a` and `b`.
#define CODICIL_INTEGER_BINARY_OPERATIONS(X, I, U)                                             \
    X(Add##I,        U, U, U,   kCommutes, Fault::None,            a + b)                      \
    X(Sub##I,        U, U, U,   kPure,     Fault::None,            a - b)                      \
    X(Mul##I,        U, U, U,   kCommutes, Fault::None,            a * b)                      \
    X(And##I,        U, U, U,   kCommutes, Fault::None,            a & b)                      \
    X(Or##I,         U, U, U,   kCommutes, Fault::None,            a | b)                      \
    X(Xor##I,        U, U, U,   kCommutes, Fault::None,            a ^ b)                      \
    X(Shl##I,        U, U, U32, kPure,     Fault::None,            a << b % (8 * sizeof(a)))   \
    X(Shr##I,        I, I, U32, kPure,     Fault::None,            a >> b % (8 * sizeof(a)))   \
    X(Shr##U,        U, U, U32, kPure,     Fault::None,            a >> b % (8 * sizeof(a)))   \
    X(Min##I,        I, I, I,   kCommutes, Fault::None,            a < b ? a : b)              \
    X(Max##I,        I, I, I,   kCommutes, Fault::None,            a < b ? b : a)              \
    X(RotateLeft##I, U, U, I32, kPure,     Fault::None,            std::rotl(a, b & 63))       \
    X(Div##I,        I, I, I,   kFaults,   divisionFault(a, b),    a / b)                      \
    X(Div##U,        U, U, U,   kFaults,   divisionFault(a, b),    a / b)                      \
    X(Rem##I,        I, I, I,   kFaults,   divisionFault(a, b),    a % b)                      \
    X(Rem##U,        U, U, U,   kFaults,   divisionFault(a, b),    a % b)                      \
    X(CheckedAdd##I, I, I, I,   kFaults,   additionFault(a, b),    a + b)                      \
    X(CheckedAdd##U, U, U, U,   kFaults,   additionFault(a, b),    a + b)                      \
    X(CheckedSub##I, I, I, I,   kFaults,   subtractionFault(a, b), a - b)                      \
    X(CheckedSub##U, U, U, U,   kFaults,   subtractionFault(a, b), a - b)                      \
    X(CheckedMul##I, I, I, I,   kFaults,   productFault(a, b),     a * b)                      \
    X(CheckedMul##U, U, U, U,   kFaults,   productFault(a, b),     a * b)

#define CODICIL_FLOAT_BINARY_OPERATIONS(X, F)                      \
    X(Add##F, F, F, F, kCommutes, Fault::None, a + b)              \
    X(Sub##F, F, F, F, kPure,     Fault::None, a - b)              \
    X(Mul##F, F, F, F, kCommutes, Fault::None, a * b)              \
    X(Div##F, F, F, F, kPure,     Fault::None, a / b)              \
    X(Min##F, F, F, F, kPure,     Fault::None, minimum(a, b))      \
    X(Max##F, F, F, F, kPure,     Fault::None, maximum(a, b))      \
    X(Rem##F, F, F, F, kPure,     Fault::None, std::fmod(a, b))

#define CODICIL_BINARY_OPERATIONS(X)                                                                        \
    CODICIL_INTEGER_BINARY_OPERATIONS(X, I32, U32)                                                          \
    CODICIL_INTEGER_BINARY_OPERATIONS(X, I64, U64)                                                          \
    CODICIL_FLOAT_BINARY_OPERATIONS(X, F32)                                                                 \
    CODICIL_FLOAT_BINARY_OPERATIONS(X, F64)                                                                 \
    X(MulHighU64,  U64, U64, U64, kCommutes, Fault::None,       static_cast<__uint128_t>(a) * b >> 64)      \
    X(CheckAtMost, U64, U64, U64, kFaults,   overflowIf(a > b), a)

#define CODICIL_INTEGER_UNARY_OPERATIONS(X, I, U)                            \
    X(Neg##I,           U,   U, kPure, Fault::None, U{0} - a)                \
    X(Not##I,           U,   U, kPure, Fault::None, ~a)                      \
    X(LeadingZeros##I,  I32, U, kPure, Fault::None, std::countl_zero(a))     \
    X(TrailingZeros##I, I32, U, kPure, Fault::None, std::countr_zero(a))     \
    X(PopCount##I,      I32, U, kPure, Fault::None, std::popcount(a))        \
    X(I##ToF32,         F32, I, kPure, Fault::None, a)                       \
    X(I##ToF64,         F64, I, kPure, Fault::None, a)

#define CODICIL_FLOAT_UNARY_OPERATIONS(X, F, Bits)                           \
    X(Neg##F,      F,    F,    kPure, Fault::None, -a)                       \
    X(Abs##F,      F,    F,    kPure, Fault::None, std::fabs(a))             \
    X(Sqrt##F,     F,    F,    kPure, Fault::None, std::sqrt(a))             \
    X(F##ToI32,    I32,  F,    kPure, Fault::None, saturate<I32>(a))         \
    X(F##ToBits,   Bits, F,    kPure, Fault::None, std::bit_cast<Bits>(a))   \
    X(F##FromBits, F,    Bits, kPure, Fault::None, std::bit_cast<F>(a))

#define CODICIL_UNARY_OPERATIONS(X)                                                                         \
    CODICIL_INTEGER_UNARY_OPERATIONS(X, I32, U32)                                                           \
    CODICIL_INTEGER_UNARY_OPERATIONS(X, I64, U64)                                                           \
    CODICIL_FLOAT_UNARY_OPERATIONS(X, F32, U32)                                                             \
    CODICIL_FLOAT_UNARY_OPERATIONS(X, F64, U64)                                                             \
    X(ToI8,            I32, I32, kPure,   Fault::None, static_cast<std::int8_t>(a))                         \
    X(ToU8,            I32, I32, kPure,   Fault::None, static_cast<std::uint8_t>(a))                        \
    X(ToI16,           I32, I32, kPure,   Fault::None, static_cast<std::int16_t>(a))                        \
    X(ToU16,           I32, I32, kPure,   Fault::None, static_cast<std::uint16_t>(a))                       \
    X(SignExtend,      I64, I32, kPure,   Fault::None, a)                                                   \
    X(ZeroExtend,      U64, U32, kPure,   Fault::None, a)                                                   \
    X(Truncate,        U32, U64, kPure,   Fault::None, a)                                                   \
    X(ClampIndex,      U32, U64, kPure,   Fault::None, a >> 32 != 0 ? ~U64{0} : a)                          \
    X(U64ToF32,        F32, U64, kPure,   Fault::None, a)                                                   \
    X(U64ToF64,        F64, U64, kPure,   Fault::None, a)                                                   \
    X(F32ToF64,        F64, F32, kPure,   Fault::None, a)                                                   \
    X(F64ToF32,        F32, F64, kPure,   Fault::None, a)                                                   \
    X(F64ToU32,        U32, F64, kPure,   Fault::None, saturate<U32>(a))                                    \
    X(F64ToI64,        I64, F64, kPure,   Fault::None, saturate<I64>(a))                                    \
    X(F64ToU64,        U64, F64, kPure,   Fault::None, saturate<U64>(a))                                    \
    X(CheckedF64ToI64, I64, F64, kFaults, overflowIf(!fitsWhenTruncated<I64>(a)), a)                        \
    X(CheckedF64ToU64, U64, F64, kFaults, overflowIf(!fitsWhenTruncated<U64>(a)), a)                        \
    X(CheckFinite,     F64, F64, kFaults, overflowIf(!std::isfinite(a)),          a)

/// A comparison. As in CIL, "Un" means unsigned for integers, and "or unordered" for floats; so does Ne.
#define CODICIL_CONDITIONS(X, ...)                                                                          \
    X(Eq, __VA_ARGS__) X(Ne, __VA_ARGS__) X(Lt, __VA_ARGS__) X(Le, __VA_ARGS__) X(Gt, __VA_ARGS__)          \
    X(Ge, __VA_ARGS__) X(LtUn, __VA_ARGS__) X(LeUn, __VA_ARGS__) X(GtUn, __VA_ARGS__) X(GeUn, __VA_ARGS__)
// clang-format on

#define CODICIL_AS_NAME(name, ...) name,
enum class Condition : std::uint8_t { CODICIL_CONDITIONS(CODICIL_AS_NAME, ) };
inline constexpr std::size_t kConditionCount = 10;

template <class T>
[[gnu::always_inline]] constexpr bool holds(Condition condition, T a, T b) {
    using enum Condition;
    using Unsigned = std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 4, U32, U64>>;
    const auto x = static_cast<Unsigned>(a), y = static_cast<Unsigned>(b);
    switch (condition) {
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt: return a < b;
    case Le: return a <= b;
    case Gt: return a > b;
    case Ge: return a >= b;
    case LtUn: return !(x >= y);
    case LeUn: return !(x > y);
    case GtUn: return !(x <= y);
    default: return !(x < y);
    }
}

/// The condition that holds exactly when this one does not.
constexpr Condition negated(Condition condition, ValueType type) {
    using enum Condition;
    constexpr Condition kOfIntegers[] = {Ne, Eq, Ge, Gt, Le, Lt, GeUn, GtUn, LeUn, LtUn};
    constexpr Condition kOfFloats[] = {Ne, Eq, GeUn, GtUn, LeUn, LtUn, Ge, Gt, Le, Lt};
    return (type >= ValueType::F32 ? kOfFloats : kOfIntegers)[static_cast<std::size_t>(condition)];
}

/// The same condition for exchanged operands.
constexpr Condition mirrored(Condition condition) {
    using enum Condition;
    constexpr Condition kMirrors[] = {Eq, Ne, Gt, Ge, Lt, Le, GtUn, GeUn, LtUn, LeUn};
    return kMirrors[static_cast<std::size_t>(condition)];
}

namespace operation {

#define CODICIL_DEFINE_BINARY(name, R, A, B, traits, faultOf, resultOf)                    \
    struct name {                                                                          \
        using Result = R;                                                                  \
        using Left = A;                                                                    \
        using Right = B;                                                                   \
        static Fault fault([[maybe_unused]] A a, [[maybe_unused]] B b) { return faultOf; } \
        static R apply(A a, [[maybe_unused]] B b) { return static_cast<R>(resultOf); }     \
    };
CODICIL_BINARY_OPERATIONS(CODICIL_DEFINE_BINARY)
#undef CODICIL_DEFINE_BINARY

#define CODICIL_DEFINE_UNARY(name, R, A, traits, faultOf, resultOf)  \
    struct name {                                                    \
        using Result = R;                                            \
        using Operand = A;                                           \
        static Fault fault([[maybe_unused]] A a) { return faultOf; } \
        static R apply(A a) { return static_cast<R>(resultOf); }     \
    };
CODICIL_UNARY_OPERATIONS(CODICIL_DEFINE_UNARY)
#undef CODICIL_DEFINE_UNARY

} // namespace operation
} // namespace codicil::vm
