#pragma once
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace prejoin {

// Calls a function every 50 ms of real time, on a thread of its own, until destroyed.
class Ticker {
 public:
  explicit Ticker(std::function<void()> tick)
      : thread_([tick = std::move(tick)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any wake;
          std::unique_lock lock(mutex);
          while (!wake.wait_for(lock, stop, std::chrono::milliseconds(50), [&] { return stop.stop_requested(); }))
            tick();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace prejoin
