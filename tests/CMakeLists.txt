# An archive, so that a program may have a `main` of its own.
add_library(test_support STATIC
  support/checks.cpp support/main.cpp support/placement.cpp support/reference.cpp support/values.cpp)
target_link_libraries(test_support PUBLIC tenon::tenon GTest::gtest)

function(tenon_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  # The tests' own code is slow to optimise and gains nothing from it.
  target_compile_options(${name} PRIVATE -O1)
endfunction()

add_library(network_trials OBJECT
  network/layer_definitions.cpp network/window_definitions.cpp network/trial.cpp
  network/attention_trials.cpp network/convolution_trials.cpp network/linear_trials.cpp network/loss_trials.cpp
  network/norm_trials.cpp network/pool_trials.cpp network/upsample_trials.cpp)
target_link_libraries(network_trials PUBLIC tenon::tenon GTest::gtest)
target_compile_options(network_trials PRIVATE -O1)

add_library(op_table STATIC
  elementwise_rows.cpp generated_rows.cpp index_rows.cpp linalg_rows.cpp line_rows.cpp network_rows.cpp op_table.cpp
  robustness/op_case.cpp)
target_compile_definitions(op_table PUBLIC TENON_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  $<$<BOOL:${TENON_WITH_OPENBLAS}>:TENON_TEST_OPENBLAS> $<$<BOOL:${TENON_WITH_LIBZIP}>:TENON_TEST_LIBZIP>)
target_link_libraries(op_table PUBLIC test_support PRIVATE network_trials)
target_compile_options(op_table PRIVATE -O1)

tenon_test_program(tenon_tests
  ops_test.cpp
  complex_test.cpp conversion_test.cpp einsum_test.cpp file_test.cpp index_test.cpp interop_test.cpp npy_test.cpp order_test.cpp parallel_test.cpp product_test.cpp random_test.cpp reduction_test.cpp
  semantics_test.cpp shape_test.cpp softmax_test.cpp tensor_test.cpp view_test.cpp
  network/dropout_test.cpp network/errors_test.cpp network/numerics_test.cpp network/trials_test.cpp)
target_link_libraries(tenon_tests PRIVATE tenon_header_dependencies network_trials op_table)

tenon_test_program(function_body_test network/function_body_test.cpp)
target_link_libraries(function_body_test PRIVATE network_trials)

add_executable(accuracy accuracy.cpp)
target_link_libraries(accuracy PRIVATE tenon::tenon)

add_executable(op_dtypes op_dtypes.cpp)
target_link_libraries(op_dtypes PRIVATE tenon::tenon)
add_test(NAME spin_chain COMMAND spin_chain)
add_test(NAME op_dtypes_page COMMAND sh -c "\"$0\" | diff - \"$1\"" $<TARGET_FILE:op_dtypes> ${PROJECT_SOURCE_DIR}/docs/op-dtypes.md)

set(tiers neon)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(tiers baseline avx2 avx512)
endif()
# Adds the test NAME_TIER for each tier. The arguments after NAME are the command.
function(tenon_add_tier_tests name)
  foreach(tier IN LISTS tiers)
    add_test(NAME ${name}_${tier} COMMAND ${ARGN})
    set_tests_properties(${name}_${tier} PROPERTIES ENVIRONMENT TENON_ISA=${tier} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()
tenon_add_tier_tests(tier tenon_tests --gtest_brief=1)
tenon_add_tier_tests(accuracy accuracy)
tenon_add_tier_tests(function_body function_body_test --gtest_brief=1)

foreach(group edge_cases io linalg process)
  add_subdirectory(${group})
endforeach()

tenon_test_program(extension_test extension_test.cpp)
add_test(NAME extension COMMAND extension_test --gtest_brief=1)

tenon_test_program(allocation_test
  allocation_test.cpp robustness/allocation_failure_test.cpp robustness/real_time_test.cpp support/heap.cpp)
target_link_options(allocation_test PRIVATE LINKER:--wrap=malloc,--wrap=mmap,--wrap=munmap)
tenon_test_program(robustness_test
  robustness/chain_test.cpp robustness/model.cpp robustness/resident_memory_test.cpp robustness/threads_test.cpp)
tenon_test_program(fresh_process_test robustness/fresh_process_test.cpp)
tenon_test_program(outside_main_test robustness/outside_main.cpp)
foreach(name allocation robustness fresh_process outside_main)
  target_link_libraries(${name}_test PRIVATE op_table)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endforeach()

# Run by hand: it takes 9 GB.
tenon_test_program(huge_tensors robustness/huge_tensors.cpp)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)

add_test(NAME demo COMMAND demo --output ${CMAKE_CURRENT_BINARY_DIR}/demo.npy)
foreach(variable TENON_ISA TENON_NUM_THREADS)
  add_test(NAME bad_${variable} COMMAND demo --output ${CMAKE_CURRENT_BINARY_DIR}/unused.npy)
  set_tests_properties(bad_${variable} PROPERTIES
    ENVIRONMENT ${variable}=many PASS_REGULAR_EXPRESSION "${variable} is \"many\"; expected")
endforeach()

include(DocExamples.cmake)

# Built by consume/check.sh. This target only lets the linter see them.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consume/main.cpp consume/eigen_host.cpp)
target_link_libraries(consumer_sources PRIVATE tenon::tenon tenon_header_dependencies)

# For check_with_python.py and benchmarks/files.py.
add_executable(copy_tensors copy_tensors.cpp)
target_link_libraries(copy_tensors PRIVATE tenon::tenon)

# It needs clang. Its own copies of the readers are instrumented, and take the library's place.
set(readers block_reader catalog checkpoint crc32 file_handle json legacy_checkpoint loader npy npy_header pickle
  pickle_graph pickled_array pickled_tensor safetensors shard_index torch_storage zip_archive zip_formats)
list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/io/\\0.cpp")
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(fuzz PRIVATE tenon::tenon tenon_private)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND TENON_WITH_LIBZIP)
  target_sources(fuzz PRIVATE ${readers})
  target_compile_definitions(fuzz PRIVATE TENON_WITH_LIBZIP)
  target_link_libraries(fuzz PRIVATE tenon::libzip)
  target_compile_options(fuzz PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
