#include "trial.h"

#include <algorithm>

#include "../support/checks.h"

namespace tenon::test {

std::int64_t Dice::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random_() % (high - low + 1));
}

Sizes Dice::sizes(std::int64_t rank, std::int64_t most) {
  Sizes drawn(rank);
  for (std::int64_t& size : drawn) size = between(1, most);
  return drawn;
}

Sizes Dice::narrowed(Sizes full, std::int64_t kept) {
  if (one_in(2)) full.erase(full.begin(), full.begin() + between(0, std::ssize(full) - kept));
  for (std::int64_t d = 0; d < std::ssize(full) - kept; ++d) full[d] = one_in(3) ? 1 : full[d];
  return full;
}

ScalarType Dice::dtype() const {
  const int plan = trial_ % kDtypePlans;
  return plan == 4 ? kFloat : kFloatDtypes[plan < 4 ? plan : trial_ / kDtypePlans % 4];
}

ScalarType Dice::other_dtype() {
  const int plan = trial_ % kDtypePlans;
  return plan < 4 ? dtype() : kFloatDtypes[between(0, plan == 4 ? 1 : 3)];
}

Values Dice::values(ScalarType dtype, const Sizes& sizes, Draw draw) {
  return random_values(dtype, sizes, draw, random_);
}

Values Dice::activations(const Sizes& sizes) {
  Values drawn = values(dtype(), sizes);
  if (!drawn.data.empty() && one_in(10)) drawn.data[between(0, count_of(sizes) - 1)] = kNaN;
  return drawn;
}

Values Dice::positive(ScalarType dtype, const Sizes& sizes) {
  Values drawn = values(dtype, sizes);
  for (Real& value : drawn.data) value = std::max<Real>(std::abs(value), 0.25);
  return drawn;
}

Values Dice::integers(ScalarType dtype, const Sizes& sizes, std::int64_t low, std::int64_t high) {
  Values drawn{dtype, sizes, std::vector<Real>(count_of(sizes))};
  for (Real& value : drawn.data) value = between(low, high);
  return drawn;
}

MaybeValues Dice::parameter(const Sizes& sizes) {
  if (one_in(4)) return std::nullopt;
  return values(other_dtype(), sizes);
}

const Families& network_families() {
  static const Families all = [] {
    Families families;
    add_linear_families(families);
    add_norm_families(families);
    add_attention_families(families);
    add_convolution_families(families);
    add_pool_families(families);
    add_upsample_families(families);
    add_loss_families(families);
    return families;
  }();
  return all;
}

void PrintTo(const Family& family, std::ostream* stream) { *stream << family.name; }

std::string describe(const Trial& trial) {
  std::string text;
  for (const MaybeValues& operand : trial.operands)
    text += operand ? words(operand->dtype, IntArrayRef(operand->sizes)) : "none ";
  return text + trial.settings;
}

Arguments arguments_of(const Trial& trial, Device device) {
  Arguments arguments;
  for (const MaybeValues& operand : trial.operands)
    arguments.push_back(operand ? tensor_of(*operand).to(device) : Tensor());
  return arguments;
}

Sizes list_of(const reference::Slides& slides, std::int64_t reference::Slide::* member) {
  Sizes list;
  for (const reference::Slide& slide : slides) list.push_back(slide.*member);
  // One number stands for both dims.
  if (list.front() == list.back()) list.resize(1);
  return list;
}

std::string describe(const reference::Slides& slides) {
  std::string text;
  for (const reference::Slide& slide : slides) {
    text += words("(kernel", slide.kernel, "stride", slide.stride, "padding", slide.padding,
                  "dilation", slide.dilation, "extra", slide.extra, ')');
  }
  return text;
}

}  // namespace tenon::test
