# codicil_pack_class_library(PROGRAM [SCRIPTS targets...] [ALLOW_LIST] [POLICY file] [INCLUDE assemblies...])
#
# Runs `codicil pack` into the folder class-library beside the executable target PROGRAM, where Runtime::create looks
# first. SCRIPTS are targets of codicil_add_scripts. The other arguments are the command's options.
function(codicil_pack_class_library program)
    cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_LIST" "POLICY" "SCRIPTS;INCLUDE")
    if(arg_UNPARSED_ARGUMENTS OR NOT TARGET "${program}" OR NOT (arg_SCRIPTS OR arg_ALLOW_LIST OR arg_INCLUDE))
        message(FATAL_ERROR
            "codicil_pack_class_library needs a target and SCRIPTS, ALLOW_LIST or INCLUDE, and got: ${ARGV}")
    endif()

    set(assemblies ${arg_SCRIPTS})
    list(TRANSFORM assemblies REPLACE ".+" "$<TARGET_PROPERTY:\\0,CODICIL_ASSEMBLY>")
    set(options ${arg_INCLUDE})
    list(TRANSFORM options PREPEND --include=)
    if(arg_ALLOW_LIST)
        list(APPEND options --allow-list)
    endif()
    if(arg_POLICY)
        cmake_path(ABSOLUTE_PATH arg_POLICY)
        list(APPEND options --policy "${arg_POLICY}")
    endif()

    set(folder "$<TARGET_FILE_DIR:${program}>/class-library")
    set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${program}_class_library-$<CONFIG>.stamp")
    add_custom_command(OUTPUT "${stamp}"
        COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
        COMMAND codicil::cli pack --output "${folder}" ${options} ${assemblies}
        COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
        DEPENDS codicil::cli ${arg_SCRIPTS} ${assemblies} ${arg_POLICY}
        COMMENT "Packing the class library of ${program}"
        VERBATIM)
    add_custom_target(${program}_class_library DEPENDS "${stamp}")
    add_dependencies(${program} ${program}_class_library)
endfunction()
