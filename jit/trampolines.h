#pragma once

#include "binding/trampoline_factory.h"

#include <memory>

namespace codicil::jit {

/// A factory for scalar shapes on System V x86-64. It is never null: on another target it declines
/// every shape. It maps no memory before its first trampoline.
std::unique_ptr<binding::TrampolineFactory> makeTrampolineFactory();

} // namespace codicil::jit
