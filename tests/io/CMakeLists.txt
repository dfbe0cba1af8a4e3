# File formats, saving and DLPack.
tenon_test_program(io_test
  checksum_test.cpp dlpack_test.cpp legacy_checkpoint_test.cpp name_map_test.cpp numpy_test.cpp)
if(TENON_WITH_LIBZIP)
  target_sources(io_test PRIVATE checkpoint_test.cpp)
endif()
target_link_libraries(io_test PRIVATE tenon_header_dependencies)
tenon_add_tier_tests(io io_test --gtest_brief=1)

# It observes and fails the library's system calls.
tenon_test_program(file_system_test file_system_test.cpp)
target_link_options(file_system_test PRIVATE LINKER:--wrap=open,--wrap=fsync,--wrap=rename)
tenon_add_tier_tests(file_system file_system_test --gtest_brief=1)

foreach(program io_test file_system_test)
  target_compile_definitions(${program} PRIVATE TENON_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
    $<$<BOOL:${TENON_WITH_LIBZIP}>:TENON_TEST_LIBZIP>)
endforeach()
