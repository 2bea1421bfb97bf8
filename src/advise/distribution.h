#pragma once
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace prejoin {

// How often each whole number was seen. Exact; it grows with the distinct values, which sizes and counts keep few.
class Distribution {
 public:
  struct Bucket {
    std::uint64_t from = 0;
    std::uint64_t to = 0;  // included
    std::uint64_t count = 0;
  };

  void add(std::uint64_t value, std::uint64_t times = 1);
  void merge(const Distribution& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t largest() const { return largest_; }
  [[nodiscard]] double mean() const;
  // The least value that this share of all are at or below.
  [[nodiscard]] std::uint64_t percentile(double share) const;
  // 0, 1, 2, 3-4, 5-8 and so on, from the first that is used to the last. Capacity units end at the same edges.
  [[nodiscard]] std::vector<Bucket> buckets() const;

 private:
  std::unordered_map<std::uint64_t, std::uint64_t> times_;
  std::uint64_t count_ = 0;
  std::uint64_t total_ = 0;
  std::uint64_t largest_ = 0;
};

}  // namespace prejoin
