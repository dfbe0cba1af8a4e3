# Two programs from the same cases, so that libtorch computes with its own BLAS and not with Tenon's.
set(shared cases.cpp generated_cases.cpp index_cases.cpp linalg_cases.cpp line_cases.cpp network_cases.cpp draw.cpp outcome.cpp)
add_executable(conformance_libtorch EXCLUDE_FROM_ALL ${shared} record.cpp)
target_link_libraries(conformance_libtorch PRIVATE libtorch_peer)
add_executable(conformance_tenon EXCLUDE_FROM_ALL ${shared} compare.cpp)
target_link_libraries(conformance_tenon PRIVATE tenon::tenon)
target_compile_options(conformance_libtorch PRIVATE -O0)
target_compile_options(conformance_tenon PRIVATE -O0)

add_executable(dlpack_exchange EXCLUDE_FROM_ALL dlpack_exchange.cpp)
target_link_libraries(dlpack_exchange PRIVATE libtorch_peer tenon::tenon)
target_compile_options(dlpack_exchange PRIVATE -O0)

set(comparisons COMMAND dlpack_exchange)
foreach(tier baseline avx2 avx512)
  list(APPEND comparisons COMMAND ${CMAKE_COMMAND} -E env TENON_ISA=${tier} $<TARGET_FILE:conformance_tenon> libtorch.bin)
endforeach()
add_custom_target(conformance
  COMMAND conformance_libtorch libtorch.bin ${comparisons}
  DEPENDS conformance_libtorch conformance_tenon dlpack_exchange
  USES_TERMINAL)
