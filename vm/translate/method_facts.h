#pragma once

#include "vm/translate/intrinsics.h"
#include "vm/verify/il.h"

namespace codicil::vm {

/// What the translator has found out about a method. It lasts as long as the domain.
struct MethodFacts {
    struct ProfileNode {
        ir::SiteProfile profile;
        ProfileNode* next;
    };

    Intrinsic intrinsic;
    NativeTarget native;
    std::uint32_t bodyAddress;     ///< Zero if it has no IL.
    const IlBody* body;            ///< Use bodyOf().
    std::span<const char> refusal; ///< Why it has no body, if verification has failed.
    FailureKind refusalKind;
    ProfileNode* profiles;
    /// How often cold code has reached each IL offset that starts a block; the last counts its calls.
    std::span<std::uint16_t> blockCounts;
};

MethodFacts& factsOf(Method* method, Environment& environment);

/// Null if the method has no IL. That of an untrusted assembly is verified first, which may fail with Refused.
const IlBody* bodyOf(Method* method, Environment& environment);

/// Null if cold code never had a profile at that call.
ir::SiteProfile* findProfile(const MethodFacts& facts, std::uint32_t ilOffset);
ir::SiteProfile* addProfile(MethodFacts& facts, std::uint32_t ilOffset, Arena& arena);

} // namespace codicil::vm
