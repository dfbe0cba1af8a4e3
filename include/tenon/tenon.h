// Everything needed to use Tenon. To add an op or a device, include <tenon/extend.h> as well.
//
// There is no include guard, so that defining TENON_IMPLEMENTATION works even after another header
// has included this one.

#include "base/dim_vector.h"
#include "base/host_memory.h"
#include "base/parallel.h"
#include "core/tensor.h"
#include "dispatch/op.h"
#include "interop/containers.h"
#include "interop/dlpack.h"
#include "io/file.h"
#include "io/print.h"
#include "ops/activation.h"
#include "ops/arithmetic.h"
#include "ops/attention.h"
#include "ops/compare.h"
#include "ops/complex.h"
#include "ops/convolution.h"
#include "ops/copy.h"
#include "ops/create.h"
#include "ops/distance.h"
#include "ops/einsum.h"
#include "ops/embedding.h"
#include "ops/extremes.h"
#include "ops/fill.h"
#include "ops/from_blob.h"
#include "ops/gather.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/linalg.h"
#include "ops/linear.h"
#include "ops/literal.h"
#include "ops/logical.h"
#include "ops/loss.h"
#include "ops/masked.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/range.h"
#include "ops/rearrange.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/scatter.h"
#include "ops/search.h"
#include "ops/select.h"
#include "ops/softmax.h"
#include "ops/sort.h"
#include "ops/statistics.h"
#include "ops/tensordot.h"
#include "ops/unary.h"
#include "ops/unique.h"
#include "ops/upsample.h"
#include "ops/view.h"

#ifdef TENON_IMPLEMENTATION
#if __has_include("implementation/src/single_unit.h")
#include "implementation/src/single_unit.h"  // installed
#else
#include "../../src/single_unit.h"  // in a checkout
#endif
#endif
