#include "vm/corelib/managed.h"
#include "vm/runtime/stack_trace.h"

namespace codicil::vm::corelib {
namespace {

void getNativeMessage(Domain& domain, I32 kind, Variable message) {
    constexpr std::string_view kMessages[] = {"", "Thread was being aborted.",
                                              "Thread was interrupted from a waiting state.",
                                              "Insufficient memory to continue the execution of the program."};
    message = stringFromUtf8(domain, kMessages[kind]);
}

} // namespace

void addExceptionSeams(SeamTable& table) {
    table.in("System.Exception")
        .constant("bool IsImmutableAgileException(System.Exception)")
        .add("void PrepareForForeignExceptionRaise()", [](Domain& domain) { domain.keepsNextTrace = true; })
        .add("string GetStackTrace()",
             [](Domain& domain, Object* exception) { return stringFromUtf8(domain, formatTrace(traceOf(exception))); });
    table.in("System.Environment").add("string get_StackTrace()", [](Domain& domain) {
        return stringFromUtf8(domain, currentTrace(domain));
    });
    table
        .entryPoints()
        // A trace is never changed once it is made.
        .add("ExceptionNative_GetFrozenStackTrace",
             [](Variable exception, Variable trace) { trace = fieldOf<Object*>(exception, "_stackTrace"); })
        .add("ExceptionNative_GetMethodFromStackTrace",
             [](Domain& domain, Variable trace, Variable method) {
                 method = domain.environment->methodObject(elementsOf<TraceEntry>(trace)[0].method);
             })
        .add<getNativeMessage>("ExceptionNative_GetMessageFromNativeResources");
}

} // namespace codicil::vm::corelib
