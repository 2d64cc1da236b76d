#pragma once

#include "vm/interp/opcodes.h"
#include "vm/runtime/domain.h"

namespace codicil::vm::interp {

/// The checked build's shadow of the stack. Instructions never test a tag, so this keeps one beside every slot, from
/// the opcode table alone, and aborts when an instruction reads a slot that is unwritten or holds another type, or
/// reaches outside its frame or its code.
class Checker {
public:
    explicit Checker(Domain& domain) : domain_(domain) {}

    void checkNextInstruction();

private:
    /// A Tag plus one. Any stands for bytes that were written as plain memory.
    using Shadow = std::uint8_t;

    [[nodiscard]] Shadow* shadowOf(const std::byte* address) const;
    void noteTransfer(const Code& code);
    Shadow read(const Code& code, std::uint32_t offset, Tag tag) const;
    void write(const Code& code, std::uint32_t offset, Shadow shadow) const;
    [[noreturn]] void report(const Code& code, std::string_view problem) const;

    Domain& domain_;
    const std::byte* lastFrame_ = nullptr;
    const Code* lastCode_ = nullptr;
    bool lastWasCall_ = false;
    bool lastWasMachineCode_ = false;
};

} // namespace codicil::vm::interp
