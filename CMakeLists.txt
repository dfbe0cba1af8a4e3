cmake_minimum_required(VERSION 4.4)
project(tenon VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "An eager C++23 tensor library with ATen's API")

include(cmake/Toolchain.cmake)

option(TENON_WITH_OPENBLAS "Offer OpenBLAS as a back end for products, loaded on request" ON)
option(TENON_WITH_LIBZIP "Use libzip, for .npz and PyTorch files" ON)
option(TENON_BUILD_TESTS "Build the tests" OFF)
option(TENON_BUILD_EXAMPLES "Build the examples" OFF)
option(TENON_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TENON_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
set(TENON_LIBTORCH_PREFIX "" CACHE PATH "Where libtorch is, for conformance and benchmarks")
set(TENON_BUNDLE_FROM "" CACHE PATH "The install carries the runtime libraries found under this prefix")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
# Tenon has no modules, and scanning for them defeats ccache.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra -Wshadow)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Tiers.cmake)

# The header-only style and this build share one list of sources.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/single_unit.h)
file(STRINGS src/single_unit.h sources REGEX "^#include \".*\\.cpp\"")
list(TRANSFORM sources REPLACE "#include \"(.*)\"" "src/\\1")
list(TRANSFORM sources REPLACE "src/\\.\\./" "")
set(tier_sources ${sources})
list(FILTER tier_sources INCLUDE REGEX "/isa/")
list(FILTER sources EXCLUDE REGEX "/isa/")
if(NOT TENON_WITH_OPENBLAS)
  list(FILTER sources EXCLUDE REGEX "/blas/")
endif()

# How every file of the library is compiled. Renaming the namespaces keeps our copies of Eigen
# and nlohmann_json from merging with a host program's.
add_library(tenon_private INTERFACE)
target_include_directories(tenon_private INTERFACE include)
target_compile_features(tenon_private INTERFACE cxx_std_23)
target_compile_definitions(tenon_private INTERFACE Eigen=TenonEigen nlohmann=tenon_nlohmann)
target_compile_options(tenon_private INTERFACE -fno-fast-math -ffp-contract=off -fno-semantic-interposition)
target_link_libraries(tenon_private INTERFACE tenon_header_dependencies)

add_library(tenon ${sources})
add_library(tenon::tenon ALIAS tenon)
set_target_properties(tenon PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(tenon PUBLIC cxx_std_23)
target_include_directories(tenon PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tenon PRIVATE $<BUILD_INTERFACE:$<1:tenon_private>> -pthread)
# Outside the kernels, loops run over a few dims: turning them into vector code or calls costs time.
target_compile_options(tenon PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize;-fno-tree-loop-distribute-patterns>" -fno-plt -ffunction-sections)
# Error messages and file headers take little of a program's time, but much of its size.
set(size_optimized_sources ${sources})
list(FILTER size_optimized_sources INCLUDE REGEX "^src/(io/|base/(error|cgroup))")
list(FILTER size_optimized_sources EXCLUDE REGEX "block_reader|crc32|json|safetensors|print|number_format")
set_source_files_properties(${size_optimized_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
foreach(name IN LISTS runtime_libraries)
  string(TOUPPER TENON_WITH_${name} definition)
  target_compile_definitions(tenon PRIVATE ${definition})
endforeach()
if(TENON_WITH_LIBZIP)
  target_link_libraries(tenon PRIVATE tenon::libzip)
endif()
if(TENON_WITH_OPENBLAS)
  # It is loaded and not linked, so a program needs only its directory, which CMake makes a run path.
  cmake_path(GET TENON_OPENBLAS_LIBRARY PARENT_PATH openblas_directory)
  target_link_directories(tenon PUBLIC $<BUILD_INTERFACE:${openblas_directory}>)
  target_include_directories(tenon SYSTEM PRIVATE ${TENON_OPENBLAS_INCLUDE_DIR})
endif()
tenon_add_tiers(tenon ${tier_sources})

if(TENON_INSTALL)
  include(cmake/Install.cmake)
endif()
if(TENON_BUILD_EXAMPLES OR TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
endif()
if(TENON_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(TENON_LIBTORCH_PREFIX)
  include(cmake/Libtorch.cmake)
  add_subdirectory(tests/conformance)
endif()
if(TENON_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
