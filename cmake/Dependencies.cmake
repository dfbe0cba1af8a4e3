# Each dependency is an installed package if a new enough one is found, else a pinned download.
include(FetchContent)

add_library(tenon_header_dependencies INTERFACE)

# Eigen3 and xsimd reject a request for an older major version, so versions are compared here.
function(tenon_use_headers package target minimum repository tag include_dir)
  find_package(${package} CONFIG QUIET)
  set(is_usable OFF)
  if(${package}_FOUND AND ${package}_VERSION VERSION_GREATER_EQUAL minimum)
    get_target_property(directories ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(is_usable ON)
    # DLPack 1 tells CMake that it is 0.6, as the real 0.6 does.
    if(package STREQUAL "dlpack")
      list(GET directories 0 directory)
      file(STRINGS ${directory}/dlpack/dlpack.h is_usable REGEX "define DLPACK_MAJOR_VERSION 1")
    endif()
  endif()
  if(NOT is_usable)
    message(NOTICE "Downloading ${package} ${tag} from ${repository}. To build offline, install "
      "${package} ${tag} or later and put its prefix on CMAKE_PREFIX_PATH.")
    # Look again next time, and leave the fetched project's own build alone: only headers are used.
    unset(${package}_DIR CACHE)
    FetchContent_Declare(tenon_${package}
      GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(tenon_${package})
    FetchContent_GetProperties(tenon_${package} SOURCE_DIR source_dir)
    set(directories ${source_dir}/${include_dir})
  endif()
  target_include_directories(tenon_header_dependencies SYSTEM INTERFACE ${directories})
endfunction()

tenon_use_headers(xsimd xsimd 14.2 https://github.com/xtensor-stack/xsimd.git 14.3.0 include)
tenon_use_headers(Eigen3 Eigen3::Eigen 5.0 https://gitlab.com/libeigen/eigen.git 5.0.1 .)
tenon_use_headers(nlohmann_json nlohmann_json::nlohmann_json 3.12 https://github.com/nlohmann/json.git v3.12.0 include)
tenon_use_headers(dlpack dlpack::dlpack 0.6 https://github.com/dmlc/dlpack.git v1.4 include)

# The libraries that a program links besides Tenon. Each is the target tenon::NAME.
set(runtime_libraries "")
function(tenon_use_library name stem header packages)
  string(TOUPPER ${name} upper)
  if(NOT TENON_WITH_${upper})
    return()
  endif()
  find_library(TENON_${upper}_LIBRARY ${stem})
  find_path(TENON_${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  if(NOT TENON_${upper}_LIBRARY OR NOT TENON_${upper}_INCLUDE_DIR)
    message(FATAL_ERROR "${name} was not found. Install it (${packages}), or configure with "
      "-DTENON_WITH_${upper}=OFF.")
  endif()
  add_library(tenon::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(tenon::${name} PROPERTIES
    IMPORTED_LOCATION ${TENON_${upper}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${TENON_${upper}_INCLUDE_DIR})
  set(runtime_libraries ${runtime_libraries} ${name} PARENT_SCOPE)
endfunction()

tenon_use_library(openblas openblas openblas_config.h "Debian, Ubuntu: libopenblas-dev. Fedora: openblas-devel")
if(TENON_WITH_OPENBLAS)
  file(STRINGS ${TENON_OPENBLAS_INCLUDE_DIR}/openblas_config.h has_64_bit_integers
    REGEX "^#define OPENBLAS_+USE64BITINT")
  if(has_64_bit_integers)
    message(FATAL_ERROR "The OpenBLAS in ${TENON_OPENBLAS_INCLUDE_DIR} has 64-bit integers. Install one "
      "with 32-bit integers, or configure with -DTENON_WITH_OPENBLAS=OFF.")
  endif()
endif()
# Not through its CMake package, which on Debian fails without its tools.
tenon_use_library(libzip zip zip.h "Debian, Ubuntu: libzip-dev. Fedora: libzip-devel")

if(TENON_BUILD_TESTS)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(GTest SYSTEM
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.18.0 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(GTest)
endif()

if(TENON_BUILD_BENCHMARKS)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  FetchContent_Declare(benchmark SYSTEM
    GIT_REPOSITORY https://github.com/google/benchmark.git GIT_TAG v1.10.0 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(benchmark)
endif()
