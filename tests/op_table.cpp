#include "op_table.h"

#include <tenon/extend.h>

#include <cmath>

namespace tenon::test {

namespace {

using reference::Arithmetic;

/// A scalar of the dtype's category. The float is one that half cannot hold.
Scalar scalar_for(ScalarType dtype) {
  return dtype == kBool ? Scalar(true) : isFloatingType(dtype) ? Scalar(0.1) : Scalar(7);
}
Values scalar_values(ScalarType dtype) {
  return reference::scalar(dtype, scalar_for(dtype).toDouble());
}

/// Keeps float quotients small enough that their floor is a float too.
void bound_quotients(Inputs& inputs) {
  avoid_integer_zero_divisors(inputs);
  if (!isFloatingType(inputs.back().dtype)) return;
  for (Values& input : inputs) {
    for (Real& value : input.data) {
      if (value != 0 && std::isfinite(value) && (std::abs(value) < 0x1p-10 || std::abs(value) > 4))
        value = 2;
    }
  }
}

struct ArithmeticOp {
  const char* name;
  const OpBase* op;
  Arithmetic kind;
  bool (*accepts)(ScalarType);
  int alpha = 1;
  /// Whether the call takes its operands in reverse.
  bool reversed = false;
};

/// Adds the tensor-tensor and tensor-scalar rows of one op. `in_place` may be null.
template <class Functional, class Out, class InPlace>
void add_arithmetic(std::vector<OpRow>& rows, ArithmeticOp op, Functional functional, Out out,
                    InPlace in_place) {
  const auto add_row = [&](const char* suffix, std::size_t arity, auto other) {
    OpRow row{op.name + std::string(suffix),
              op.op,
              arity == 2 ? Shapes::Binary : Shapes::Unary,
              arity,
              op.accepts,
              op.alpha == 1 ? Draw::Wild : Draw::Moderate,
              [op](const Inputs& in) {
                const ScalarType dtype = in[0].dtype;
                const Values second = in.size() == 2 ? in[1] : scalar_values(dtype);
                const ScalarType result =
                    op.kind == Arithmetic::Div && !isFloatingType(dtype) ? kFloat : dtype;
                return reference::arithmetic(op.kind, op.reversed ? second : in[0],
                                             op.reversed ? in[0] : second, result, op.alpha);
              },
              [=](const Tensors& in) { return functional(in[0], other(in)); },
              [=](Tensor& result, const Tensors& in) { out(result, in[0], other(in)); },
              {},
              {}};
    if constexpr (!std::is_null_pointer_v<InPlace>) {
      row.in_place = [=](const Tensors& in) { in_place(in[0], other(in)); };
    }
    if (op.kind == Arithmetic::DivTrunc) row.prepare = avoid_integer_zero_divisors;
    if (op.kind == Arithmetic::DivFloor) row.prepare = bound_quotients;
    rows.push_back(row);
  };
  add_row("", 2, [](const Tensors& in) { return in[1]; });
  add_row("_scalar", 1, [](const Tensors& in) { return scalar_for(in[0].dtype()); });
}

// The functional and out forms of `name`, and its in-place form, with any further arguments.
#define FORMS(name, ...)                                                                \
  [](const Tensor& a, const auto& b) { return name(a, b __VA_OPT__(, ) __VA_ARGS__); }, \
      [](Tensor& out, const Tensor& a, const auto& b) {                                 \
        name##_out(out, a, b __VA_OPT__(, ) __VA_ARGS__);                               \
      }
#define ALL_FORMS(name, ...) \
  FORMS(name, __VA_ARGS__),  \
      [](const Tensor& a, const auto& b) { a.name##_(b __VA_OPT__(, ) __VA_ARGS__); }

void add_arithmetic_rows(std::vector<OpRow>& rows) {
  add_arithmetic(rows, {"add", &ops::add, Arithmetic::Add, any_dtype}, ALL_FORMS(add));
  add_arithmetic(rows, {"add_alpha", &ops::add, Arithmetic::Add, any_dtype, 3}, ALL_FORMS(add, 3));
  add_arithmetic(rows, {"sub", &ops::sub, Arithmetic::Sub, not_bool}, ALL_FORMS(sub));
  add_arithmetic(rows, {"sub_alpha", &ops::sub, Arithmetic::Sub, not_bool, 3}, ALL_FORMS(sub, 3));
  add_arithmetic(rows, {"rsub", &ops::sub, Arithmetic::Sub, not_bool, 1, true}, FORMS(rsub),
                 nullptr);
  add_arithmetic(rows, {"rsub_alpha", &ops::sub, Arithmetic::Sub, not_bool, 3, true},
                 FORMS(rsub, 3), nullptr);
  add_arithmetic(rows, {"mul", &ops::mul, Arithmetic::Mul, any_dtype}, ALL_FORMS(mul));
  add_arithmetic(rows, {"div", &ops::div, Arithmetic::Div, any_dtype}, ALL_FORMS(div));
  add_arithmetic(rows, {"div_trunc", &ops::div_trunc, Arithmetic::DivTrunc, not_bool},
                 ALL_FORMS(div, "trunc"));
  add_arithmetic(rows, {"div_floor", &ops::div_floor, Arithmetic::DivFloor, not_bool},
                 ALL_FORMS(div, "floor"));
}

Expected filled(const Values& like, Real value) {
  return {reference::broadcast(convert_values(like.dtype, {kDouble, {}, {value}}), like.sizes), {}};
}

void add_fill_and_copy_rows(std::vector<OpRow>& rows) {
  rows.push_back({"fill",
                  &ops::fill,
                  Shapes::Unary,
                  1,
                  any_dtype,
                  Draw::Wild,
                  [](const Inputs& in) { return filled(in[0], 7.1); },
                  [](const Tensors& in) { return full_like(in[0], 7.1); },
                  [](Tensor& out, const Tensors& in) { full_out(out, in[0].sizes(), 7.1); },
                  [](const Tensors& in) { in[0].fill_(7.1); },
                  {}});
  rows.push_back({"zero",
                  &ops::fill,
                  Shapes::Unary,
                  1,
                  any_dtype,
                  Draw::Wild,
                  [](const Inputs& in) { return filled(in[0], 0); },
                  [](const Tensors& in) { return zeros_like(in[0]); },
                  [](Tensor& out, const Tensors& in) { zeros_out(out, in[0].sizes()); },
                  [](const Tensors& in) { in[0].zero_(); },
                  {}});
  for (const ScalarType target : kAllDtypes) {
    rows.push_back({std::string("to_") + toString(target),
                    &ops::copy,
                    Shapes::Unary,
                    1,
                    any_dtype,
                    Draw::Wild,
                    [=](const Inputs& in) { return Expected{convert_values(target, in[0]), {}}; },
                    [=](const Tensors& in) { return in[0].to(target, false, /*copy=*/true); },
                    [](Tensor& out, const Tensors& in) { out.copy_(in[0]); },
                    {},
                    {}});
  }
}

void add_sum_rows(std::vector<OpRow>& rows) {
  // `pick` chooses dims for a tensor of the given rank.
  const auto add_row = [&](const char* name, bool keepdim, Sizes (*pick)(std::size_t)) {
    rows.push_back(
        {name,
         &ops::sum,
         Shapes::Reduction,
         1,
         any_dtype,
         Draw::Moderate,
         [=](const Inputs& in) { return reference::sum(in[0], pick(in[0].sizes.size()), keepdim); },
         [=](const Tensors& in) { return sum(in[0], pick(in[0].sizes().size()), keepdim); },
         [=](Tensor& out, const Tensors& in) {
           sum_out(out, in[0], pick(in[0].sizes().size()), keepdim);
         },
         {},
         {}});
  };
  add_row("sum_all", false, [](std::size_t) { return Sizes{}; });
  add_row("sum_first", false, [](std::size_t) { return Sizes{0}; });
  add_row("sum_last", true, [](std::size_t) { return Sizes{-1}; });
  add_row("sum_second", false, [](std::size_t rank) { return Sizes{rank > 1 ? 1 : 0}; });
  add_row("sum_alternate", true,
          [](std::size_t rank) { return rank > 2 ? Sizes{2, 0} : Sizes{0}; });
  rows.push_back(
      {"count_nonzero",
       nullptr,
       Shapes::Reduction,
       1,
       any_dtype,
       Draw::Wild,
       [](const Inputs& in) { return reference::sum(convert_values(kBool, in[0]), {-1}, false); },
       [](const Tensors& in) { return count_nonzero(in[0], -1); },
       {},
       {},
       {}});
}

void add_softmax_rows(std::vector<OpRow>& rows) {
  for (const auto& [suffix, wanted] : {std::pair{"_first", 0}, {"_second", 1}, {"_last", -1}}) {
    const auto dim = [wanted = wanted](const auto& sizes) { return sizes.size() > 1 ? wanted : 0; };
    rows.push_back(
        {std::string("softmax") + suffix,
         &ops::softmax,
         Shapes::Axis,
         1,
         isFloatingType,
         Draw::Moderate,
         [=](const Inputs& in) {
           return reference::softmax(in[0], dim(in[0].sizes), dim(in[0].sizes));
         },
         [=](const Tensors& in) { return softmax(in[0], dim(in[0].sizes())); },
         [=](Tensor& out, const Tensors& in) { softmax_out(out, in[0], dim(in[0].sizes())); },
         [=](const Tensors& in) {
           Tensor self = in[0];
           softmax_out(self, self, dim(self.sizes()));
         },
         {}});
    rows.push_back(
        {std::string("softmax_grad") + suffix,
         &ops::softmax_grad,
         Shapes::Axis,
         2,
         isFloatingType,
         Draw::Moderate,
         [=](const Inputs& in) {
           return reference::softmax_grad(in[0], in[1], dim(in[0].sizes), dim(in[0].sizes));
         },
         [=](const Tensors& in) { return softmax_grad(in[0], in[1], dim(in[0].sizes())); },
         [=](Tensor& out, const Tensors& in) {
           softmax_grad_out(out, in[0], in[1], dim(in[0].sizes()));
         },
         [=](const Tensors& in) {
           Tensor self = in[0];
           softmax_grad_out(self, self, in[1], dim(self.sizes()));
         },
         {}});
  }
  const auto axis = [](const auto& sizes) { return sizes.size() > 1 ? 1 : 0; };
  rows.push_back(
      {"softmax_grad_flattened",
       &ops::softmax_grad,
       Shapes::Axis,
       2,
       isFloatingType,
       Draw::Moderate,
       [=](const Inputs& in) {
         return reference::softmax_grad(in[0], in[1], axis(in[0].sizes), -1);
       },
       [=](const Tensors& in) { return softmax_grad_flattened(in[0], in[1], axis(in[0].sizes())); },
       [=](Tensor& out, const Tensors& in) {
         softmax_grad_flattened_out(out, in[0], in[1], axis(in[0].sizes()));
       },
       {},
       {}});
}

void add_product_rows(std::vector<OpRow>& rows) {
  rows.push_back({"matmul",
                  &ops::matmul,
                  Shapes::Matmul,
                  2,
                  any_dtype,
                  Draw::Moderate,
                  [](const Inputs& in) { return reference::matmul(in[0], in[1], in[0].dtype); },
                  [](const Tensors& in) { return matmul(in[0], in[1]); },
                  [](Tensor& out, const Tensors& in) { matmul_out(out, in[0], in[1]); },
                  {},
                  {}});
  rows.push_back(
      {"tensordot",
       nullptr,
       Shapes::Tensordot,
       2,
       any_dtype,
       Draw::Moderate,
       [](const Inputs& in) {
         return reference::tensordot(in[0], in[1], {-1, 0}, {0, 1}, in[0].dtype);
       },
       [](const Tensors& in) { return tensordot(in[0], in[1], {-1, 0}, {0, 1}); },
       [](Tensor& out, const Tensors& in) { tensordot_out(out, in[0], in[1], {-1, 0}, {0, 1}); },
       {},
       {}});
}

}  // namespace

void avoid_integer_zero_divisors(Inputs& inputs) {
  if (isFloatingType(inputs.back().dtype)) return;
  for (Real& value : inputs.back().data) value = value == 0 ? 3 : value;
}

const std::vector<OpRow>& op_table() {
  static const std::vector<OpRow> table = [] {
    std::vector<OpRow> rows;
    add_fill_and_copy_rows(rows);
    add_arithmetic_rows(rows);
    add_elementwise_rows(rows);
    add_sum_rows(rows);
    add_softmax_rows(rows);
    add_line_rows(rows);
    add_index_rows(rows);
    add_generated_rows(rows);
    add_product_rows(rows);
    add_network_rows(rows);
    add_linalg_rows(rows);
    return rows;
  }();
  return table;
}

}  // namespace tenon::test
