#include <tenon/base/error.h>
#include <tenon/base/geometry.h>

namespace tenon {

void detail::fail_dim(const char* op, std::int64_t dim, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank == 0 ? 1 : rank);
  fail("{}: dim {} is out of range; expected {} to {}", op, dim, -limit, limit - 1);
}

void detail::fail_no_dims(const char* op, std::int64_t dim) {
  fail("{}: a 0-d tensor has no dim {}", op, dim);
}

void detail::fail_repeated_dim(const char* op, std::size_t dim) {
  fail("{}: dim {} is given twice", op, dim);
}

}  // namespace tenon
