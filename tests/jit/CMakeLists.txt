# Other targets have no trampolines to test.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    codicil_gtest(jit_test SOURCES trampolines_test.cpp LIBRARIES codicil_jit)
    # Lets a test stand in for a system that refuses executable memory.
    target_link_options(jit_test PRIVATE LINKER:--wrap=mprotect)
endif()
