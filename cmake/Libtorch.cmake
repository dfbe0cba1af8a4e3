# libtorch as a peer, for benchmarks and conformance only.

# libtorch's own folder also supplies the newer libstdc++ that it was built against.
add_library(libtorch_peer INTERFACE)
target_compile_definitions(libtorch_peer INTERFACE WITH_LIBTORCH)
target_compile_features(libtorch_peer INTERFACE cxx_std_23)
target_include_directories(libtorch_peer SYSTEM INTERFACE ${TENON_LIBTORCH_PREFIX}/include)
target_link_directories(libtorch_peer INTERFACE ${TENON_LIBTORCH_PREFIX}/lib)
target_link_libraries(libtorch_peer INTERFACE torch_cpu c10)
