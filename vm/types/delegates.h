#pragma once

#include "vm/types/type.h"

namespace codicil::vm {

/// Invoking a delegate calls the Method in `entry`, with `target` as its first argument. A delegate with no receiver
/// of its own is its own target, has an OpenDelegate stub as its entry, and keeps the real method in `openMethod`.
struct DelegateFields {
    Field* target;
    Field* entry;
    Field* openMethod;
    Field* invocationList;
    Field* invocationCount;

    explicit DelegateFields(Type* delegateType);
};

struct DelegateBinding {
    Method* entry;
    Method* openMethod; ///< Null for a closed delegate.
};

Method* invokeMethodOf(Type* delegateType);

/// A delegate is open when its Invoke supplies every argument of `method`.
DelegateBinding bindDelegate(Type* delegateType, Method* method);

} // namespace codicil::vm
