// Decides when a method is translated, and how well. Most methods run a few times, so a method starts with cheap code
// that counts. By the time it is hot its classes are initialised and its receivers are known, which the second
// translation turns into constants and inlined calls. There is no way back down: a speculation is a guard and a call.
#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

/// `listing`, if not null, gets the text of the machine code, if any is made.
const Code* compile(Domain& domain, const TranslationRequest& request, std::string* listing = nullptr);

/// Whether enough script has run since the last optimisations that another will not make for a long pause.
bool mayOptimizeNow(const Domain& domain);

/// The method's code, translated now if it has none.
const Code* codeFor(Domain& domain, Method* method);

/// Replaces cold code for later calls. Frames that are running it go on.
const Code* hotCodeFor(Domain& domain, Method* method);

/// Fails with StackOverflow unless `code` can run in `frame`.
void checkFrameFits(Domain& domain, const std::byte* frame, const Code* code);

/// Continues the current frame at the start of `code`, which takes the same incoming values.
void switchFrameTo(Domain& domain, const Code* code);

/// Calls from the domain's `ip`. The arguments are at `frame`.
void enterFrame(Domain& domain, Method* method, std::byte* frame, std::byte* result);
/// Gives the current frame to `method`, with the arguments that are in its window.
void tailCall(Domain& domain, Method* method, std::uint32_t argumentsSize);
/// Goes on at a loop in other code, which is made once and kept in `successor`.
void transferFrame(Domain& domain, const std::byte* variables, std::uint32_t ilOffset, Tier tier,
                   const Code*& successor);

} // namespace codicil::vm
