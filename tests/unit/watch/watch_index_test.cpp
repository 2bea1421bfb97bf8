#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "unit/watch/watch_fixture.h"
#include "watch/change_cost.h"
#include "watch/watcher.h"

namespace prejoin {
namespace {

class WatchIndexing : public WatchFixture {
 protected:
  static constexpr std::string_view editor_rule = R"(
  editors: {holder: post, source: user, each: 'editors[*]', join: {id: userId}, copy: {name: name}})";

  WatchIndexing() {
    use_rules(count_rule);
    options_.index.path = folder_.file("index");
    options_.index.limits.leaf_rows = 4;
    options_.index.approve = [this](const FirstRead& read) {
      reasons_.push_back(read.reason);
      return std::string();
    };
  }

  std::unique_ptr<Watcher> start_watcher() {
    Watcher::Streams streams;
    streams["blog"] = store_.open_stream(*data_->table("blog").schema, {});
    const auto save = [this](const Checkpoint& reached) { checkpoint_ = reached; };
    WatchContext given = context();
    given.watched = rules_to_watch(*rules_, only_);
    return std::make_unique<Watcher>(given, std::move(streams), checkpoint_, save, options_);
  }

  // A whole run in a new process. Returns the read units that it took.
  double catch_up() {
    const double before = store_.usage().read_units;
    start_watcher()->run(job_);
    return store_.usage().read_units - before;
  }

  // It may have been idle, so its next polls have to be due first.
  void finish(Watcher& watcher) {
    clock_.sleep(2);
    watcher.run(job_);
  }

  void run_for(Watcher& watcher, Seconds duration) {
    for (const Seconds end = clock_.now() + duration; clock_.now() < end;)
      clock_.sleep(std::max(0.0, watcher.step(job_) - clock_.now()));
  }

  void meet_posts(int count) {
    put(fmt::format("{{'PK':'USER#1','postCount':{}}}", count));
    add_posts(1, count, "A");
    catch_up();
  }

  [[nodiscard]] double post_count() const { return item("USER#1")["postCount"].to_double(); }
  [[nodiscard]] std::vector<double> counts_written() const {
    std::vector<double> counts;
    for (const SimulatedStore::Change& change : store_.history()) {
      if (change.ours) counts.push_back(change.after["postCount"].to_double());
    }
    return counts;
  }

  void change_index(const std::string& sql) const {
    sqlite::Database(options_.index.path, {"index", 0x504a4958, 1, ""}, sqlite::Database::Open::existing).execute(sql);
  }

  TempFolder folder_;
  Checkpoint checkpoint_;
  WatcherOptions options_{.exit_when_idle = 0};
  std::vector<std::string> only_;
  std::vector<std::string> reasons_;  // of each first read
};

TEST_F(WatchIndexing, ANewChildCostsWhatCheckSaysAfterARestartToo) {
  meet_posts(100);
  add_posts(1, 1, "A");
  EXPECT_EQ(catch_up(), 2);
  EXPECT_EQ(counts_written(), std::vector<double>{101});
  EXPECT_EQ(reasons_, std::vector<std::string>{"There is no index yet."});
  EXPECT_EQ(change_cost(*data_, rules_->rules()[0], Engine::watch).text(), "2 units");
  EXPECT_EQ(change_cost(*data_, rules_->rules()[0], Engine::lambda).text(), "3 units + 3 recounts");
}

TEST_F(WatchIndexing, ARenameReadsOnlyItsOwnHoldersInsideLists) {
  use_rules(editor_rule);
  name_user(1, "A");
  name_user(2, "other");
  for (int post = 0; post < 60; ++post)
    put(fmt::format("{{'PK':'POST#{}','editors':[{{'id':'2','name':'other'}}{}]}}", post,
                    post < 10 ? ",{'id':'1','name':'A'}" : ""));
  catch_up();
  name_user(1, "B");
  const std::uint64_t scans = store_.usage().scans;
  EXPECT_LT(catch_up(), 40);
  EXPECT_EQ(store_.usage().scans, scans);
  EXPECT_EQ(store_.usage().writes, 10);
  EXPECT_EQ(item("POST#9")["editors"].at(1)["name"].text(), "B");
  EXPECT_EQ(change_cost(*data_, rules_->rules()[0], Engine::watch).text(), "3 units + 1 a holder");
  EXPECT_EQ(change_cost(*data_, rules_->rules()[0], Engine::lambda).text(), "3 units + 1 scan");
}

TEST_F(WatchIndexing, ABacklogIsCountedOnceAndNoCountOnTheWayIsWritten) {
  meet_posts(1);
  add_posts(1, 300, "A");
  EXPECT_EQ(catch_up(), 2);
  EXPECT_EQ(counts_written(), std::vector<double>{301});
}

TEST_F(WatchIndexing, EveryAggregateFollowsAsItsExtremesAreDeleted) {
  use_rules(R"(
  all: {holder: user, source: post, join: {userId: authorId},
        copy: {total: sum(n), least: min(n), most: max(n), last: 'latest(postId, n)', top: 'latest(n, n, 2)'}})");
  name_user(1, "A");
  for (int n = 1; n <= 40; ++n) put(fmt::format("{{'PK':'POST#{0}','authorId':'1','n':{0}}}", n));
  const auto watcher = start_watcher();
  for (int gone = 1; gone <= 3; ++gone) {
    finish(*watcher);
    for (const int n : {gone, 41 - gone}) store_.erase("blog", key(fmt::format("POST#{}", n)));
  }
  finish(*watcher);
  EXPECT_EQ(item("USER#1"),
            plain("{'PK':'USER#1','name':'A','total':697,'least':4,'most':37,'last':'37','top':[37,36]}"));
  EXPECT_EQ(store_.usage().queries, 0);
}

// Its child's record is still to come when the parent's is read.
TEST_F(WatchIndexing, ACountThatTheApplicationKeepsIsNeverSetBack) {
  meet_posts(3);
  const auto watcher = start_watcher();
  run_for(*watcher, 1);
  put("{'PK':'USER#1','postCount':4}");
  run_for(*watcher, 3);
  add_posts(1, 1, "A");
  finish(*watcher);
  EXPECT_EQ(counts_written(), std::vector<double>());
  put("{'PK':'USER#1','postCount':9}");
  finish(*watcher);
  EXPECT_EQ(counts_written(), std::vector<double>{4});
}

TEST_F(WatchIndexing, EmptyPagesBeforeOldRecordsAreNotTakenForTheEnd) {
  meet_posts(3);
  add_posts(1, 5, "A");
  clock_.sleep(3600);
  options_.propagator.settle = 0;
  store_.faults.empty_page = 0.8;
  const auto watcher = start_watcher();
  run_for(*watcher, 120);
  EXPECT_EQ(counts_written(), std::vector<double>{8});
}

TEST_F(WatchIndexing, WhateverBefallsTheFileItIsBuiltAgain) {
  namespace fs = std::filesystem;
  const std::string path = options_.index.path;
  meet_posts(200);
  fs::copy_file(path, path + ".old");
  const std::string a_source = "key = (SELECT max(key) FROM entries)";
  const std::vector<std::pair<std::string, std::function<void()>>> mishaps = {
      {"no index yet", [&] { fs::remove(path); }},
      {"not saved with these checkpoints", [&] { fs::rename(path + ".old", path); }},
      {"not saved with these checkpoints", [&] { checkpoint_.streams.clear(); }},
      {"damaged", [&] { fs::resize_file(path, fs::file_size(path) / 2); }},
      {"damaged", [&] { std::ofstream(path) << "something else"; }},
      {"damaged", [&] { change_index("DELETE FROM entries WHERE " + a_source); }},
      {"damaged", [&] { change_index("UPDATE entries SET value = x'0107' WHERE " + a_source); }},
      {"damaged", [&] { change_index("DROP TABLE digest"); }},
      {"other rules", [&] { use_rules(std::string(count_rule) + std::string(author_rule)); }},
  };
  std::vector<double> counts;
  for (const auto& [reason, befall] : mishaps) {
    befall();
    reasons_.clear();
    add_posts(1, 1, "A");
    catch_up();
    counts.push_back(posts_);
    ASSERT_EQ(reasons_.size(), 1) << reason;
    EXPECT_TRUE(mentions(reasons_[0], reason));
    if (reason != "other rules") EXPECT_EQ(counts_written(), counts);
  }
  EXPECT_EQ(post_count(), posts_);
}

TEST_F(WatchIndexing, DamageWhileItRunsIsFoundBeforeItIsUsed) {
  options_.index.limits.cache_bytes = 0;
  meet_posts(3000);
  const auto watcher = start_watcher();
  finish(*watcher);
  std::string bytes = read_file(options_.index.path, 1 << 24);
  // Each post counts 2 in place of 1.
  for (std::size_t at = 0; (at = bytes.find("\2N1", at + 1)) != std::string::npos;) bytes[at + 2] = '2';
  std::fstream(options_.index.path, std::ios::binary | std::ios::in | std::ios::out) << bytes;
  add_posts(1, 1, "A");
  finish(*watcher);
  EXPECT_EQ(counts_written(), std::vector<double>{3001});
  EXPECT_TRUE(mentions(reasons_.back(), "damaged"));
}

TEST_F(WatchIndexing, AFullDiskStopsItAndLosesNothing) {
  meet_posts(10);
  add_posts(1, 500, "A");
  const auto watcher = start_watcher();
  watcher->open(job_);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{.rlim_cur = 1000, .rlim_max = usual.rlim_max};
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  const std::string error = error_of([&] { finish(*watcher); });
  const std::string again = error_of([&] { finish(*watcher); });
  setrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, handler);
  EXPECT_TRUE(mentions(error, "free space"));
  EXPECT_TRUE(mentions(again, "free space"));
  finish(*watcher);
  EXPECT_EQ(counts_written(), std::vector<double>{510});
  EXPECT_EQ(reasons_.size(), 1);
}

TEST_F(WatchIndexing, TheFirstReadGoesOnFromWhereItStoppedAndOtherRulesDoNotWaitForIt) {
  use_rules(std::string(count_rule) + std::string(author_rule));
  put("{'PK':'USER#1','name':'A','postCount':1}");
  put("{'PK':'USER#2','name':'B'}");
  add_posts(2, 1, "old");
  add_posts(1, 200, "A");
  store_.faults.empty_page = 0.5;
  std::optional<Job> stopping;
  std::uint64_t items = 0;
  store_.between_operations = [&] {
    items = meters_.first_read_items;
    if (items > 0 && posts_by("B") == 1) stopping->request_stop();
  };
  for (int tries = 0; items == 0 || items > 200; ++tries) {
    ASSERT_LT(tries, 20) << "no first read was cut short";
    checkpoint_ = {};
    meters_.first_read_items = 0;
    start_watcher()->run(stopping.emplace(clock_, silence_));
  }
  store_.between_operations = {};
  store_.faults = {};
  catch_up();
  EXPECT_EQ(meters_.first_read_items, 203);
  EXPECT_EQ(reasons_.back(), "An earlier run began the index.");
  EXPECT_EQ(post_count(), 200);
}

// The page was read before the post moved, and arrives after the record of that.
TEST_F(WatchIndexing, APageOfTheFirstReadNeverOverrulesARecord) {
  IndexFile file(options_.index.path, 0);
  const Rule& rule = rules_->rules()[0];
  WatchIndex index(file, {{&rule, Side::source, false}}, 4, 0);
  const Item before = plain("{'PK':'POST#1','authorId':'1'}");
  index.begin_first_read();
  index.apply(data_->table("blog"), before, plain("{'PK':'POST#1','authorId':'2'}"));
  index.add_read(data_->table("blog"), before);
  index.end_first_read();
  index.set_ready();
  EXPECT_EQ(source_count(*index.summary(rule, Value::string("1"))), 0);
  EXPECT_EQ(source_count(*index.summary(rule, Value::string("2"))), 1);
}

TEST_F(WatchIndexing, RecordsTrimmedBehindAShardWithNoCheckpointAreNoticed) {
  meet_posts(20);
  add_posts(1, 20, "A");
  // As when the first records of each shard were still waiting for the index.
  for (auto& [id, mark] : checkpoint_.streams["blog"].shards) mark = {};
  std::filesystem::remove(options_.index.path);
  const Checkpoint unmoved = checkpoint_;
  {
    options_.propagator.settle = 1e4;
    put("{'PK':'USER#1','postCount':0}");
    const auto watcher = start_watcher();
    run_for(*watcher, 10);
    ASSERT_EQ(checkpoint_.streams["blog"].shards, unmoved.streams.at("blog").shards);
  }
  add_posts(1, 20, "A");
  for (const char* root : {"shard-0", "shard-1"}) store_.trim_shard("blog", root, SIZE_MAX);
  add_posts(1, 20, "A");
  options_.propagator.settle = 5;
  catch_up();
  EXPECT_EQ(counts_written(), std::vector<double>{80});
  EXPECT_TRUE(mentions(reasons_.back(), "no longer reaches back"));
}

// A post moves to user 1 in a record that then ages out. The one before it must not undo what the first read found.
TEST_F(WatchIndexing, RecordsThatAreAboutToAgeOutAreLeftToTheFirstRead) {
  put("{'PK':'USER#1','postCount':1}");
  put("{'PK':'POST#moved','authorId':'2'}");
  const auto stream = store_.open_stream(*data_->table("blog").schema, {});
  put("{'PK':'POST#moved','authorId':'1'}");
  clock_.sleep(23.9 * 3600);
  const RuledTable& table = data_->table("blog");
  IndexKeeper keeper(options_.index.path, *data_, sides_to_index(*data_, RuleSet::only(rules_->rules()[0])), {},
                     stream->retention(), {}, "", clock_);
  keeper.fill([](const RuledTable&, std::span<const ItemView>) {}, job_);
  const SimulatedStore::Change& first = store_.history()[1];
  const ShardPage page{.records = {{"1", first.time, first.key, first.before, first.after}}};
  keeper.apply(table, {"shard", "", "", &page});
  keeper.set_complete_up_to(clock_.steady());
  EXPECT_EQ(source_count(*keeper.index().summary(rules_->rules()[0], Value::string("2"))), 0);
  // Once it has caught up, the same time can only mean that our clock is wrong.
  keeper.apply(table, {"another shard", "", "", &page});
  EXPECT_EQ(source_count(*keeper.index().summary(rules_->rules()[0], Value::string("2"))), 1);
  clock_.sleep(24 * 3600);
  EXPECT_THROW(keeper.set_complete_up_to(clock_.steady()), IndexFailure);
}

TEST_F(WatchIndexing, ARecordFromBeforeTheCheckpointDoesNotUndoTheFirstRead) {
  put("{'PK':'POST#moved','authorId':'2'}");
  put("{'PK':'POST#moved','authorId':'1'}");
  IndexKeeper keeper(options_.index.path, *data_, sides_to_index(*data_, RuleSet::only(rules_->rules()[0])), {},
                     24 * 3600, {}, "", clock_);
  keeper.fill([](const RuledTable&, std::span<const ItemView>) {}, job_);
  const SimulatedStore::Change& first = store_.history()[0];
  const ShardPage page{.records = {{"1", first.time, first.key, first.before, first.after}}};
  keeper.apply(data_->table("blog"), {"shard", "", "2", &page});
  keeper.set_complete_up_to(clock_.steady());
  EXPECT_EQ(source_count(*keeper.index().summary(rules_->rules()[0], Value::string("2"))), 0);
}

TEST_F(WatchIndexing, ASourceWhoseJoinFailsBlocksTheCountUntilItIsCorrected) {
  use_rules("\n  n: {holder: user, source: post, join: {userId: owner}, copy: {postCount: count()}}");
  put("{'PK':'USER#1','postCount':0}");
  put("{'PK':'POST#odd','owner':{'id':'1'}}");
  put("{'PK':'POST#1','owner':'1'}");
  catch_up();
  EXPECT_EQ(post_count(), 0);
  put("{'PK':'POST#odd','owner':'2'}");
  catch_up();
  EXPECT_EQ(post_count(), 1);
}

TEST_F(WatchIndexing, WhereScansAreForbiddenAnAggregateIsRecounted) {
  put("{'PK':'USER#1','postCount':0}");
  add_posts(1, 2, "A");
  store_.on_read = [&](const TableSchema&, const Key&, ItemView, bool) {
    if (meters_.first_read_left > 0) throw Error(ErrorCode::access_denied, "No Scan is allowed.", "");
  };
  catch_up();
  EXPECT_EQ(post_count(), 2);
  use_rules(editor_rule);
  EXPECT_TRUE(mentions(error_of([&] { return catch_up(); }), "No Scan is allowed"));
}

TEST_F(WatchIndexing, OneRuleCanBeWatchedAloneAndUnitsGoToTheirRules) {
  use_rules(std::string(count_rule) + std::string(author_rule));
  only_ = {"post-author"};
  name_user(1, "A");
  add_posts(1, 2, "old");
  catch_up();
  EXPECT_EQ(posts_by("A"), 2);
  EXPECT_FALSE(item("USER#1")["postCount"]);
  EXPECT_TRUE(reasons_.empty());
  only_ = {};
  add_posts(1, 1, "A");
  catch_up();
  const auto units = meters_.units_by_rule();
  EXPECT_EQ(units.at("post-author").read + units.at("user-posts").read, store_.usage().read_units);
  EXPECT_EQ(units.at("user-posts").write, 1);
  EXPECT_TRUE(mentions(prometheus_text(watch_metrics(meters_, {}, 0)),
                       "\nprejoin_rule_write_units_total{rule=\"user-posts\"} 1\n"));
  only_ = {"post-autor"};
  EXPECT_TRUE(mentions(error_of([&] { return catch_up(); }), "post-author"));
}

TEST_F(WatchIndexing, AnIdleShardIsPolledLessOften) {
  meet_posts(1);
  const auto watcher = start_watcher();
  run_for(*watcher, 60);
  int requests = 0;
  store_.between_operations = [&] { ++requests; };
  run_for(*watcher, 600);
  // Each two seconds in place of four times a second, and a listing a minute.
  EXPECT_NEAR(requests, 300 * SimulatedStore::root_shards + 10, 10);
}

}  // namespace
}  // namespace prejoin
