// Decides when a method is translated, and how well. Most methods run a few times, so a method starts with cheap code
// that counts. By the time it is hot its classes are initialised and its receivers are known, which the second
// translation turns into constants and inlined calls. There is no way back down: a speculation is a guard and a call.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

const Code* compile(Domain& domain, const TranslationRequest& request);

/// The method's code, translated now if it has none.
const Code* codeFor(Domain& domain, Method* method);

/// Replaces cold code for later calls. Frames that are running it go on.
const Code* hotCodeFor(Domain& domain, Method* method);

/// Fails with StackOverflow unless `code` can run in `frame`.
void checkFrameFits(Domain& domain, const std::byte* frame, const Code* code);

/// Continues the current frame at the start of `code`, which takes the same incoming values.
void switchFrameTo(Domain& domain, const Code* code);

} // namespace codicil::vm
