#include "vm/translate/method_facts.h"

namespace codicil::vm {
namespace {

Method* uninstantiated(Method* method) { return typesOf(method->owner).method(method->owner->definition, method->row); }

} // namespace

MethodFacts& factsOf(Method* method, Environment& environment) {
    if (method->facts) return *method->facts;
    Module& module = *method->owner->module;
    MethodFacts facts{};
    if (method->kind != MethodKind::Declared) {
        facts.intrinsic = method->owner->isArray() ? arrayIntrinsic : nullptr;
    } else if (Method* definition = uninstantiated(method); definition != method) {
        facts = factsOf(definition, environment);
        facts.profiles = nullptr;
        facts.blockCounts = {};
        if (module.isFramework && !method->arguments.empty())
            if (const NativeTarget own = environment.nativeFor(method); own.exists()) facts.native = own;
    } else {
        facts.intrinsic = findIntrinsic(method);
        facts.native = environment.nativeFor(method);
        if ((method->implFlags & flag::kImplCodeTypeMask) == 0 && !isProcessorIntrinsic(method))
            facts.bodyAddress = module.metadata.number(column::kMethodRva, method->row);
    }
    method->facts = module.types.arena().make<MethodFacts>();
    return *method->facts = facts;
}

const IlBody* bodyOf(Method* method, Environment& environment) {
    MethodFacts& facts = factsOf(method, environment);
    if (facts.body || facts.bodyAddress == 0) return facts.body;
    Method* definition = uninstantiated(method);
    return facts.body = definition == method ? scanBody(*method->owner->module, facts.bodyAddress)
                                             : bodyOf(definition, environment);
}

ir::SiteProfile* findProfile(const MethodFacts& facts, std::uint32_t ilOffset) {
    for (MethodFacts::ProfileNode* node = facts.profiles; node; node = node->next)
        if (node->profile.ilOffset == ilOffset) return &node->profile;
    return nullptr;
}

ir::SiteProfile* addProfile(MethodFacts& facts, std::uint32_t ilOffset, Arena& arena) {
    auto* node = arena.make<MethodFacts::ProfileNode>();
    node->profile.ilOffset = ilOffset;
    node->next = facts.profiles;
    facts.profiles = node;
    return &node->profile;
}

} // namespace codicil::vm
