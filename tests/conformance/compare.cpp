// Runs each trial through Tenon, and compares it with what libtorch recorded.
//
// The dtype, the sizes and whether the call throws must match. So must each value, unless it
// matches libtorch's float64 result instead: rules 1 and 4 of docs/numerics.md make Tenon round
// less.

#include <cmath>
#include <fstream>

#include "../support/tier.h"
#include "outcome.h"

namespace conformance {
namespace {

/// `modulus` is that of the complex number of which the values are a part, or 0.
bool agrees(long double ours, long double theirs, ScalarType dtype, Agreement agreement,
            bool from_narrower, long double modulus) {
  if (!at::isFloatingType(dtype)) return ours == theirs;
  return at::visit_dtype(dtype, [&]<class T>() {
    const auto rounded = at::cast<double>(at::cast<T>(static_cast<double>(theirs)));
    if (std::isnan(ours) || std::isnan(rounded)) return std::isnan(ours) && std::isnan(rounded);
    if (ours == rounded)
      return agreement != Agreement::Exact || std::signbit(ours) == std::signbit(rounded);
    if (agreement == Agreement::Exact || agreement == Agreement::ButForZeroSign) return false;
    using Limits = std::numeric_limits<T>;
    using Math = std::numeric_limits<at::opmath_type<T>>;
    // Rule 4: a half result reaches a wider `out` as float32. So do complex64 and float32
    // ones in a complex128 `out`.
    const double math_epsilon =
        from_narrower ? std::numeric_limits<float>::epsilon() : Math::epsilon();
    // libtorch's sigmoid flushes subnormal results, against the bound of 4 ULP.
    if (theirs == 0 && std::abs(ours) < Math::min()) return true;
    const long double terms =
        (agreement == Agreement::Accumulated ? 100 : 0) + std::max(std::abs(theirs), modulus);
    return std::abs(ours - theirs) <=
           8 * math_epsilon * terms + at::cast<double>(Limits::epsilon()) / 2 * std::abs(theirs) +
               at::cast<double>(Limits::denorm_min());
  });
}

/// Empty if Tenon conforms.
std::string difference(const Case& of, const Outcome& ours, const Outcome& theirs,
                       const Outcome& widened) {
  std::ostringstream text;
  const auto mentions = [&](const char* word) { return ours.arguments.contains(word); };
  const bool has_complex = mentions("complex");
  if (of.skipped_check != nullptr && theirs.error.empty() && theirs.values.size() <= 1 &&
      ours.error.contains(of.skipped_check)) {
    return "";
  }
  if (has_complex && !takes_complex(of) && !ours.error.empty()) return "";
  if (ours.error.empty() != theirs.error.empty()) {
    text << (ours.error.empty() ? "only libtorch throws: " + theirs.error
                                : "only Tenon throws: " + ours.error);
  } else if (ours.dtype != theirs.dtype || ours.sizes != theirs.sizes) {
    text << kDtypes[ours.dtype] << ' ' << at::IntArrayRef(ours.sizes) << " against "
         << kDtypes[theirs.dtype] << ' ' << at::IntArrayRef(theirs.sizes);
  } else {
    const bool from_narrower = mentions("float16") || mentions("complex64") ||
                               (at::isComplexType(kDtypes[ours.dtype]) &&
                                of.name.ends_with("_out") && mentions("float32"));
    const ScalarType dtype = kDtypes[ours.dtype];
    for (std::size_t i = 0; i < ours.values.size(); ++i) {
      const auto matches = [&](const Outcome& other) {
        return i < other.values.size() &&
               agrees(ours.values[i], other.values[i], at::toRealValueType(dtype),
                      has_complex ? complex_agreement(of) : of.agreement, from_narrower,
                      at::isComplexType(dtype) ? std::hypot(other.values[i], other.values[i ^ 1U])
                                               : 0);
      };
      if (matches(theirs) || matches(widened)) continue;
      text << "element " << i << " is " << ours.values[i] << " against " << theirs.values[i];
      break;
    }
  }
  return text.str();
}

int compare(std::istream& recorded) {
  int passed = 0;
  int failed = 0;
  for (const Case& each : all_cases()) {
    int differences = 0;
    int computed[2] = {};
    for (int trial = 0; trial < kTrials; ++trial) {
      const Outcome theirs = read(recorded);
      const Outcome widened = read(recorded);
      const Outcome ours = run_trial(each, trial, false);
      computed[trial < kRealTrials ? 0 : 1] += ours.values.empty() ? 0 : 1;
      const std::string what = difference(each, ours, theirs, widened);
      if (!what.empty() && ++differences <= 2)
        std::cout << each.name << ": " << ours.arguments << what << '\n';
    }
    const bool exercised = computed[0] >= kRealTrials / 20 &&
                           (!takes_complex(each) || computed[1] >= (kTrials - kRealTrials) / 20);
    if (!exercised)
      std::cout << each.name << ": only " << computed[0] << " real and " << computed[1]
                << " complex trials computed anything\n";
    if (differences > 2) std::cout << each.name << ": " << differences << " trials differ\n";
    ++(differences == 0 && exercised ? passed : failed);
  }
  std::cout << "conformance: " << passed << " passed, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  if (tenon::test::lacks_requested_tier()) {
    std::cout << "This CPU lacks the tier asked for, which is skipped\n";
    return 0;
  }
  std::ifstream recorded(argv[1], std::ios::binary);
  recorded.exceptions(std::ios::failbit);
  return conformance::compare(recorded);
}
