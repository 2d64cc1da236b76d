#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace codicil::jit {

/// Lets C++ exceptions pass through one emitted function for as long as the record lives. The function
/// must begin with `push rbp; mov rbp, rsp`, or with `stp x29, x30, [sp, -16]!; mov x29, sp`, keep that
/// frame during its calls, and change no other callee-saved register.
class UnwindRecord {
public:
    enum class Frame : std::uint8_t {
        Plain,
        /// Instead, for a range of x86-64 code: at every call, rbp is such a frame with rbx and r12 to r15 pushed below
        /// it.
        Session,
    };

    UnwindRecord(const void* code, std::size_t size, Frame frame = Frame::Plain);
    ~UnwindRecord();

    // The unwinder keeps the record's address.
    UnwindRecord(const UnwindRecord&) = delete;
    UnwindRecord& operator=(const UnwindRecord&) = delete;

private:
    /// An .eh_frame section: one CIE, one FDE and the terminator.
    alignas(8) std::array<std::uint8_t, 72> section_{};
};

} // namespace codicil::jit
