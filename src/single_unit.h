#pragma once

// The whole library as one translation unit, for the header-only style. It is also the build's list
// of sources: CMake reads it.

#ifndef FMT_HEADER_ONLY
#define FMT_HEADER_ONLY
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
// clang-format off
// The kernels come first: they must see the compiler's intrinsics before Eigen does.
#include "../kernels/cpu/driver/axis.cpp"
#include "../kernels/cpu/driver/copy.cpp"
#include "../kernels/cpu/driver/elementwise.cpp"
#include "../kernels/cpu/driver/gemm.cpp"
#include "../kernels/cpu/driver/primitives.cpp"
#include "../kernels/cpu/driver/reduce.cpp"
#include "../kernels/cpu/driver/tiling.cpp"
#include "../kernels/cpu/isa/arithmetic.cpp"
#include "../kernels/cpu/isa/cast.cpp"
#include "../kernels/cpu/isa/entry.cpp"
#include "../kernels/cpu/isa/fill.cpp"
#include "../kernels/cpu/isa/gemm.cpp"
#include "../kernels/cpu/isa/move.cpp"
#include "../kernels/cpu/isa/rounded_division.cpp"
#include "../kernels/cpu/isa/softmax.cpp"
#include "../kernels/cpu/isa/sum.cpp"
#ifdef TENON_WITH_OPENBLAS
#include "../kernels/cpu/blas/openblas.cpp"
#endif
#include "base/device.cpp"
#include "base/dtype.cpp"
#include "base/error.cpp"
#include "base/geometry.cpp"
#include "base/host_memory.cpp"
#include "base/parallel.cpp"
#include "base/scalar.cpp"
#include "base/thread_count.cpp"
#include "dispatch/op.cpp"
#include "core/allocator.cpp"
#include "core/tensor.cpp"
#include "core/tensor_impl.cpp"
#include "plan/contraction.cpp"
#include "plan/layout.cpp"
#include "plan/matmul.cpp"
#include "plan/overlap.cpp"
#include "plan/reshape.cpp"
#include "ops/front/axis.cpp"
#include "ops/front/elementwise.cpp"
#include "ops/front/function_body.cpp"
#include "ops/front/reduction.cpp"
#include "ops/arithmetic.cpp"
#include "ops/copy.cpp"
#include "ops/create.cpp"
#include "ops/fill.cpp"
#include "ops/from_blob.cpp"
#include "ops/literal.cpp"
#include "ops/matmul.cpp"
#include "ops/memory_format.cpp"
#include "ops/reduce.cpp"
#include "ops/resize.cpp"
#include "ops/softmax.cpp"
#include "ops/tensordot.cpp"
#include "ops/view.cpp"
#include "io/file_handle.cpp"
#include "io/npy.cpp"
#include "io/npy_header.cpp"
#include "io/number_format.cpp"
#include "io/print.cpp"
#include "builtins.cpp"
// clang-format on
// NOLINTEND(bugprone-suspicious-include)
