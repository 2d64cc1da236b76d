# Other targets have no trampolines to test.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    codicil_gtest(jit_test SOURCES trampolines_test.cpp LIBRARIES codicil_jit)
    # Lets a test stand in for a system that refuses executable memory.
    target_link_options(jit_test PRIVATE LINKER:--wrap=mprotect)
endif()

codicil_compile_csharp(OUTPUT Hot.dll SOURCES hot.cs LIBRARY)
codicil_gtest(compiler_test SOURCES compiler_test.cpp "${CMAKE_CURRENT_BINARY_DIR}/Hot.dll" LIBRARIES codicil::codicil
    LABELS jit)
target_compile_definitions(compiler_test PRIVATE HOT="${CMAKE_CURRENT_BINARY_DIR}/Hot.dll")
target_compile_options(compiler_test PRIVATE -O0)
target_link_options(compiler_test PRIVATE LINKER:--wrap=mprotect)
