// The cases of the core, elementwise and shape ops.

#include "aten_cases.h"

namespace bench {

namespace {

/// The cases that run at every size.
class SizedCases : CaseSet {
 public:
  using CaseSet::CaseSet;

  void add_elementwise() const {
    add_functions();
    add_masks();
  }

  void add_shapes() const {
    add("cat", {4, 4, 8}, matrix(), matrix(), CALL(at::cat({a, b})));
    add("cat_columns", {4, 4, 8}, matrix(), matrix(), CALL(at::cat({a, b}, 1)));
    add("stack_last", {4, 4, 8}, matrix(), matrix(), CALL(at::stack({a, b}, -1)));
    add("repeat", {4, 0, 8}, matrix(), {}, CALL(a.repeat({1, 2})));
    add("repeat_interleave", {4, 0, 8}, matrix(), {}, CALL(a.repeat_interleave(2, 1)));
    add("flip", {4, 0, 4}, matrix(), {}, CALL(a.flip({1})));
    add("roll", {4, 0, 4}, matrix(), {}, CALL(a.roll({2}, {1})));
    add("tril", {4, 0, 4}, matrix(), {}, CALL(a.tril()));
    add("constant_pad", {4, 0, 4}, matrix(), {}, CALL(at::constant_pad_nd(a, {1, 1, 1, 1})));
    add("reflect_pad", {4, 0, 4}, matrix(), {}, CALL(at::pad(a, {2, 2}, "reflect")));
    add("replicate_pad", {4, 0, 4}, matrix(), {}, CALL(at::pad(a, {2, 2}, "replicate")));
    add("tile", {4, 0, 8}, matrix(), {}, CALL(a.tile({2, 1})));
    add("triu", {4, 0, 4}, matrix(), {}, CALL(a.triu(1)));
    add("diag", {0, 0, 4}, {kFloat, {group().cols}}, {}, CALL(a.diag()));
  }

  void add_complex() const {
    for (const ScalarType dtype : {kComplexFloat, kComplexDouble}) {
      // The limit's loop moves at most 8 bytes per element.
      const int bytes = dtype == kComplexFloat ? 8 : 0;
      const Spec z = matrix(dtype);
      add("sub", {bytes, bytes, bytes}, z, z, CALL(a - b));
      add("mul", {bytes, bytes, bytes}, z, z, CALL(a * b));
      add("mul_scalar", {bytes, 0, bytes}, z, {}, CALL(a * 0.5));
      add("div", {bytes, bytes, bytes}, z, z, CALL(a / b));
      add("exp", {bytes, 0, bytes}, z, {}, CALL(a.exp()));
      add("abs", {bytes, 0, bytes / 2}, z, {}, CALL(a.abs()));
      add("angle", {bytes, 0, bytes / 2}, z, {}, CALL(a.angle()));
      add("conj", {bytes, 0, bytes}, z, {}, CALL(a.conj_physical()));
      add("sum", {bytes, 0, 0}, z, {}, CALL(a.sum()));
      add("sum_columns", {bytes, 0, 0}, z, {}, CALL(a.sum(0)));
      add("contiguous", {bytes, 0, bytes}, matrix(dtype, Layout::Transposed), {},
          CALL(a.contiguous()));
    }
    add("complex", {4, 4, 8}, matrix(), matrix(), CALL(at::complex(a, b)));
    add("to_c64", {4, 0, 8}, matrix(), {}, CALL(a.to(kComplexFloat)));
  }

  void add_core() const {
    add_fills();
    add_sub_forms();
    add_sub_layouts();
    add_other_arithmetic();
    add_sums();
    add_copies();
    add_softmax();
  }

 private:
  void add_fills() const {
    for (const ScalarType dtype : {kFloat, kHalf, kBool}) {
      add("fill", {0, 0, bytes_of(dtype)}, matrix(dtype), {}, CALL(a.fill_(1)));
    }
    add("zero_sliced", {0, 0, 4}, matrix(kFloat, Layout::Sliced), {}, CALL(a.zero_()));
    add("zeros", {0, 0, 4}, matrix(), {}, CALL(at::zeros(a.sizes())));
    add("zeros_like_transposed", {0, 0, 8}, matrix(kDouble, Layout::Transposed), {},
        CALL(at::zeros_like(a)));
    add("ones_like", {0, 0, 8}, matrix(kLong), {}, CALL(at::ones_like(a)));
  }

  void add_sub_forms() const {
    for (const ScalarType dtype : {kFloat, kDouble, kHalf, kBFloat16, kInt, kLong, kByte}) {
      const int bytes = bytes_of(dtype);
      add("sub", {bytes, bytes, bytes}, matrix(dtype), matrix(dtype), CALL(a - b));
    }
    add("sub_alpha", {4, 4, 4}, matrix(), matrix(), CALL(a.sub(b, 2)));
    add("sub_scalar", {4, 0, 4}, matrix(), {}, CALL(a - 2.5));
    add("rsub_scalar", {4, 0, 4}, matrix(), {}, CALL(1 - a));
    add("rsub_scalar", {2, 0, 2}, matrix(kHalf), {}, CALL(1 - a));
    add("sub_in_place", {4, 4, 4, true}, matrix(), matrix(), CALL(a.sub_(b)));
    add("sub_out", {4, 4, 4}, matrix(), matrix(),
        [](const Tensor& a, const Tensor& b, Tensor& out) -> Tensor& {
          return at::sub_out(out, a, b);
        });
    add("sub_f16_from", {4, 2, 4}, matrix(), matrix(kHalf), CALL(a - b));
    add("sub_f32_from", {4, 4, 4}, matrix(kInt), matrix(), CALL(a - b));
  }

  void add_sub_layouts() const {
    add("sub_transposed", {4, 4, 4}, matrix(), matrix(kFloat, Layout::Transposed), CALL(a - b));
    add("sub_transposed", {2, 2, 2}, matrix(kHalf), matrix(kHalf, Layout::Transposed), CALL(a - b));
    add("sub_sliced", {4, 4, 4}, matrix(kFloat, Layout::Sliced), matrix(), CALL(a - b));
    add("sub_stepped", {8, 4, 4}, matrix(kFloat, Layout::Stepped), matrix(), CALL(a - b));
    add("sub_row", {4, 0, 4}, matrix(), {kFloat, {group().cols}}, CALL(a - b));
    add("sub_column", {4, 0, 4}, matrix(), {kFloat, {group().rows, 1}}, CALL(a - b));
    add("sub_short_rows", {4, 0, 4}, short_rows(), {kFloat, {3}}, CALL(a - b));
    add("div_short_rows_by_column", {4, 1, 4}, short_rows(), short_rows(1), CALL(a / b));
  }

  void add_other_arithmetic() const {
    add("add", {4, 4, 4}, matrix(), matrix(), CALL(a + b));
    add("add", {1, 1, 1}, matrix(kBool), matrix(kBool), CALL(a + b));
    add("mul", {4, 4, 4}, matrix(), matrix(), CALL(a * b));
    add("mul_scalar", {8, 0, 8}, matrix(kLong), {}, CALL(a * 3));
    add("div", {4, 4, 4}, matrix(), matrix(), CALL(a / b));
    add("div", {4, 4, 4}, matrix(kInt), matrix(kInt), CALL(a / b));
    add("div_floor", {4, 4, 4}, matrix(kInt), matrix(kInt), CALL(a.div(b, "floor")));
  }

  void add_functions() const {
#define UNARY(op, dtype) \
  add(#op, {bytes_of(dtype), 0, bytes_of(dtype)}, matrix(dtype), {}, CALL(at::op(a)))
    UNARY(abs, kFloat);
    UNARY(neg, kFloat);
    UNARY(sign, kFloat);
    UNARY(ceil, kFloat);
    UNARY(floor, kFloat);
    UNARY(round, kFloat);
    UNARY(trunc, kFloat);
    UNARY(square, kFloat);
    UNARY(sqrt, kFloat);
    UNARY(rsqrt, kFloat);
    UNARY(reciprocal, kFloat);
    UNARY(relu, kFloat);
    UNARY(leaky_relu, kFloat);
    UNARY(hardtanh, kFloat);
    UNARY(nan_to_num, kFloat);
    UNARY(elu, kFloat);
    UNARY(gelu, kFloat);
    UNARY(acosh, kFloat);
    UNARY(asinh, kFloat);
    UNARY(atan, kFloat);
    UNARY(cos, kFloat);
    UNARY(cosh, kFloat);
    UNARY(erf, kFloat);
    UNARY(erfc, kFloat);
    UNARY(exp, kFloat);
    UNARY(exp2, kFloat);
    UNARY(expm1, kFloat);
    UNARY(log, kFloat);
    UNARY(log10, kFloat);
    UNARY(log1p, kFloat);
    UNARY(log2, kFloat);
    UNARY(sigmoid, kFloat);
    UNARY(sin, kFloat);
    UNARY(sinh, kFloat);
    UNARY(tan, kFloat);
    UNARY(tanh, kFloat);
    UNARY(exp, kDouble);
    UNARY(log, kDouble);
    UNARY(sin, kDouble);
    UNARY(tanh, kDouble);
    UNARY(erf, kDouble);
    UNARY(erfc, kDouble);
    UNARY(exp, kHalf);
    UNARY(relu, kBFloat16);
    UNARY(abs, kInt);
    UNARY(bitwise_not, kLong);
#undef UNARY
    add("acos_of_ninth", {8, 0, 8}, matrix(), {}, CALL(at::acos(a / 9)));
    add("asin_of_ninth", {8, 0, 8}, matrix(), {}, CALL(at::asin(a / 9)));
    add("atanh_of_ninth", {8, 0, 8}, matrix(), {}, CALL(at::atanh(a / 9)));
    add("pow_square", {4, 0, 4}, matrix(), {}, CALL(a.pow(2)));
    add("pow_scalar", {4, 0, 4}, matrix(), {}, CALL(a.pow(1.7)));
#define BINARY(op, dtype)                                                                     \
  add(#op, {bytes_of(dtype), bytes_of(dtype), bytes_of(dtype)}, matrix(dtype), matrix(dtype), \
      CALL(at::op(a, b)))
    BINARY(pow, kFloat);
    BINARY(pow, kDouble);
    BINARY(pow, kInt);
    BINARY(atan2, kFloat);
    BINARY(fmod, kFloat);
    BINARY(remainder, kFloat);
    BINARY(remainder, kLong);
    BINARY(floor_divide, kFloat);
    BINARY(maximum, kFloat);
    BINARY(minimum, kInt);
    BINARY(bitwise_and, kInt);
    BINARY(bitwise_or, kBool);
    BINARY(bitwise_xor, kByte);
    BINARY(bitwise_left_shift, kInt);
    BINARY(bitwise_right_shift, kLong);
    BINARY(logical_and, kBool);
    BINARY(logical_or, kBool);
    BINARY(logical_xor, kBool);
#undef BINARY
    add("lerp", {4, 4, 4}, matrix(), matrix(), CALL(a.lerp(b, 0.25)));
    add("addcmul", {4, 4, 4}, matrix(), matrix(), CALL(a.addcmul(b, b, 0.5)));
    add("addcdiv", {4, 4, 4}, matrix(), matrix(), CALL(a.addcdiv(a, b, 0.5)));
  }

  void add_masks() const {
    add("eq", {bytes_of(kLong), bytes_of(kLong), 1}, matrix(kLong), matrix(kLong),
        CALL(at::eq(a, b)));
    add("ne", {bytes_of(kByte), bytes_of(kByte), 1}, matrix(kByte), matrix(kByte),
        CALL(at::ne(a, b)));
    add("lt", {bytes_of(kFloat), bytes_of(kFloat), 1}, matrix(kFloat), matrix(kFloat),
        CALL(at::lt(a, b)));
    add("le", {bytes_of(kDouble), bytes_of(kDouble), 1}, matrix(kDouble), matrix(kDouble),
        CALL(at::le(a, b)));
    add("gt", {bytes_of(kHalf), bytes_of(kHalf), 1}, matrix(kHalf), matrix(kHalf),
        CALL(at::gt(a, b)));
    add("ge", {bytes_of(kInt), bytes_of(kInt), 1}, matrix(kInt), matrix(kInt), CALL(at::ge(a, b)));
    add("isclose", {bytes_of(kFloat), bytes_of(kFloat), 1}, matrix(kFloat), matrix(kFloat),
        CALL(at::isclose(a, b)));
    add("gt_scalar", {4, 0, 1}, matrix(), {}, CALL(a > 4));
    add("isnan", {4, 0, 1}, matrix(), {}, CALL(a.isnan()));
    add("isinf", {4, 0, 1}, matrix(), {}, CALL(a.isinf()));
    add("isfinite", {4, 0, 1}, matrix(), {}, CALL(a.isfinite()));
    add("logical_not", {1, 0, 1}, matrix(kBool), {}, CALL(a.logical_not()));
    add("clamp", {4, 0, 4}, matrix(), {}, CALL(a.clamp(2, 6)));
    add("where", {4, 1, 4}, matrix(), matrix(kBool), CALL(at::where(b, a, a)));
    add("masked_fill", {4, 1, 4}, matrix(), matrix(kBool), CALL(a.masked_fill(b, 0)));
  }

  void add_sums() const {
    for (const ScalarType dtype : {kFloat, kDouble, kBFloat16, kInt, kBool}) {
      add("sum", {bytes_of(dtype), 0, 0}, matrix(dtype), {}, CALL(a.sum()));
    }
    add("sum_rows", {4, 0, 0}, matrix(), {}, CALL(a.sum(1)));
    add("sum_columns", {4, 0, 0}, matrix(), {}, CALL(a.sum(0)));
    add("sum_columns", {2, 0, 0}, matrix(kHalf), {}, CALL(a.sum(0)));
    add("sum_sliced", {4, 0, 0}, matrix(kFloat, Layout::Sliced), {}, CALL(a.sum()));
    add("sum_short_rows", {4, 0, 1}, short_rows(), {}, CALL(a.sum(1)));
    add("sum_few_columns", {4, 0, 0}, short_rows(), {}, CALL(a.sum(0)));
  }

  void add_copies() const {
    add("clone", {4, 0, 4}, matrix(), {}, CALL(a.clone()));
    add("contiguous", {4, 0, 4}, matrix(kFloat, Layout::Transposed), {}, CALL(a.contiguous()));
    add("to_f16", {4, 0, 2}, matrix(), {}, CALL(a.to(kHalf)));
    add("to_i32", {4, 0, 4}, matrix(), {}, CALL(a.to(kInt)));
    add("to_f32", {1, 0, 4}, matrix(kByte), {}, CALL(a.to(kFloat)));
  }

  void add_softmax() const {
    for (const ScalarType dtype : {kFloat, kBFloat16}) {
      const int bytes = bytes_of(dtype);
      add("softmax", {bytes, 0, bytes}, matrix(dtype), {}, CALL(a.softmax(1)));
      add("softmax_grad", {bytes, bytes, bytes}, matrix(dtype), matrix(dtype),
          CALL(at::_softmax_backward_data(a, b, 1, a.scalar_type())));
    }
    add("softmax_columns", {4, 0, 4}, matrix(), {}, CALL(a.softmax(0)));
    add("softmax_short_rows", {4, 0, 4}, short_rows(), {}, CALL(a.softmax(1)));
    add("softmax_grad_columns", {4, 4, 4}, matrix(), matrix(),
        CALL(at::_softmax_backward_data(a, b, 0, kFloat)));
  }
};

void add_tiny_only_cases(const Group& tiny) {
  const Spec matrix{kFloat, {tiny.rows, tiny.cols}};
  const Spec cube{kFloat, {3, 4, 5}};
  add_call("tiny/permute_f32", cube, {}, CALL(a.permute({2, 0, 1})));
  add_call("tiny/reshape_f32", cube, {}, CALL(a.reshape({-1, 5})));
  add_call("tiny/slice_f32", cube, {}, CALL(a.slice(1, 1, 3)));
  add_call("tiny/select_f32", cube, {}, CALL(a.select(1, 2)));
  add_call("shape-tiny/split_f32", cube, {}, CALL(Tensor(a.split(2, 1)[1])));
  add_call("shape-tiny/chunk_f32", cube, {}, CALL(Tensor(a.chunk(2, 2)[1])));
  add_call("shape-tiny/unbind_f32", cube, {}, CALL(Tensor(a.unbind()[1])));
  add_call("shape-tiny/movedim_f32", cube, {}, CALL(a.movedim(0, 2)));
  add_call("shape-tiny/diagonal_f32", cube, {}, CALL(a.diagonal()));
  add_call("shape-tiny/unfold_f32", cube, {}, CALL(a.unfold(2, 2, 1)));
  add_call("shape-tiny/broadcast_to_f32", cube, {}, CALL(a.broadcast_to({2, 3, 4, 5})));
  add_call("shape-tiny/meshgrid_f32", {kFloat, {5}}, {kFloat, {3}},
           CALL(Tensor(at::meshgrid({a, b}, "ij")[1])));
  add_call("index-tiny/subscript_f32", cube, {},
           CALL(a.index({1, at::indexing::None, at::indexing::Slice(1, 3)})));
  add_call("tiny/matmul_f32", matrix, {kFloat, {tiny.cols, tiny.rows}}, CALL(a.matmul(b)));
  add_call("tiny/matmul_f16", {kHalf, matrix.sizes}, {kHalf, {tiny.cols, tiny.rows}},
           CALL(a.matmul(b)));
  add_call("tiny/matvec_f64", {kDouble, matrix.sizes}, {kDouble, {tiny.cols}}, CALL(a.matmul(b)));
  add_call("tiny/tensordot_f32", cube, {kFloat, {4, 3, 2}},
           CALL(at::tensordot(a, b, {1, 0}, {0, 1})));
}

}  // namespace

std::string add_cases() {
  at::set_num_threads(thread_count());
  for (const Group& group : groups()) {
    SizedCases(group, "").add_core();
    SizedCases(group, "elementwise-").add_elementwise();
    SizedCases(group, "shape-").add_shapes();
    SizedCases(group, "complex-").add_complex();
    add_reduction_cases({group, "reduce-"});
    add_index_cases({group, "index-"});
    add_order_cases({group, "order-"});
    add_generated_cases({group, "create-"});
  }
  add_tiny_only_cases(groups().front());
  add_product_cases();
  add_network_cases();
  add_model_cases();
  add_sweep_cases();
#ifdef WITH_LIBTORCH
  static const c10::InferenceMode inference;
  return "";
#else
  return std::string("Tenon's tier: ") + tenon::cpu_tier();
#endif
}

}  // namespace bench
