find_package(Lua 5.4 EXACT REQUIRED)
find_package(LuaJIT REQUIRED)
add_library(Lua::Lua INTERFACE IMPORTED)
target_link_libraries(Lua::Lua INTERFACE ${LUA_LIBRARIES})
target_include_directories(Lua::Lua INTERFACE "${LUA_INCLUDE_DIR}")

codicil_library(container_shapes shapes.cpp)
target_link_libraries(container_shapes PUBLIC codicil::binding)
codicil_generate_api(ShapesApi BINDINGS container_shapes ENTRY shapes::describe)
codicil_add_scripts(ShapesScripts API ShapesApi SOURCES Containers.cs ../embed/Check.cs)

codicil_gtest(containers_test SOURCES csharp_test.cpp rejects_test.cpp LIBRARIES container_shapes codicil::codicil
    LABELS containers)
add_tier_tests(containers_test)
target_compile_definitions(containers_test PRIVATE SCRIPTS="$<TARGET_PROPERTY:ShapesScripts,CODICIL_ASSEMBLY>")
add_dependencies(containers_test ShapesScripts)

# The cases see no Lua header, so that they are compiled only once.
add_library(lua_cases OBJECT lua_test.cpp)
_codicil_apply_settings(lua_cases)
target_include_directories(lua_cases PRIVATE "${PROJECT_SOURCE_DIR}/binding/lua/include")
target_link_libraries(lua_cases PUBLIC container_shapes GTest::gtest)

# All of these take several times as long to optimise as to run.
set(unoptimised container_shapes containers_test lua_cases)
foreach(lua Lua LuaJIT)
    codicil_add_lua_adapter(adapter_for_${lua} LUA ${lua}::${lua})
    codicil_gtest(containers_${lua}_test SOURCES lua_host.cpp LIBRARIES lua_cases adapter_for_${lua} LABELS containers)
    list(APPEND unoptimised adapter_for_${lua} containers_${lua}_test)
endforeach()
foreach(target IN LISTS unoptimised)
    target_compile_options(${target} PRIVATE -O0)
endforeach()
