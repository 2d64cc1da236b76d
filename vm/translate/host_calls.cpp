// The calling convention between a script and its host. Each argument takes one slot, and a struct of any size goes by
// the address of a copy. A struct result goes to a fresh temporary, whose address takes one more slot.
#include "vm/translate/emitter.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

Value Emitter::callHost(const NativeTarget& target, Method* method, std::span<const Value> arguments) {
    const Signature& signature = signatureOf(method);
    std::vector<ir::Inst*> slots;
    if (signature.hasThis) slots.push_back(coerce(arguments[0], ValueType::I64));
    for (Type* type : signature.parameters) {
        const Value& argument = arguments[slots.size()];
        const Storage storage = storageOf(type);
        if (storage == Storage::Struct && argument.structType != type) invalid("a value has the wrong type");
        slots.push_back(storage == Storage::Struct ? argument.inst : coerce(argument, ir::valueTypeOf(storage)));
    }

    const Storage storage = storageOf(signature.result);
    callProbe(environment.probes.beforeHostCall);
    if (storage == Storage::Struct) {
        const Value result = temporary(signature.result);
        slots.push_back(result.inst);
        appendNative(target, method, slots, ValueType::Void);
        callProbe(environment.probes.afterHostCall, method);
        return result;
    }
    ir::Inst* call = appendNative(target, method, slots, ir::valueTypeOf(storage));
    call->storage = storage;
    callProbe(environment.probes.afterHostCall, method);
    return storage == Storage::Void ? nullptr : declareAs(call, signature.result);
}

} // namespace codicil::vm
