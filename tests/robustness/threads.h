#pragma once

#include <functional>
#include <latch>
#include <thread>
#include <vector>

namespace tenon::test {

/// Runs `body(number)` on `count` new threads, which start together, and waits for them.
inline void on_threads(int count, const std::function<void(int)>& body) {
  std::latch ready(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) {
    threads.emplace_back([&, number] {
      ready.arrive_and_wait();
      body(number);
    });
  }
}

}  // namespace tenon::test
