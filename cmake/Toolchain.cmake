# Stops the configuration if the compiler or its standard library is too old.

if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Tenon needs GCC 16 or clang 22, or later. ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

# clang uses the libstdc++ of whichever GCC it finds. The result is not cached, so that changing the
# flags takes effect.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  block()
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
    try_compile(is_supported SOURCE_FROM_CONTENT standard_library.cpp [[
      #include <version>
      #if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 16
      static_assert(_GLIBCXX_RELEASE == 16);
      #endif
      ]] NO_CACHE OUTPUT_VARIABLE output)
    if(NOT is_supported AND output MATCHES "'([0-9]+) == 16'")
      message(FATAL_ERROR "Tenon needs the libstdc++ of GCC 16 or later, but ${CMAKE_CXX_COMPILER} uses "
        "that of GCC ${CMAKE_MATCH_1}. Add --gcc-install-dir=DIR to CMAKE_CXX_FLAGS, where DIR is the "
        "directory of the file that `g++-16 -print-libgcc-file-name` prints.")
    endif()
  endblock()
endif()
