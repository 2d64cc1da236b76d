# The build step of codicil_compile_csharp. Starting Roslyn takes most of a second and its output is the same in every
# preset, so results are kept in CACHE_DIR by content.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET OUTPUT FILENAME file_name)
cmake_path(GET OUTPUT STEM LAST_ONLY name)
cmake_path(GET OUTPUT PARENT_PATH output_dir)

# The PDB records the paths of sources, but not those of references, which differ between build folders.
set(identity "${CSC};${CLASS_LIBRARY};${OPTIONS};${SOURCES};${file_name}")
foreach(input IN LISTS SOURCES REFERENCES CMAKE_CURRENT_LIST_FILE)
    file(SHA1 "${input}" digest)
    list(APPEND identity ${digest})
endforeach()
string(SHA1 key "${identity}")
set(entry "${CACHE_DIR}/${key}")

file(LOCK "${entry}" DIRECTORY)
if(NOT EXISTS "${entry}/complete")
    file(GLOB class_library "${CLASS_LIBRARY}/*.dll")
    # Roslyn splits an unquoted path at commas.
    list(TRANSFORM class_library REPLACE ".+" "-reference:\"\\0\"")
    list(TRANSFORM REFERENCES REPLACE ".+" "-reference:\"\\0\"")
    list(TRANSFORM SOURCES REPLACE ".+" "\"\\0\"")
    set(ENV{DOTNET_gcServer} 0)
    set(ENV{DOTNET_TieredPGO} 0)
    # Without this, .NET refuses to start where ICU is not installed.
    set(ENV{DOTNET_SYSTEM_GLOBALIZATION_INVARIANT} 1)
    execute_process(
        COMMAND "${DOTNET}" "${CSC}" ${OPTIONS} "-out:${file_name}" "-pathmap:\"${entry}\"=."
            ${class_library} ${REFERENCES} ${SOURCES}
        WORKING_DIRECTORY "${entry}"
        COMMAND_ERROR_IS_FATAL ANY)
    file(TOUCH "${entry}/complete")
endif()

file(MAKE_DIRECTORY "${output_dir}")
file(COPY_FILE "${entry}/${name}.pdb" "${output_dir}/${name}.pdb")
if(EXISTS "${entry}/${name}.xml")
    file(COPY_FILE "${entry}/${name}.xml" "${output_dir}/${name}.xml")
endif()
file(COPY_FILE "${entry}/${file_name}" "${OUTPUT}")
if(NOT "-target:library" IN_LIST OPTIONS)
    # Globalization is invariant in Codicil, so it must be in the oracle.
    file(WRITE "${output_dir}/${name}.runtimeconfig.json" [[
{
  "runtimeOptions": {
    "framework": { "name": "Microsoft.NETCore.App", "version": "10.0.0" },
    "configProperties": { "System.Globalization.Invariant": true }
  }
}
]])
endif()
