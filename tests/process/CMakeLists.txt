# Tenon embedded in a host process. Each test runs in a child process.

add_executable(process_probe probe.cpp)
add_library(process_plugin MODULE plugin.cpp)
add_library(process_hidden_plugin MODULE plugin.cpp)
target_link_options(process_hidden_plugin PRIVATE LINKER:--exclude-libs,ALL)
set(programs probe plugin hidden_plugin)

# clang's OpenMP runtime is a separate package.
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_executable(process_openmp_probe probe.cpp)
  # Not the imported target, whose run path conflicts with a conda prefix's copy of the runtime.
  target_compile_options(process_openmp_probe PRIVATE ${OpenMP_CXX_FLAGS})
  target_link_options(process_openmp_probe PRIVATE ${OpenMP_CXX_FLAGS})
  list(APPEND programs openmp_probe)
endif()

tenon_test_program(process_test
  main.cpp cache_test.cpp cgroup_test.cpp export_test.cpp fork_test.cpp linalg_test.cpp memory_limit_test.cpp
  plugin_test.cpp stack_test.cpp thread_count_test.cpp worker_test.cpp)
target_link_libraries(process_test PRIVATE op_table tenon_header_dependencies ${CMAKE_DL_LIBS})
if(BUILD_SHARED_LIBS)
  target_compile_definitions(process_test PRIVATE TENON_TEST_SHARED_LIBRARY)
endif()
foreach(name IN LISTS programs)
  target_link_libraries(process_${name} PRIVATE tenon::tenon)
  string(TOUPPER TENON_TEST_${name} definition)
  target_compile_definitions(process_test PRIVATE ${definition}="$<TARGET_FILE:process_${name}>")
  add_dependencies(process_test process_${name})
endforeach()
tenon_add_tier_tests(process process_test --gtest_brief=1)

add_test(NAME process_symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:tenon>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
