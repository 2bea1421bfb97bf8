#pragma once
#include <cstddef>

namespace prejoin {

// The processes that share the default brakes. They cannot ask each other, so each takes a fixed part.
struct BrakeShare {
  std::size_t shards = 1;               // of one audit
  bool one_for_each_partition = false;  // as Lambda runs them
};

}  // namespace prejoin
