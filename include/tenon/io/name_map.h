#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tenon {

namespace detail {
/// Returns `no tensor named "NAME"`, followed by the three most similar of `names`.
std::string describe_missing_name(std::string_view name,
                                  const std::vector<std::string_view>& names);
}  // namespace detail

/// A `std::map` keyed by tensor name, which converts to and from its base class. For a missing
/// name, `at` throws a `std::out_of_range` whose message has that name and the nearest ones.
template <class Value>
class NameMap : public std::map<std::string, Value> {
  using Base = std::map<std::string, Value>;

 public:
  using Base::Base;
  NameMap() = default;
  NameMap(const Base& items) : Base(items) {}
  NameMap(Base&& items) noexcept : Base(std::move(items)) {}

  Value& at(const std::string& name) { return get_value(*this, name); }
  const Value& at(const std::string& name) const { return get_value(*this, name); }

 private:
  static auto& get_value(auto& self, const std::string& name) {
    if (const auto found = self.find(name); found != self.end()) return found->second;
    std::vector<std::string_view> names;
    names.reserve(self.size());
    for (const auto& item : self) names.emplace_back(item.first);
    throw std::out_of_range("at: there is " + detail::describe_missing_name(name, names));
  }
};

}  // namespace tenon
