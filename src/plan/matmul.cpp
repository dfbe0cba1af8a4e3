#include "matmul.h"

#include <tenon/base/error.h>

#include <utility>

#include "broadcast.h"

namespace tenon::plan {

MatmulShape::MatmulShape(IntArrayRef a, IntArrayRef b) : result(batch_part(a)) {
  if (a.empty() || b.empty()) fail("matmul: operands need at least 1 dim, got {} and {}", a, b);
  const std::size_t a_inner = a.size() - 1;
  const std::size_t b_inner = b.size() > 1 ? b.size() - 2 : 0;
  if (a[a_inner] != b[b_inner]) {
    fail("matmul: dim {} of a {} has size {}, but dim {} of b {} has size {}", a_inner, a,
         a[a_inner], b_inner, b, b[b_inner]);
  }
  if (!broadcast_into(result, batch_part(b))) {
    fail("matmul: the batch dims of a {} and b {} do not broadcast", a, b);
  }
  m = a.size() > 1 ? a[a_inner - 1] : 1;
  n = b.size() > 1 ? b[b_inner + 1] : 1;
  k = a[a_inner];
  batch_rank = result.size();
  if (a.size() > 1) result.push_back(m);
  if (b.size() > 1) result.push_back(n);
}

void fold_batch(LoopDim& batch, MatmulArgs& args) {
  const auto fold = [&](std::int64_t& size, std::int64_t& c_stride, std::int64_t& stride,
                        std::size_t operand) {
    if (size == 1) {
      c_stride = batch.strides[0];
      stride = batch.strides[operand];
    }
    if (batch.strides[0] == size * c_stride && batch.strides[operand] == size * stride)
      size *= std::exchange(batch.size, 1);
  };
  if (batch.strides[2] == 0) {
    fold(args.m, args.c.row_stride, args.a.row_stride, 1);
  } else if (batch.strides[1] == 0) {
    fold(args.n, args.c.col_stride, args.b.col_stride, 2);
  }
}

}  // namespace tenon::plan
