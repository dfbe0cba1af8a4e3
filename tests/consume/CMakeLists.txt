# A project outside Tenon, which check.sh builds in each way that docs/building.md shows.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)
enable_testing()
# The scanner's flags would look like leaks from Tenon.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(TENON_URL)
  include(FetchContent)
  FetchContent_Declare(tenon GIT_REPOSITORY ${TENON_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tenon)
elseif(TENON_FOLDER)
  add_subdirectory(${TENON_FOLDER} tenon)
else()
  find_package(tenon REQUIRED)
endif()
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE tenon::tenon)

if(HOST_EIGEN)
  add_executable(eigen_host eigen_host.cpp)
  target_include_directories(eigen_host SYSTEM PRIVATE ${HOST_EIGEN})
  target_link_libraries(eigen_host PRIVATE tenon::tenon)
endif()
