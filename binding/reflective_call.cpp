#include "binding/reflective_call.h"

#include <codicil/marshal.h>

#include <ffi.h>
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <new>
#include <vector>

namespace codicil::binding {
namespace {

/// Tells libffi that a `T` is so many integer words.
template <class T>
class WordStruct {
public:
    WordStruct() {
        words_.fill(&ffi_type_pointer);
        words_.back() = nullptr;
    }
    WordStruct(const WordStruct&) = delete;
    WordStruct& operator=(const WordStruct&) = delete;

    ffi_type* type() { return &type_; }

private:
    std::array<ffi_type*, sizeof(T) / sizeof(void*) + 1> words_{};
    ffi_type type_{0, 0, FFI_TYPE_STRUCT, words_.data()};
};

// A std::string must be built in place through a hidden pointer. libffi knows nothing of
// constructors, but it returns any struct of over two words in just that way.
static_assert(sizeof(std::string) > 2 * sizeof(void*));

struct PreparedCall {
    Shape shape;
    void* address = nullptr;
    WordStruct<std::string_view> stringView;
    WordStruct<std::string> stdString;
    std::vector<ffi_type*> parameterTypes;
    ffi_cif cif{};
};

ffi_type* plainType(TypeCode code) {
    if (code == TypeCode::Void) {
        return &ffi_type_void;
    }
    if (code == TypeCode::Boolean) {
        return &ffi_type_uint8;
    }
    // In the order of ObjectType.
    const std::array types = {&ffi_type_sint8,  &ffi_type_uint8,  &ffi_type_sint16, &ffi_type_uint16,
                              &ffi_type_sint32, &ffi_type_uint32, &ffi_type_sint64, &ffi_type_uint64,
                              &ffi_type_float,  &ffi_type_double, &ffi_type_pointer};
    return types[static_cast<std::size_t>(objectTypeOf(code))];
}

ffi_type* parameterType(const TypeInfo& type, PreparedCall& call) {
    // A std::string travels as a pointer, even when it is declared by value.
    return type.form == NativeForm::StringView ? call.stringView.type() : plainType(type.code());
}

/// One argument in the form that the callee takes. It keeps a copy of what was in the box, because
/// the collector cannot see this storage.
class NativeArgument {
public:
    /// Returns where libffi finds the value, or null after raising.
    void* load(const StackData& slot, const TypeInfo& type, CallContext& context) {
        const std::optional<Object*> object = unboxAsTypeSlow(slot, type, context);
        if (!object) {
            context.raise(fmt::format("An argument could not be read as {}.", type.name));
            return nullptr;
        }
        if (type.form != NativeForm::Plain) {
            return loadString(*object, type.form, context);
        }
        visitScalar(type.code(),
                    [&](auto scalar) { std::memcpy(&scalar_, context.inspect(*object).payload, sizeof scalar); });
        return &scalar_;
    }

private:
    void* loadString(Object* string, NativeForm form, CallContext& context) {
        StackData slot{};
        storeRef(slot, string);
        if (!text_.load(slot, context)) {
            return nullptr;
        }
        std::string&& text = text_.get();
        view_ = text;
        pointer_ = &text;
        return form == NativeForm::StringView ? static_cast<void*>(&view_) : &pointer_;
    }

    Primitive scalar_{};
    void* pointer_ = nullptr;
    std::string_view view_;
    Argument<std::string> text_;
};

/// Calls the function, and gives its result as an object: null for void, or if the heap is full.
Object* invoke(PreparedCall& call, void** arguments, CallContext& context) {
    alignas(std::string) std::array<std::byte, sizeof(std::string)> result{};
    ffi_call(&call.cif, FFI_FN(call.address), result.data(), arguments);

    const TypeInfo& type = call.shape.result;
    if (type.form == NativeForm::StdString) {
        auto* returned = std::launder(reinterpret_cast<std::string*>(result.data()));
        const std::string text = std::move(*returned);
        std::destroy_at(returned);
        return context.newString(text);
    }
    return isScalar(type.code()) ? context.box(type.code(), result.data()) : nullptr;
}

} // namespace

std::shared_ptr<void> prepareReflectiveCall(const Shape& shape, void* address) {
    auto call = std::make_shared<PreparedCall>();
    call->shape = shape;
    call->address = address;
    for (const TypeInfo& parameter : shape.parameters) {
        call->parameterTypes.push_back(parameterType(parameter, *call));
    }
    ffi_type* result =
        shape.result.form == NativeForm::StdString ? call->stdString.type() : plainType(shape.result.code());
    const auto count = static_cast<unsigned>(shape.parameters.size());
    const ffi_status status = ffi_prep_cif(&call->cif, FFI_DEFAULT_ABI, count, result, call->parameterTypes.data());
    return status == FFI_OK ? call : nullptr;
}

void callReflectively(Stack stack, int offset, void* prepared) {
    auto& call = *static_cast<PreparedCall*>(prepared);
    CallContext& context = stack.context();
    const std::vector<TypeInfo>& parameters = call.shape.parameters;

    std::vector<NativeArgument> arguments(parameters.size());
    std::vector<void*> addresses(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const StackData& slot = stack[offset + static_cast<int>(i)];
        addresses[i] = arguments[i].load(slot, parameters[i], context);
        if (addresses[i] == nullptr) {
            return;
        }
    }
    Object* result = invoke(call, addresses.data(), context);
    if (result != nullptr && !allocTypedSlow(stack[offset], call.shape.result, result, context)) {
        context.raise(fmt::format("The result could not be stored as {}.", call.shape.result.name));
    }
}

} // namespace codicil::binding
