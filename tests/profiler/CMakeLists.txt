codicil_add_scripts(Profiled API TestApi SOURCES Profiled.cs)

codicil_gtest(profiler_test SOURCES profiler_test.cpp LIBRARIES test_game codicil::codicil LABELS profiler)
target_compile_definitions(profiler_test PRIVATE SCRIPTS="$<TARGET_PROPERTY:Profiled,CODICIL_ASSEMBLY>")
target_compile_options(profiler_test PRIVATE -O0)
add_dependencies(profiler_test Profiled)

if(CODICIL_TOOLS)
    add_test(NAME profiler.command COMMAND "${CMAKE_COMMAND}" "-DCOMMAND=${PROJECT_BINARY_DIR}/codicil"
        "-DPROGRAM=${PROJECT_BINARY_DIR}/tests/debugger/Debuggee.dll" -P "${CMAKE_CURRENT_SOURCE_DIR}/command.cmake")
    set_tests_properties(profiler.command PROPERTIES LABELS profiler)
endif()
