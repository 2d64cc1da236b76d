#pragma once

#include "binding/binding.h"
#include "binding/shape.h"

#include <cstddef>

namespace codicil::binding {

/// Makes machine code that moves slots into the registers of a C++ call. Use the factory from one
/// thread at a time. Its trampolines run on any thread, and are freed with it.
class TrampolineFactory {
public:
    virtual ~TrampolineFactory() = default;

    /// The trampoline for every function of this shape; its `target` is the function's address.
    /// Null if the factory cannot serve the shape, or cannot get executable memory.
    virtual SharedCall trampolineFor(const Shape& shape) = 0;

    [[nodiscard]] virtual std::size_t trampolineCount() const = 0;
};

} // namespace codicil::binding
