#include <codicil/stack_data.h>

#include <bit>
#include <cstring>

namespace codicil {
namespace {

static_assert(std::endian::native == std::endian::little,
              "The narrow members of Primitive must overlay the low bytes of the wide ones.");

bool isInstance(Object* object, TypeCode code, Boxer& boxer) {
    if (object == nullptr) {
        return code == TypeCode::String || code == TypeCode::Object;
    }
    return code == TypeCode::Object || boxer.inspect(object).code == code;
}

std::optional<Object*> asInstance(Object* object, TypeCode code, Boxer& boxer) {
    return isInstance(object, code, boxer) ? std::optional(object) : std::nullopt;
}

std::optional<Object*> boxPayload(TypeCode code, const void* payload, Boxer& boxer) {
    Object* box = boxer.box(code, payload);
    return box != nullptr ? std::optional(box) : std::nullopt;
}

/// The scalar tags and the codes from Int8 to Double run in the same order.
constexpr TypeCode codeOfScalarTag(ObjectType tag) {
    return static_cast<TypeCode>(static_cast<int>(TypeCode::Int8) + static_cast<int>(tag));
}
static_assert(codeOfScalarTag(ObjectType::Double) == TypeCode::Double);

std::optional<Object*> boxScalar(const StackData& slot, TypeCode code, Boxer& boxer) {
    std::optional<Object*> box;
    if (slot.type == objectTypeOf(code)) {
        visitScalar(code, [&]<class T>(T) {
            const T value = loadScalar<T>(slot);
            box = boxPayload(code, &value, boxer);
        });
    }
    return box;
}

} // namespace

bool allocTyped(StackData& slot, TypeCode code, Object* value, Boxer& boxer) {
    if (!isInstance(value, code, boxer)) {
        return false;
    }
    const void* payload = value != nullptr ? boxer.inspect(value).payload : nullptr;
    if (payload == nullptr) {
        storeRef(slot, value);
    } else if (isScalar(code)) {
        visitScalar(code, [&](auto scalar) {
            std::memcpy(&scalar, payload, sizeof scalar);
            storeScalar(slot, scalar);
        });
    } else {
        slot.refValue = value;
        slot.type = ObjectType::RefBoxed;
    }
    return true;
}

bool allocTypedSlow(StackData& slot, const TypeDescriptor& type, Object* value, Boxer& boxer) {
    return allocTyped(slot, type.code(), value, boxer);
}

std::optional<Object*> unboxAsType(const StackData& slot, TypeCode code, Boxer& boxer) {
    if (code == TypeCode::Void) {
        return std::nullopt;
    }
    switch (slot.type) {
    case ObjectType::Ref:
    case ObjectType::RefBoxed: return asInstance(slot.refValue, code, boxer);
    case ObjectType::ByRef:
        return isScalar(code) ? boxPayload(code, slot.byRef, boxer)
                              : asInstance(*static_cast<Object**>(slot.byRef), code, boxer);
    default: return boxScalar(slot, code == TypeCode::Object ? codeOfScalarTag(slot.type) : code, boxer);
    }
}

std::optional<Object*> unboxAsTypeSlow(const StackData& slot, const TypeDescriptor& type, Boxer& boxer) {
    return unboxAsType(slot, type.code(), boxer);
}

} // namespace codicil
