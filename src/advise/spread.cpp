#include "advise/spread.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

namespace prejoin {

struct SpreadCounter::Counts {
  struct Family {
    std::uint64_t children : 63 = 0;
    std::uint64_t has_parent : 1 = 0;
  };

  std::size_t capacity;
  // Parents are known by their hash. One in `weight` is sampled.
  boost::unordered_flat_map<std::uint64_t, Family> sampled{};
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> others{};
  std::uint64_t weight = 1;
  std::uint64_t children = 0;
  std::uint64_t parents = 0;
  std::uint64_t most = 0;
  Value busiest{};

  [[nodiscard]] bool samples(std::uint64_t hash) const { return (hash & (weight - 1)) == 0; }

  void stay_within_capacity() {
    while (sampled.size() > capacity) {
      weight *= 2;
      boost::unordered::erase_if(sampled, [&](const auto& entry) {
        if (!samples(entry.first) && entry.second.children > 1) others[entry.first] = entry.second.children;
        return !samples(entry.first);
      });
    }
    if (others.size() > capacity) forget_the_smaller_half();
  }

  void forget_the_smaller_half() {
    std::vector<std::uint64_t> sizes;
    sizes.reserve(others.size());
    for (const auto& [hash, count] : others) sizes.push_back(count);
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    boost::unordered::erase_if(others, [&](const auto& entry) { return entry.second <= *middle; });
  }
};

SpreadCounter::SpreadCounter(std::size_t capacity) : counts_(std::make_unique<Counts>(capacity)) {}
SpreadCounter::~SpreadCounter() = default;

void SpreadCounter::add_child(ValueView parent) {
  Counts& counts = *counts_;
  const std::uint64_t hash = std::hash<std::string_view>()(parent.bytes());
  const std::uint64_t seen = counts.samples(hash) ? ++counts.sampled[hash].children : ++counts.others[hash];
  ++counts.children;
  if (seen > counts.most) {
    counts.most = seen;
    if (counts.busiest.view() != parent) counts.busiest = Value(parent);
  }
  counts.stay_within_capacity();
}

void SpreadCounter::add_parent(ValueView parent) {
  Counts& counts = *counts_;
  const std::uint64_t hash = std::hash<std::string_view>()(parent.bytes());
  ++counts.parents;
  if (counts.samples(hash)) counts.sampled[hash].has_parent = 1;
  counts.stay_within_capacity();
}

Spread SpreadCounter::result() const {
  const Counts& counts = *counts_;
  Spread spread{.counts = {}, .children = counts.children, .estimated = counts.weight > 1};
  for (const auto& [hash, family] : counts.sampled) {
    if (family.has_parent != 0 || counts.parents == 0) spread.counts.add(family.children, counts.weight);
  }
  spread.mean = spread.counts.mean();
  if (spread.estimated) {
    // From the totals, since one giant in the sample, or out of it, would sway the sample's mean.
    const std::uint64_t parents = counts.parents > 0 ? counts.parents : spread.counts.count();
    spread.mean = static_cast<double>(counts.children) / static_cast<double>(std::max<std::uint64_t>(parents, 1));
    if (counts.most > spread.counts.largest()) spread.counts.add(counts.most);
  }
  if (counts.most == spread.counts.largest()) spread.busiest = counts.busiest;
  return spread;
}

}  // namespace prejoin
