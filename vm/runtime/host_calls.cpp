#include "vm/runtime/host_calls.h"

#include "binding/registry.h"
#include "vm/runtime/exceptions.h"
#include "vm/types/names.h"

#include <utility>

namespace codicil::vm {

NativeTarget findHostFunction(Domain& domain, Method* method) {
    if ((method->implFlags & flag::kImplInternalCall) == 0 || !method->isStatic()) return {};
    return {ir::CallKind::Host, domain.hostFunctions.find(canonicalSignature(method))};
}

void callHost(Domain& domain, const binding::Binding& binding, StackData* slots) {
    for (std::size_t i = 0; i < binding.shape.parameters.size(); ++i)
        slots[i].type = objectTypeOf(binding.shape.parameters[i].code());
    try {
        binding.call(Stack(slots, domain), 0);
    } catch (const std::exception& error) {
        domain.raise(error.what());
    } catch (...) {
        domain.raise("The host function threw a C++ exception.");
    }
    if (!domain.pendingFailure && !domain.pendingError) [[likely]]
        return;
    const std::optional<std::string> error = std::exchange(domain.pendingError, std::nullopt);
    if (domain.pendingFailure) throw *std::exchange(domain.pendingFailure, std::nullopt);
    throwNew(domain, "System.InvalidOperationException", *error);
}

} // namespace codicil::vm
