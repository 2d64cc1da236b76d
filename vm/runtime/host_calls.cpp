#include "vm/runtime/host_calls.h"

#include "binding/registry.h"
#include "vm/runtime/invocation.h"
#include "vm/types/names.h"

#include <stdexcept>
#include <utility>

namespace codicil::vm {

NativeTarget findHostFunction(Domain& domain, Method* method) {
    if ((method->implFlags & flag::kImplInternalCall) == 0) return {};
    const binding::Binding* binding = domain.hostFunctions.find(canonicalSignature(method));
    if (binding) domain.bridge->checkTypes(method, *binding);
    return {ir::CallKind::Host, binding};
}

void callHost(Domain& domain, const binding::Binding& binding, StackData* slots) {
    StackData* slot = slots;
    for (const ObjectType tag : binding.tags) slot++->type = tag;
    try {
        binding.call(Stack(slots, domain), 0);
    } catch (...) {
        raiseHostException(domain);
    }
    if (domain.hasRaised) [[unlikely]]
        throwRaised(domain);
}

void raiseHostException(Domain& domain) {
    try {
        throw;
    } catch (const Error& error) {
        domain.raiseError(error);
    } catch (const std::invalid_argument& error) {
        domain.raiseError({ErrorKind::Misuse, error.what(), "", "System.ArgumentException"});
    } catch (const std::out_of_range& error) {
        domain.raiseError({ErrorKind::Misuse, error.what(), "", "System.ArgumentOutOfRangeException"});
    } catch (const std::exception& error) {
        domain.raise(error.what());
    } catch (...) {
        domain.raise("The host function threw a C++ exception.");
    }
}

void throwRaised(Domain& domain) {
    domain.hasRaised = false;
    const std::shared_ptr<const Error> error = std::exchange(domain.pendingError, nullptr);
    if (domain.pendingFailure) throw *std::exchange(domain.pendingFailure, std::nullopt);
    Object* exception = domain.bridge->exceptionFor(*error);
    throw Thrown{exception};
}

} // namespace codicil::vm
