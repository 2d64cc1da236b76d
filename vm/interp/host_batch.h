// Lets the host run a method on many objects without leaving the dispatch loop between them.
#pragma once

#include "vm/runtime/invocation.h"

namespace codicil::vm::interp {

class Batch {
public:
    /// Writes the arguments of the next call, and returns its code; or null, to end.
    virtual const Code* prepareNext() = 0;

    /// Returns null at the end, or the exception that has ended one call. It may then be run again.
    Object* run(Domain& domain, Invocation& invocation);

protected:
    ~Batch() = default;
};

} // namespace codicil::vm::interp
