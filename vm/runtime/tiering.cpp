#include "vm/runtime/tiering.h"

#include "vm/ir/control_flow.h"
#include "vm/optimize/optimize.h"
#include "vm/runtime/domain_environment.h"

namespace codicil::vm {

namespace {

// Optimising is paid for by the steps that scripts take, which unlike time is the same in every run. About two
// milliseconds' worth can be saved up.
constexpr std::uint64_t kSavedInstructions = 12'000;

std::uint64_t stepsPerInstruction(const Domain& domain) { return std::min(domain.options.hotCalls, 40U) / 5; }

/// Only the System.Type objects that have outlived folding are made.
void foldTypeObjects(Domain& domain, ir::Graph& graph) {
    std::size_t count = 0;
    for (ir::Block* block : graph.blocks)
        count += std::erase_if(block->body, [&](ir::Inst* inst) {
            if (inst->op != ir::Op::TypeObject || !inst->inputs[0]->isConstant()) return false;
            inst->replacement = graph.object(domain.environment->typeObject(inst->inputs[0]->pointer<Type>()));
            return true;
        });
    if (count != 0) applyReplacements(graph);
}

} // namespace

const Code* compile(Domain& domain, const TranslationRequest& request, std::string* listing) {
    checkNativeStack();
    constexpr std::size_t kLeastWorkingMemory = std::size_t{32} << 20;
    ir::Graph graph(domain.types, std::max(domain.options.heap.limitBytes, kLeastWorkingMemory));
    translate(graph, *domain.environment, request);
    optimize(graph, request.tier);
    foldTypeObjects(domain, graph);
    if (request.tier == Tier::Cold) return domain.backend.generate(domain, graph, request);

    domain.optimizedUntil = std::max(domain.optimizedUntil, domain.budget.spentInAll(domain.countdown)) +
                            graph.instCount() * stepsPerInstruction(domain);
    const Code* code = domain.compiler && domain.compiler->accepts(graph)
                           ? domain.compiler->compile(graph, request, listing)
                           : nullptr;
    return code ? code : domain.backend.generate(domain, graph, request);
}

bool mayOptimizeNow(const Domain& domain) {
    return domain.optimizedUntil <=
           domain.budget.spentInAll(domain.countdown) + kSavedInstructions * stepsPerInstruction(domain);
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

void enterFrame(Domain& domain, Method* method, std::byte* frame, std::byte* result) {
    const Code* code = codeFor(domain, method);
    checkFrameFits(domain, frame, code);
    headerOf(frame) = {domain.frame, domain.ip, code, result};
    domain.frame = frame;
    domain.ip = code->instructions();
    if (--domain.countdown < 0) domain.pollAtInstruction();
}

void tailCall(Domain& domain, Method* method, std::uint32_t argumentsSize) {
    const std::byte* window = domain.frame + headerOf(domain.frame).code->windowOffset;
    switchFrameTo(domain, codeFor(domain, method));
    std::memmove(domain.frame, window, argumentsSize);
    if (--domain.countdown < 0) domain.pollAtInstruction();
}

void transferFrame(Domain& domain, const std::byte* variables, std::uint32_t ilOffset, Tier tier,
                   const Code*& successor) {
    const Code& code = *headerOf(domain.frame).code;
    if (!successor) successor = compile(domain, {code.method, tier, ilOffset});
    std::memmove(domain.frame, variables, code.incomingSize);
    switchFrameTo(domain, successor);
    if (--domain.countdown < 0) domain.pollAtInstruction();
}

} // namespace codicil::vm
