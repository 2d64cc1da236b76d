# A project of its own: copy this folder to start yours.
#   cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=PREFIX     with Codicil installed in PREFIX
#   cmake -B build -DCMAKE_BUILD_TYPE=Release -DCODICIL_GIT_URL=URL          to fetch Codicil and build it too
cmake_minimum_required(VERSION 3.25)
project(EmbedExample LANGUAGES CXX)

if(CODICIL_GIT_URL)
    set(CODICIL_GIT_TAG HEAD CACHE STRING "The commit of Codicil to build")
    include(FetchContent)
    FetchContent_Declare(codicil GIT_REPOSITORY "${CODICIL_GIT_URL}" GIT_TAG "${CODICIL_GIT_TAG}")
    FetchContent_MakeAvailable(codicil)
elseif(NOT TARGET codicil::codicil)
    find_package(codicil CONFIG REQUIRED)
endif()

# Like many games. Codicil's headers need neither.
add_compile_options(-fno-exceptions -fno-rtti)

add_library(game_bindings STATIC game.cpp)
target_link_libraries(game_bindings PUBLIC codicil::binding)
codicil_generate_api(GameApi BINDINGS game_bindings ENTRY describe)
codicil_add_scripts(Turrets API GameApi SOURCES Turret.cs)

add_executable(embed_example main.cpp)
target_link_libraries(embed_example PRIVATE game_bindings codicil::codicil)
codicil_pack_class_library(embed_example SCRIPTS Turrets)

enable_testing()
add_test(NAME examples.embed COMMAND embed_example "$<TARGET_PROPERTY:Turrets,CODICIL_ASSEMBLY>")
set_tests_properties(examples.embed PROPERTIES PASS_REGULAR_EXPRESSION
    "^Turret has float Speed\nhit for 5 by the raider\nthe tower is at 3\nthe target has gone\nout of fuel[^\n]*\n$")
