# codicil_add_lua_adapter(NAME LUA target): the library behind <codicil/lua.h>, built for the Lua 5.4, LuaJIT or Luau that
# `target` links. Nothing is built, and no Lua is needed, unless this is called.
function(codicil_add_lua_adapter name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "LUA" "")
    if(arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_LUA}")
        message(FATAL_ERROR "codicil_add_lua_adapter needs LUA and a target, and got: ${ARGV}")
    endif()
    set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    add_library(${name} STATIC "${here}/adapter.cpp" "${here}/lua_values.cpp" "${here}/view.cpp")
    # The installed package, which includes this file too, has no such function.
    if(COMMAND _codicil_apply_settings)
        _codicil_apply_settings(${name})
    endif()
    target_include_directories(${name} PUBLIC "${here}/include" PRIVATE "${here}/../..")
    find_package(fmt REQUIRED)
    target_link_libraries(${name} PUBLIC codicil::binding ${arg_LUA} PRIVATE fmt::fmt)
endfunction()
