# Each example is also a project of its own, and so uses none of this build's helpers.
add_compile_options(-Wall -Wextra -Werror)
# They take longer to optimise than to test.
add_compile_options(-O0)

add_subdirectory(embed)
# To keep `./dev test` short. The linter's configuration needs the flags of its files.
if(NOT CODICIL_CHECKED OR CODICIL_FUZZ OR CMAKE_BUILD_TYPE STREQUAL "Release")
    add_subdirectory(arena)
endif()
