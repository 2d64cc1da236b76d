// Proves that untrusted IL is type-safe, and uses only what the policy allows. A generic method is verified once, for
// all arguments that meet its constraints.
#pragma once

#include "vm/verify/il.h"

#include <string>
#include <vector>

namespace codicil::vm {

/// What the states of one method, or the refusals of one module, may take outside the domain's heap.
inline constexpr std::size_t kMaxVerifierBytes = std::size_t{64} << 20;

struct Refusal {
    std::string subject; ///< A method's signature, or a type's name.
    std::optional<std::uint32_t> ilOffset;
    FailureKind kind; ///< Missing where code refers to something that is not there.
    std::string reason;
    bool isLocal = false; ///< The rest of the method can run.
};

/// Scans the body of an untrusted generic definition, or of a method that is not generic. Fails with Refused. An
/// instruction whose member is missing or not allowed is only marked as unverified, and so matters only if it is
/// reached.
const IlBody* verifiedBodyOf(Method* definition, std::uint32_t address);

/// All that would be refused in an untrusted module, found without running any of it.
std::vector<Refusal> findRefusals(Module& module);

} // namespace codicil::vm
