#include "unit/audit/blog_fixture.h"

namespace prejoin::blog_fixture {
namespace {

class AuditOn : public testing::TestWithParam<AuditRig::On> {
 protected:
  static std::string slip(const std::string& rules, const std::vector<Item>& items) {
    AuditRig rig(rules, items, GetParam());
    return error_of(
        [&] { return audit(*rig.data, {}, [](const Drifted&) { ADD_FAILURE() << "a finding came first"; }, rig.job); });
  }
};

INSTANTIATE_TEST_SUITE_P(Audit, AuditOn, testing::Values(AuditRig::On::local_store, AuditRig::On::files));

TEST_P(AuditOn, FindsEachKindAndCountsTheHolders) {
  AuditRig rig(
      rules_with(author_rule),
      {user(1, "Ada"), plain("{'PK':'U#2','SK':'-'}"), user(3, "Cy"), plain("{'PK':'U#3','SK':'twin'}"),
       post(1, 1, "Ada"), post(2, 1, "Old"), plain("{'PK':'P#3','SK':'-','owner':'1'}"), post(4, 2, "Gone"),
       post(5, 9, "Nobody"), post(6, 3, "Cy"), plain("{'PK':'P#7','SK':'-'}"), plain("{'PK':'other','SK':'-'}")},
      GetParam());
  EXPECT_EQ(rig.briefly(), (Lines{"ambiguous P#6", "extra P#4 authorName", "missing P#3 authorName", "orphan P#5",
                                  "stale P#2 authorName"}));
  EXPECT_EQ(rig.summary.items_read, 12);
  EXPECT_EQ(rig.summary.findings, 5);
  EXPECT_EQ(rig.summary.tallies[0].holders, 7);
  EXPECT_EQ(rig.summary.tallies[0].references, 6);
  EXPECT_EQ(rig.summary.tallies[0].paired, 5);
}

TEST_P(AuditOn, SettlesAChainUnlessItsFirstLinkIsLeftOut) {
  AuditRig rig(rules_with(fmt::format(
                   "{}  echo: {{holder: user, source: post, join: {{pinned: postId}}, copy: {{pinnedBy: authorName}}}}",
                   author_rule)),
               {user(1, "New"), user(2, "Bo", ",'pinned':'1','pinnedBy':'Old'"), post(1, 1, "Old")}, GetParam());
  EXPECT_EQ(rig.briefly(), (Lines{"stale P#1 authorName", "stale U#2 pinnedBy"}));
  EXPECT_EQ(rig.briefly({.rules = {"echo"}}), Lines{});
  EXPECT_TRUE(mentions(error_of([&] { return rig.briefly({.rules = {"ecko"}}); }), "echo"));
}

TEST_P(AuditOn, ReportsTwoRulesThatWantDifferentValues) {
  std::string rules = rules_with(fmt::format("{}  title: {{holder: pinned, copy: {{authorName: SK}}}}", author_rule));
  rules.replace(rules.find("rules:"), 0, "  pinned: {table: t, where: attribute_exists(pin)}\n");
  AuditRig rig(rules, {user(1, "New"), post(1, 1, "Old", ",'pin':1")}, GetParam());
  EXPECT_EQ(rig.briefly(), Lines{"ambiguous P#1 authorName"});
}

TEST_P(AuditOn, LendsNoCaptureToAnotherEntity) {
  std::string rules = rules_with(
      "  a: {holder: draft, copy: {label: owner}}\n"
      "  b: {holder: post, copy: {label: \"${owner}\"}}\n");
  rules.replace(rules.find("rules:"), 0, "  draft: {table: t, match: {PK: \"P#${owner}\"}, where: \"SK = 'draft'\"}\n");
  AuditRig rig(rules,
               {plain("{'PK':'P#1','SK':'-'}"), plain("{'PK':'P#2','SK':'-','owner':'9','label':'9'}"),
                plain("{'PK':'P#3','SK':'draft','owner':'3','label':'3'}")},
               GetParam());
  EXPECT_EQ(rig.briefly(), Lines{});
  EXPECT_EQ(rig.briefly({.rules = {"b"}}), Lines{});
}

TEST_P(AuditOn, GivesAPlanWholeItems) {
  AuditRig rig(rules_with(author_rule), {user(1, "New"), post(1, 1, "Old", ",'body':'text'")}, GetParam());
  Item seen;
  audit(*rig.data, {.whole_items = true}, [&](const Drifted& drifted) { seen = Item(drifted.item); }, rig.job);
  EXPECT_EQ(seen, post(1, 1, "Old", ",'body':'text'"));
}

TEST_P(AuditOn, ShowsARealValueForAnEntityThatMatchesNothing) {
  const std::string error = slip(rules_with(author_rule), {plain("{'PK':'u#1','SK':'-','name':'A'}"), post(1, 1, "B")});
  EXPECT_TRUE(mentions(error, "rules.yaml:4"));
  EXPECT_TRUE(mentions(error, "Entity user matches none of the 2 items"));
  EXPECT_TRUE(mentions(error, "u#1"));
  EXPECT_TRUE(mentions(error, "may_be_empty"));
}

TEST_P(AuditOn, GoesOnPastAnEntityThatMayBeEmpty) {
  AuditRig rig(R"(
tables: {t: {key: [PK, SK]}}
entities:
  tag: {table: t, match: {PK: "T#${id}"}, may_be_empty: true}
  post: {table: t, match: {PK: "P#${id}"}}
rules:
  tags: {holder: tag, source: post, join: {post: id}, copy: {title: title}}
  keys: {holder: post, copy: {G: title}}
)",
               {plain("{'PK':'P#1','SK':'-','title':'a'}")}, GetParam());
  EXPECT_EQ(rig.briefly().size(), 1U);
}

TEST_P(AuditOn, DeletesRemovesAndZeroesNothingForASourceWithNoItems) {
  for (const std::string_view effect :
       {"orphans: delete", "copy: {authorName: name}, orphans: remove", "copy: {n: count()}"}) {
    SCOPED_TRACE(effect);
    std::string rules =
        rules_with(fmt::format("  r: {{holder: post, source: user, join: {{owner: userId}}, {}}}", effect));
    rules.insert(rules.find("}\n  post:"), ", may_be_empty: true");
    AuditRig rig(rules, {post(1, 1, "Ada", ",'n':2"), post(2, 2, "Bo", ",'n':1"), post(3, 3, "Cy", ",'n':1")},
                 GetParam());
    const auto expect_blocked = [](const Drifted& drifted) {
      EXPECT_FALSE(drifted.verdict->repaired || drifted.verdict->deleted);
      for (const Finding& finding : drifted.verdict->findings) {
        EXPECT_FALSE(finding.repairable);
        EXPECT_TRUE(finding.reason.contains("there is no user at all")) << finding.reason;
      }
    };
    EXPECT_EQ(audit(*rig.data, {}, expect_blocked, rig.job).findings, 3);
  }
}

TEST_P(AuditOn, ShowsTheNearestNameForAPathThatNoItemHas) {
  const auto copying = [](std::string_view path) {
    return rules_with(fmt::format(
        "  author: {{holder: post, source: user, join: {{owner: userId}}, copy: {{authorName: {}}}}}", path));
  };
  const std::vector<Item> items{user(1, "Ada", ",'home':{'city':'Bern'}"), post(1, 1, "Ada")};
  EXPECT_TRUE(
      mentions(slip(copying("Name"), items), "reads Name, which no user has (1 read). The nearest name is name."));
  EXPECT_TRUE(mentions(slip(copying("home.cty"), items), "The nearest name is home.city."));
}

TEST_P(AuditOn, ShowsAValueFromEachSideOfAJoinThatPairsNothing) {
  const std::string error =
      slip(rules_with(
               "  author: {holder: post, source: user, join: {owner: PK}, copy: {authorName: name}, orphans: remove}"),
           {user(1, "Ada"), post(1, 1, "Ada")});
  EXPECT_TRUE(mentions(error, R"(One post has "1", and one user has "U#1")"));
}

TEST_P(AuditOn, RefusesAFilterOfEverySourceOnlyIfItWouldClearACopy) {
  const std::string rules = rules_with(
      "  posts: {holder: user, source: post, join: {userId: owner}, source_where: state = 'lvie', copy: {n: count()}}");
  const Item source = post(1, 1, "A", ",'state':'live'");
  EXPECT_TRUE(mentions(slip(rules, {user(1, "A", ",'n':1"), source}), R"("state":"live")"));
  EXPECT_EQ(AuditRig(rules, {user(1, "A", ",'n':0"), source}, GetParam()).briefly(), Lines{});
}

TEST_P(AuditOn, KnowsAPathThatOnlyExcludedItemsHave) {
  std::string rules = rules_with(author_rule);
  rules.replace(rules.find("post: {"), 7, "post: {where: attribute_not_exists(deleted), ");
  AuditRig rig(rules, {user(1, "New"), post(1, 1, "Old"), post(2, 1, "Old", ",'deleted':true")}, GetParam());
  EXPECT_EQ(rig.briefly(), Lines{"stale P#1 authorName"});
}

TEST(Audit, FindsNothingInAnEmptyTable) {
  EXPECT_EQ(AuditRig(rules_with(author_rule), {}, AuditRig::On::local_store).briefly(), Lines{});
}

TEST(Audit, ReportsAHolderThatTheVouchedIndexWouldMiss) {
  TableSchema schema = audited_schema();
  schema.indexes.front().key.sort = {{"date", Type::string}};
  LiveTable table({user(1, "A"), post(1, 1, "A", ",'date':'today'"), post(2, 1, "A")}, schema);
  AuditRig rig(rules_with("  author: {holder: post, source: user, join: {owner: userId}, via: byOwner}"), table.store);
  EXPECT_EQ(rig.briefly(), Lines{"unindexed P#2"});
}

TEST(Audit, DropsSuspectsThatWereRightByTheTimeTheyAreReadAgain) {
  LiveTable table({user(1, "New"), post(1, 1, "Old"), post(2, 1, "Old"), post(3, 1, "Old")});
  AuditRig rig(rules_with(author_rule), table.store);
  int scanned = 0;
  table.store.on_read = [&](const TableSchema&, const Key&, ItemView, bool consistent) {
    scanned += consistent ? 0 : 1;
  };
  table.store.between_operations = [&] {
    if (scanned < 4) return;
    table.store.put("t", post(1, 1, "New"));
    table.store.erase("t", plain("{'PK':'P#2','SK':'-'}"));
  };
  EXPECT_EQ(rig.briefly(), Lines{"stale P#3 authorName"});
  EXPECT_EQ(rig.summary.cleared, 2);
}

// Neither the source found by email nor the count, which is right, may cost a second Scan.
TEST(Audit, ScansOnceThoughNoIndexLeadsToTheSources) {
  LiveTable table({user(1, "New", ",'email':'a@x','posts':2,'by':'b@x','byName':'Old'"),
                   user(2, "Bo", ",'email':'b@x'"), post(1, 1, "New", ",'mail':'a@x'"),
                   post(2, 1, "Old", ",'mail':'a@x'")});
  AuditRig rig(rules_with("  author: {holder: post, source: user, join: {mail: email}, copy: {authorName: name}}\n"
                          "  invited: {holder: user, source: user, join: {by: email}, copy: {byName: name}}\n"
                          "  posts: {holder: user, source: post, join: {email: mail}, copy: {posts: count()}}"),
               table.store);
  std::uint64_t reads = 0;
  table.store.on_read = [&](const TableSchema&, const Key&, ItemView, bool) { ++reads; };
  EXPECT_EQ(rig.briefly(), (Lines{"stale P#2 authorName", "stale U#1 byName"}));
  EXPECT_EQ(reads - table.store.usage().gets, 4);
}

TEST(Audit, NeverEndsCleanWhenStopped) {
  AuditRig rig(rules_with(author_rule), blog_of(5), AuditRig::On::local_store);
  rig.job.request_stop();
  EXPECT_THROW(rig.findings(), Error);
}

}  // namespace
}  // namespace prejoin::blog_fixture
