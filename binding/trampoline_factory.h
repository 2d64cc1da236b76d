#pragma once

#include "binding/shape.h"

namespace codicil::binding {

/// How an interpreter encodes its call to a binding, and where it keeps its registers. A handler is a function of the
/// instruction, the frame, the machine and a countdown, and ends by jumping to the handler of the next instruction.
struct InstructionLayout {
    static constexpr std::size_t kMostPieces = 5;

    // Offsets in the instruction. Its operands are 32-bit offsets in the frame, but for the Binding's address.
    std::int32_t resultOperand;
    std::int32_t windowOperand;
    std::int32_t bindingOperand;
    /// The last slots, up to kMostPieces, are not in the window. A piece each says where they lie, and ends the
    /// instruction.
    std::int32_t firstPiece;
    std::int32_t pieceSize;

    // Offsets in the machine, which must be up to date during the call.
    std::int32_t instructionField;
    std::int32_t frameField;
    std::int32_t countdownField;
    std::int32_t raisedField; ///< A bool.

    std::int32_t keyField; ///< In the stand-in for a host object.

    const void* slowHandler;   ///< Runs the instruction instead, if a handle is null or fails its check.
    const void* raisedHandler; ///< Takes over, at the next instruction, if the call has raised.
    bool returnsToLoop;        ///< Return, rather than jump to the next handler.
};

/// Makes machine code that moves slots into the registers of a C++ call. Any thread may use it. Each function returns
/// null if it cannot serve the shape, or cannot get executable memory. The code is freed with the factory.
class TrampolineFactory {
public:
    virtual ~TrampolineFactory() = default;

    /// The trampoline for every function of this shape.
    virtual SharedCall trampolineFor(const Shape& shape) = 0;
    /// The same as a handler, which reads operands where they lie and writes no tags. For one shape, every call must
    /// give the same layout.
    virtual void* handlerFor(const Shape& shape, const InstructionLayout& layout) = 0;

    /// The number of shapes.
    [[nodiscard]] virtual std::size_t trampolineCount() const = 0;
};

} // namespace codicil::binding
