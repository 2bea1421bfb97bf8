// Plans, applies and undoes beside a live application, on a store that misbehaves, in a process that keeps dying.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/live_sources.h"
#include "base/file.h"
#include "base/text.h"
#include "expr/parser.h"
#include "plan/edit.h"
#include "plan/format.h"
#include "plan/plan_writer.h"
#include "repair/apply.h"
#include "support/manual_clock.h"
#include "support/simulated_blog.h"
#include "support/world.h"

namespace prejoin {
namespace {

constexpr Seconds simulated_settle = 1;

using Place = std::pair<Key, Path>;

// The scalar places at which two versions of an item differ.
std::set<Path> differing_paths(ValueView before, ValueView after, const Path& at = {}) {
  if (before == after) return {};
  std::set<Path> paths;
  if (before.is(Type::map) && after.is(Type::map)) {
    for (const ValueView side : {before, after}) {
      for (const Field field : side.fields()) {
        paths.merge(differing_paths(before[field.name], after[field.name], at / Path::attribute(field.name)));
      }
    }
  } else if (before.is(Type::list) && after.is(Type::list) && before.count() == after.count()) {
    for (std::size_t i = 0; i < before.count(); ++i) {
      paths.merge(differing_paths(before.at(i), after.at(i), at / Path{{{.kind = Step::Kind::index, .index = i}}}));
    }
  } else {
    paths.insert(at);
  }
  return paths;
}

bool is_count(const Path& path) { return path.root() == "postCount" || path.root() == "likeTotal"; }

class ApplySimulation {
 public:
  ApplySimulation(std::uint64_t seed, std::string plan_path) : dice_(seed), plan_path_(std::move(plan_path)) {}

  void run() {
    store_.faults = Faults::drawn(dice_, simulated_settle);
    let_application_work(dice_.below(8));
    if (dice_.chance(0.3)) clock_.sleep(simulated_settle);
    let_application_work(dice_.below(5));
    store_.between_operations = [this] { between_operations(); };
    const bool quiet = dice_.chance(0.15);
    if (quiet) clock_.sleep(simulated_settle);
    activity_ = quiet ? 0 : 0.4 * dice_.fraction();
    const std::map<Key, Item> original = store_.items("blog");
    if (!stage()) return;

    let_application_work(quiet ? 0 : dice_.below(3));
    if (dice_.chance(0.2)) activity_ = 0;
    const ApplyResult applied = to_the_end(apply);
    check_nothing_stale_is_unreported();
    if (quiet) {
      EXPECT_EQ(applied.left, Plan(plan_path_).count({.states = {State::blocked}})) << outcome();
    }
    if (quiet && statement_.empty()) {
      EXPECT_EQ(blog_.wrong_copies(), std::vector<std::string>());
    }
    if (activity_ == 0 && applied.complete()) check_rename_reached_every_post();

    if (dice_.chance(0.5)) return;
    undoing_ = true;
    const ApplyResult undone = to_the_end(undo);
    if (!quiet) return;
    EXPECT_TRUE(undone.complete()) << outcome();
    for (const auto& [key, item] : store_.items("blog")) {
      std::set<Path> differing = differing_paths(original.at(key), item);
      differing.erase(Path::attribute("version"));
      EXPECT_TRUE(differing.empty()) << key_text(key) << " was not restored";
    }
  }

 private:
  [[nodiscard]] std::string outcome() const { return statement_ + testing::PrintToString(states_of(Plan(plan_path_))); }

  void let_application_work(std::size_t steps) {
    for (; steps > 0; --steps) {
      blog_.step();
      review_history();
    }
  }

  void between_operations() {
    review_history();
    if (dice_.chance(activity_)) let_application_work(1);
    if (dice_.chance(mortality_)) throw ProcessDied();
    if (running_ != nullptr && dice_.chance(mortality_ / 2)) running_->request_stop();
  }

  // Of all drift, or of one edit. False if the edit fits nothing.
  bool stage() {
    const Dataset data(*SimulatedBlog::rules(), catalog_, job_);
    const char* name = std::array{"Ada", "Bo", "Cy"}[dice_.below(3)];
    const std::size_t id = 1 + dice_.below(2);
    const std::size_t kind = dice_.below(10);
    if (activity_ > 0 && dice_.chance(0.2)) rename_there_and_back(name);
    const Seconds began = clock_.now();
    if (kind < 4) {
      stage_drift(data);
    } else {
      statement_ = kind < 8 ? fmt::format("UPDATE user SET name = '{}' WHERE userId = '{}'", name, id)
                   : kind < 9
                       ? fmt::format("UPDATE team SET title = '{}' WHERE teamId = '{}'", name, id)
                       : fmt::format("UPDATE post SET authorId = '{}' WHERE postId = '{}'", 1 + dice_.below(3), id);
      const std::string error = error_of([&] { plan_edits(plan_path_, data, statement_, job_); });
      if (error.contains("fits the UPDATE")) return false;
      EXPECT_EQ(error, "");
      if (kind < 8) renamed_ = {std::to_string(id), name};
    }
    Plan(plan_path_).changes({}, [&](const Change& change) {
      const Place place{change.key, change.finding.path};
      reviewed_[place] = change.finding.found;
    });
    check_rename_staged_every_post(began);
    return true;
  }

  // The application fans a name out and then another, so that the index may still show the first.
  void rename_there_and_back(const char* name) {
    for (const char* shown : {name, "Di"}) {
      clock_.sleep(simulated_settle);
      for (auto [key, post] : store_.items("blog")) {
        if (!post["author"]) continue;
        for (const char* path : {"authorName", "author.name"})
          post = with_value_at(post, parse_path(path), Value::string(shown));
        store_.put("blog", post);
      }
      review_history();
    }
    clock_.sleep(0.001);
  }

  // The audit's decision, on one thread so that the seed fixes the order.
  void stage_drift(const Dataset& data) {
    const RuledTable& table = data.table("blog");
    std::vector<Item> items;
    store_.scan(
        *table.schema, {},
        [&](const Page& page) {
          for (const ItemView item : page.items) items.emplace_back(item);
          return true;
        },
        job_);
    LiveSources sources(data, {.settle_chains = true}, job_);
    const std::vector<Verdict> verdicts = sources.decide(table, std::vector<ItemView>(items.begin(), items.end()),
                                                         [](std::size_t) { return DecideOptions(); });
    PlanWriter writer(plan_path_, data, "", job_);
    for (std::size_t i = 0; i < items.size(); ++i) writer.add({&table, items[i], &verdicts[i]});
    writer.finish();
  }

  ApplyResult to_the_end(decltype(apply) command) {
    const double mortality = dice_.chance(0.6) ? 0.1 * dice_.fraction() : 0;
    for (int attempt = 0;; ++attempt) {
      mortality_ = attempt < 5 ? mortality : 0;
      ApplyOptions options{.settle = simulated_settle, .atomic = attempt < 5 && dice_.chance(0.15)};
      if (attempt < 5 && !options.atomic && dice_.chance(0.1)) options.limit = 1 + dice_.below(3);
      Job job(clock_, progress_);
      running_ = &job;
      try {
        Plan plan(plan_path_);
        const ApplyResult result = command(plan, store_, catalog_, options, job);
        review_history();
        running_ = nullptr;
        if (!result.stopped && !options.limit && !options.atomic) return result;
      } catch (const ProcessDied&) {
        running_ = nullptr;
      }
      let_application_work(activity_ > 0 ? dice_.below(3) : 0);
    }
  }

  void review_history() {
    if (reviewed_writes_ == store_.history().size()) return;
    for (; reviewed_writes_ < store_.history().size(); ++reviewed_writes_) {
      const SimulatedStore::Change& change = store_.history()[reviewed_writes_];
      if (change.ours) {
        check_our_write(change);
        continue;
      }
      // The application answers for an item once it has written to it.
      std::erase_if(unconfirmed_, [&](const auto& entry) { return entry.first.first == change.key; });
      if (reviewed_writes_ >= initial_writes_) note_application_write(change);
    }
    std::erase_if(unconfirmed_, [&](const auto& entry) {
      const auto& [key, path] = entry.first;
      return right_value(key, path) == std::optional(Value(value_at(store_.peek("blog", key), path)));
    });
  }

  void note_application_write(const SimulatedStore::Change& change) {
    last_written_[change.key] = clock_.now();
    if (change.before["authorId"] != change.after["authorId"])
      last_reassigned_[change.key] = last_count_moved_ = clock_.now();
    if (change.before["likes"] != change.after["likes"]) last_count_moved_ = clock_.now();
  }

  void check_our_write(const SimulatedStore::Change& change) {
    const std::string where = key_text(change.key);
    ASSERT_TRUE(change.before && change.after) << where << " was resurrected or deleted";
    std::set<Path> paths = differing_paths(change.before, change.after);
    if (change.key["PK"].text().starts_with("POST#")) {
      EXPECT_EQ(change.after["version"].to_double(), change.before["version"].to_double() + 1) << where;
      paths.erase(Path::attribute("version"));
    }
    EXPECT_FALSE(paths.empty()) << where << " was written for nothing";
    for (const Path& path : paths) {
      const Place place{change.key, path};
      ASSERT_TRUE(reviewed_.contains(place)) << where << " " << path.text() << " is not in the plan";
      const Value replaced(value_at(change.before, path));
      EXPECT_TRUE(replaced == reviewed_[place] || ours_[place].contains(replaced) || was_sent(place, replaced))
          << where << " " << path.text() << " lost " << plain_json(replaced);
      ours_[place].emplace(value_at(change.after, path));
      const bool edit = statement_.contains(" SET " + path.text() + " ");
      if (!undoing_ && !edit) unconfirmed_[place] = clock_.now();
      if (path.root() == "authorId") last_count_moved_ = clock_.now();
    }
  }

  // After a lost reply or a crash, a value that we were sending counts as ours even if the application wrote it first.
  [[nodiscard]] bool was_sent(const Place& place, const Value& value) const {
    const sqlite::Database file(plan_path_, plan_format, sqlite::Database::Open::existing);
    sqlite::Statement row = file.prepare(
        "SELECT sent FROM journal JOIN changes c ON c.id = change JOIN items i ON i.id = c.item WHERE key = ? AND path "
        "= ?");
    if (!row.with(sqlite::Blob{place.first.bytes()}, place.second.text()).next()) return false;
    for (const ValueView sent : Children<ValueView>(row.bytes(0))) {
      if (sent == value.view()) return true;
    }
    return false;
  }

  // Without the rules engine. Nothing for an orphan.
  [[nodiscard]] std::optional<Value> right_value(const Key& key, const Path& path) const {
    const Item item = store_.peek("blog", key);
    const auto from = [](const Item& source, const char* name) {
      return source ? std::optional(Value(source[name])) : std::nullopt;
    };
    const auto user = [&](ValueView id) { return store_.peek("blog", SimulatedBlog::user_key(id.text())); };
    if (path.root() == "entries") return from(user(value_at(item, path.parent())["userId"]), "name");
    if (path.root() == "nameKey")
      return item["authorName"] ? Value::string("AUTHOR#" + lower_case(item["authorName"].text())) : Value();
    if (item["authorId"]) return from(user(item["authorId"]), path.root() == "teamTitle" ? "teamTitle" : "name");
    if (!is_count(path)) return from(store_.peek("teams", SimulatedBlog::team_key(item["teamId"].text())), "title");
    double total = 0;
    for (const auto& [other, post] : store_.items("blog")) {
      if (post["authorId"].text() == key["PK"].text().substr(5))
        total += path.root() == "postCount" ? 1 : post["likes"].to_double();
    }
    return Value::integer(static_cast<std::int64_t>(total));
  }

  // Step 4: each value of ours was right at some moment after we wrote it, or the plan says that it is not.
  void check_nothing_stale_is_unreported() const {
    Plan(plan_path_).changes({}, [&](const Change& change) {
      const auto written = unconfirmed_.find({change.key, change.finding.path});
      if (written == unconfirmed_.end() || change.note.contains("no longer right")) return;
      // A count through a lagging index is no snapshot while its posts are changing.
      if (is_count(change.finding.path) && last_count_moved_ >= written->second - simulated_settle) return;
      ADD_FAILURE() << key_text(change.key) << " " << change.finding.path.text() << " is stale and "
                    << state_name(change.state);
    });
  }

  [[nodiscard]] std::vector<Key> posts_with_another_name() const {
    std::vector<Key> posts;
    for (const auto& [key, post] : store_.items("blog")) {
      if (renamed_ && post["authorId"].text() == renamed_->first && post["authorName"].text() != renamed_->second)
        posts.push_back(key);
    }
    return posts;
  }

  // Step 2: whatever an old index entry shows, a post that the index lists and that needs the change is staged.
  void check_rename_staged_every_post(Seconds began) {
    for (const Key& key : posts_with_another_name()) {
      if (last_written_[key] >= began || last_reassigned_[key] >= began - simulated_settle) continue;
      EXPECT_TRUE(reviewed_.contains({key, Path::attribute("authorName")})) << key_text(key) << " was not staged";
    }
  }

  void check_rename_reached_every_post() const {
    if (!renamed_ || store_.peek("blog", SimulatedBlog::user_key(renamed_->first))["name"].text() != renamed_->second)
      return;
    EXPECT_EQ(posts_with_another_name(), std::vector<Key>());
  }

  Dice dice_;
  std::string plan_path_;
  ManualClock clock_;
  Progress progress_;
  Job job_{clock_, progress_};
  SimulatedStore store_{dice_, clock_};
  SimulatedBlog blog_{store_, dice_};
  Catalog catalog_{store_, SimulatedBlog::rules()->tables()};
  Job* running_ = nullptr;
  double activity_ = 0;
  double mortality_ = 0;
  bool undoing_ = false;
  std::string statement_;
  std::optional<std::pair<std::string, std::string>> renamed_;

  std::size_t initial_writes_ = store_.history().size();
  std::size_t reviewed_writes_ = 0;
  std::map<Place, Value> reviewed_;
  std::map<Place, std::set<Value>> ours_;
  std::map<Place, Seconds> unconfirmed_;  // written by us, and not yet seen to be right
  std::map<Key, Seconds> last_written_;
  std::map<Key, Seconds> last_reassigned_;
  Seconds last_count_moved_ = 0;
};

}  // namespace

TEST(ApplySimulation, KeepsItsPromises) {
  for_each_seed(500, [](std::uint64_t seed) {
    const TempFolder folder;
    ApplySimulation(seed, folder.file("plan")).run();
  });
}

}  // namespace prejoin
