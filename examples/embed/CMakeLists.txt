codicil_library(game_bindings game.cpp)
target_link_libraries(game_bindings PUBLIC codicil::binding)
codicil_generate_api(GameApi BINDINGS game_bindings ENTRY describe)
codicil_add_scripts(Turrets API GameApi SOURCES Turret.cs)

codicil_executable(embed_example main.cpp)
target_link_libraries(embed_example PRIVATE game_bindings codicil::codicil)
add_dependencies(embed_example Turrets)

# Like many games. The tests rely on this to show that the headers need neither.
foreach(target game_bindings embed_example)
    target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -O0)
endforeach()

add_test(NAME examples.embed COMMAND embed_example "$<TARGET_PROPERTY:Turrets,CODICIL_ASSEMBLY>")
set_tests_properties(examples.embed PROPERTIES PASS_REGULAR_EXPRESSION
    "^Turret has float Speed\nhit for 5 by the raider\nthe tower is at 3\nthe target has gone\nout of fuel[^\n]*\n$")
