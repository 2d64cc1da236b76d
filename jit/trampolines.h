#pragma once

#include "binding/trampoline_factory.h"

#include <memory>

namespace codicil::jit {

/// A factory for System V x86-64 and for AArch64 Linux. It is never null: on another target it declines
/// every shape. It maps no memory before its first trampoline.
std::unique_ptr<binding::TrampolineFactory> makeTrampolineFactory();

} // namespace codicil::jit
