#include <tenon/base/error.h>
#include <tenon/dispatch/linalg_ops.h>
#include <tenon/dispatch/op.h>

#include "../base/fork.h"

namespace tenon {

namespace {
constinit std::atomic<OpBase*> last_enlisted_op{nullptr};
constinit detail::ForkSafeMutex op_registry_mutex;
}  // namespace

void OpBase::enlist() {
  if (enlisted_) return;
  const detail::ForkSafeLock lock(op_registry_mutex);
  OpBase* last = last_enlisted_op;
  // A fork may have come between the last two statements.
  if (lock.was_interrupted() && last != nullptr) last->enlisted_ = true;
  if (enlisted_) return;
  next_enlisted_ = last;
  last_enlisted_op = this;
  enlisted_ = true;
}

void OpBase::replace(Device device, ScalarType dtype, const KernelBase& kernel) {
  if (dtype == ScalarType::Undefined) fail("{}: a kernel needs a dtype", name_);
  // A CPU kernel may use the built-in driver, which must be ready before the table has a hit.
  detail::ensure_builtins();
  enlist();
  table_[index_of(device)][index_of(dtype)].store(&kernel, std::memory_order_release);
}

void OpBase::set_default(ScalarType dtype, const KernelBase& kernel) {
  enlist();
  const KernelBase* none = nullptr;
  table_[index_of(Device(kCPU))][index_of(dtype)].compare_exchange_strong(none, &kernel);
}

const KernelBase* OpBase::resolve(Device device, ScalarType dtype) const {
  detail::ensure_builtins();
  if (const KernelBase* kernel = published(device, dtype)) return kernel;
  return device.is_meta() && published(kCPU, dtype) != nullptr ? meta_kernel_ : nullptr;
}

const KernelBase& OpBase::resolve_or_fail(Device device, ScalarType dtype) const {
  if (const KernelBase* kernel = resolve(device, dtype)) return *kernel;
  if (dtype == ScalarType::Undefined) fail("{}: the tensor is undefined", name_);
  std::string existing;
  for (std::size_t d = 0; d < kMaxDeviceTypes; ++d) {
    const Device other(static_cast<DeviceType>(d));
    std::string dtypes;
    for (std::size_t t = 0; t < kNumDtypes; ++t) {
      if (published(other, static_cast<ScalarType>(t)) == nullptr) continue;
      dtypes.append(dtypes.empty() ? "" : ", ").append(toString(static_cast<ScalarType>(t)));
    }
    if (dtypes.empty()) continue;
    existing.append(existing.empty() ? "" : "; ")
        .append(other.str())
        .append(" has ")
        .append(dtypes);
  }
  fail("{}: no kernel for {} on {} ({})", name_, dtype, device,
       existing.empty() ? "none is registered" : existing);
}

std::vector<const OpBase*> registered_ops() {
  detail::ensure_builtins();
  detail::register_linalg_builtins();
  std::vector<const OpBase*> all;
  for (const OpBase* op = last_enlisted_op; op != nullptr; op = op->next_enlisted_) {
    all.push_back(op);
  }
  return all;
}

}  // namespace tenon
