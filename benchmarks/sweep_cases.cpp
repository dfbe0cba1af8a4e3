// Turns a name, sweep/OP/DTYPE/LAYOUT/SIZE/FORM, into a case. The description of sweep/axes lists
// the values of each coordinate.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "sweep_ops.h"

namespace bench {

namespace sweep {

namespace {

std::string axes() {
  std::ostringstream text;
  for (const auto& [name, op] : ops()) {
    text << name << (op.forms.functional != nullptr ? ",functional" : "")
         << (op.forms.in_place != nullptr ? ",in_place" : "")
         << (op.forms.out != nullptr ? ",out" : "") << ' ';
  }
  text << ';';
  for (const ScalarType dtype : kDtypes) text << name_of(dtype) << ' ';
  text << ';';
  for (const char* name : kArrangementNames) text << name << ' ';
  text << ';';
  for (const SizeClass& size : kSizes) text << size.name << ' ';
  return text.str();
}

template <class Range, class Name>
auto find_named(const Range& range, const std::string& wanted, Name name) {
  const auto found = std::find_if(range.begin(), range.end(),
                                  [&](const auto& value) { return name(value) == wanted; });
  if (found == range.end()) throw std::invalid_argument("the sweep has no " + wanted);
  return found;
}

Sizes dims_along(Along along, std::int64_t rank) {
  switch (along) {
    case Along::First: return {0};
    case Along::Middle: return {rank / 2};
    case Along::Last: return {rank - 1};
    case Along::Ends: return {0, rank - 1};
    default: break;
  }
  Sizes all(rank);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Operands make_operands(const Op& op, Inputs& inputs, bool in_place) {
  Operands x;
  x.sizes = inputs.draw_sizes(op.needs.rank,
                              op.along == Along::Middle || op.along == Along::Ends ? 3 : 2);
  x.dims = dims_along(op.along, std::ssize(x.sizes));
  x.dim = x.dims.front();
  x.a = inputs.first(x.sizes, op.needs.values, !in_place && !op.needs.broadcasts_b);
  // This run judges the others, and libtorch's median is wrong along an expanded dim.
  if (widens_inputs() && !in_place) x.a = x.a.contiguous();
  if (op.needs.others != nullptr) op.needs.others(x, inputs);
  return x;
}

/// Works in pieces, to spare memory. NaN and the infinities count as numbers, so hide nothing.
double finite_checksum(const Tensor& result) {
  constexpr std::int64_t kPiece = 1 << 15;
  const Tensor dense = result.contiguous();
  const Tensor flat = (dense.is_complex() ? at::view_as_real(dense) : dense).reshape({-1});
  double total = 0;
  for (std::int64_t start = 0; start < flat.numel(); start += kPiece) {
    const std::int64_t count = std::min(kPiece, flat.numel() - start);
    const Tensor piece = flat.narrow(0, start, count).to(kDouble).nan_to_num(11, 13, -17);
    total += checksum(piece.data_ptr<double>(), count);
  }
  return total;
}

Prepared described(const Tensor& result, const Operands& x) {
  std::ostringstream description;
  description << result.sizes() << ' ' << name_of(result.scalar_type());
  std::ostringstream inputs;
  for (const Tensor* input : {&x.a, &x.b}) {
    if (input->defined()) inputs << input->sizes() << " by " << input->strides() << ' ';
  }
  return {{}, finite_checksum(result), description.str(), inputs.str()};
}

/// The memory that `tensor` views, from the start of its storage, as a vector.
Tensor span_of(const Tensor& tensor) {
  std::int64_t count = tensor.storage_offset() + 1;
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim)
    count += (tensor.size(dim) - 1) * tensor.stride(dim);
  return tensor.as_strided({count}, {1}, 0);
}

/// An op repeated in place drifts to infinities or subnormals, so its input is restored, untimed.
/// Small inputs take turns among copies, to spread the cost of stopping the clock.
Prepared prepare_in_place(void (*call)(Operands&), const Operands& x) {
  const Tensor original = span_of(x.a);
  const std::int64_t count =
      std::clamp<std::int64_t>((256 << 10) / (original.numel() * original.element_size()), 1, 128);
  std::vector<Operands> copies(count, x);
  std::vector<Tensor> spans;
  for (Operands& copy : copies) {
    spans.push_back(original.clone());
    copy.a = spans.back().as_strided(x.a.sizes(), x.a.strides(), x.a.storage_offset());
  }
  call(copies.front());
  Prepared prepared = described(copies.front().a, x);
  prepared.time = [=](benchmark::State& state) mutable {
    while (state.KeepRunningBatch(count)) {
      state.PauseTiming();
      for (Tensor& span : spans) span.copy_(original);
      state.ResumeTiming();
      for (Operands& copy : copies) call(copy);
    }
  };
  return prepared;
}

Prepared prepare_out(const Forms& forms, Operands x) {
  const Tensor model = forms.functional(x);
  x.out = at::zeros(model.sizes(), model.options());
  x.out_indices = at::empty(model.sizes(), kLong);
  forms.out(x);
  Prepared prepared = described(x.out, x);
  prepared.time = timed([x, call = forms.out]() mutable -> Tensor& {
    call(x);
    return x.out;
  });
  return prepared;
}

Prepared prepare_functional(Tensor (*call)(Operands&), Operands x) {
  Prepared prepared = described(call(x), x);
  prepared.time = timed([x, call]() mutable { return call(x); });
  return prepared;
}

Prepared prepare_case(const std::string& name) {
  if (name == "axes")
    return {[](benchmark::State& state) { state.SkipWithError("not a case"); }, 0, axes()};
  std::array<std::string, 5> parts;
  std::istringstream text(name);
  for (std::string& part : parts) std::getline(text, part, '/');
  const Op& op = find_named(ops(), parts[0], [](const auto& entry) { return entry.first; })->second;
  const ScalarType dtype = *find_named(kDtypes, parts[1], name_of);
  const auto layout =
      find_named(kArrangementNames, parts[2], std::identity()) - kArrangementNames.begin();
  const SizeClass size = *find_named(kSizes, parts[3], [](SizeClass each) { return each.name; });
  const std::string& form = parts[4];
  // The forms of a case share its shapes.
  Inputs inputs(name.substr(0, name.rfind('/')), dtype, static_cast<Arrangement>(layout), size);
  const Operands x = make_operands(op, inputs, form == "in_place");
  if (form == "functional" && op.forms.functional != nullptr)
    return prepare_functional(op.forms.functional, x);
  if (form == "in_place" && op.forms.in_place != nullptr)
    return prepare_in_place(op.forms.in_place, x);
  if (form == "out" && op.forms.out != nullptr) return prepare_out(op.forms, x);
  throw std::invalid_argument(parts[0] + " has no form named " + form);
}

}  // namespace

}  // namespace sweep

void add_sweep_cases() {
  add_cases_under("sweep/", [](const std::string& name) {
#ifdef WITH_LIBTORCH
    // Its warnings would bury the report, and its backtraces are slow to print.
    static struct : c10::WarningHandler {
      void process(const c10::Warning& /*warning*/) override {}
    } silent;
    c10::WarningUtils::set_warning_handler(&silent);
    try {
      return sweep::prepare_case(name);
    } catch (const c10::Error& error) {
      throw std::runtime_error(error.what_without_backtrace());
    }
#else
    return sweep::prepare_case(name);
#endif
  });
}

}  // namespace bench
