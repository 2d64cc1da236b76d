#include "vm/runtime/unwinder.h"

#include "vm/runtime/exceptions.h"
#include "vm/runtime/invocation.h"
#include "vm/runtime/stack_trace.h"
#include "vm/types/casts.h"

#include <utility>

namespace codicil::vm {
namespace {

using ir::HandlerState;
using Kind = ir::Region::Kind;

/// A filter gets a frame of its own above the thrower's, and reaches its method's variables through `frame`.
bool filterAccepts(Domain& domain, std::byte* frame, const CodeRegion& region, Object* exception) {
    Invocation invocation(domain, region.state + alignUp(sizeof(HandlerState), sizeof(StackData)));
    writeAs(invocation.arguments() + region.state, HandlerState{exception, frame, 0});
    return !invocation.tryRun(headerOf(frame).code, region.filter) && invocation.result().primitive.int32 != 0;
}

HandlerState findHandler(Domain& domain, Object* exception, ThrowKind kind) {
    const bool isException = derivesFrom(exception->type, domain.types.core("System.Exception"));
    const bool isForeign = std::exchange(domain.keepsNextTrace, false);
    std::vector<TraceEntry> trace;
    if (isException && (kind != ThrowKind::Fresh || isForeign))
        trace.assign(traceOf(exception).begin(), traceOf(exception).end());
    if (isForeign && !trace.empty() && trace.size() < kMaxTraceEntries) trace.push_back({nullptr, 0});
    std::optional<std::size_t> published;
    const auto publishTrace = [&] {
        if (isException && published != trace.size()) setTrace(domain, exception, trace);
        published = trace.size();
    };

    std::byte* frame = domain.frame;
    const auto search = [&]() -> std::uint32_t {
        for (const std::byte* address = domain.ip; headerOf(frame).code->method; frame = headerOf(frame).caller) {
            const Code& code = *headerOf(frame).code;
            const CodeSite& site = code.siteAt(address);
            if (kind != ThrowKind::Rethrow || frame != domain.frame) appendToTrace(trace, code, site.site);
            for (std::uint32_t index = site.region; index != kNoRegion; index = code.regions[index].parent) {
                const CodeRegion& region = code.regions[index];
                --domain.countdown;
                if (region.kind == Kind::Catch && isAssignable(exception->type, region.catchType)) return index;
                if (region.kind != Kind::Filter) continue;
                publishTrace();
                if (filterAccepts(domain, frame, region, exception)) return index;
            }
            address = headerOf(frame).returnAddress;
            --domain.countdown;
        }
        return kNoRegion;
    };
    const std::uint32_t index = search();
    publishTrace();
    return {exception, frame, index};
}

bool cleansUpForAbort(const Domain& domain, const Module& module) {
    // .NET runs no finally block when a program ends itself.
    const bool isExit = domain.abort->kind == FailureKind::Exit || domain.abort->kind == FailureKind::Fatal;
    return !domain.isPoisoned && (isExit ? module.isFramework : module.isTrusted);
}

void unwind(Domain& domain, const HandlerState& target, std::uint32_t index) {
    for (std::byte*& frame = domain.frame; headerOf(frame).code->method;) {
        const FrameHeader& header = headerOf(frame);
        if (target.exception == abortMarker() && !cleansUpForAbort(domain, *header.code->method->owner->module))
            index = kNoRegion;
        for (; index != kNoRegion; index = header.code->regions[index].parent) {
            const CodeRegion& region = header.code->regions[index];
            if (region.kind != Kind::Cleanup && (frame != target.frame || index != target.catchIndex)) continue;
            writeAs(frame + region.state, target);
            domain.ip = header.code->instructions() + region.handler;
            return;
        }
        frame = header.caller;
        if (const Code& code = *headerOf(frame).code; code.method) index = code.siteAt(header.returnAddress).region;
    }
    uncaughtExceptionAt(domain.frame) = target.exception;
    domain.ip = nullptr;
}

} // namespace

void raiseException(Domain& domain, Object* exception, ThrowKind kind) {
    if (!exception) exception = newException(domain, Fault::NullReference);
    // A catch that jumps back to its own throw has no other poll.
    if (--domain.countdown < 0) domain.poll();
    const HandlerState target = findHandler(domain, exception, kind);
    for (Observer* observer : domain.observers)
        observer->threw(exception, kind == ThrowKind::Fresh, target.catchIndex == kNoRegion ? target.frame : nullptr);
    unwind(domain, target, headerOf(domain.frame).code->siteAt(domain.ip).region);
}

void raiseFault(Domain& domain, Fault fault) { raiseException(domain, newException(domain, fault), ThrowKind::Fresh); }

void unwindForAbort(Domain& domain, const Failure& failure) {
    domain.scheduleAbort(failure);
    if (domain.abort->trace.empty()) domain.abort->trace = currentTrace(domain);
    const Code& code = *headerOf(domain.frame).code;
    unwind(domain, {abortMarker(), nullptr, kNoRegion}, code.method ? code.siteAt(domain.ip).region : kNoRegion);
}

void resumeUnwinding(Domain& domain, std::uint32_t region) {
    const CodeRegion& finished = headerOf(domain.frame).code->regions[region];
    unwind(domain, readAs<HandlerState>(domain.frame + finished.state), finished.parent);
}

} // namespace codicil::vm
