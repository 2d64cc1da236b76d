file(GLOB compiler_sources CONFIGURE_DEPENDS compiler/*.cpp x86_64/*.cpp)
codicil_library(codicil_jit aarch64.cpp code_pages.cpp method_compiler.cpp trampoline_emitter.cpp trampolines.cpp
    unwind_record.cpp x86_64.cpp ${compiler_sources})
target_link_libraries(codicil_jit PUBLIC codicil_binding PRIVATE codicil_vm asmjit::asmjit)
target_compile_options(codicil_jit PRIVATE -fno-strict-aliasing)
target_precompile_headers(codicil_jit PRIVATE <asmjit/x86.h> "${PROJECT_SOURCE_DIR}/vm/runtime/domain.h")
