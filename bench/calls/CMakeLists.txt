find_package(rttr CONFIG REQUIRED Core)
find_package(LuaJIT REQUIRED)

codicil_library(bench_game game.cpp)
target_link_libraries(bench_game PUBLIC codicil::binding)
codicil_generate_api(BenchApi BINDINGS bench_game ENTRY bench::describe)
codicil_add_scripts(BenchScripts API BenchApi SOURCES Loops.cs)

codicil_executable(codicil_bench baselines.cpp codicil.cpp luajit.cpp)
target_link_libraries(codicil_bench PRIVATE bench_game codicil::codicil benchmark::benchmark_main FFI::ffi LuaJIT::LuaJIT
    RTTR::Core)
target_compile_definitions(codicil_bench PRIVATE SCRIPTS="$<TARGET_PROPERTY:BenchScripts,CODICIL_ASSEMBLY>")
add_dependencies(codicil_bench BenchScripts)
# Clang refuses RTTR's headers as C++20.
set_source_files_properties(baselines.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)

# Each benchmark checks its own result, so one short run of each is a test.
add_test(NAME bench.calls COMMAND codicil_bench --benchmark_min_time=0 "--benchmark_filter=-/1(0000|00000)00")

codicil_compile_csharp(OUTPUT Invoke.dll SOURCES Invoke.cs)
add_custom_target(bench_invoke DEPENDS Invoke.dll)
