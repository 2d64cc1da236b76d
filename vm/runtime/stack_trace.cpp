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

} // namespace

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
        const std::string line =
            method ? "   at " + traceNameOf(method) : "--- End of stack trace from previous location ---";
        // The part of a full trace that is kept is mostly one runaway recursion.
        const bool isCutShort = i == kMaxTraceEntries && i - first > 1;
        for (std::size_t count = isCutShort ? 1 : i - first; count > 0; --count) text += line + '\n';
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
