# Defines LuaJIT::LuaJIT. LuaJIT has no CMake package.
find_path(LuaJIT_INCLUDE_DIR luajit.h PATH_SUFFIXES luajit-2.1)
find_library(LuaJIT_LIBRARY luajit-5.1)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LuaJIT REQUIRED_VARS LuaJIT_LIBRARY LuaJIT_INCLUDE_DIR)

if(LuaJIT_FOUND AND NOT TARGET LuaJIT::LuaJIT)
    add_library(LuaJIT::LuaJIT INTERFACE IMPORTED)
    target_link_libraries(LuaJIT::LuaJIT INTERFACE "${LuaJIT_LIBRARY}")
    target_include_directories(LuaJIT::LuaJIT INTERFACE "${LuaJIT_INCLUDE_DIR}")
endif()
