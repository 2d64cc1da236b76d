# An engine that keeps Codicil in a shared library, and has a Lua too. It takes Codicil from the folder CODICIL_SOURCE
# if that is set, and else from an installed package.
cmake_minimum_required(VERSION 3.25)
project(Plugin LANGUAGES CXX)

if(CODICIL_SOURCE)
    add_subdirectory("${CODICIL_SOURCE}" codicil)
else()
    find_package(codicil 0.1 CONFIG REQUIRED)
endif()

add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE codicil::codicil)
target_compile_options(plugin PRIVATE -fno-exceptions -fno-rtti)
target_link_options(plugin PRIVATE LINKER:--no-undefined)
codicil_compile_csharp(OUTPUT Guest.dll SOURCES ../guest.cs LIBRARY)

add_executable(engine main.cpp "${CMAKE_CURRENT_BINARY_DIR}/Guest.dll")
target_link_libraries(engine PRIVATE plugin)

find_package(Lua 5.4 EXACT REQUIRED)
add_library(lua INTERFACE)
target_link_libraries(lua INTERFACE ${LUA_LIBRARIES})
target_include_directories(lua INTERFACE "${LUA_INCLUDE_DIR}")
codicil_add_lua_adapter(lua_adapter LUA lua)

enable_testing()
add_test(NAME plugin COMMAND engine Guest.dll)
set_tests_properties(plugin PROPERTIES PASS_REGULAR_EXPRESSION "1\\.5,3,4\\.5\n")
