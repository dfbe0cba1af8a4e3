#pragma once

// `linalg::SecularLoops`. Each lane holds one root, so no sum crosses a vector, and the iteration
// itself is vectorised.

#include <limits>

#include "../linalg/loops.h"
#include "../simd/vec.h"

namespace tenon::cpu::TENON_TIER {

class SecularSolver {
 public:
  using Index = linalg::Index;
  using Equation = linalg::SecularEquation;

  /// To the precision of `Real`, and more.
  template <class Real>
  static bool find_roots(const Equation& equation, Index first, Index last) {
    // Convergence is quadratic, so a step this small leaves an error below epsilon.
    constexpr double kStepTolerance = std::is_same_v<Real, float> ? 0x1p-16 : 0x1p-28;
    bool has_converged = true;
    for (Index j = first; j < last; j += kWidth)
      has_converged &= find_root_group(equation, j, kStepTolerance);
    return has_converged;
  }

  /// By Löwner's formula. With these weights the computed vectors are orthogonal.
  static void compute_exact_weights(const Equation& equation, Index first, Index last) {
    for (Index i = first; i < last; i += kWidth) {
      const V poles = load_vec(equation.poles + i);
      V product(1);
      for (Index j = 0; j < equation.size; ++j) {
        const V to_root = V(equation.offsets[j]) - subtract_squares(poles, V(equation.origins[j]));
        const V to_pole = subtract_squares(V(equation.poles[j]), poles);
        product *= to_root / xsimd::select(to_pole == V(0), V(1), to_pole);
      }
      store_vec(equation.exact_weights + i,
                xsimd::copysign(xsimd::sqrt(xsimd::abs(product)), load_vec(equation.weights + i)));
    }
  }

  template <class Real>
  static void compute_vectors(const Equation& equation, const linalg::SecularVectors<Real>& shared,
                              Index first, Index last) {
    using Stored = Native<Real, kWidth * sizeof(Real)>;
    const linalg::SecularVectors<Real> vectors = shared;
    const auto narrow = [](V values) TENON_LAMBDA {
      return __builtin_convertvector(bits_as<Native<double>>(values.data), Stored);
    };
    for (Index j = first; j < last; j += kWidth) {
      const V origins = load_vec(equation.origins + j);
      const V offsets = load_vec(equation.offsets + j);
      const auto store = [&](Real* matrix, Index i, V values) TENON_LAMBDA {
        const Stored stored = narrow(values);
        std::memcpy(matrix + vectors.row_indices[i] * vectors.stride + j, &stored, sizeof stored);
      };
      V right_squares(0);
      V left_squares(0);
      V boundary[2] = {V(0), V(0)};
      for (Index i = 0; i < equation.size; ++i) {
        const V pole(equation.poles[i]);
        // The factor `offsets` keeps every element within the range of float32.
        const V right =
            V(equation.exact_weights[i]) * offsets / (subtract_squares(pole, origins) - offsets);
        right_squares = xsimd::fma(right, right, right_squares);
        for (int side = 0; side < 2; ++side)
          boundary[side] = xsimd::fma(right, V(vectors.boundary_rows[side][i]), boundary[side]);
        if (vectors.right != nullptr) store(vectors.right, i, right);
        if (vectors.left == nullptr) continue;
        const V left = i == 0 ? -offsets : right * pole;
        left_squares = xsimd::fma(left, left, left_squares);
        store(vectors.left, i, left);
      }
      const V right_scale = V(1) / xsimd::sqrt(right_squares);
      for (int side = 0; side < 2; ++side)
        store_vec(vectors.new_boundary_rows[side] + j, boundary[side] * right_scale);
      const auto normalize = [&](Real* matrix, Stored scale) TENON_LAMBDA {
        for (Index i = 0; i < equation.size; ++i) {
          Stored values;
          std::memcpy(&values, matrix + i * vectors.stride + j, sizeof values);
          values *= scale;
          std::memcpy(matrix + i * vectors.stride + j, &values, sizeof values);
        }
      };
      if (vectors.right != nullptr) normalize(vectors.right, narrow(right_scale));
      if (vectors.left != nullptr)
        normalize(vectors.left, narrow(V(1) / xsimd::sqrt(left_squares)));
    }
  }

 private:
  using V = Vec<double>;
  using Mask = V::batch_bool_type;
  static constexpr Index kWidth = kLanes<double>;
  static constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  /// Enough for bisection alone to reach any root.
  static constexpr int kMaxIterations = 400;

  /// `a^2 - b^2`, to full relative accuracy.
  TENON_INLINE static V subtract_squares(V a, V b) { return (a - b) * (a + b); }

  /// The sums of the terms whose poles are below and above a point, and of their derivatives.
  struct Evaluation {
    V below{0};
    V above{0};
    V below_slope{0};
    V above_slope{0};
  };

  TENON_INLINE static Evaluation evaluate(const Equation& equation, V origins, V offsets) {
    Evaluation sums;
    for (Index i = 0; i < equation.size; ++i) {
      const V inverse = V(1) / (subtract_squares(V(equation.poles[i]), origins) - offsets);
      const V term = V(equation.weights[i] * equation.weights[i]) * inverse;
      const V below = xsimd::min(term, V(0));
      const V above = xsimd::max(term, V(0));
      sums.below += below;
      sums.above += above;
      sums.below_slope = xsimd::fma(below, inverse, sums.below_slope);
      sums.above_slope = xsimd::fma(above, inverse, sums.above_slope);
    }
    return sums;
  }

  /// Each step solves a model with two poles: the origin, and the pole on the root's other side. It
  /// switches between the "fixed weight" and "middle way" models of Ren-Cang Li (1993) when
  /// progress is slow, and bisects when a step leaves the bracket.
  static bool find_root_group(const Equation& equation, Index first, double step_tolerance) {
    const Index last_index = equation.size - 1;
    // The last root is above every pole, and its model's second pole is the one below the origin.
    // Lanes past it repeat it.
    const Mask is_last = lane_numbers<V>() >= V(static_cast<double>(last_index - first));
    const V lower_pole = load_vec(equation.poles + first);
    const V upper_pole = load_vec(equation.poles + first + 1);
    V width = subtract_squares(upper_pole, lower_pole);
    if (xsimd::any(is_last)) {
      double weight_squares = 0;
      for (Index i = 0; i < equation.size; ++i)
        weight_squares += equation.weights[i] * equation.weights[i];
      width = xsimd::select(is_last, V(weight_squares * 1.01), width);
    }
    V offsets = width * V(0.5);
    Evaluation sums = evaluate(equation, lower_pole, offsets);
    const Mask is_from_above = (V(1) + sums.below + sums.above < V(0)) & ~is_last;
    const V origins = xsimd::select(is_from_above, upper_pole, lower_pole);
    const V origin_weight = xsimd::select(is_from_above, load_vec(equation.weights + first + 1),
                                          load_vec(equation.weights + first));
    const V other_pole =
        xsimd::select(is_last, subtract_squares(V(equation.poles[last_index - 1]), origins),
                      xsimd::select(is_from_above, -width, width));
    offsets = xsimd::select(is_from_above, -offsets, offsets);
    V lower_bound = xsimd::select(is_from_above, -width, V(0));
    V upper_bound = xsimd::select(is_from_above, V(0), width);
    V previous_value(0);
    Mask uses_middle_way(false);
    Mask is_done(false);
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      const V value = V(1) + sums.below + sums.above;
      const V slope = sums.below_slope + sums.above_slope;
      is_done = is_done | (xsimd::abs(value) <= V(kEpsilon) * (V(1) + sums.above - sums.below));
      lower_bound = xsimd::select(value < V(0), offsets, lower_bound);
      upper_bound = xsimd::select(value > V(0), offsets, upper_bound);
      const Mask is_slow = (value * previous_value > V(0)) &
                           (xsimd::abs(value) * V(10) > xsimd::abs(previous_value));
      uses_middle_way = uses_middle_way ^ is_slow;
      previous_value = value;

      // The model is `constant - near_weight / x + far_weight / (other_pole - x)`.
      const V far_distance = other_pole - offsets;
      const V inverse_offsets = V(1) / offsets;
      const V origin_slope = origin_weight * inverse_offsets * (origin_weight * inverse_offsets);
      const V near_slope = xsimd::select(
          uses_middle_way, xsimd::select(is_from_above, sums.above_slope, sums.below_slope),
          origin_slope);
      const V far_slope = xsimd::max(slope - near_slope, V(0));
      const V far_terms = value + near_slope * offsets;
      const V constant = far_terms - far_slope * far_distance;
      const V near_weight = near_slope * offsets * offsets;
      const V far_weight = far_slope * far_distance * far_distance;
      // `constant * other_pole + far_weight`, which cancels in that form if the root is near the
      // origin.
      const V partial = far_terms * other_pole - far_slope * far_distance * offsets;
      const V linear = partial + near_weight;
      const V radical = xsimd::sqrt((partial - near_weight) * (partial - near_weight) +
                                    V(4) * near_weight * far_weight);
      const V signed_radical = xsimd::select(is_last, -radical, radical);
      const Mask has_same_signs = linear * signed_radical > V(0);
      const V candidate =
          xsimd::select(has_same_signs, V(2) * near_weight * other_pole, linear - signed_radical) /
          xsimd::select(has_same_signs, linear + signed_radical, V(2) * constant);

      const Mask is_tiny_step =
          xsimd::abs(candidate - offsets) <= V(step_tolerance) * xsimd::abs(offsets);
      const Mask is_in_bracket = (candidate > lower_bound) & (candidate < upper_bound);
      const V next = xsimd::select(is_in_bracket | is_tiny_step, candidate,
                                   (lower_bound + upper_bound) * V(0.5));
      offsets = xsimd::select(is_done, offsets, next);
      is_done = is_done | is_tiny_step |
                (upper_bound - lower_bound <= V(2 * kEpsilon) * xsimd::abs(offsets));
      if (xsimd::all(is_done)) break;
      sums = evaluate(equation, origins, offsets);
    }
    store_vec(equation.origins + first, origins);
    store_vec(equation.offsets + first, offsets);
    return xsimd::all(is_done);
  }
};

}  // namespace tenon::cpu::TENON_TIER
