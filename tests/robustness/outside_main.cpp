// Runs every op before `main`, and again after the library's statics and the main thread's
// thread-locals are gone.

#include <cstdio>
#include <cstdlib>

#include "op_case.h"

namespace tenon::test {
namespace {

/// Constructed before the first op, and so destroyed after all that ops construct.
class Bookends {
 public:
  Bookends() = default;
  Bookends(const Bookends&) = delete;
  Bookends& operator=(const Bookends&) = delete;
  ~Bookends() { check("during exit"); }  // NOLINT(bugprone-exception-escape): it fails the test

  bool check(const char* when) const {
    set_num_threads(3);
    for (const std::vector<OpCase>* cases : {&small_, &large_}) {
      if (const testing::AssertionResult verdict = all_right(*cases); !verdict) {
        std::fprintf(stderr, "%s: %s\n", when, verdict.message());
        std::_Exit(1);
      }
    }
    // The default generator is a static that the table's rows do not use.
    if (!(rand({100}) < 1).all().item<bool>()) std::_Exit(1);
    return true;
  }

 private:
  std::vector<OpCase> small_ = small_cases();
  std::vector<OpCase> large_ = large_cases();
};

const Bookends kBookends;
const bool kRanBeforeMain = kBookends.check("before main");

}  // namespace
}  // namespace tenon::test

int main() { return tenon::test::kRanBeforeMain ? 0 : 1; }
