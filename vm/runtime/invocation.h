#pragma once

#include "vm/runtime/domain.h"

namespace codicil::vm {

/// A script exception on its way out of C++ code that a script called. Nothing allocates while it is in flight.
struct Thrown {
    Object* exception;
};

/// One call from C++ into script code. For its lifetime a boundary frame is on the stack, which stops both passes of
/// the unwinder and keeps the arguments and the result alive.
class Invocation {
public:
    /// `resultSize` matters only for a struct.
    Invocation(Domain& domain, std::uint32_t argumentsSize, std::uint32_t resultSize = 0);
    ~Invocation();
    Invocation(const Invocation&) = delete;
    Invocation& operator=(const Invocation&) = delete;

    /// Laid out as argumentOffsets() says.
    [[nodiscard]] std::byte* arguments() const { return boundary_ + code_.windowOffset; }
    /// For a method that takes no struct.
    [[nodiscard]] StackData& argument(std::size_t index) const {
        return reinterpret_cast<StackData*>(arguments())[index];
    }
    [[nodiscard]] StackData& result() const { return reinterpret_cast<StackData*>(boundary_)[1]; }

    /// Returns the exception that ended the call, or null. A Failure passes through, and gains a trace.
    [[nodiscard]] Object* tryRun(Method* method);
    /// Starts `code` at `offset` in a fresh frame.
    [[nodiscard]] Object* tryRun(const Code* code, std::uint32_t offset);
    /// Throws Thrown for an exception.
    void run(Method* method);

private:
    Domain& domain_;
    Code code_;
    std::byte* boundary_;
};

/// Where the unwinder leaves an exception that reaches a boundary frame.
inline Object*& uncaughtExceptionAt(std::byte* boundary) { return reinterpret_cast<StackData*>(boundary)->refValue; }

/// Stands for the exception while an abort unwinds.
inline Object* abortMarker() { return reinterpret_cast<Object*>(alignof(Object)); }

/// Calls a method with the values at `arguments`, of which a byref parameter takes the address itself. `self` is what
/// the method takes as `this`, if anything. Returns the result boxed, a byref having been followed. Throws Thrown.
Object* invokeIndirectly(Domain& domain, Method* method, void* self, std::span<void* const> arguments);

/// Calls a method whose arguments are scalars and references, and returns its result slot. Throws Thrown.
template <class... Arguments>
StackData invoke(Domain& domain, Method* method, Arguments... arguments) {
    Invocation invocation(domain, sizeof...(Arguments) * sizeof(StackData));
    [[maybe_unused]] std::size_t index = 0;
    (writeAs(&invocation.argument(index++), arguments), ...);
    invocation.run(method);
    return invocation.result();
}

} // namespace codicil::vm
