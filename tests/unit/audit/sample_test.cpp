#include "audit/sample.h"

#include "unit/audit/blog_fixture.h"

namespace prejoin::blog_fixture {
namespace {

DriftRate rate_of(std::size_t drifted, std::size_t clusters, std::uint64_t each) {
  std::vector<Cluster> all(clusters, {each, 0});
  std::fill_n(all.begin(), drifted, Cluster{each, each});
  return drift_rate(all);
}

TEST(DriftRate, IsWilsonsIntervalForIndependentHolders) {
  EXPECT_NEAR(rate_of(10, 100, 1).low, 0.0552, 0.001);
  EXPECT_NEAR(rate_of(10, 100, 1).high, 0.1744, 0.001);
  EXPECT_EQ(rate_of(0, 100, 1).low, 0);
  EXPECT_NEAR(rate_of(0, 100, 1).high, 0.0370, 0.001);
  EXPECT_EQ(drift_rate({}).high, 1);
}

TEST(DriftRate, LearnsNoMoreFromHoldersThatDriftTogether) {
  EXPECT_NEAR(rate_of(10, 100, 50).high, rate_of(10, 100, 1).high, 1e-9);
  EXPECT_NEAR(rate_of(0, 100, 50).high, rate_of(0, 100, 1).high, 1e-9);
}

TEST(DriftRate, CoversTheTruthAboutAsOftenAsItClaims) {
  Dice dice(7);
  int covered = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<Cluster> clusters(150);
    for (Cluster& cluster : clusters) {
      cluster.sampled = 1 + dice.below(8);
      cluster.drifted = dice.chance(0.1) ? cluster.sampled : 0;
    }
    const DriftRate rate = drift_rate(clusters);
    covered += rate.low <= 0.1 && 0.1 <= rate.high ? 1 : 0;
  }
  EXPECT_GE(covered, 368);
}

TEST(Sample, DrawsFairlyFromDataInOrder) {
  for (const auto on : {AuditRig::On::local_store, AuditRig::On::files}) {
    std::vector<Item> items{user(1, "New")};
    for (int id = 1000; id < 2000; ++id) items.push_back(post(id, 1, id < 1200 ? "Old" : "New"));
    AuditRig rig(rules_with(author_rule), items, on);
    Lines found;
    const DriftRate rate = audit_sample(*rig.data, {}, 200, AuditRig::collect_into(found), rig.job).rates[0];
    EXPECT_EQ(rate.sampled, 200);
    EXPECT_EQ(rate.drifted, found.size());
    EXPECT_NEAR(rate.rate(), 0.2, 0.1);
  }
}

}  // namespace
}  // namespace prejoin::blog_fixture
