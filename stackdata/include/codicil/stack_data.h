#pragma once

#include <codicil/type_code.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace codicil {

/// An object on a script heap, which owns it. Only the VM knows its layout.
struct Object;

/// What a slot holds.
enum class ObjectType : std::uint32_t {
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Single,
    Double,
    Ref,      ///< `refValue` is an object or null.
    RefBoxed, ///< `refValue` is known to be a boxed value. Set by the helpers, not by hand.
    ByRef,    ///< `byRef` points at a variable that lies elsewhere. Set by the VM, not by hand.
};

/// An unsigned value lives in the signed member of its width.
union Primitive {
    std::int64_t int64;
    std::int32_t int32;
    std::int16_t int16;
    std::int8_t int8;
    float single;
    double float64;
};

/// One slot of the script stack. It owns nothing. Integers of under 32 bits are widened to `int32`.
struct StackData {
    union {
        Primitive primitive;
        Object* refValue;
        void* byRef;
    };
    ObjectType type;
    /// The VM lays structs over whole slots, so a copy must keep these bytes. Padding may be lost.
    std::uint32_t spare;
};

static_assert(sizeof(void*) == 8, "Codicil needs a 64-bit target.");
static_assert(sizeof(StackData) == 16 && offsetof(StackData, type) == 8);
static_assert(std::is_trivial_v<StackData>);

/// The tag of a slot that holds a value of type `code`.
constexpr ObjectType objectTypeOf(TypeCode code) {
#define CODICIL_AS_TAG(name, Native, tag, keyword) ObjectType::tag,
    constexpr ObjectType kTags[] = {CODICIL_SCALAR_TYPES(CODICIL_AS_TAG)};
#undef CODICIL_AS_TAG
    return isScalar(code) ? kTags[static_cast<std::size_t>(code)] : ObjectType::Ref;
}

/// Writes `value`, widened, and its tag. Payload bytes that it does not need become zero.
template <Scalar T>
void storeScalar(StackData& slot, T value) {
    constexpr ObjectType kTag = objectTypeOf(typeCodeOf<T>());
    if constexpr (std::is_same_v<T, double>) {
        slot.primitive.float64 = value;
    } else if constexpr (std::is_same_v<T, float>) {
        slot.primitive.int64 = 0;
        slot.primitive.single = value;
    } else if constexpr (sizeof(T) == 8) {
        slot.primitive.int64 = static_cast<std::int64_t>(value);
    } else {
        slot.primitive.int64 = static_cast<std::uint32_t>(value);
    }
    slot.type = kTag;
}

/// Reads a `T` without looking at the tag. A bool is true if any of its 32 bits is set.
template <Scalar T>
T loadScalar(const StackData& slot) {
    if constexpr (std::is_same_v<T, double>) {
        return slot.primitive.float64;
    } else if constexpr (std::is_same_v<T, float>) {
        return slot.primitive.single;
    } else if constexpr (sizeof(T) == 8) {
        return static_cast<T>(slot.primitive.int64);
    } else {
        return static_cast<T>(slot.primitive.int32);
    }
}

inline void storeRef(StackData& slot, Object* object) {
    slot.refValue = object;
    slot.type = ObjectType::Ref;
}

/// What an object is, seen from outside the VM.
struct BoxedValue {
    TypeCode code;       ///< A scalar's code (an enum's underlying one), else String or Object.
    const void* payload; ///< The value inside a box. Null if the object is no box.
};

/// The heap, as the helpers below see it. The VM implements it.
class Boxer {
public:
    virtual ~Boxer() = default;

    /// Boxes the scalar at `payload`, which has the natural width of `code`.
    /// Returns null if the heap is full, and the call in progress then ends in an exception.
    virtual Object* box(TypeCode code, const void* payload) = 0;

    /// `object` is not null. The payload is valid for as long as the object is.
    virtual BoxedValue inspect(Object* object) = 0;
};

/// Stores `value` as a `code`: unboxed for a scalar code, else as a reference.
/// Returns false, and leaves the slot alone, if `value` is not of that type.
[[nodiscard]] bool allocTyped(StackData& slot, TypeCode code, Object* value, Boxer& boxer);

/// As allocTyped, for a caller that has a type and not yet its code.
[[nodiscard]] bool allocTypedSlow(StackData& slot, const TypeDescriptor& type, Object* value, Boxer& boxer);

/// The slot's value as an object of type `code`, boxed if it is a scalar. A ByRef slot is followed,
/// and must point at a variable of that type. Empty if the slot holds another type or the heap is
/// full; a null reference is a value.
[[nodiscard]] std::optional<Object*> unboxAsType(const StackData& slot, TypeCode code, Boxer& boxer);

/// As unboxAsType, for a caller that has a type and not yet its code.
[[nodiscard]] std::optional<Object*> unboxAsTypeSlow(const StackData& slot, const TypeDescriptor& type, Boxer& boxer);

} // namespace codicil
