#pragma once

// What the benchmark programs share: seeded shapes and values, and how a case is timed and checked.
//
// compare.py drives them, setting BENCH_SEED and BENCH_THREADS. A program prints a line of its case
// names and a line about itself. Then, for each name that it reads, it times that case and prints
// the nanoseconds, the checksum, the description and the inputs, or "refused" and the reason.
// After "check:", a name is not timed. After "float64:", its floating inputs are widened too.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bench {

int thread_count();
unsigned seed();
/// Whether the case being prepared should make its floating inputs in double precision.
bool widens_inputs();

/// A size class, and the odd shape drawn for it.
struct Group {
  std::string name;
  std::int64_t rows;
  std::int64_t cols;

  std::int64_t count() const { return rows * cols; }
  std::string case_name(const std::string& op) const { return name + "/" + op; }
};
const std::vector<Group>& groups();

/// The odd side, drawn near `size`, of a square product.
std::int64_t product_side(std::int64_t size);

/// The same in every program: whole numbers from 1 to 8, which every dtype holds exactly.
std::vector<float> input_values(std::int64_t count, unsigned which);

/// A position-weighted sum of a result in row-major order, to compare between programs.
template <class T>
double checksum(const T* values, std::int64_t count) {
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto value = static_cast<double>(values[i]);
    total +=
        (value < 0 ? -0.5 * value : value) * static_cast<double>(1 + (i * 2654435761 >> 13) % 7);
  }
  return total;
}

/// A case whose inputs exist.
struct Prepared {
  /// Runs the timed loop.
  std::function<void(benchmark::State&)> time;
  /// Of the first result. Absent for a limit.
  double checksum = 0;
  std::string description;
  /// For the reader, where the name does not give the shapes.
  std::string inputs = {};
};

/// `prepare` runs only if the case is selected, and only one case's inputs exist at a time.
void add_case(const std::string& name, std::function<Prepared()> prepare);

/// For cases too many to list: `prepare` gets the rest of any name that starts with `prefix`.
void add_cases_under(const std::string& prefix,
                     std::function<Prepared(const std::string&)> prepare);

template <class Call>
std::function<void(benchmark::State&)> timed(const Call& call) {
  return [call = call](benchmark::State& state) mutable {
    for ([[maybe_unused]] auto iteration : state) {
      auto&& result = call();
      benchmark::DoNotOptimize(&result);
    }
  };
}

/// Each program defines this to add its cases. It returns anything worth saying about the library.
std::string add_cases();

}  // namespace bench
