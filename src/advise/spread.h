#pragma once
#include <cstddef>
#include <memory>

#include "advise/distribution.h"
#include "value/value.h"

namespace prejoin {

// How items spread over the values of a key or reference.
struct Spread {
  Distribution counts;
  double mean = 0;
  std::uint64_t children = 0;
  Value busiest{};         // absent if it is not known
  bool estimated = false;  // there were more values than fit in memory
};

// Counts the children of each parent. Exact up to `capacity` parents. Past that it keeps exact counts for an even
// sample of them, and a lower bound for the largest of the rest. One thread at a time.
class SpreadCounter {
 public:
  explicit SpreadCounter(std::size_t capacity);
  ~SpreadCounter();

  // What one unit of capacity can take, at the worst moment.
  static constexpr std::size_t bytes_per_parent = 128;

  void add_child(ValueView parent);
  // Once any parent is added, children of other parents are orphans and do not count.
  void add_parent(ValueView parent);
  [[nodiscard]] Spread result() const;

 private:
  struct Counts;
  std::unique_ptr<Counts> counts_;
};

}  // namespace prejoin
