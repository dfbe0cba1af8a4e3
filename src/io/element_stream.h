#pragma once

#include <tenon/core/tensor.h>

#include <string_view>
#include <vector>

namespace tenon::io {

/// A tensor's bytes in row-major order, repacked no more than a few megabytes at a time.
class ElementStream {
 public:
  explicit ElementStream(const Tensor& tensor) : pending_{tensor} {}

  /// Valid until the next call. Empty at the end.
  std::string_view next() {
    constexpr std::size_t kChunkBytes = 4U << 20U;
    while (!pending_.empty()) {
      const Tensor part = std::move(pending_.back());
      pending_.pop_back();
      // A copy also turns every true byte into 1.
      const bool ready = part.is_cpu() && part.is_contiguous() && part.dtype() != kBool;
      if (ready || part.nbytes() <= kChunkBytes) {
        current_ = part.to(kCPU, false, !ready, MemoryFormat::Contiguous);
        return {static_cast<const char*>(current_.const_data_ptr()), current_.nbytes()};
      }
      const std::int64_t middle = part.size(0) / 2;
      pending_.push_back(middle == 0 ? part[0] : part.slice(0, middle));
      if (middle > 0) pending_.push_back(part.slice(0, 0, middle));
    }
    current_ = Tensor();
    return {};
  }

  void write_to(auto& file) {
    for (std::string_view bytes = next(); !bytes.empty(); bytes = next())
      file.write(bytes.data(), bytes.size());
  }

 private:
  /// The last comes first.
  std::vector<Tensor> pending_;
  Tensor current_;
};

}  // namespace tenon::io
