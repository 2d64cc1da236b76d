# Builds of one mod, each in a folder of its own, against the API of tests/embed.
get_target_property(api TestApi CODICIL_ASSEMBLY)
codicil_compile_csharp(OUTPUT before/Mod.dll SOURCES Mod.cs LIBRARY REFERENCES "${api}")
codicil_compile_csharp(OUTPUT after/Mod.dll SOURCES Mod.cs DEFINES AFTER LIBRARY REFERENCES "${api}")
codicil_compile_csharp(OUTPUT refused/Mod.dll SOURCES Broken.cs DEFINES REFUSED LIBRARY)
codicil_compile_csharp(OUTPUT throwing/Mod.dll SOURCES Broken.cs LIBRARY REFERENCES "${api}")
codicil_compile_csharp(OUTPUT before/Addon.dll SOURCES Addon.cs LIBRARY REFERENCES before/Mod.dll)
add_custom_target(reload_assemblies DEPENDS before/Addon.dll after/Mod.dll refused/Mod.dll throwing/Mod.dll)
add_dependencies(reload_assemblies TestApi)

codicil_gtest(reload_test SOURCES reload_test.cpp LIBRARIES test_game codicil::codicil LABELS reload)
target_compile_definitions(reload_test PRIVATE API="${api}" BUILDS="${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(reload_test PRIVATE -O0)
add_dependencies(reload_test reload_assemblies)
