#include "vm/types/delegates.h"

#include "vm/types/dispatch.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

DelegateFields::DelegateFields(Type* delegateType)
    : target(requireField(delegateType, "_target")), entry(requireField(delegateType, "_methodPtr")),
      openMethod(requireField(delegateType, "_methodPtrAux")),
      invocationList(requireField(delegateType, "_invocationList")),
      invocationCount(requireField(delegateType, "_invocationCount")) {}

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
