#include <tenon/dispatch/matmul_backend.h>

#include <atomic>

namespace tenon {

namespace {
constinit std::atomic<MatmulBackend> chosen_matmul_backend{MatmulBackend::Automatic};
}

void set_matmul_backend(MatmulBackend backend) {
  if (backend == MatmulBackend::OpenBlas) detail::load_openblas_backend();
  chosen_matmul_backend.store(backend, std::memory_order_relaxed);
}

MatmulBackend get_matmul_backend() { return chosen_matmul_backend.load(std::memory_order_relaxed); }

}  // namespace tenon
