#include "advise/spread.h"

#include "support/values.h"

namespace prejoin {
namespace {

TEST(Distribution, GivesPercentilesAndDoublingBuckets) {
  Distribution counts;
  for (std::uint64_t value = 0; value < 100; ++value) counts.add(value);
  EXPECT_EQ(counts.percentile(0.5), 49);
  EXPECT_EQ(counts.percentile(0.99), 98);
  EXPECT_EQ(counts.mean(), 49.5);
  std::vector<std::array<std::uint64_t, 3>> buckets;
  for (const auto& bucket : counts.buckets()) buckets.push_back({bucket.from, bucket.to, bucket.count});
  EXPECT_EQ(buckets, (decltype(buckets){{0, 0, 1},
                                        {1, 1, 1},
                                        {2, 2, 1},
                                        {3, 4, 2},
                                        {5, 8, 4},
                                        {9, 16, 8},
                                        {17, 32, 16},
                                        {33, 64, 32},
                                        {65, 128, 35}}));
}

TEST(Spread, CountsChildlessParentsButNoOrphans) {
  SpreadCounter counter(100);
  for (const char* parent : {"a", "a", "a", "b", "gone", "gone", "gone", "gone"})
    counter.add_child(Value::string(parent));
  for (const char* parent : {"a", "b", "c"}) counter.add_parent(Value::string(parent));
  const Spread spread = counter.result();
  EXPECT_EQ(spread.counts.count(), 3);
  EXPECT_EQ(spread.counts.largest(), 3);
  EXPECT_DOUBLE_EQ(spread.mean, 4.0 / 3);
  EXPECT_FALSE(spread.estimated);
}

TEST(Spread, PastItsCapacityStillFindsTheGiant) {
  constexpr int parents = 20'000;
  SpreadCounter counter(500);
  for (int round = 0; round < 5; ++round) {
    for (int parent = 0; parent < parents; ++parent) {
      if (round == 0) counter.add_parent(Value::integer(parent));
      if (round <= parent % 5) counter.add_child(Value::integer(parent));
      if (parent % 20 == 0) counter.add_child(Value::integer(7));
    }
  }
  const Spread spread = counter.result();
  EXPECT_TRUE(spread.estimated);
  EXPECT_EQ(spread.busiest, Value::integer(7));
  EXPECT_NEAR(static_cast<double>(spread.counts.largest()), 5003, 50);
  EXPECT_EQ(spread.counts.percentile(0.5), 3);
  EXPECT_EQ(spread.mean, 3.25);
  EXPECT_NEAR(static_cast<double>(spread.counts.count()), parents, parents * 0.2);
}

}  // namespace
}  // namespace prejoin
