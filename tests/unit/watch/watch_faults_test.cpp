#include "unit/watch/watch_fixture.h"
#include "watch/propagator.h"

namespace prejoin {
namespace {

class WatchFaults : public WatchFixture {
 protected:
  // Writes the item, and does all that its record calls for.
  void change(const std::string& json) {
    const std::string id(plain(json)["PK"].text());
    StreamRecord record{.key = key(id), .before = item(id)};
    put(json);
    record.after = item(id);
    Propagator propagator(context(), {});
    const Receipt receipt = propagator.accept(data_->table("blog"), {&record, 1}, clock_.steady());
    for (int turns = 0; !propagator.done(receipt); ++turns) {
      ASSERT_LT(turns, 100);
      propagator.work(job_);
      clock_.sleep(1);
    }
  }
};

TEST_F(WatchFaults, ACountIsLeftAloneWhileASourceIsFaultyAndFollowsOnceItIsMended) {
  use_rules(
      "\n  n: {holder: user, source: post, join: {userId: authorId}, source_where: number(v) > 0, "
      "copy: {n: count()}}");
  put("{'PK':'USER#1','n':1}");
  put("{'PK':'POST#1','authorId':'1','v':'2'}");
  change("{'PK':'POST#1','authorId':'1','v':'secret'}");
  EXPECT_EQ(item("USER#1")["n"].text(), "1");
  EXPECT_TRUE(mentions(log_, R"("key":{"PK":{"S":"USER#1"}},"rule":"n","kind":"invalid","path":"n",)"
                             R"("source":{"PK":{"S":"POST#1"}},)"
                             R"("reason":"in post PK=POST#1, number(v) in `source_where` cannot be computed"})"));
  change("{'PK':'POST#1','authorId':'1','v':'0'}");
  EXPECT_EQ(item("USER#1")["n"].text(), "0");
}

TEST_F(WatchFaults, ASumFollowsAListThatGrowsByAnElementWithNoValue) {
  use_rules("\n  total: {holder: post, copy: {total: 'sum(lines[*].price)'}}", ", optional: ['lines[*].price']");
  put("{'PK':'POST#1','lines':[]}");
  change("{'PK':'POST#1','lines':[{'sku':'a'}]}");
  EXPECT_EQ(item("POST#1")["total"].text(), "0");
}

TEST_F(WatchFaults, ASourceThatComesToDifferFromItsKeyErasesNothing) {
  use_rules("\n  r: {holder: post, source: user, join: {authorId: userId}, copy: {authorName: name}, orphans: remove}");
  name_user(1, "A");
  add_posts(1, 1, "A");
  add_posts(2, 1, "A");
  change("{'PK':'USER#1','userId':'2','name':'B'}");
  EXPECT_EQ(posts_by("A"), 2);
  EXPECT_TRUE(mentions(log_, "in user PK=USER#1, userId differs from its capture"));
}

TEST_F(WatchFaults, TheLogNamesTheItemAndPathButNeverTheValue) {
  const struct {
    const char* rule;
    const char* more_of_post;
    const char* value;
  } cases[] = {
      {"holder: post, copy: {c: number(v)}", "", "'secret'"},
      {"holder: post, copy: {c: v + 1}", "", "'secret'"},
      {"holder: post, copy: {c: upper(v)}", "", "['secret']"},
      {"holder: post, copy: {c: 'pad(PK, v)'}", "", "987654321"},
      {"holder: post, copy: {c: 'sum(v[*])'}", "", "['secret']"},
      {"holder: post, where: number(v) > 0, copy: {c: PK}", "", "'secret'"},
      {"holder: post, copy: {c: PK}", ", where: number(v) > 0", "'secret'"},
      {"holder: post, source: user, join: {number(v): userId}, copy: {c: name}", "", "'secret'"},
      {"holder: user, source: post, join: {userId: authorId}, copy: {c: sum(v)}", "", "'secret'"},
      {"holder: user, source: post, join: {userId: authorId}, copy: {c: number(v)}", "", "'secret'"},
  };
  name_user(1, "A");
  for (const auto& [rule, more_of_post, value] : cases) {
    SCOPED_TRACE(rule);
    use_rules(fmt::format("\n  r: {{{}}}", rule), more_of_post);
    put("{'PK':'POST#1'}");
    log_.clear();
    change(fmt::format("{{'PK':'POST#1','authorId':'1','v':{}}}", value));
    EXPECT_TRUE(mentions(log_, "POST#1"));
    EXPECT_TRUE(log_.contains("v)") || log_.contains("v + 1") || log_.contains("v[*]")) << log_;
    EXPECT_FALSE(log_.contains("secret") || log_.contains("987654321")) << log_;
  }
}

TEST_F(WatchFaults, NorTheValueOfAStoredCapture) {
  for (const char* value : {"'secret'", "987654321"}) {
    change(fmt::format("{{'PK':'POST#1','postId':{},'authorId':{}}}", value, log_.empty() ? "'1'" : "'2'"));
  }
  EXPECT_TRUE(mentions(log_, "postId differs from its capture"));
  EXPECT_FALSE(log_.contains("secret") || log_.contains("987654321")) << log_;
}

TEST(WatchLog, CutsAnyOtherTextWhereAQuotationStarts) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(NewImage.n: "secret" is not a number.)", "NewImage.n: …"},
      {R"(+ needs numbers, not {"S":"a secret that was cut sh)", "+ needs numbers, not …"},
      {"The parameter cannot be converted to a numeric value: secret",
       "The parameter cannot be converted to a numeric value: …"},
      {"Value 'secret' at 'key' failed to satisfy constraint", "Value …"},
      {"Input collection [secret, secret] contains duplicates", "Input collection …"},
      {"the list lines[0].tags is too short", "the list lines[0].tags is too short"},
  };
  for (const auto& [text, logged] : cases) {
    EXPECT_EQ(parse_plain_json(log_json(0, bad_input(text, "")))["cause"].text(), logged);
    const WatchEvent event{.kind = WatchEvent::Kind::unrepaired, .reason = text};
    EXPECT_EQ(parse_plain_json(log_json(0, event))["reason"].text(), logged);
  }
}

// The search finds the post right. Before its turn comes, as after an outage, the post changes and is queued for that.
TEST_F(WatchFaults, AnImageFromASearchNeverExcusesAHolderThatHasChangedSince) {
  name_user(1, "A");
  add_posts(1, 1, "A");
  const RuledTable& table = data_->table("blog");
  const WatchedRules rules(*data_, RuleSet::only(rules_->rules()[0]), {}, 0);
  UnitLedger ledger(*data_, RuleSet::only(rules_->rules()[0]), meters_);
  HolderRepairer repairer(context(), rules, nullptr, ledger, {}, [](const Finding&) { return true; });
  Backlog backlog(repairer, rules, 100, 0);
  const auto queue_the_post = [&] {
    backlog.add({.table = &table, .rules = RuleSet::only(rules_->rules()[0]), .keys = {key("POST#1")}}, [] {});
  };
  const auto search = [&] {
    queue_the_post();
    backlog.remember(table, {key("POST#1"), item("POST#1"), true});
  };

  search();
  backlog.take_turn(job_);
  const std::uint64_t gets = store_.usage().gets;
  EXPECT_EQ(gets, 1) << "only the source is read for the search's own queue";

  search();
  put("{'PK':'POST#1','authorId':'1','authorName':'Old'}");
  queue_the_post();
  backlog.take_turn(job_);
  EXPECT_EQ(posts_by("A"), 1);
}

}  // namespace
}  // namespace prejoin
