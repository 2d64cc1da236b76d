// Two-pass exception handling over the chain of frame headers. Pass one finds the handler, running filters while the
// thrower's frames are still live. Pass two enters each finally and fault on the way, in the frame that owns it, and
// the end of each comes back here. A boundary frame catches everything.
//
// Both functions set the domain's `frame` and `ip` to where execution goes on.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

enum class ThrowKind : std::uint8_t {
    Fresh,
    Rethrow,   ///< From a catch: the trace goes on from where it stopped.
    Propagate, ///< Out of C++ code: likewise, with the current frame added.
};

/// Throws from the domain's `ip`; for null, a NullReferenceException.
void raiseException(Domain& domain, Object* exception, ThrowKind kind);
void raiseFault(Domain& domain, Fault fault);

/// Unwinds to the nearest boundary, by way of the finally blocks of trusted code alone.
void unwindForAbort(Domain& domain, const Failure& failure);

/// Goes on with pass two after the cleanup of `region`, in the current frame, has ended.
void resumeUnwinding(Domain& domain, std::uint32_t region);

} // namespace codicil::vm
