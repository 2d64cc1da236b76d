# A project of its own, given an installed Codicil: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(Arena LANGUAGES CXX)

if(NOT TARGET codicil::codicil)
    find_package(codicil CONFIG REQUIRED)
endif()

add_library(arena_world STATIC bindings.cpp world.cpp)
target_link_libraries(arena_world PUBLIC codicil::binding)
codicil_generate_api(ArenaApi BINDINGS arena_world ENTRY arena::describe)

set(mods Rules Enemies Oracle)
set(mod_files "")
foreach(mod IN LISTS mods)
    codicil_add_scripts(${mod} API ArenaApi SOURCES mods/${mod}.cs)
    list(APPEND mod_files "$<TARGET_PROPERTY:${mod},CODICIL_ASSEMBLY>")
endforeach()
add_custom_target(arena_mods)
add_dependencies(arena_mods ${mods})

find_package(Threads REQUIRED)
add_library(arena_game STATIC game.cpp mod.cpp watcher.cpp)
target_link_libraries(arena_game PUBLIC arena_world codicil::codicil Threads::Threads)

add_executable(arena main.cpp)
target_link_libraries(arena PRIVATE arena_game)
add_dependencies(arena arena_mods)
# Players write mods too, so it ships all that the sandbox allows, and not just what these three use.
codicil_pack_class_library(arena ALLOW_LIST)

find_package(SDL2 CONFIG QUIET)
find_library(SDL2_GFX_LIBRARY SDL2_gfx)
if(SDL2_FOUND AND SDL2_GFX_LIBRARY)
    target_sources(arena PRIVATE window.cpp)
    target_link_libraries(arena PRIVATE SDL2::SDL2 "${SDL2_GFX_LIBRARY}")
    target_compile_definitions(arena PRIVATE ARENA_HAS_WINDOW=1)
else()
    message(STATUS "The arena is built without its window, which needs SDL2 and SDL2_gfx")
endif()

enable_testing()
add_test(NAME examples.arena COMMAND arena --headless ${mod_files})
string(CONCAT story "^Wave 1\n[^:]*Oracle is switched off: out of fuel[^\n]*\n[^\n]*Oracle.Foresee.*Wave 3\n[^:]*"
    "score [1-9][0-9]*\nRules: [0-9.]+ ms a frame, [1-9][0-9]* KB\nEnemies: [^\n]*\n$")
set_tests_properties(examples.arena PROPERTIES PASS_REGULAR_EXPRESSION "${story}")
