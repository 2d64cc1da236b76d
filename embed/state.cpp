#include "embed/state.h"

#include "embed/bridge.h"
#include "embed/root.h"
#include "vm/corelib/core_library.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/stack_trace.h"
#include "vm/runtime/strings.h"
#include "vm/types/casts.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::embed {
namespace {

static_assert(static_cast<int>(ErrorKind::Misuse) == static_cast<int>(vm::FailureKind::Misuse),
              "the two lists begin alike");

Error errorFrom(const vm::Failure& failure) {
    return {static_cast<ErrorKind>(failure.kind), failure.message, failure.trace};
}

// Not inlined, so that all of its variables lie below the caller's mark of the native stack.
[[gnu::noinline]] std::optional<Error> run(vm::Domain& domain, void (*body)(vm::Domain&, const void*),
                                           const void* context, bool isNested) {
    try {
        Object* exception = nullptr;
        try {
            body(domain, context);
        } catch (const vm::Thrown& thrown) {
            exception = thrown.exception;
        }
        // Trusted code may have come to an end within its grace.
        if (domain.abort) throw vm::Failure(*domain.abort);
        return exception ? std::optional(embed::errorFrom(domain, exception)) : std::nullopt;
    } catch (const vm::Failure& failure) {
        Error error = errorFrom(domain.abort.value_or(failure));
        // The script that called the host must end too, even if the host ignores the error.
        if (isNested && !domain.abort.value_or(failure).isPermanent()) domain.raiseFailure(failure);
        else domain.abort.reset();
        if (domain.isPoisoned) error.message += "; the domain is now poisoned, as that was inside trusted code";
        return error;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (...) {
        return currentError();
    }
}

/// The VM keeps its own limits by checks that leave it in order. The system's can strike halfway through anything.
std::optional<Error> runOrPoison(vm::Domain& domain, void (*body)(vm::Domain&, const void*), const void* context,
                                 bool isNested) try {
    return run(domain, body, context, isNested);
} catch (const std::bad_alloc&) {
    domain.isPoisoned = true;
    if (isNested) domain.raiseFailure({vm::FailureKind::OutOfMemory, "out of memory"});
    return currentError();
}

/// What the calling host function has raised waits until that function returns.
std::optional<Error> reenter(vm::Domain& domain, void (*body)(vm::Domain&, const void*), const void* context) {
    if (domain.pendingFailure) return errorFrom(*domain.pendingFailure);
    std::shared_ptr<const Error> raised = std::exchange(domain.pendingError, nullptr);
    domain.hasRaised = false;
    std::optional<Error> error = runOrPoison(domain, body, context, true);
    domain.pendingError = std::move(raised);
    domain.hasRaised = domain.pendingError || domain.pendingFailure;
    return error;
}

std::optional<Error> refusalToEnter(const DomainState& state) {
    if (state.isClosed) return Error{ErrorKind::Misuse, "the domain has been destroyed"};
    if (!state.domain->isPoisoned) return std::nullopt;
    return Error{ErrorKind::Poisoned, "the domain is poisoned: an earlier call had to be ended inside trusted code"};
}

} // namespace

DomainState::DomainState(std::shared_ptr<RuntimeState> shared) : runtime(std::move(shared)) {}
DomainState::~DomainState() = default;

void DomainState::close() {
    isClosed = true;
    if (isBusy()) return;
    // In this order, as each needs those after it. A binding may hold a Callback, and so the runtime must go too.
    tools.clear();
    bridge.reset();
    domain.reset();
    warn = nullptr;
    runtime.reset();
}

std::optional<Error> DomainState::refusalBetweenCalls(std::string_view act) const {
    if (isBusy()) return Error{ErrorKind::Misuse, fmt::format("cannot {} inside one of the domain's own calls", act)};
    return refusalToEnter(*this);
}

void DomainState::addFolderOf(const std::filesystem::path& file) {
    if (const auto folder = absolute(file).parent_path(); std::ranges::count(folders, folder) == 0)
        folders.push_back(folder);
}

std::shared_ptr<Link> DomainState::linkTo(Link::Kind kind, const void* record) {
    auto entry = links.find(record);
    if (entry == links.end()) entry = links.emplace(record, std::weak_ptr<Link>());
    std::shared_ptr<Link> link = entry->second.lock();
    if (!link) entry->second = link = std::make_shared<Link>(Link{kind, generation, record});
    return link;
}

void DomainState::failUnlinked(Generation generation) {
    if (generation == kNoGeneration)
        vm::fail(vm::FailureKind::Missing, "a reload has removed what this handle refers to");
    vm::fail(vm::FailureKind::Misuse, "this handle cannot be used until the reload has ended");
}

Error currentErrorFromCreating() {
    try {
        throw;
    } catch (const std::system_error& error) {
        return {ErrorKind::OutOfMemory,
                fmt::format("cannot reserve the domain's heap and stack: {}", error.code().message())};
    } catch (...) {
        return currentError();
    }
}

Error currentError() {
    try {
        throw;
    } catch (const vm::Failure& failure) {
        return errorFrom(failure);
    } catch (const Error& error) {
        return error;
    } catch (const vm::Thrown&) {
        return {ErrorKind::Fatal, "the class library threw an exception that could not be read"};
    } catch (const std::bad_alloc&) {
        return {ErrorKind::OutOfMemory, "out of memory"};
    } catch (const std::exception& error) {
        return {ErrorKind::Fatal, error.what()};
    } catch (...) {
        return {ErrorKind::Fatal, "a callback of the host threw a C++ exception"};
    }
}

Error errorFrom(vm::Domain& domain, Object* exception) {
    Error error{ErrorKind::Exception, "", "", vm::nameOf(exception->type), Root::of(bridgeOf(domain), exception)};
    vm::Type* base = domain.types.core("System.Exception");
    if (!vm::isAssignable(exception->type, base)) return error;
    error.trace = vm::formatTrace(vm::traceOf(exception));
    try {
        vm::Method* getMessage = vm::findVirtualEntry(domain, exception->type, vm::requireMethod(base, "get_Message"));
        error.message = vm::utf8Of(vm::invoke(domain, getMessage, exception).refValue);
    } catch (const vm::Thrown&) {
        error.message = "(its Message threw too)";
    }
    const std::string text = vm::describeException(domain, exception);
    const std::string head = fmt::format("{}: {}\n", error.exceptionType, error.message);
    if (text.starts_with(head)) error.trace = text.substr(head.size());
    return error;
}

std::optional<Error> enter(DomainState& state, void (*body)(vm::Domain&, const void*), const void* context) {
    if (state.isClosed || state.domain->isPoisoned) return refusalToEnter(state);
    // The call may destroy every handle to the domain.
    const std::shared_ptr<DomainState> keepAlive = state.shared_from_this();
    vm::Domain& domain = *state.domain;
    std::optional<Error> error;
    if (++state.depth > 1) {
        error = reenter(domain, body, context);
    } else {
        domain.nativeStackTop = __builtin_frame_address(0);
        const std::int64_t startTime = state.measuresTime ? vm::monotonicNanoseconds() : 0;
        for (const auto& tool : state.tools) tool->callBegins();
        domain.beginCall();
        Root::freeDropped(state);
        error = runOrPoison(domain, body, context, false);
        if (error && error->kind != ErrorKind::Exception && domain.seams) vm::corelib::libraryOf(domain).pump.exitAll();
        state.bridge->standIns.sweep();
        domain.budget.settle(domain.countdown);
        ++state.usage.calls;
        state.usage.fuel += domain.budget.spent();
        if (state.measuresTime) state.usage.time += std::chrono::nanoseconds(vm::monotonicNanoseconds() - startTime);
        for (const auto& tool : state.tools) tool->callEnds();
        if (error && (domain.abort || error->kind == ErrorKind::OutOfMemory)) {
            // The next call's frames would else keep alive what this one was hoarding.
            domain.stack.discard(0, domain.stack.size());
            vm::clearDeadNativeStack();
        }
        domain.nativeStackTop = nullptr;
        domain.pendingFailure.reset();
        domain.pendingError.reset();
        domain.hasRaised = false;
    }
    --state.depth;
    if (state.isClosed) state.close();
    return error;
}

} // namespace codicil::embed
