// Converts what a native function cannot take from a slot as it is. The route then sees a window of native values, so
// all three routes share every conversion.
#include "binding/binding.h"
#include "binding/transfer.h"

#include <alloca.h>

namespace codicil::binding {
namespace {

Place placeOf(StackData& slot, const Parameter& parameter) {
    return {parameter.isByRef || parameter.isStruct ? slot.byRef : &slot};
}

/// A load of all sixteen bytes would stall on the narrower stores that have just written them.
void copySlot(StackData& to, const StackData& from) {
    to.byRef = from.byRef;
    to.type = from.type;
}

class ConvertedCall {
public:
    ConvertedCall(const Binding& binding, CallContext& context, StackData* script, StackData* native)
        : binding_(binding), context_(context), values_(context.values()), transfer_(values_),
          parameters_(binding.prototype.parameters), script_(script), native_(native) {}

    void run() {
        const Kind kind = binding_.prototype.result.type->kind;
        if (binding_.constructed || kind == Kind::Shared || kind == Kind::Unique) values_.releaseGarbage();
        // The host has attached its own object already.
        if (binding_.constructed && values_.isAlive(script_[0].refValue)) return;

        // Script code could destroy an object whose address has been taken, so all of it runs first.
        for (std::size_t i = 0; i < parameters_.size(); ++i) {
            const Parameter& parameter = parameters_[i];
            copySlot(native_[i], script_[i]);
            if (parameter.type->kind == Kind::View && !parameter.isOut &&
                !values_.freeze(*parameter.type, placeOf(script_[i], parameter), {&native_[i]}))
                return raise(parameter), void();
        }
        convertFrom(binding_.constructed ? 1 : 0);
    }

private:
    bool raise(const Parameter& parameter) {
        context_.raiseError(transfer_.error(parameter.name));
        return false;
    }

    void passAddress(std::size_t index, const void* address) {
        native_[index].byRef = const_cast<void*>(address);
        native_[index].type = ObjectType::ByRef;
    }

    /// Each temporary lives in a level of the recursion.
    bool convertFrom(std::size_t index) {
        for (; index < parameters_.size(); ++index) {
            const Parameter& parameter = parameters_[index];
            if (parameter.passing == Passing::Text) return convertText(index);
            if (parameter.passing == Passing::Copy) return convertCopy(index);
            if (parameter.passing != Passing::Handle) continue;
            void* object = nullptr;
            if (!values_.readObject(*parameter.declaration, {&script_[index]}, object, nullptr) ||
                (!object && parameter.type->kind == Kind::Reference && !values_.failNull(parameter.declaration->name)))
                return raise(parameter);
            passAddress(index, object);
        }
        return call();
    }

    bool convertText(std::size_t index) {
        const Parameter& parameter = parameters_[index];
        Utf8Buffer buffer;
        if (!values_.readText({&script_[index]}, buffer)) return raise(parameter);
        const char* const chars = buffer.text.data();
        if (parameter.type->kind == Kind::StringView) passAddress(index, &buffer.text);
        else passAddress(index, parameter.declared->isIndirect() ? static_cast<const void*>(&chars) : chars);
        return convertFrom(index + 1);
    }

    bool convertCopy(std::size_t index) {
        const Parameter& parameter = parameters_[index];
        const TypeInfo& type = *parameter.type;
        const Place place = placeOf(script_[index], parameter);
        Temporary value(type);
        if (!parameter.isOut &&
            !transfer_.check(type, type.kind == Kind::View ? Place{&native_[index]} : place, value.get()))
            return raise(parameter);
        passAddress(index, value.get());
        if (!convertFrom(index + 1)) return false;
        return !parameter.isByRef || transfer_.push(type, value.get(), place) || raise(parameter);
    }

    bool call() {
        const Parameter& result = binding_.prototype.result;
        const std::size_t count = parameters_.size();
        const TypeInfo& returned = binding_.constructed ? *binding_.constructed : *result.declared;
        const int first = binding_.constructed ? 1 : 0;
        const auto callNative = [&] { binding_.callNative({native_, context_}, first, binding_.native); };
        if (result.isStruct) copySlot(native_[count], script_[count]);

        if (!returned.isPassedByAddress()) {
            callNative();
            if (result.passing == Passing::Copy) return deliver(&native_[0]);
            if (returned.kind != Kind::Void) copySlot(script_[0], native_[0]);
            return true;
        }
        Temporary value(returned, [&](void* at) {
            passAddress(count, at);
            callNative();
        });
        if (!binding_.constructed) return deliver(value.get());
        return values_.attach(script_[0].refValue, *parameters_[0].declaration,
                              returned.operations->takeOwner(value.get())) ||
               raise(parameters_[0]);
    }

    /// The first slot keeps its argument alive until the result is whole.
    bool deliver(const void* value) {
        const Parameter& result = binding_.prototype.result;
        StackData slot = result.isStruct ? script_[parameters_.size()] : StackData{};
        if (!(result.isStruct ? transfer_.push(*result.declared, value, {slot.byRef})
                              : transfer_.pushToSlot(result, value, slot)))
            return raise(result);
        if (result.type->kind != Kind::Void) copySlot(script_[0], slot);
        return true;
    }

    const Binding& binding_;
    CallContext& context_;
    CallValues& values_;
    Transfer transfer_;
    std::span<const Parameter> parameters_;
    StackData* script_;
    StackData* native_;
};

} // namespace

void callConverted(Stack stack, int offset, const NativeCall& call) {
    const Binding& binding = Binding::of(call);
    // On the native stack, where the collector sees the references in it.
    auto* native = static_cast<StackData*>(alloca((binding.prototype.parameters.size() + 1) * sizeof(StackData)));
    ConvertedCall(binding, stack.context(), &stack[offset], native).run();
}

bool loadSlot(Stack stack, int index, const TypeInfo& type, void* value) {
    CallValues& values = stack.context().values();
    Transfer transfer(values);
    StackData& slot = stack[index];
    if (transfer.check(type, {slot.type == ObjectType::ByRef ? slot.byRef : &slot}, value)) return true;
    stack.context().raiseError(transfer.error("argument"));
    return false;
}

void storeSlot(Stack stack, int index, const TypeInfo& type, const void* value) {
    CallValues& values = stack.context().values();
    const Parameter result = parameterOf(values.catalog, type, true);
    Transfer transfer(values);
    if (!(result.isStruct ? transfer.push(type, value, {stack[index].byRef})
                          : transfer.pushToSlot(result, value, stack[index])))
        stack.context().raiseError(transfer.error("result"));
}

} // namespace codicil::binding
