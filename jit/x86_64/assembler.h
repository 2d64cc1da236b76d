// The registers that have a fixed job, and an assembler that knows where its code will lie.
#pragma once

#include "jit/x86_64/target.h"

#include <asmjit/x86.h>

namespace codicil::jit::x86_64 {

namespace x86 = asmjit::x86;
using asmjit::Label;
using x86::Gp, x86::Mem, x86::Xmm, x86::rax, x86::rdx, x86::eax, x86::edx;

// rax and rdx are scratch, as are the last two xmm registers.
inline constexpr auto kFrame = x86::r14, kCountdown = x86::r15, kSession = x86::rbp;
inline constexpr auto kScratchFloat = x86::xmm15, kSecondScratchFloat = x86::xmm14;

inline constexpr RegisterId kFirstFloat = 16;
inline constexpr std::array<RegisterId, 7> kVolatileIntegers{1, 6, 7, 8, 9, 10, 11}; // rcx, rsi, rdi, r8 to r11
inline constexpr std::array<RegisterId, kRegisterSlots> kIntegerArguments{7, 6, 1, 8, 9, 10};
inline constexpr std::size_t kFloatCount = 14;

// The session's frame, below the five registers that it saves.
inline constexpr int kSessionLimit = -48;     ///< No script frame may end past this address.
inline constexpr int kSessionArguments = -72; ///< Three words, for a slow path.

/// The field `offset` bytes into the header of the frame that starts `window` bytes into this one.
inline Mem headerField(std::size_t offset, std::uint32_t window = 0) {
    return x86::qword_ptr(kFrame, static_cast<I32>(window + offset - sizeof(vm::FrameHeader)));
}

template <class Owner, class Field>
I32 offsetIn(const Owner& owner, const Field& field) {
    return static_cast<I32>(reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&owner));
}

class Assembler : public x86::Assembler, asmjit::ErrorHandler {
public:
    Assembler(CodeSpace& space, bool keepsListing);

    [[nodiscard]] const std::byte* here() const { return origin_ + offset(); }
    [[nodiscard]] const std::byte* addressOf(const Label& label) const { return origin_ + holder_.labelOffset(label); }
    [[nodiscard]] std::string_view listing() const { return {logger_.data(), logger_.dataSize()}; }

    /// Copies the code into its space. Returns false if that fails, or if any instruction could not be encoded.
    bool install();

private:
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

    CodeSpace& space_;
    const std::byte* origin_;
    asmjit::StringLogger logger_;
    asmjit::CodeHolder holder_;
    bool hasFailed_ = false;
};

} // namespace codicil::jit::x86_64
