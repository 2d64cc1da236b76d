#include "binding/reflective_call.h"

#include "binding/binding.h"
#include "binding/call_plan.h"
#include "binding/type_names.h"

#include <alloca.h>
#include <ffi.h>
#include <fmt/core.h>

#include <stdexcept>

namespace codicil::binding {
namespace {

using Form = NativeType::Form;

ffi_type* scalarType(TypeCode code) {
    if (code == TypeCode::Void) return &ffi_type_void;
    if (code == TypeCode::Boolean) return &ffi_type_uint8;
    // In the order of ObjectType.
    const std::array types = {&ffi_type_sint8,  &ffi_type_uint8,  &ffi_type_sint16, &ffi_type_uint16,
                              &ffi_type_sint32, &ffi_type_uint32, &ffi_type_sint64, &ffi_type_uint64,
                              &ffi_type_float,  &ffi_type_double, &ffi_type_pointer};
    return types[static_cast<std::size_t>(objectTypeOf(code))];
}

class PreparedCall {
public:
    ffi_type* typeOf(const NativeType& type) {
        if (type.form != Form::Struct) return scalarType(type.code);
        std::vector<ffi_type*>& elements = elementLists_.emplace_back();
        std::uint32_t end = 0;
        for (const Leaf& leaf : type.leaves) {
            // A nested struct can leave more padding than alignment explains. It lies beside an integer, and so filling
            // it with more changes no register.
            const std::uint32_t width = widthOf(leaf.code);
            if (leaf.offset - end >= width) elements.insert(elements.end(), leaf.offset - end, &ffi_type_uint8);
            elements.push_back(scalarType(leaf.code));
            end = leaf.offset + width;
        }
        elements.push_back(nullptr);
        return &structs_.emplace_back(ffi_type{0, 0, FFI_TYPE_STRUCT, elements.data()});
    }

    std::vector<ffi_type*> parameters;
    ffi_cif cif{};
    std::optional<std::size_t> splitParameter;

private:
    std::deque<std::vector<ffi_type*>> elementLists_;
    std::deque<ffi_type> structs_;
};

/// libffi 3.4.4 copies all of such a struct to the last integer register, and so over the first vector register. Passed
/// as two scalars, it arrives in the same places.
bool isMiscopied(const Location& location) {
    constexpr unsigned kLastRegister = 5;
    const std::vector<Piece>& pieces = location.pieces;
    return pieces.size() == 2 && !pieces[0].isFloat && pieces[0].index == kLastRegister && pieces[1].isFloat;
}

/// Returns where libffi finds the value, which may be `storage`; or null if the slot holds another type.
void* loadArgument(const StackData& slot, const NativeType& type, Primitive& storage, CallContext& context) {
    if (type.form != Form::Value) {
        storage = slot.primitive;
        return slot.type != ObjectType::ByRef ? nullptr : type.form == Form::Struct ? slot.byRef : &storage;
    }
    const std::optional<Object*> object = unboxAsTypeSlow(slot, {type.code}, context);
    if (!object) return nullptr;
    return std::memcpy(&storage, isScalar(type.code) ? context.inspect(*object).payload : &*object, type.size);
}

bool storeResult(StackData& slot, TypeCode code, Primitive& result, CallContext& context) {
    if (code == TypeCode::Object) return storeRef(slot, as<Object*>(&result)), true;
    Object* box = context.box(code, &result);
    return box && allocTypedSlow(slot, {code}, box, context);
}

} // namespace

std::shared_ptr<void> prepareReflectiveCall(const Shape& shape) {
    auto call = std::make_shared<PreparedCall>();
    if (shape.hasState) call->parameters.push_back(&ffi_type_pointer);
    const CallPlan plan = planCall(Architecture::X64, shape);
    for (std::size_t i = 0; i < shape.parameters.size(); ++i) {
        if (kHostArchitecture == Architecture::X64 && isMiscopied(plan.parameters[i])) {
            call->splitParameter = i;
            call->parameters.push_back(&ffi_type_uint64);
            call->parameters.push_back(plan.parameters[i].pieces[1].size == sizeof(float) ? &ffi_type_float
                                                                                          : &ffi_type_double);
        } else {
            call->parameters.push_back(call->typeOf(shape.parameters[i]));
        }
    }
    const auto count = static_cast<unsigned>(call->parameters.size());
    const ffi_status status =
        ffi_prep_cif(&call->cif, FFI_DEFAULT_ABI, count, call->typeOf(shape.result), call->parameters.data());
    return status == FFI_OK ? call : nullptr;
}

void callReflectively(Stack stack, int offset, const NativeCall& call) {
    const Binding& binding = Binding::of(call);
    const Shape& shape = binding.shape;
    CallContext& context = stack.context();
    StackData* const slots = &stack[offset];
    const std::size_t count = shape.parameters.size();

    auto* values = static_cast<Primitive*>(alloca((count + 1) * sizeof(Primitive)));
    auto** const addresses = static_cast<void**>(alloca((count + 2) * sizeof(void*)));
    auto& prepared = *static_cast<PreparedCall*>(binding.reflectiveCall.get());
    void* state = call.state;
    void** next = addresses;
    if (shape.hasState) *next++ = &state;
    for (std::size_t i = 0; i < count; ++i) {
        auto* const address = static_cast<std::byte*>(loadArgument(slots[i], shape.parameters[i], values[i], context));
        if (!address)
            throw std::runtime_error(fmt::format("slot {} does not hold what {} takes", i, binding.signature));
        *next++ = address;
        if (prepared.splitParameter == i) *next++ = address + sizeof(std::uint64_t);
    }

    // libffi may write whole registers, past the end of a small struct.
    constexpr std::size_t kSlack = 32;
    const NativeType& type = shape.result;
    auto* result = static_cast<Primitive*>(alloca(type.size + kSlack));
    ffi_call(&prepared.cif, FFI_FN(call.address), result, addresses);
    if (type.form == Form::Struct) {
        slots->byRef = std::memcpy(slots[count].byRef, result, type.size);
        slots->type = ObjectType::ByRef;
    } else if (type.code != TypeCode::Void && !storeResult(*slots, type.code, *result, context)) {
        throw std::runtime_error(fmt::format("the result of {} could not be stored", binding.signature));
    }
}

} // namespace codicil::binding
