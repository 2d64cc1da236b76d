#include "vm/runtime/stack_trace.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

constexpr std::size_t kWordsPerEntry = sizeof(TraceEntry) / sizeof(I64);

bool isHidden(const Method* method) {
    constexpr TypeName kHidden{"System.Diagnostics", "StackTraceHiddenAttribute"};
    const Image& image = *method->owner->module->image;
    return method->kind != MethodKind::Declared || image.findAttribute({Table::MethodDef, method->row}, kHidden) ||
           image.findAttribute({Table::TypeDef, method->owner->row}, kHidden);
}

std::byte* traceFieldOf(Object* exception) {
    return exception->bytes() + requireField(typesOf(exception->type).core("System.Exception"), "_stackTrace")->offset;
}

const Pdb* pdbOf(const Method* method) {
    return method && method->kind == MethodKind::Declared ? method->owner->module->image->pdb() : nullptr;
}

std::string lineFor(const TraceEntry& entry) {
    if (!entry.method) return "--- End of stack trace from previous location ---";
    Method* written = writtenMethodOf(entry.method);
    std::string line = "   at " + traceNameOf(written);
    if (written != entry.method && findField(entry.method->owner, "<>2__current")) line += "+MoveNext()";
    if (const SequencePoint* statement = statementAt(entry))
        line += fmt::format(" in {}:line {}", fileOf(entry.method, *statement), statement->line);
    return line;
}

} // namespace

const SequencePoint* statementAt(const TraceEntry& entry) {
    const Pdb* pdb = pdbOf(entry.method);
    return pdb ? pdb->method(entry.method->row).statementAt(static_cast<std::uint32_t>(entry.ilOffset)) : nullptr;
}

const std::string& fileOf(const Method* method, const SequencePoint& statement) {
    return pdbOf(method)->documents()[statement.document];
}

Method* writtenMethodOf(Method* method) {
    const Pdb* pdb = pdbOf(method);
    const std::uint32_t kickoff = pdb ? pdb->method(method->row).kickoff : 0;
    return kickoff == 0 ? method : resolveMethod(*method->owner->module, {Table::MethodDef, kickoff}, {});
}

const CodeSite& Code::siteAt(const std::byte* address) const {
    const auto offset = static_cast<std::uint32_t>(address - instructions());
    const auto following = std::ranges::lower_bound(sites, offset, {}, &CodeSite::offset);
    return following == sites.begin() ? sites.front() : following[-1];
}

void appendToTrace(std::vector<TraceEntry>& trace, const Code& code, ir::Site site) {
    while (trace.size() < kMaxTraceEntries) {
        trace.push_back({code.frames[site.frame].method, site.ilOffset});
        if (site.frame == 0) return;
        site = code.frames[site.frame].caller;
    }
}

std::string formatTrace(std::span<const TraceEntry> trace) {
    std::string text;
    for (std::size_t i = 0; i < trace.size();) {
        Method* method = trace[i].method;
        const std::size_t first = i;
        while (i < trace.size() && trace[i].method == method) ++i;
        if (method && isHidden(method)) continue;
        // The part of a full trace that is kept is mostly one runaway recursion.
        const bool isCutShort = i == kMaxTraceEntries && i - first > 1;
        for (const TraceEntry& entry : trace.subspan(first, isCutShort ? 1 : i - first)) text += lineFor(entry) + '\n';
        if (isCutShort) text += fmt::format("   (the line above repeats {} or more times)\n", i - first - 1);
    }
    if (!text.empty()) text.pop_back();
    return text;
}

std::vector<TraceEntry> liveFrames(Domain& domain, std::size_t limit) {
    std::vector<TraceEntry> trace;
    const std::byte* address = domain.ip;
    for (std::byte* frame = domain.frame; frame && trace.size() < limit; frame = headerOf(frame).caller) {
        const Code& code = *headerOf(frame).code;
        if (code.method) appendToTrace(trace, code, code.siteAt(address).site);
        address = headerOf(frame).returnAddress;
    }
    return trace;
}

std::string currentTrace(Domain& domain) {
    try {
        return formatTrace(liveFrames(domain));
    } catch (const Failure&) {
        return "   (no trace)"; // Naming a method can itself need stack, memory or a missing assembly.
    }
}

std::span<const TraceEntry> traceOf(Object* exception) {
    auto* array = readAs<Object*>(traceFieldOf(exception));
    if (!array) return {};
    return {elementsOf<const TraceEntry>(array).data(), lengthOf(array) / kWordsPerEntry};
}

void setTrace(Domain& domain, Object* exception, std::span<const TraceEntry> trace) {
    Type* type = complete(domain.types.arrayOf(domain.types.primitive(ElementType::I8)));
    Object* array = domain.heap.allocateArray(type, static_cast<std::uint32_t>(trace.size() * kWordsPerEntry));
    std::ranges::copy(trace, elementsOf<TraceEntry>(array).data());
    domain.heap.store(traceFieldOf(exception), array);
}

} // namespace codicil::vm
