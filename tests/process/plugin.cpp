// A plugin that links Tenon, and also runs ops while it is unloaded.

#include <tenon/tenon.h>

#include <cstdlib>

namespace {

bool run_ops() {
  tenon::set_num_threads(3);
  const tenon::Tensor small = tenon::ones({1000}, "cpu");
  return (tenon::rand({1 << 20}) < small[0]).sum().item<int>() == 1 << 20;
}

struct StaticUser {
  ~StaticUser() {  // NOLINT(bugprone-exception-escape): it fails the test
    if (!run_ops()) std::abort();
  }
};
const StaticUser kStaticUser;

/// Equal priorities run in reverse link order, so this runs after Tenon's own finalisers.
[[gnu::destructor(101)]] void run_ops_after_finalizers() {
  if (!run_ops()) std::abort();
}

}  // namespace

extern "C" bool run_plugin() { return run_ops(); }
