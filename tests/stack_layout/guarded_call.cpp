#include "tests/stack_layout/subject.h"

/// Fills the callee-saved registers, calls `function`, and returns the bits of them that have changed.
extern "C" std::uint64_t codicilGuardedCall(const void* a, const void* b, std::intptr_t c, std::intptr_t d,
                                            const void* function);

#if defined(__x86_64__)
asm(R"(
    .pushsection .text
codicilGuardedCall:
    .set value, 0x51A7E000
    .irp register, rbx, rbp, r12, r13, r14, r15
    push %\register
    mov $value, %\register
    .set value, value + 1
    .endr
    push %rax
    call *%r8
    pop %rax
    xor %eax, %eax
    .irp register, r15, r14, r13, r12, rbp, rbx
    .set value, value - 1
    xor $value, %\register
    or %\register, %rax
    pop %\register
    .endr
    ret
    .popsection
)");
#elif defined(__aarch64__)
asm(R"(
    .pushsection .text
codicilGuardedCall:
    str x30, [sp, -16]!
    .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    str x\number, [sp, -16]!
    mov x\number, 1000 + \number
    .endr
    blr x4
    mov x0, 0
    .irp number, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19
    sub x1, x\number, 1000 + \number
    orr x0, x0, x1
    ldr x\number, [sp], 16
    .endr
    ldr x30, [sp], 16
    ret
    .popsection
)");
#else
// There are no trampolines here, and so only the compiler's own code to check.
std::uint64_t codicilGuardedCall(const void* a, const void* b, std::intptr_t c, std::intptr_t d, const void* function) {
    reinterpret_cast<void (*)(const void*, const void*, std::intptr_t, std::intptr_t)>(const_cast<void*>(function))(
        a, b, c, d);
    return 0;
}
#endif

bool codicil::stack_layout::keepsRegisters(const void* function, const void* a, const void* b, std::intptr_t c,
                                           std::intptr_t d) {
    return codicilGuardedCall(a, b, c, d, function) == 0;
}
