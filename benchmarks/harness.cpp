#include "harness.h"

#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <stdexcept>

namespace bench {

namespace {

unsigned setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : 1;
}

/// An odd number from `low` to `high`, the same for a seed and `salt` in every program.
std::int64_t draw_odd(std::int64_t low, std::int64_t high, unsigned salt) {
  std::mt19937 random(seed() * 1000 + salt);
  return low + 2 * static_cast<std::int64_t>(random() % ((high - low) / 2 + 1));
}

std::map<std::string, std::function<Prepared()>> listed_cases;
std::map<std::string, std::function<Prepared(const std::string&)>> cases_by_prefix;
Prepared current_case;
std::string current_name;
bool widening = false;

void print_answer(double nanoseconds) {
  std::cout << nanoseconds << '\t' << current_case.checksum << '\t' << current_case.description
            << '\t' << current_case.inputs << '\n';
}

class LineReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    print_answer(runs.front().GetAdjustedRealTime());
  }
};

bool strip_prefix(std::string& text, const std::string& prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.erase(0, prefix.size());
  return found;
}

Prepared prepare_named(std::string name) {
  if (listed_cases.contains(name)) return listed_cases[name]();
  for (const auto& [prefix, prepare] : cases_by_prefix) {
    if (strip_prefix(name, prefix)) return prepare(name);
  }
  throw std::invalid_argument("no case is named " + name);
}

void answer(std::string name) {
  widening = strip_prefix(name, "float64:");
  const bool untimed = widening || strip_prefix(name, "check:");
  try {
    if (untimed || name != current_name) {
      current_name.clear();
      current_case = {};
      current_case = prepare_named(name);
    }
    if (untimed) {
      print_answer(0);
    } else {
      current_name = name;
      LineReporter reporter;
      benchmark::RunSpecifiedBenchmarks(&reporter);
    }
  } catch (const std::exception& error) {
    const std::string reason = error.what();
    std::cout << "refused\t" << reason.substr(0, reason.find('\n')) << '\n';
  }
}

}  // namespace

int thread_count() { return static_cast<int>(setting("BENCH_THREADS")); }
unsigned seed() { return setting("BENCH_SEED"); }
bool widens_inputs() { return widening; }

const std::vector<Group>& groups() {
  static const std::vector<Group> all{{"tiny", draw_odd(3, 7, 1), draw_odd(5, 9, 2)},
                                      {"10k", draw_odd(87, 113, 3), draw_odd(87, 113, 4)},
                                      {"600k", draw_odd(701, 849, 5), draw_odd(701, 849, 6)},
                                      {"16M", draw_odd(4097, 4399, 7), draw_odd(4097, 4399, 8)}};
  return all;
}

std::int64_t product_side(std::int64_t size) { return draw_odd(size + 1, size + size / 8 + 1, 9); }

std::vector<float> input_values(std::int64_t count, unsigned which) {
  std::vector<float> values(count);
  std::uint32_t state = which + 1;
  for (float& value : values) {
    state = state * 1664525U + 1013904223U;
    value = static_cast<float>((state >> 29U) + 1);
  }
  return values;
}

void add_case(const std::string& name, std::function<Prepared()> prepare) {
  listed_cases[name] = std::move(prepare);
  std::cout << name << ' ';
}

void add_cases_under(const std::string& prefix,
                     std::function<Prepared(const std::string&)> prepare) {
  cases_by_prefix[prefix] = std::move(prepare);
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::string detail = bench::add_cases();
  std::cout << '\n' << detail << '\n' << std::setprecision(17);
  benchmark::RegisterBenchmark("current", [](benchmark::State& state) {
    bench::current_case.time(state);
  })->UseRealTime();
  for (std::string name; std::getline(std::cin, name);) bench::answer(name);
  bench::current_case = {};
}
