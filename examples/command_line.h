#pragma once

#include <tenon/base/error.h>

#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace examples {

/// Operands, `--flag`s and `--option VALUE`s in any order. All that follows `--` is an operand.
class CommandLine {
 public:
  CommandLine(int argc, char** argv, const std::set<std::string>& flags,
              const std::set<std::string>& options) {
    bool only_operands = false;
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i];
      if (only_operands || !word.starts_with("--")) {
        operands_.push_back(word);
      } else if (word == "--") {
        only_operands = true;
      } else if (flags.contains(word)) {
        values_[word] = "";
      } else if (!options.contains(word)) {
        tenon::fail("unknown option {} (see --help)", word);
      } else if (++i < argc) {
        values_[word] = argv[i];
      } else {
        tenon::fail("{} needs a value", word);
      }
    }
  }

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const std::string& name) const { return values_.contains(name); }
  const std::string& text(const std::string& name) const { return values_.at(name); }

  template <class Number>
  Number number(const std::string& name, Number fallback, Number least) const {
    if (!has(name)) return fallback;
    std::istringstream stream(text(name));
    Number value{};
    if (!(stream >> value) || !stream.eof() || value < least) {
      tenon::fail("{} needs a {} of at least {}, not \"{}\"", name,
                  std::is_integral_v<Number> ? "whole number" : "number", least, text(name));
    }
    return value;
  }

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::string> values_;
};

}  // namespace examples
