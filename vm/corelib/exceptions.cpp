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

/// Fills a StackFrameHelper from an exception's trace, or else from the stack.
void captureFrames(Domain& domain, Object* helper, bool needsFiles, Object* exception) {
    std::vector<TraceEntry> frames =
        exception ? std::vector(traceOf(exception).begin(), traceOf(exception).end()) : liveFrames(domain);
    std::erase_if(frames,
                  [](const TraceEntry& frame) { return !frame.method || frame.method->kind != MethodKind::Declared; });
    const auto newColumn = [&](std::string_view name) {
        Object* array = newArray(domain, typeOf(requireField(helper->type, name)), std::ssize(frames));
        setReference(domain, helper, name, array);
        return array;
    };
    newColumn("rgiOffset");
    Object *files = newColumn("rgFilename"), *lines = newColumn("rgiLineNumber"),
           *columns = newColumn("rgiColumnNumber");
    for (std::size_t i = 0; needsFiles && i < frames.size(); ++i) {
        const SequencePoint* statement = statementAt(frames[i]);
        if (!statement) continue;
        domain.heap.store(&elementsOf<Object*>(files)[i], stringFromUtf8(domain, fileOf(frames[i].method, *statement)));
        elementsOf<U32>(lines)[i] = statement->line;
        elementsOf<U32>(columns)[i] = statement->column;
    }
    std::ranges::transform(frames, elementsOf<Method*>(newColumn("rgMethodHandle")).begin(), &TraceEntry::method);
    std::ranges::transform(frames, elementsOf<U32>(newColumn("rgiILOffset")).begin(), &TraceEntry::ilOffset);
    fieldOf<I32>(helper, "iFrameCount") = static_cast<I32>(frames.size());
}

} // namespace

void addExceptionSeams(SeamTable& table) {
    table.in("System.Exception")
        .constant("bool IsImmutableAgileException(System.Exception)")
        .add("void PrepareForForeignExceptionRaise()", [](Domain& domain) { domain.keepsNextTrace = true; })
        .add("string GetStackTrace()",
             [](Domain& domain, Object* exception) { return stringFromUtf8(domain, formatTrace(traceOf(exception))); });
    table.in("System.Diagnostics.StackFrameHelper")
        .add<captureFrames>("void InitializeSourceInfo(bool,System.Exception)");
    table
        .entryPoints()
        // A trace is never changed once it is made.
        .add("ExceptionNative_GetFrozenStackTrace",
             [](Variable exception, Variable trace) { trace = fieldOf<Object*>(exception, "_stackTrace"); })
        .add("ExceptionNative_GetMethodFromStackTrace",
             [](Domain& domain, Variable trace, Variable method) {
                 method = domain.environment->methodObject(elementsOf<TraceEntry>(trace)[0].method);
             })
        .add("GetTypeLoadExceptionMessage",
             [](Domain& domain, I32, Variable format) {
                 format = stringFromUtf8(domain, "Could not load type '{0}' from assembly '{1}'.");
             })
        .add("GetFileLoadExceptionMessage",
             [](Domain& domain, I32, Variable format) {
                 format = stringFromUtf8(domain, "Could not load file or assembly '{0}'. {1}");
             })
        .add("FileLoadException_GetMessageForHR",
             [](Domain& domain, U32 code, Variable message) {
                 constexpr U32 kFileNotFound = 0x80070002;
                 message = stringFromUtf8(domain, code == kFileNotFound ? "The system cannot find the file specified.\n"
                                                                        : fmt::format("({:#010X})", code));
             })
        .add<getNativeMessage>("ExceptionNative_GetMessageFromNativeResources");
}

} // namespace codicil::vm::corelib
