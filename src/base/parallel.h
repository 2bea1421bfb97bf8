#pragma once
#include <cstddef>
#include <functional>

namespace prejoin {

// The cores that this process may use.
[[nodiscard]] std::size_t worker_count();

// Runs every task once, on at most worker_count() threads, the caller's among them. `worker` is below
// worker_count() and belongs to one thread at a time. After an exception no task starts, and the first is rethrown.
void run_in_parallel(std::size_t tasks, const std::function<void(std::size_t task, std::size_t worker)>& run);

}  // namespace prejoin
