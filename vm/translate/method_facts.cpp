#include "vm/translate/method_facts.h"
#include "vm/types/layout.h"
#include "vm/verify/sandbox.h"
#include "vm/verify/verify.h"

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
        if (method->isSuspect || method->owner->isSuspect || !module.isTrusted) Sandbox::checkInstantiation(method);
        facts = factsOf(definition, environment);
        facts.profiles = nullptr;
        facts.blockCounts = {};
        if (module.isFramework && !method->arguments.empty())
            if (const NativeTarget own = environment.nativeFor(method); own.exists()) facts.native = own;
    } else {
        facts.intrinsic = findIntrinsic(method);
        facts.native = environment.nativeFor(method);
        if (!isProcessorIntrinsic(method) && (module.isTrusted || !facts.intrinsic))
            facts.bodyAddress = ilAddressOf(method);
        if (!module.isTrusted) layOut(method->owner);
        if (!module.isTrusted && !facts.intrinsic && facts.bodyAddress == 0) Sandbox::checkBodiless(method);
    }
    method->facts = module.types.arena().make<MethodFacts>();
    return *method->facts = facts;
}

const IlBody* bodyOf(Method* method, Environment& environment) {
    MethodFacts& facts = factsOf(method, environment);
    if (facts.body || facts.bodyAddress == 0) return facts.body;
    Module& module = *method->owner->module;
    if (Method* definition = uninstantiated(method); definition != method)
        return facts.body = bodyOf(definition, environment);
    if (module.isTrusted) return facts.body = scanBody(module, facts.bodyAddress);
    // A host may go on calling a refused method, and each attempt would take memory.
    if (!facts.refusal.empty())
        fail(facts.refusalKind, "{}", std::string_view(facts.refusal.data(), facts.refusal.size()));
    try {
        return facts.body = verifiedBodyOf(method, facts.bodyAddress);
    } catch (const Failure& failure) {
        if (failure.isPermanent()) facts.refusal = module.types.arena().copy(failure.message);
        facts.refusalKind = failure.kind;
        throw;
    }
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
