#pragma once

#include <cstdint>

namespace tenon {

/// Who computes matrix products on the CPU.
enum class MatmulBackend : std::uint8_t {
  /// The default, which is Tenon on every tier.
  Automatic,
  /// Always Tenon, whose bits do not depend on the thread count.
  Tenon,
  /// OpenBLAS, for every product that it supports. It runs on its own threads, whose number
  /// `OPENBLAS_NUM_THREADS` sets.
  OpenBlas,
};

/// For the whole process. Choosing OpenBLAS loads it, and throws if Tenon was built without it or
/// cannot find it.
void set_matmul_backend(MatmulBackend backend);
MatmulBackend get_matmul_backend();

namespace detail {
void load_openblas_backend();
}  // namespace detail

}  // namespace tenon
