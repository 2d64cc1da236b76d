codicil_compile_csharp(OUTPUT features.dll SOURCES features.cs)
add_custom_target(bench_features DEPENDS features.dll)
add_dependencies(bench_workloads bench_features)
