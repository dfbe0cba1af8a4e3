#include "outcome.h"

#include <istream>
#include <ostream>

namespace conformance {

namespace {

template <class T>
std::vector<long double> elements_as(const Tensor& tensor, ScalarType dtype) {
  const Tensor flat = tensor.to(dtype).contiguous();
  return {flat.const_data_ptr<T>(), flat.const_data_ptr<T>() + flat.numel()};
}

template <class Sequence>
void write_sequence(std::ostream& stream, const Sequence& items) {
  stream << items.size() << ' ';
  stream.write(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
}

template <class Sequence>
void read_sequence(std::istream& stream, Sequence& items) {
  std::size_t count = 0;
  (stream >> count).ignore();
  items.resize(count);
  stream.read(reinterpret_cast<char*>(items.data()), count * sizeof items[0]);
}

}  // namespace

Outcome run_trial(const Case& of, int trial, bool widened) {
  Draw draw(std::hash<std::string>{}(of.name) + trial, widened, trial >= kRealTrials);
  Outcome outcome;
  try {
    Tensor result = of.run(draw);
    outcome.dtype = dtype_number(result.scalar_type());
    outcome.sizes = result.sizes().vec();
    if (result.is_complex()) result = at::view_as_real(result.clone());
    outcome.values = result.is_floating_point() ? elements_as<double>(result, at::kDouble)
                                                : elements_as<std::int64_t>(result, at::kLong);
  } catch (const std::exception& error) {
    const std::string message = error.what();
    outcome.error = message.substr(0, message.find('\n'));
  }
  outcome.arguments = draw.log();
  return outcome;
}

void write(std::ostream& stream, const Outcome& outcome) {
  stream << outcome.dtype << ' ';
  write_sequence(stream, outcome.error);
  write_sequence(stream, outcome.sizes);
  write_sequence(stream, outcome.values);
}

Outcome read(std::istream& stream) {
  Outcome outcome;
  stream >> outcome.dtype;
  read_sequence(stream, outcome.error);
  read_sequence(stream, outcome.sizes);
  read_sequence(stream, outcome.values);
  return outcome;
}

}  // namespace conformance
