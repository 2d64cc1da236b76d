#include "vm/types/delegates.h"

#include "vm/corelib/managed.h"
#include "vm/types/dispatch.h"
#include "vm/verify/access.h"

#include <strings.h>

namespace codicil::vm::corelib {
namespace {

// DelegateBindingFlags.
constexpr U32 kStaticOnly = 0x1, kInstanceOnly = 0x2, kOpenOnly = 0x4, kClosedOnly = 0x8, kNeverCloseOverNull = 0x10,
              kIgnoreCase = 0x20, kRelaxed = 0x40;

/// Whether a value can be passed on as it is.
bool passesAs(Type* from, Type* to, U32 flags) {
    if (from == to) return true;
    if ((flags & kRelaxed) == 0) return false;
    return from->isReference() ? to->isReference() && isAssignable(from, to) : canUnbox(from, to);
}

bool canBind(Type* delegateType, Object* target, Method* method, U32 flags) {
    const Signature& invoke = signatureOf(invokeMethodOf(delegateType));
    const Signature& signature = signatureOf(method);
    Type* owner = method->owner;
    std::vector<Type*> wanted(signature.parameters.begin(), signature.parameters.end());
    const bool isOpen = wanted.size() + (signature.hasThis ? 1 : 0) == invoke.parameters.size();
    if (signature.hasThis)
        wanted.insert(wanted.begin(), isOpen && owner->isValueType() ? typesOf(owner).byRefTo(owner) : owner);

    if ((flags & (signature.hasThis ? kStaticOnly : kInstanceOnly)) != 0 ||
        (flags & (isOpen ? kClosedOnly : kOpenOnly)) != 0)
        return false;
    if (isOpen ? target != nullptr : wanted.size() != invoke.parameters.size() + 1) return false;
    if (!isOpen) {
        if (target ? !isAssignable(target->type, wanted[0]) : (flags & kNeverCloseOverNull) != 0) return false;
        if (!signature.hasThis && !wanted[0]->isReference()) return false;
        wanted.erase(wanted.begin());
    }
    return passesAs(signature.result, invoke.result, flags) &&
           std::ranges::equal(invoke.parameters, wanted,
                              [&](Type* from, Type* to) { return passesAs(from, to, flags); });
}

bool bindToMethod(Domain& domain, Variable delegate, Variable target, Method* method, const TypeArgument&, U32 flags) {
    if (method->owner->isOpen || std::ranges::any_of(method->arguments, &Type::isOpen) ||
        !canBind(delegate->type, target, method, flags))
        return false;
    const bool isOpen = bindDelegate(delegate->type, method).openMethod != nullptr;
    const bool takesObject = !method->isStatic() && !method->owner->isValueType();
    if (method->name.starts_with('.') || !domain.sandbox.admitsBinding(delegate->type, method)) return false;
    // Trusted code, and the stub that unboxes, take `this` to be an object.
    if (!isOpen && !target && !method->isStatic() &&
        (!takesObject || method->isVirtual() || (method->owner->module->isTrusted && !domain.sandbox.isOpen())))
        return false;
    demandAccess(domain, method, target && takesObject ? target->type : nullptr);
    if (takesObject && target) method = findVirtualEntry(domain, target->type, method);
    else if (takesObject && isOpen && (method->isVirtual() || method->owner->module->isTrusted))
        method = domain.types.stub(MethodKind::Dispatching, method);
    constructDelegate(domain, delegate, target, method);
    return true;
}

bool bindToName(Domain& domain, Variable delegate, Variable target, const TypeArgument& owner, const char* name,
                U32 flags) {
    for (Type* type = owner; type; type = parentOf(type)) {
        for (const std::uint32_t row : methodRows(type)) {
            Method* method = domain.types.method(type, row);
            const bool isNamed =
                (flags & kIgnoreCase) != 0 ? strcasecmp(method->name.data(), name) == 0 : method->name == name;
            if (isNamed && bindToMethod(domain, delegate, target, method, owner, flags)) return true;
        }
    }
    return false;
}

bool takesOnlyPlainArguments(Domain& domain, Method* invoke) {
    const Signature& signature = signatureOf(invoke);
    return !mentionsPointer(invoke) && !canLeak(signature) && std::ranges::none_of(signature.parameters, isRefLike) &&
           std::ranges::none_of(domain.sandbox.contractOf(invoke).parameters, &Passing::isReadOnly);
}

/// The method that the script would say the delegate calls.
Method* declaredMethodOf(Object* delegate) {
    const DelegateFields fields(delegate->type);
    auto* method = readAs<Method*>(delegate->bytes() + fields.openMethod->offset);
    if (!method) method = readAs<Method*>(delegate->bytes() + fields.entry->offset);
    return method->target ? method->target : method;
}

} // namespace

void addDelegateSeams(SeamTable& table) {
    table.in("System.Delegate")
        .add<invokeMethodOf>("void* GetInvokeMethod(System.Runtime.CompilerServices.MethodTable*)")
        .add("void* GetMulticastInvoke(System.Runtime.CompilerServices.MethodTable*)",
             [](Domain& domain, Type* type) { return domain.types.stub(MethodKind::Multicast, invokeMethodOf(type)); });
    // Expression trees would emit a method to pack the arguments.
    table.in("System.Dynamic.Utils.DelegateHelpers")
        .add("System.Delegate CreateObjectArrayDelegateRefEmit(System.Type,System.Func`2<object[],object>)",
             [](Domain& domain, Object* type, Object* handler) {
                 if (!type || !handler || !isDelegate(typeIn(type)) || typeIn(type)->isOpen)
                     throwNew(domain, "System.ArgumentException", "Type must derive from Delegate.");
                 Object* delegate = domain.heap.allocate(complete(typeIn(type)));
                 // Its arguments are boxed, and its byrefs written back.
                 Method* invoke = invokeMethodOf(delegate->type);
                 if (!domain.sandbox.isOpen() && !takesOnlyPlainArguments(domain, invoke))
                     throwUnsupported(domain,
                                      "An expression with a pointer, a ref struct or a read-only ref in its signature");
                 constructDelegate(domain, delegate, handler, domain.types.stub(MethodKind::ObjectArray, invoke));
                 return delegate;
             });
    table.entryPoints()
        .add<bindToMethod>("Delegate_BindToMethodInfo")
        .add<bindToName>("Delegate_BindToMethodName")
        .add("Delegate_FindMethodHandle",
             [](Domain& domain, Variable delegate, Variable result) {
                 result = domain.environment->methodObject(declaredMethodOf(delegate));
             })
        .add("Delegate_InternalEqualMethodHandles",
             [](Variable a, Variable b) { return declaredMethodOf(a) == declaredMethodOf(b); });
}

} // namespace codicil::vm::corelib
