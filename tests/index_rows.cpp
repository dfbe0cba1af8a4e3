// Rows for ops that take an index or a mask, which is made from the inputs' sizes, and for cdist.

#include <tenon/extend.h>

#include <cmath>

#include "op_table.h"
#include "support/checks.h"
#include "support/split.h"

namespace tenon::test {

namespace {

std::uint64_t scrambled(std::uint64_t number) { return (number + 1) * 0x9E3779B97F4A7C15U >> 40U; }

/// How an op's index picks along a dim.
struct Picking {
  std::int64_t dim;
  /// Whether it is a vector that picks whole slices.
  bool by_slice;

  std::int64_t length(const Sizes& sizes) const {
    return sizes.empty() ? 1 : sizes[wrapped(dim, sizes)];
  }

  /// Only about half of the entries are picked, and one of them often.
  Values index(const Sizes& sizes) const {
    Values values{kLong, by_slice && !sizes.empty() ? Sizes{length(sizes)} : sizes, {}};
    for (std::int64_t i = 0; i < count_of(values.sizes); ++i)
      values.data.push_back(scrambled(i) % 4 == 0 ? 0 : scrambled(i) / 4 % length(sizes));
    return values;
  }
  Tensor index_for(const Tensor& x) const {
    return tensor_of(index(x.sizes().vec())).to(x.device());
  }

  /// Calls `visit(offset, picked offset)` for each element.
  void for_each(const Sizes& sizes,
                const std::function<void(std::int64_t, std::int64_t)>& visit) const {
    const Values chosen = index(sizes);
    const Split split(sizes, {dim});
    for (const std::int64_t outer : split.outer) {
      for (std::size_t i = 0; i < split.inner.size(); ++i) {
        const auto pick =
            static_cast<std::size_t>(chosen.data[by_slice ? i : outer + split.inner[i]]);
        visit(outer + split.inner[i], outer + split.inner[pick]);
      }
    }
  }
};

enum class Update : std::uint8_t { Assign, Add, Multiply, Larger, Smaller };

Real updated(Update update, ScalarType dtype, Real old, Real value) {
  if (update == Update::Assign) return value;
  if (update == Update::Larger || update == Update::Smaller) {
    const bool is_larger = value > old || (value == old && std::signbit(old));
    return std::isnan(old)                                                ? old
           : std::isnan(value) || is_larger == (update == Update::Larger) ? value
                                                                          : old;
  }
  if (isFloatingType(dtype)) return update == Update::Add ? old + value : old * value;
  const auto a = static_cast<unsigned __int128>(static_cast<__int128>(old));
  const auto b = static_cast<unsigned __int128>(static_cast<__int128>(value));
  return wrap_integer(dtype, static_cast<__int128>(update == Update::Add ? a + b : a * b));
}

Expected scattered(const Inputs& in, const Picking& picking, Update update) {
  Expected expected{in[0], {}};
  std::vector<Real>& data = expected.values.data;
  std::vector<Real> sizes = data;
  for (Real& size : sizes) size = std::abs(size);
  std::vector<Real> counts(data.size(), 1);
  picking.for_each(in[0].sizes, [&](std::int64_t from, std::int64_t to) {
    data[to] = updated(update, in[0].dtype, data[to], in[1].data[from]);
    sizes[to] += std::abs(in[1].data[from]);
    ++counts[to];
  });
  if (!isFloatingType(in[0].dtype) || (update != Update::Add && update != Update::Multiply))
    return expected;
  const Real epsilon = epsilon_of(toOpMathType(in[0].dtype));
  for (std::size_t i = 0; i < data.size(); ++i) {
    const Real sum_error = in[0].dtype == kDouble ? counts[i] * epsilon / 2 : 1e-6;
    expected.tolerances.push_back(update == Update::Add ? sizes[i] * sum_error
                                                        : std::abs(data[i]) * counts[i] * epsilon);
  }
  return expected;
}

void add_picking_rows(std::vector<OpRow>& rows, const Picking& p) {
  const std::string suffix = p.dim == 0 ? "_first" : "_last";
  rows.push_back({(p.by_slice ? "index_select" : "gather") + suffix,
                  &ops::gather,
                  Shapes::Axis,
                  1,
                  any_dtype,
                  Draw::Wild,
                  [p](const Inputs& in) {
                    Values values = in[0];
                    p.for_each(values.sizes, [&](std::int64_t to, std::int64_t from) {
                      values.data[to] = in[0].data[from];
                    });
                    return Expected{values, {}};
                  },
                  [p](const Tensors& in) {
                    return p.by_slice ? in[0].index_select(p.dim, p.index_for(in[0]))
                                      : in[0].gather(p.dim, p.index_for(in[0]));
                  },
                  [p](Tensor& out, const Tensors& in) {
                    p.by_slice ? index_select_out(out, in[0], p.dim, p.index_for(in[0]))
                               : gather_out(out, in[0], p.dim, p.index_for(in[0]));
                  },
                  {},
                  {}});

  const auto add_update = [&](const std::string& name, const OpBase* op, Update update,
                              auto in_place) {
    const bool rounds = update == Update::Add || update == Update::Multiply;
    OpRow row{name + suffix,
              op,
              Shapes::Axis,
              2,
              any_dtype,
              rounds ? Draw::Moderate : Draw::Wild,
              [=](const Inputs& in) { return scattered(in, p, update); },
              [=](const Tensors& in) {
                return in_place(in[0].clone(), p.dim, p.index_for(in[0]), in[1]);
              },
              {},
              [=](const Tensors& in) { in_place(in[0], p.dim, p.index_for(in[0]), in[1]); },
              {}};
    row.writes_part = true;
    if (update == Update::Multiply) {
      row.prepare = [](Inputs& in) {
        if (!isFloatingType(in[1].dtype)) return;
        for (Real& x : in[1].data) x = round_float(in[1].dtype, 1 + x / 128);
      };
    }
    rows.push_back(row);
  };
#define IN_PLACE(name, ...)                                                          \
  [](const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source) { \
    return x.name(dim, index, source __VA_OPT__(, ) __VA_ARGS__);                    \
  }
  if (p.by_slice) {
    add_update("index_copy", &ops::scatter, Update::Assign, IN_PLACE(index_copy_));
    add_update("index_add", &ops::scatter_add_wide, Update::Add, IN_PLACE(index_add_));
    return;
  }
  add_update("scatter", &ops::scatter, Update::Assign, IN_PLACE(scatter_));
  add_update("scatter_add", &ops::scatter_add, Update::Add, IN_PLACE(scatter_add_));
  if (p.dim == 0) return;
  add_update("scatter_prod", &ops::scatter_prod, Update::Multiply,
             IN_PLACE(scatter_reduce_, "prod"));
  add_update("scatter_amax", &ops::scatter_amax, Update::Larger, IN_PLACE(scatter_reduce_, "amax"));
  add_update("scatter_amin", &ops::scatter_amin, Update::Smaller,
             IN_PLACE(scatter_reduce_, "amin"));
}

/// Runs that are all true, all false, and mixed.
bool is_chosen(std::int64_t i) {
  return i / 100 % 4 == 1 || (i / 100 % 4 != 2 && scrambled(i) % 2 == 0);
}

Tensor mask_for(const Tensor& x) {
  Values mask{kBool, x.sizes().vec(), {}};
  for (std::int64_t i = 0; i < count_of(mask.sizes); ++i) mask.data.push_back(is_chosen(i) ? 1 : 0);
  return tensor_of(mask).to(x.device());
}

void add_mask_rows(std::vector<OpRow>& rows) {
  rows.push_back(
      {"masked_select",
       &ops::masked_select,
       Shapes::Unary,
       1,
       any_dtype,
       Draw::Wild,
       [](const Inputs& in) {
         Values values{in[0].dtype, {}, {}};
         for (std::int64_t i = 0; i < std::ssize(in[0].data); ++i) {
           if (is_chosen(i)) values.data.push_back(in[0].data[i]);
         }
         values.sizes = {std::ssize(values.data)};
         return Expected{values, {}};
       },
       [](const Tensors& in) { return in[0].masked_select(mask_for(in[0])); },
       [](Tensor& out, const Tensors& in) { masked_select_out(out, in[0], mask_for(in[0])); },
       {},
       {},
       false,
       true});
  rows.push_back({"masked_scatter",
                  &ops::masked_scatter,
                  Shapes::Unary,
                  2,
                  any_dtype,
                  Draw::Wild,
                  [](const Inputs& in) {
                    Values values = in[0];
                    for (std::int64_t i = 0, next = 0; i < std::ssize(values.data); ++i) {
                      if (is_chosen(i)) values.data[i] = in[1].data[next++];
                    }
                    return Expected{values, {}};
                  },
                  [](const Tensors& in) { return in[0].masked_scatter(mask_for(in[0]), in[1]); },
                  [](Tensor& out, const Tensors& in) {
                    masked_scatter_out(out, in[0], mask_for(in[0]), in[1]);
                  },
                  [](const Tensors& in) { in[0].masked_scatter_(mask_for(in[0]), in[1]); },
                  {},
                  false,
                  false,
                  true});
  rows.push_back({"nonzero",
                  &ops::nonzero,
                  Shapes::Unary,
                  1,
                  any_dtype,
                  Draw::Wild,
                  [](const Inputs& in) {
                    const Sizes strides = row_major(in[0].sizes);
                    Values values{kLong, {0, std::ssize(strides)}, {}};
                    for (std::int64_t i = 0; i < std::ssize(in[0].data); ++i) {
                      if (in[0].data[i] == 0) continue;
                      ++values.sizes[0];
                      for (std::size_t d = 0; d < strides.size(); ++d) {
                        const std::int64_t coordinate = i / strides[d] % in[0].sizes[d];
                        values.data.push_back(coordinate);
                      }
                    }
                    return Expected{values, {}};
                  },
                  [](const Tensors& in) { return in[0].nonzero(); },
                  [](Tensor& out, const Tensors& in) { nonzero_out(out, in[0]); },
                  {},
                  {},
                  false,
                  true});
}

void add_triangle_row(std::vector<OpRow>& rows) {
  const auto as_matrices = [](const Tensor& x) {
    return x.dim() < 2 ? x.reshape({1, x.numel()}) : x;
  };
  for (const std::int64_t offset : {-2, 1}) {
    rows.push_back(
        {offset < 0 ? "triu" : "tril",
         &ops::band,
         Shapes::Unary,
         1,
         any_dtype,
         Draw::Wild,
         [offset](const Inputs& in) {
           Values values = in[0];
           if (values.sizes.size() < 2) values.sizes = {1, count_of(values.sizes)};
           for (std::int64_t i = 0; i < std::ssize(values.data); ++i) {
             const std::int64_t above =
                 i % values.sizes.back() - i / values.sizes.back() % values.sizes.end()[-2];
             if (offset < 0 ? above < offset : above > offset) values.data[i] = 0;
           }
           return Expected{values, {}};
         },
         [=](const Tensors& in) {
           return offset < 0 ? as_matrices(in[0]).triu(offset) : as_matrices(in[0]).tril(offset);
         },
         {},
         [=](const Tensors& in) { offset < 0 ? in[0].triu_(offset) : in[0].tril_(offset); },
         {}});
  }
}

void add_distance_row(std::vector<OpRow>& rows, const char* name, Real p) {
  rows.push_back({name,
                  &ops::cdist,
                  Shapes::Points,
                  2,
                  isFloatingType,
                  Draw::Moderate,
                  [p](const Inputs& in) {
                    const std::int64_t depth = in[0].sizes[1];
                    Expected expected{{in[0].dtype, {in[0].sizes[0], in[1].sizes[0]}, {}}, {}};
                    for (std::int64_t i = 0; i < count_of(expected.values.sizes); ++i) {
                      Real total = 0;
                      for (std::int64_t k = 0; k < depth; ++k) {
                        const Real gap = std::abs(in[0].data[i / in[1].sizes[0] * depth + k] -
                                                  in[1].data[i % in[1].sizes[0] * depth + k]);
                        total = std::isinf(p) ? std::max(total, gap)
                                              : total + (p == 1 ? gap : gap * gap);
                      }
                      expected.values.data.push_back(p == 2 ? std::sqrt(total) : total);
                      expected.tolerances.push_back(expected.values.data.back() * 1e-6 *
                                                    epsilon_of(toOpMathType(in[0].dtype)) /
                                                    epsilon_of(kFloat));
                    }
                    return expected;
                  },
                  [p](const Tensors& in) { return cdist(in[0], in[1], static_cast<double>(p)); },
                  {},
                  {},
                  {}});
}

}  // namespace

void add_index_rows(std::vector<OpRow>& rows) {
  for (const std::int64_t dim : {0, -1}) {
    for (const bool by_slice : {false, true}) add_picking_rows(rows, {dim, by_slice});
  }
  add_mask_rows(rows);
  add_triangle_row(rows);
  add_distance_row(rows, "cdist1", 1);
  add_distance_row(rows, "cdist2", 2);
  add_distance_row(rows, "cdist_inf", kInf);
}

}  // namespace tenon::test
