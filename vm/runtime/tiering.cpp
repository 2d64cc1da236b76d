#include "vm/runtime/tiering.h"

#include "vm/optimize/optimize.h"
#include "vm/runtime/domain_environment.h"

namespace codicil::vm {

const Code* compile(Domain& domain, const TranslationRequest& request) {
    checkNativeStack();
    constexpr std::size_t kLeastWorkingMemory = std::size_t{32} << 20;
    ir::Graph graph(domain.types, std::max(domain.options.heap.limitBytes, kLeastWorkingMemory));
    translate(graph, *domain.environment, request);
    optimize(graph, request.tier);
    return domain.backend.generate(domain, graph, request);
}

const Code* codeFor(Domain& domain, Method* method) {
    if (method->code == domain.types.unresolved()->code)
        method->code = compile(domain, {method, domain.options.hotCalls == 0 ? Tier::Hot : Tier::Cold, std::nullopt});
    return method->code;
}

const Code* hotCodeFor(Domain& domain, Method* method) {
    if (method->code->tier != Tier::Hot) method->code = compile(domain, {method, Tier::Hot, std::nullopt});
    return method->code;
}

void checkFrameFits(Domain& domain, const std::byte* frame, const Code* code) {
    while (reinterpret_cast<std::uintptr_t>(frame) + code->frameSize > domain.stackLimit)
        domain.handleStackOverflow(code->method);
}

void switchFrameTo(Domain& domain, const Code* code) {
    checkFrameFits(domain, domain.frame, code);
    headerOf(domain.frame).code = code;
    domain.ip = code->instructions();
}

} // namespace codicil::vm
