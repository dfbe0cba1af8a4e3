#include "einsum_equation.h"

#include <tenon/base/error.h>

#include <algorithm>
#include <optional>

namespace tenon::plan {

namespace {

using Labels = RankVector<std::uint8_t>;

/// Capitals come first, as they do in an implicit output.
constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

std::string name_of_label(std::uint8_t label) {
  return label < kLetterLabels ? std::string(1, kLetters[label]) : "...";
}

/// One operand's subscripts, or the output's.
struct Subscripts {
  explicit Subscripts(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (c == ' ') continue;
      if (c >= 'A' && c <= 'Z') {
        letters.push_back(static_cast<std::uint8_t>(c - 'A'));
      } else if (c >= 'a' && c <= 'z') {
        letters.push_back(static_cast<std::uint8_t>(c - 'a' + 26));
      } else if (text.substr(i, 3) == "..." && !ellipsis) {
        ellipsis = letters.size();
        i += 2;
      } else {
        fail(R"(einsum: the subscripts "{}" may have only letters and one "...")", text);
      }
    }
  }

  /// The ellipsis stands for the last `count` labels, so that ellipses broadcast.
  Labels with_ellipsis_of(std::size_t count) const {
    Labels labels = letters;
    for (std::size_t i = 1; ellipsis && i <= count; ++i)
      labels.insert(*ellipsis, static_cast<std::uint8_t>(kMostLabels - i));
    return labels;
  }

  Labels letters;
  std::optional<std::size_t> ellipsis;
};

}  // namespace

EinsumEquation::EinsumEquation(std::string_view equation, ArrayRef<IntArrayRef> operand_sizes) {
  const std::size_t arrow = equation.find("->");
  std::string_view rest = equation.substr(0, arrow);
  if (const auto terms = static_cast<std::size_t>(std::count(rest.begin(), rest.end(), ',')) + 1;
      terms != operand_sizes.size())
    fail(R"(einsum: "{}" names {} operands, but {} are given)", equation, terms,
         operand_sizes.size());
  sizes.fill(1);
  inputs.reserve(operand_sizes.size());
  std::size_t widest_ellipsis = 0;
  LabelSet seen = 0;
  LabelSet repeated = 0;
  for (const IntArrayRef dims : operand_sizes) {
    const std::string_view term = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(term.size() + 1, rest.size()));
    const Subscripts subscripts(term);
    if (subscripts.ellipsis ? subscripts.letters.size() > dims.size()
                            : subscripts.letters.size() != dims.size())
      fail(R"(einsum: the subscripts "{}" do not fit operand {}, which is {})", term, inputs.size(),
           dims);
    widest_ellipsis = std::max(widest_ellipsis, dims.size() - subscripts.letters.size());
    const Labels& labels =
        inputs.emplace_back(subscripts.with_ellipsis_of(dims.size() - subscripts.letters.size()));
    for (std::size_t d = 0; d < dims.size(); ++d) {
      const std::uint8_t label = labels[d];
      const std::int64_t first =
          dims[std::find(labels.begin(), labels.end(), label) - labels.begin()];
      if (first != dims[d] || (dims[d] != 1 && sizes[label] != 1 && dims[d] != sizes[label])) {
        fail(R"(einsum: "{}" has size {} in dim {} of operand {}, but size {} before)",
             name_of_label(label), dims[d], d, inputs.size() - 1,
             first != dims[d] ? first : sizes[label]);
      }
      if (dims[d] != 1) sizes[label] = dims[d];
      repeated |= seen & label_bit(label);
      seen |= label_bit(label);
    }
  }
  if (arrow == std::string_view::npos) {
    output = Subscripts("...").with_ellipsis_of(widest_ellipsis);
    for (std::uint8_t label = 0; label < kLetterLabels; ++label) {
      if ((seen & ~repeated & label_bit(label)) != 0) output.push_back(label);
    }
    return;
  }
  output = Subscripts(equation.substr(arrow + 2)).with_ellipsis_of(widest_ellipsis);
  for (const std::uint8_t label : output) {
    if ((seen & label_bit(label)) == 0)
      fail(R"(einsum: the output's "{}" is repeated, or is in no operand of "{}")",
           name_of_label(label), equation);
    seen &= ~label_bit(label);
  }
}

}  // namespace tenon::plan
