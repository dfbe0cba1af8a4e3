#include <dlfcn.h>
#include <malloc.h>

#include "child.h"

namespace tenon::test {
namespace {

void load_run_and_unload(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  EXPECT_TRUE(reinterpret_cast<bool (*)()>(dlsym(plugin, "run_plugin"))());
  ASSERT_EQ(dlclose(plugin), 0);
}

void expect_no_growth_over_reloads(const char* path) {
  constexpr int kReloadCount = 16;
  // Fills the dynamic loader's and malloc's own caches.
  for (int i = 0; i < kReloadCount; ++i) load_run_and_unload(path);
  const std::int64_t mapped_bytes = get_mapped_bytes();
  const std::size_t heap_bytes = mallinfo2().uordblks;
  for (int i = 0; i < kReloadCount; ++i) load_run_and_unload(path);
  if (!kIsSanitized) {
    // A worker may have created a malloc arena of 64 MiB, which later workers reuse.
    EXPECT_LT((get_mapped_bytes() - mapped_bytes + kMiB) % (64 * kMiB), 2 * kMiB);
    EXPECT_LT(mallinfo2().uordblks, heap_bytes + kReloadCount * 1024);
  }
  // The loader never unloads a library that exports a unique symbol.
  const bool is_loaded = dlopen(path, RTLD_NOW | RTLD_NOLOAD) != nullptr;
#ifndef TENON_TEST_SHARED_LIBRARY
  wait_until_thread_count_is(is_loaded ? 3 : 1);
  EXPECT_FALSE(is_loaded && path == std::string_view(TENON_TEST_HIDDEN_PLUGIN));
#else
  EXPECT_EQ(count_threads(), 3) << "is_loaded: " << is_loaded;
#endif
}

CHILD_TEST(Plugin, ReloadsWithExportedSymbols) { expect_no_growth_over_reloads(TENON_TEST_PLUGIN); }

CHILD_TEST(Plugin, ReloadsWithHiddenSymbols) {
  expect_no_growth_over_reloads(TENON_TEST_HIDDEN_PLUGIN);
}

CHILD_TEST(Plugin, RunsOpsDuringExit) {
  void* plugin = dlopen(TENON_TEST_HIDDEN_PLUGIN, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  ASSERT_TRUE(reinterpret_cast<bool (*)()>(dlsym(plugin, "run_plugin"))());
  std::exit(0);
}

#ifndef TENON_TEST_SHARED_LIBRARY
CHILD_TEST(Exit, RunsNoThreadLocalDestructorOfAWorker) {
  struct AbortOnDestruction {
    ~AbortOnDestruction() { std::abort(); }
  };
  set_num_threads(2);
  run_on_each_pool_thread([](bool is_worker) {
    if (!is_worker) return;
    // It could use a static that exit has destroyed.
    thread_local const AbortOnDestruction guard;
  });
  std::exit(0);
}
#endif

CHILD_TEST(Exit, WorksInsideParallelFor) {
  set_num_threads(2);
  run_on_each_pool_thread([](bool is_worker) {
    if (is_worker) std::exit(0);
  });
  FAIL() << "parallel_for returned";
}

}  // namespace
}  // namespace tenon::test
