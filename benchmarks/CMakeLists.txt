add_library(bench_harness OBJECT EXCLUDE_FROM_ALL harness.cpp)
target_compile_features(bench_harness PUBLIC cxx_std_23)
target_link_libraries(bench_harness PUBLIC benchmark::benchmark)

add_custom_target(benchmarks)
function(tenon_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  add_dependencies(benchmarks ${name})
endfunction()

set(aten_cases aten_cases.cpp everyday_cases.cpp model_cases.cpp network_cases.cpp product_cases.cpp
  sweep_cases.cpp sweep_inputs.cpp sweep_ops.cpp)
# One process per library: in a shared one, libtorch would bind to OpenBLAS in place of its own MKL.
tenon_benchmark(bench_tenon SOURCES ${aten_cases} limit.cpp LINKS bench_harness tenon::tenon -fopenmp)
tenon_benchmark(bench_libtorch SOURCES ${aten_cases} LINKS bench_harness libtorch_peer)
tenon_benchmark(bench_eigen SOURCES eigen_cases.cpp LINKS bench_harness tenon_header_dependencies -pthread)
tenon_benchmark(bench_openblas SOURCES openblas_cases.cpp LINKS bench_harness tenon::openblas)
tenon_benchmark(small_tenon SOURCES small_program.cpp LINKS tenon::tenon)
tenon_benchmark(small_libtorch SOURCES small_program.cpp LINKS libtorch_peer)
set_source_files_properties(limit.cpp eigen_cases.cpp PROPERTIES
  COMPILE_OPTIONS "-march=native;-ffp-contract=fast;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
set_property(SOURCE limit.cpp APPEND PROPERTY COMPILE_OPTIONS -fopenmp)
# GCC's optimiser warns about copies inside Eigen's Tensor module, system header or not.
set_property(SOURCE eigen_cases.cpp APPEND PROPERTY COMPILE_OPTIONS -Wno-error)
