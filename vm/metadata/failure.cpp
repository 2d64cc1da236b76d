#include "vm/metadata/failure.h"

#include "vm/platform/platform.h"

namespace codicil::vm {

void throwFailure(FailureKind kind, fmt::string_view format, fmt::format_args arguments) {
    throw Failure{kind, fmt::vformat(format, arguments)};
}

void checkNativeStack() {
    if (nativeStackIsLow()) fail(FailureKind::StackOverflow, "stack overflow: the host thread's stack is exhausted");
}

} // namespace codicil::vm
