codicil_library(codicil_jit aarch64.cpp code_pages.cpp trampoline_emitter.cpp trampolines.cpp
    unwind_record.cpp x86_64.cpp)
target_link_libraries(codicil_jit PUBLIC codicil_binding PRIVATE asmjit::asmjit)
