#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "../base/device.h"
#include "../base/dtype.h"

namespace tenon {

/// How an op's dtypes follow from the promoted dtype of its inputs.
enum class DtypeRule : std::uint8_t {
  Promoted,
  /// Integers and bool compute as float32, as in `div`.
  IntegerToFloat,
  /// Integers and bool give int64, as in `sum`.
  IntegerToLong,
  /// Bool computes as int64, as in `square`.
  BoolToLong,
  /// Complex numbers give the dtype of their parts, as in `abs`.
  Real,
  /// Both `IntegerToFloat` and `Real`, as in `angle`.
  RealFloat,
  /// Real numbers give the complex dtype with such parts, as in `polar`.
  Complex,
  /// The result is bool, as in `eq`.
  Predicate,
  /// The inputs are converted to bool, as in `logical_and`.
  Logical,
  /// As `Promoted`, but a scalar that does not fit gives its low bits.
  Bitwise,
  /// The first input is a bool condition, and takes no part in promotion.
  Selection,
};

struct KernelBase {};

/// An entry of an op's table. A back end may derive from it to keep data beside the function, as
/// the CPU keeps its row loops beside the driver that calls them.
template <class Args>
struct Kernel : KernelBase {
  using Run = void (*)(const Kernel& self, const Args& args);
  constexpr explicit Kernel(Run function) : run(function) {}
  Run run;
};

/// The part of an op that does not depend on its kernels' signature.
class OpBase {
 public:
  OpBase(const OpBase&) = delete;
  OpBase& operator=(const OpBase&) = delete;

  const char* name() const { return name_; }

  DtypeRule rule() const { return rule_; }

  /// The dtype that chooses the kernel.
  ScalarType compute_dtype(ScalarType promoted) const {
    if (rule_ == DtypeRule::Logical) return kBool;
    if (rule_ == DtypeRule::BoolToLong && promoted == kBool) return kLong;
    const bool needs_float = rule_ == DtypeRule::IntegerToFloat || rule_ == DtypeRule::RealFloat;
    return needs_float && isIntegralType(promoted, true) ? kFloat : promoted;
  }
  ScalarType result_dtype(ScalarType promoted) const {
    if (rule_ == DtypeRule::Promoted) return promoted;
    if (rule_ == DtypeRule::Predicate) return kBool;
    if (rule_ == DtypeRule::Complex) return toComplexType(promoted);
    if (rule_ == DtypeRule::Real || rule_ == DtypeRule::RealFloat)
      return toRealValueType(compute_dtype(promoted));
    return rule_ == DtypeRule::IntegerToLong && isIntegralType(promoted, true)
               ? kLong
               : compute_dtype(promoted);
  }

  bool has_kernel(Device device, ScalarType dtype) const {
    return published(device, dtype) != nullptr || resolve(device, dtype) != nullptr;
  }

 protected:
  constexpr OpBase(const char* name, DtypeRule rule, const KernelBase* meta_kernel)
      : name_(name), rule_(rule), meta_kernel_(meta_kernel) {}
  ~OpBase() = default;

  const KernelBase& require(Device device, ScalarType dtype) const {
    const KernelBase* kernel = published(device, dtype);
    return kernel != nullptr ? *kernel : resolve_or_fail(device, dtype);
  }
  void replace(Device device, ScalarType dtype, const KernelBase& kernel);
  void set_default(ScalarType dtype, const KernelBase& kernel);

 private:
  friend std::vector<const OpBase*> registered_ops();

  const KernelBase* published(Device device, ScalarType dtype) const {
    return table_[index_of(device)][index_of(dtype)].load(std::memory_order_acquire);
  }
  const KernelBase* resolve(Device device, ScalarType dtype) const;
  const KernelBase& resolve_or_fail(Device device, ScalarType dtype) const;
  void enlist();

  const char* name_;
  DtypeRule rule_;
  const KernelBase* meta_kernel_;
  std::atomic<bool> enlisted_{false};
  const OpBase* next_enlisted_ = nullptr;
  std::atomic<const KernelBase*> table_[kMaxDeviceTypes][kNumDtypes + 1] = {};
};

/// An operator: its name, its dtype rule, and a kernel per device and dtype. Define each one once,
/// as a `constinit` global. The meta device supports whatever the CPU supports.
template <class Args>
class Op : public OpBase {
 public:
  constexpr explicit Op(const char* name, DtypeRule rule = DtypeRule::Promoted)
      : OpBase(name, rule, &kDoNothing) {}

  /// Throws if there is none, naming what does exist.
  const Kernel<Args>& kernel(Device device, ScalarType dtype) const {
    return static_cast<const Kernel<Args>&>(require(device, dtype));
  }

  /// Adds or replaces a kernel, which must live as long as the op.
  void register_kernel(Device device, ScalarType dtype, const Kernel<Args>& kernel) {
    replace(device, dtype, kernel);
  }
  void register_kernel(Device, ScalarType, const Kernel<Args>&&) = delete;

  /// Adds or replaces a kernel given as a lambda `(const Args&)` that captures nothing.
  template <class Function>
    requires std::is_empty_v<Function>
  void register_kernel(Device device, ScalarType dtype, Function) {
    static constexpr Kernel<Args> kKernel(
        [](const Kernel<Args>&, const Args& args) { Function{}(args); });
    replace(device, dtype, kKernel);
  }

  /// For Tenon's own CPU kernels, which offer themselves best first: the first offer stands.
  void offer_builtin(ScalarType dtype, const Kernel<Args>& kernel) { set_default(dtype, kernel); }

 private:
  static constexpr Kernel<Args> kDoNothing{[](const Kernel<Args>&, const Args&) {}};
};

/// Every op that has a kernel.
std::vector<const OpBase*> registered_ops();

/// The instruction set of the CPU kernels in use: "baseline", "avx2", "avx512" or "neon".
const char* cpu_tier();

namespace detail {
/// Registers the built-in kernels, the first time it is called.
void ensure_builtins();
}  // namespace detail

}  // namespace tenon
