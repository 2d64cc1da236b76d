# Defines FFI::ffi. libffi has no CMake package.
find_path(FFI_INCLUDE_DIR ffi.h PATH_SUFFIXES ffi)
find_library(FFI_LIBRARY ffi)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(FFI REQUIRED_VARS FFI_LIBRARY FFI_INCLUDE_DIR)

if(FFI_FOUND AND NOT TARGET FFI::ffi)
    add_library(FFI::ffi UNKNOWN IMPORTED)
    set_target_properties(FFI::ffi PROPERTIES
        IMPORTED_LOCATION "${FFI_LIBRARY}"
        INTERFACE_INCLUDE_DIRECTORIES "${FFI_INCLUDE_DIR}")
endif()
