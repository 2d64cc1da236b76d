# Where the libraries cannot go into a shared library, the linker would only say "recompile with -fPIC". This has CMake
# refuse such a target first. It can print no message of ours at that stage, so the advice is a missing target's name.
if(NOT CODICIL_FOR_SHARED_LIBRARY AND
        NOT (CMAKE_POSITION_INDEPENDENT_CODE AND (asmjit_is_position_independent OR NOT CODICIL_JIT)))
    set(advice codicil::for_a_shared_library_configure_Codicil_with_CODICIL_FOR_SHARED_LIBRARY_ON)
    foreach(type SHARED_LIBRARY MODULE_LIBRARY)
        target_link_libraries(codicil_embed INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,${type}>:${advice}>")
    endforeach()
endif()
