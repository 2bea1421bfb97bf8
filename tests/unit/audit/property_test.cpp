#include <fmt/format.h>

#include <set>

#include "audit/partial.h"
#include "unit/audit/audit_rig.h"
#include "unit/audit/random_catalogue.h"

namespace prejoin {
namespace {

TEST(AuditProperty, EveryWayToAuditGivesTheSameFindings) {
  std::set<std::string> kinds;
  for_each_catalogue([&](const RandomCatalogue& catalogue) {
    AuditRig files(catalogue.rules, catalogue.items, AuditRig::On::files);
    AuditRig live(catalogue.rules, catalogue.items, AuditRig::On::local_store);
    const std::vector<std::string> expected = files.findings();
    for (const std::string& line : expected) kinds.emplace(parse_plain_json(line)["kind"].text());

    for (AuditRig* rig : {&files, &live}) {
      EXPECT_EQ(rig->findings({.whole_items = true}), expected);
      EXPECT_EQ(rig->summary.cleared, 0);
      EXPECT_EQ(rig->findings({.memory_bytes = 1}), expected);
      AuditOptions merge;
      for (std::size_t shard = 0; shard < 4; ++shard) {
        write_partial(*rig->data, {}, {shard, 4},
                      merge.partials.emplace_back(rig->folder.file(fmt::format("shard{}", shard))), rig->job);
      }
      EXPECT_EQ(rig->findings(merge), expected);
      EXPECT_EQ(rig->summary.items_read, catalogue.items.size());
    }
  });
  EXPECT_EQ(kinds, (std::set<std::string>{"ambiguous", "extra", "invalid", "missing", "orphan", "stale"}));
}

}  // namespace
}  // namespace prejoin
