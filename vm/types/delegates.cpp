#include "vm/types/delegates.h"

#include "vm/types/dispatch.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

/// The delegate itself may have a static field of that name.
Field* inheritedField(Type* delegateType, std::string_view name) {
    return requireField(typesOf(delegateType).core("System.MulticastDelegate"), name);
}

} // namespace

DelegateFields::DelegateFields(Type* delegateType)
    : target(inheritedField(delegateType, "_target")), entry(inheritedField(delegateType, "_methodPtr")),
      openMethod(inheritedField(delegateType, "_methodPtrAux")),
      invocationList(inheritedField(delegateType, "_invocationList")),
      invocationCount(inheritedField(delegateType, "_invocationCount")) {}

Method* invokeMethodOf(Type* delegateType) {
    Method* invoke = findMethod(delegateType, "Invoke");
    if (!invoke) fail(FailureKind::BadImage, "the delegate {} has no Invoke method", nameOf(delegateType));
    return invoke;
}

DelegateBinding bindDelegate(Type* delegateType, Method* method) {
    Method* invoke = invokeMethodOf(delegateType);
    const Signature& signature = signatureOf(method);
    if (signature.parameters.size() + (signature.hasThis ? 1 : 0) != signatureOf(invoke).parameters.size())
        return {objectEntryOf(method), nullptr};
    return {typesOf(delegateType).stub(MethodKind::OpenDelegate, invoke), method};
}

} // namespace codicil::vm
