#pragma once

#include <functional>
#include <string>

#include "support/reference.h"

namespace tenon::test {

using Tensors = std::vector<Tensor>;
using Inputs = std::vector<Values>;

/// Which sets of input shapes an op is tried on.
enum class Shapes : std::uint8_t { Unary, Binary, Reduction, Axis, Points, Matmul, Tensordot };

/// One way to call an op, and what it should give.
struct OpRow {
  std::string name;
  /// The dispatcher's op that this row covers. Null for a composite.
  const OpBase* op;
  Shapes shapes;
  std::size_t arity;
  /// The op must throw for any other dtype.
  bool (*accepts)(ScalarType dtype);
  Draw draw;
  std::function<Expected(const Inputs&)> reference;
  std::function<Tensor(const Tensors&)> functional;
  /// These may be empty. The in-place form writes input 0.
  std::function<void(Tensor& out, const Tensors&)> out;
  std::function<void(const Tensors&)> in_place;
  /// Adjusts random inputs into the op's domain. May be empty.
  std::function<void(Inputs&)> prepare;
  /// Whether the op is tried only on inputs that have elements.
  bool needs_elements = false;
  /// Whether the result's sizes depend on the elements, so that the meta device must refuse it.
  bool reads_data = false;
  /// Whether the in-place form writes only some elements.
  bool writes_part = false;
};

const std::vector<OpRow>& op_table();

inline bool any_dtype(ScalarType /*dtype*/) { return true; }
inline bool not_bool(ScalarType dtype) { return dtype != kBool; }

void add_linalg_rows(std::vector<OpRow>& rows);
void add_line_rows(std::vector<OpRow>& rows);
void add_network_rows(std::vector<OpRow>& rows);
void add_index_rows(std::vector<OpRow>& rows);
void add_generated_rows(std::vector<OpRow>& rows);
void add_elementwise_rows(std::vector<OpRow>& rows);
void avoid_integer_zero_divisors(Inputs& inputs);

}  // namespace tenon::test
