#include "entry.h"

#include "families.h"

void TENON_TIER_ENTRY(TENON_TIER)() {
  namespace tier = tenon::cpu::TENON_TIER;
  // The primitives come first: another thread may run a kernel as soon as it is offered.
  tier::install_moves();
  tier::install_casts();
  tier::register_fill();
  tier::register_arithmetic();
  tier::register_rounded_division();
  tier::register_compare();
  tier::register_exact_unary();
  tier::register_logical();
  tier::register_select();
  tier::register_transcendental();
  tier::register_activation();
  tier::register_sum();
  tier::register_softmax();
  tier::register_extremes();
  tier::register_statistics();
  tier::register_scan();
  tier::register_index();
  tier::register_masked();
  tier::register_sort();
  tier::register_search();
  tier::register_distance();
  tier::register_range();
  tier::register_random();
  tier::register_band();
  tier::register_complex();
  tier::register_normalize();
  tier::register_window();
  tier::register_convolution();
  tier::register_attention();
  tier::register_gemm();
}
