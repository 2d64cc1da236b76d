# Each example is also a project of its own, and so uses none of this build's helpers.
add_compile_options(-Wall -Wextra -Werror)
# They take longer to optimise than to test.
add_compile_options(-O0)

add_subdirectory(embed)
add_subdirectory(arena)
