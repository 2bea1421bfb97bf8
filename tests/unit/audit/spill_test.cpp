#include <map>

#include "audit/reference_index.h"
#include "audit/spool.h"
#include "base/parallel.h"
#include "unit/audit/blog_fixture.h"

namespace prejoin::blog_fixture {
namespace {

constexpr std::uint64_t budgets[] = {0, 100'000, 1 << 30};

TEST(Spool, GivesBackEveryItemWhateverItsMemory) {
  for (const std::uint64_t budget : budgets) {
    Spool spool(budget);
    Lines added(5'000);
    for (std::size_t i = 0; i < added.size(); ++i) added[i] = std::string(i % 200, 'x') + std::to_string(i);
    run_in_parallel(added.size(), [&](std::size_t i, std::size_t worker) {
      spool.add(Value::string(added[i]), worker, std::to_string(added[i].size()));
    });

    Lines seen;
    const auto collect = [&](std::span<const Spool::Entry> entries, std::size_t /*worker*/) {
      for (const auto& [item, note] : entries) {
        seen.emplace_back(item.text());
        EXPECT_EQ(note, std::to_string(item.text().size()));
      }
      return true;
    };
    spool.replay_in_turn(collect, Job());
    EXPECT_EQ(spool.size(), added.size());
    std::ranges::sort(added);
    std::ranges::sort(seen);
    EXPECT_EQ(seen, added) << budget;
  }
}

TEST(ReferenceIndex, AgreesWithAMapWhateverItsMemory) {
  const auto rules = parse_rules(
      rules_with(fmt::format(
          "{}  most: {{holder: user, source: post, join: {{userId: owner}}, copy: {{most: max(authorName)}}}}",
          author_rule)),
      "rules.yaml");
  for (const std::uint64_t budget : budgets) {
    Dice dice(budget);
    ReferenceIndex index(*rules, merge_summary, budget);
    std::map<RuleRef, Summary> expected;
    Summary one;
    for (int id = 0; id < 6'000; ++id) {
      const Item source = post(id, 0, std::string(dice.below(60), 'n'));
      const RuleRef reference{&rules->rules()[dice.below(2)], Value::string(std::to_string(dice.below(1'500)))};
      summarize(*reference.rule, audited_schema().key, {.subject = source}, one);
      index.fold(*reference.rule, reference.ref, one, dice.below(worker_count()));
      merge_summary(*reference.rule, expected[reference], one);
    }
    index.seal(Job());
    std::string buffer;
    for (const auto& [reference, summary] : expected)
      ASSERT_EQ(index.find(*reference.rule, reference.ref, buffer), summary);
    EXPECT_EQ(index.find(rules->rules()[0], Value::string("none"), buffer), "");
  }
}

}  // namespace
}  // namespace prejoin::blog_fixture
