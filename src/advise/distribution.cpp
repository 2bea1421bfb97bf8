#include "advise/distribution.h"

#include <algorithm>
#include <bit>
#include <map>

namespace prejoin {

void Distribution::add(std::uint64_t value, std::uint64_t times) {
  times_[value] += times;
  count_ += times;
  total_ += value * times;
  largest_ = std::max(largest_, value);
}

void Distribution::merge(const Distribution& other) {
  for (const auto& [value, times] : other.times_) add(value, times);
}

double Distribution::mean() const {
  return count_ == 0 ? 0 : static_cast<double>(total_) / static_cast<double>(count_);
}

std::uint64_t Distribution::percentile(double share) const {
  std::uint64_t seen = 0;
  for (const auto& [value, times] : std::map(times_.begin(), times_.end())) {
    seen += times;
    if (static_cast<double>(seen) >= share * static_cast<double>(count_)) return value;
  }
  return largest_;
}

std::vector<Distribution::Bucket> Distribution::buckets() const {
  const auto top_of = [](std::uint64_t value) { return value == 0 ? 0 : std::bit_ceil(value); };
  std::map<std::uint64_t, std::uint64_t> by_top;
  for (const auto& [value, times] : times_) by_top[top_of(value)] += times;
  std::vector<Bucket> buckets;
  if (by_top.empty()) return buckets;
  for (std::uint64_t top = by_top.begin()->first; top <= top_of(largest_); top = top_of(top + 1)) {
    buckets.push_back({.from = top == 0 ? 0 : top / 2 + 1, .to = top, .count = by_top[top]});
  }
  return buckets;
}

}  // namespace prejoin
