# Copies each code block that follows "<!-- sample: NAME -->" in the manual to samples/NAME.
set(samples "${CMAKE_CURRENT_BINARY_DIR}/samples")
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(users "")
foreach(source game.cpp internals.cpp samples_test.cpp)
    file(READ ${source} text)
    string(APPEND users "${text}")
endforeach()

set(scripts "")
foreach(page IN LISTS pages)
    file(READ "${page}" text)
    while(text MATCHES "<!-- sample: ([^ ]+) -->\n *```[a-z]+\n(.*)")
        set(name "${CMAKE_MATCH_1}")
        set(text "${CMAKE_MATCH_2}")
        string(FIND "${text}" "```" end)
        string(SUBSTRING "${text}" 0 ${end} code)
        # Unlike file(WRITE), this leaves an unchanged file alone.
        file(CONFIGURE OUTPUT "${samples}/${name}" CONTENT "@code@" @ONLY)
        if(name MATCHES "^[^/]+\\.cs$")
            list(APPEND scripts "${samples}/${name}")
        elseif(name MATCHES "\\.inc$" AND NOT users MATCHES "#include \"${name}\"")
            message(FATAL_ERROR "tests/manual does not include the sample ${name} of ${page}")
        endif()
    endwhile()
endforeach()

# Once is enough. The linter's configuration needs the flags of these files.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CODICIL_FUZZ)
    return()
endif()

codicil_library(manual_game game.cpp)
target_link_libraries(manual_game PUBLIC codicil::binding)
codicil_generate_api(ManualApi BINDINGS manual_game ENTRY describeAll)
codicil_add_scripts(ManualScripts API ManualApi SOURCES ${scripts} Rules.cs)

codicil_compile_csharp(OUTPUT readme/Rules.dll SOURCES "${samples}/readme/Rules.cs" LIBRARY)

codicil_library(manual_internals internals.cpp)
target_link_libraries(manual_internals PRIVATE codicil_vm adapter_for_Lua)

codicil_gtest(manual_test SOURCES samples_test.cpp "${CMAKE_CURRENT_BINARY_DIR}/readme/Rules.dll"
    LIBRARIES manual_game codicil::codicil LABELS manual)
target_compile_definitions(manual_test PRIVATE SCRIPTS="$<TARGET_PROPERTY:ManualScripts,CODICIL_ASSEMBLY>"
    CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}")
add_dependencies(manual_test ManualScripts)
if(CODICIL_TOOLS)
    target_link_libraries(manual_test PRIVATE codicil::tools)
    target_compile_definitions(manual_test PRIVATE CODICIL_TOOLS=1)
endif()

foreach(target manual_game manual_internals manual_test)
    target_include_directories(${target} SYSTEM PRIVATE "${samples}")
    # The samples leave out their checks, and say so.
    target_compile_options(${target} PRIVATE -O0 -Wno-unused-result)
endforeach()
