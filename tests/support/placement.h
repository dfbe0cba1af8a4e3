#pragma once

#include <memory>
#include <ostream>

#include "values.h"

namespace tenon::test {

enum class Layout : std::uint8_t {
  Dense,
  ColumnMajor,
  LastTwoSwapped,
  Padded,
  EverySecond,
  EveryThird,
  Reversed
};

inline constexpr Layout kAllLayouts[] = {
    Layout::Dense,       Layout::ColumnMajor, Layout::LastTwoSwapped, Layout::Padded,
    Layout::EverySecond, Layout::EveryThird,  Layout::Reversed};

std::ostream& operator<<(std::ostream& stream, Layout layout);

/// A tensor with given values in a given layout. Its memory ends at a page that faults, and every
/// byte around and between its elements is a guard. A true bool is stored as any non-zero byte.
class Placed {
 public:
  Placed(const Values& values, Layout layout);

  Tensor& tensor() { return tensor_; }
  bool guards_intact() const;

 private:
  std::shared_ptr<std::byte> mapping_;
  std::byte* guarded_begin_;
  std::byte* guarded_end_;
  Tensor tensor_;
};

}  // namespace tenon::test
