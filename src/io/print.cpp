#include <tenon/io/print.h>

#include <ostream>

#include "number_format.h"

namespace tenon {

namespace {

constexpr std::string_view kPrintPrefix = "tensor(";

/// Lays out a tensor's values as nested lists.
class ValuePrinter {
 public:
  explicit ValuePrinter(const Tensor& tensor)
      : sizes_(tensor.sizes()), summarised_(tensor.numel() > kMostShownWhole) {
    std::vector<Scalar> values;
    collect(tensor, values);
    texts_ = io::format_aligned(values, tensor.dtype());
  }

  bool summarised() const { return summarised_; }

  /// Appends the list at `depth`, which is the next in row-major order.
  void print(std::string& out, std::size_t depth = 0) {
    if (depth == sizes_.size()) {
      out += texts_[next_text_++];
      return;
    }
    out += '[';
    bool first = true;
    for (const std::int64_t index : shown_indices(sizes_[depth])) {
      if (!std::exchange(first, false)) separate(out, depth);
      if (index == kGap) {
        out += "...";
      } else {
        print(out, depth + 1);
      }
    }
    out += ']';
  }

 private:
  static constexpr std::int64_t kMostShownWhole = 1000;
  static constexpr std::int64_t kEdgeEntries = 3;
  static constexpr std::size_t kLineWidth = 80;
  static constexpr std::int64_t kGap = -1;

  std::vector<std::int64_t> shown_indices(std::int64_t size) const {
    std::vector<std::int64_t> indices;
    for (std::int64_t i = 0; i < size; ++i) {
      if (summarised_ && i == kEdgeEntries && size > 2 * kEdgeEntries) {
        indices.push_back(kGap);
        i = size - kEdgeEntries;
      }
      indices.push_back(i);
    }
    return indices;
  }

  void collect(const Tensor& tensor, std::vector<Scalar>& values) const {
    if (tensor.dim() == 0) {
      values.push_back(tensor.item());
      return;
    }
    for (const std::int64_t index : shown_indices(tensor.size(0))) {
      if (index != kGap) collect(tensor[index], values);
    }
  }

  void separate(std::string& out, std::size_t depth) const {
    out += ',';
    std::size_t line_breaks = sizes_.size() - depth - 1;
    if (line_breaks == 0) {
      const std::size_t column = out.size() - (out.rfind('\n') + 1);
      if (column + 1 + texts_[0].size() + sizes_.size() + 1 <= kLineWidth) {
        out += ' ';
        return;
      }
      line_breaks = 1;
    }
    out.append(line_breaks, '\n').append(kPrintPrefix.size() + depth + 1, ' ');
  }

  IntArrayRef sizes_;
  bool summarised_;
  std::vector<std::string> texts_;
  std::size_t next_text_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  std::string out(kPrintPrefix);
  if (!tensor.defined()) return out + "undefined)";
  bool shows_sizes = true;
  if (tensor.numel() == 0 || tensor.is_meta()) {
    out += tensor.is_meta() ? "..." : "[]";
  } else {
    ValuePrinter printer(tensor);
    printer.print(out);
    shows_sizes = printer.summarised();
  }
  if (shows_sizes) out.append(", sizes=").append(detail::text_of(tensor.sizes()));
  out.append(", dtype=").append(toString(tensor.dtype()));
  if (!tensor.is_cpu()) out.append(", device=").append(tensor.device().str());
  return out + ')';
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

}  // namespace tenon
