// The adapter keeps to the C API that Lua 5.4, LuaJIT and Luau share. These are the only differences that it meets.
#pragma once

#if __has_include(<lauxlib.h>)
#include <lua.hpp>
#define CODICIL_LUA_PUSH_FUNCTION(lua, function) lua_pushcfunction(lua, function)
#else
#include <lua.h>
#include <lualib.h>
#define CODICIL_LUA_PUSH_FUNCTION(lua, function) lua_pushcfunction(lua, function, #function)
#endif

// Before 5.3, every number is a double.
#if defined(LUA_VERSION_NUM) && LUA_VERSION_NUM >= 503
#define CODICIL_LUA_HAS_INTEGERS 1
#define CODICIL_LUA_SIZE lua_rawlen
#else
#define CODICIL_LUA_HAS_INTEGERS 0
#define CODICIL_LUA_SIZE lua_objlen
#endif
