codicil_library(codicil_jit trampolines.cpp unwind_record.cpp)
target_link_libraries(codicil_jit PUBLIC codicil_binding PRIVATE asmjit::asmjit)
