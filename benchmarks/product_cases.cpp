// The cases of matrix products and contractions.

#include "aten_cases.h"
#include "product_shapes.h"

namespace bench {

namespace {

ScalarType dtype_named(const std::string& name) {
  for (const ScalarType dtype :
       {kByte, kInt, kLong, kHalf, kBFloat16, kFloat, kComplexFloat, kComplexDouble}) {
    if (name_of(dtype) == name) return dtype;
  }
  return kDouble;
}

void add_matrix_products() {
  for (const ProductShape& shape : product_shapes()) {
    const ScalarType dtype = dtype_named(shape.dtype);
    const auto matrix = [&](std::int64_t rows, std::int64_t cols, bool transposed) {
      return Spec{dtype, {rows, cols}, transposed ? Layout::Transposed : Layout::Dense};
    };
    add_call(shape.name, matrix(shape.m, shape.k, shape.transposes_a),
             matrix(shape.k, shape.n, shape.transposes_b), CALL(a.mm(b)));
    if (!kTimesLimits || at::isIntegralType(dtype, true)) continue;
    const std::int64_t volume = shape.m * shape.n * shape.k;
    const int parts = at::isComplexType(dtype) ? 2 : 1;
    if (std::min(shape.m, shape.n) == 1) {
      add_limit(shape.name, {bytes_of(dtype) / parts, 0, 0}, volume * parts);
    } else {
      add_fma_limit(shape.name, static_cast<double>(volume * parts), std::max(bytes_of(dtype), 4));
    }
  }
}

void add_small_products() {
  for (const std::int64_t n : {3, 8, 13, 16, 25, 32}) {
    const std::string side = std::to_string(n);
    add_call("small_products/mm" + side + "_f32", {kFloat, {n, n}}, {kFloat, {n, n}},
             CALL(a.mm(b)));
    add_call("small_products/mm" + side + "_nt_f64", {kDouble, {n, n}},
             {kDouble, {n, n}, Layout::Transposed}, CALL(a.mm(b)));
    add_call("small_products/bmm" + side + "_f32", {kFloat, {200, n, n}}, {kFloat, {200, n, n}},
             CALL(a.bmm(b)));
    add_call("small_products/bmm" + side + "_nt_f32", {kFloat, {200, n, n}}, {kFloat, {200, n, n}},
             CALL(a.bmm(b.mT())));
    if (!kTimesLimits) continue;
    for (const char* form : {"_f32", "_nt_f32"})
      add_fma_limit("small_products/bmm" + side + form, 200.0 * static_cast<double>(n * n * n), 4);
  }
  const Spec matrix{kFloat, {15, 15}};
  const Spec vector{kFloat, {15}};
  add_call("small_products/bmm_f16", {kHalf, {200, 15, 15}}, {kHalf, {200, 15, 15}},
           CALL(a.bmm(b)));
  add_call("small_products/mv_f32", matrix, vector, CALL(a.mv(b)));
  add_call("small_products/dot_f32", vector, vector, CALL(a.dot(b)));
  add_call("small_products/inner_f32", matrix, matrix, CALL(a.inner(b)));
  add_call("small_products/outer_f32", vector, vector, CALL(a.outer(b)));
  add_call("small_products/addmm_f32", matrix, vector, CALL(b.addmm(a, a)));
  add_call("small_products/baddbmm_f32", {kFloat, {20, 15, 15}}, vector, CALL(b.baddbmm(a, a)));
  add_call("small_products/kron_f32", matrix, {kFloat, {2, 2}}, CALL(a.kron(b)));
  add_call("small_products/trace_f32", matrix, {}, CALL(a.trace()));
  add_call("small_products/einsum_f32", matrix, vector, CALL(at::einsum("ij,jk,k->i", {a, a, b})));
}

/// Factors are unique only up to sign, so their magnitudes are the results.
void add_factorisations() {
  for (const ScalarType dtype : {kFloat, kDouble, kComplexFloat}) {
    for (const auto& [label, sizes] : {std::pair<std::string, Sizes>{"small", {6, 6}},
                                       {"batch", {200, 6, 6}},
                                       {"batch12", {100, 12, 12}},
                                       {"medium", Sizes(2, product_side(40))},
                                       {"large", Sizes(2, product_side(300))}}) {
      const std::string suffix = "_" + label + "_" + name_of(dtype);
      const auto add = [&, sizes = sizes](const std::string& op, auto call) {
        const std::int64_t n = sizes.back();
        // Its entries are from 1 to 8, so this makes it positive definite.
        const Tensor diagonal = at::arange(1, n + 1).mul(20).add(20 * n).diag().to(dtype);
        add_call(("linalg/" + op).append(suffix), {dtype, sizes}, {},
                 [=](const Tensor& a, const Tensor&) { return call(a + diagonal); });
      };
      add("solve", [](const Tensor& a) { return at::linalg_solve(a, a); });
      add("inv", [](const Tensor& a) { return at::linalg_inv(a); });
      add("slogdet", [](const Tensor& a) { return std::get<1>(at::linalg_slogdet(a)); });
      add("cholesky", [](const Tensor& a) { return at::linalg_cholesky(a); });
      add("qr", [](const Tensor& a) { return std::get<1>(at::linalg_qr(a)).abs(); });
      add("svd", [](const Tensor& a) { return std::get<1>(at::linalg_svd(a)); });
      add("eigh", [](const Tensor& a) { return std::get<0>(at::linalg_eigh(a)); });
      add("lstsq", [](const Tensor& a) { return std::get<0>(at::linalg_lstsq(a, a)); });
    }
  }
}

}  // namespace

void add_product_cases() {
  add_matrix_products();
  add_small_products();
  add_factorisations();
  for (const Contraction& each : contractions()) {
    const Spec first{kFloat, each.sizes_of(each.a)};
    const Spec second{kFloat, each.sizes_of(each.b)};
    add_call("tensordot/" + each.name, first, second, [each](const Tensor& a, const Tensor& b) {
      return at::tensordot(a, b, each.dims_a, each.dims_b);
    });
    add_call("einsum/" + each.name, first, second,
             [equation = each.a + "," + each.b + "->" + each.result](
                 const Tensor& a, const Tensor& b) { return at::einsum(equation, {a, b}); });
  }
}

}  // namespace bench
