#pragma once

#include "vm/runtime/domain.h"

namespace codicil::jit {

struct CompilerOptions {
    /// Appends each method's address and name to /tmp/perf-PID.map, where Linux `perf` looks for them.
    bool writesPerfMap = false;
    /// How many registers of each kind may hold values. Tests lower it.
    std::size_t maxRegisters = SIZE_MAX;
};

/// Null unless the processor is an x86-64. It maps no memory before its first method, and declines every method if it
/// is refused executable memory then, or if the processor lacks AVX, FMA or BMI2.
std::unique_ptr<vm::MethodCompiler> makeMethodCompiler(vm::Domain& domain, const CompilerOptions& options);

} // namespace codicil::jit
