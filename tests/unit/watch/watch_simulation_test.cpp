// Two workers share the shards of a blog's streams while its application writes, indexes lag, records repeat, shards
// split, requests fail and workers die. Once the application stops, every copy must come right.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/manual_clock.h"
#include "support/simulated_blog.h"
#include "support/values.h"
#include "watch/watcher.h"

namespace prejoin {
namespace {

constexpr Seconds simulated_settle = 5;
constexpr int most_simulated_steps = 5000;

class WatchWorld {
 public:
  explicit WatchWorld(std::uint64_t seed) : dice_(seed) {
    // Tiny limits make the tiny blog take the paths that huge fan-outs take.
    if (dice_.chance(0.5)) {
      options_.propagator = {.settle = simulated_settle,
                             .refs_per_pass = 1 + dice_.below(3),
                             .holders_per_pass = 1 + dice_.below(2),
                             .holders_per_turn = 1 + dice_.below(3),
                             .most_queued_holders = 1 + dice_.below(4)};
    }
    if (dice_.chance(0.3)) options_.propagator.clock_error = 0;
    const bool resumes = dice_.chance(0.9);
    for (std::size_t root = 0; resumes && root < workers_.size(); ++root) workers_[root].checkpoint = caught_up(root);
    starts_with_evidence_ = resumes;
    store_.faults = Faults::drawn(dice_, simulated_settle);
    store_.between_operations = [this] { interfere(); };
  }

  void run() {
    while (application_steps_ > 0) take_a_step();
    for (std::size_t more = dice_.below(12); more > 0; --more) take_a_step();
    // An empty page would pass for having caught up, and endless repeats would never let the workers rest.
    store_.faults.empty_page = store_.faults.duplicate_records = 0;
    for (std::size_t writes = 0; std::exchange(writes, store_.history().size()) != store_.history().size();) {
      clock_.sleep(100);
      for (std::size_t root = 0; root < workers_.size(); ++root) step(root);
      while (!std::ranges::all_of(workers_, &Worker::idle)) take_a_step();
    }
  }

  void check() const {
    const std::vector<std::string> wrong = blog_.wrong_copies();
    // Only a worker that finds a rule's attributes nowhere may leave a removal undone, and it has to say so.
    EXPECT_TRUE(wrong.empty() || (held_back_ && !starts_with_evidence_))
        << fmt::format("{}\n", fmt::join(wrong, "\n")) << history();
    for (const SimulatedStore::Change& change : store_.history()) {
      if (!change.ours) continue;
      ASSERT_TRUE(change.before && change.after) << "an item was created or deleted\n" << history();
      ASSERT_EQ(without_copies(change.before), without_copies(change.after)) << history();
      if (!change.before["version"]) continue;
      ASSERT_EQ(change.after["version"].to_double(), change.before["version"].to_double() + 1) << history();
    }
  }

 private:
  struct Worker {
    Checkpoint checkpoint;
    std::unique_ptr<Watcher> watcher;
    Seconds due = 0;  // 0 unless its last step ran to the end
    bool running = false;

    [[nodiscard]] bool idle() const { return due > 0 && watcher->idle(); }
  };

  static Item without_copies(Item item) {
    for (const char* name : {"teamTitle", "postCount", "likeTotal", "authorName", "author", "nameKey", "version"}) {
      item = with_value_at(item, Path::attribute(name), {});
    }
    for (std::size_t index = 0; index < item["entries"].count(); ++index) {
      const Path name{{{.name = "entries"}, {.kind = Step::Kind::index, .index = index}, {.name = "name"}}};
      item = with_value_at(item, name, {});
    }
    return item;
  }

  [[nodiscard]] std::string history() const {
    std::string text;
    for (const SimulatedStore::Change& change : store_.history()) {
      text += fmt::format("{} {}\n", change.ours ? "we " : "app",
                          change.after ? plain_json(change.after) : "deletes " + key_text(change.key));
    }
    return text;
  }

  // As an earlier run would have left it.
  Checkpoint caught_up(std::size_t root) {
    Checkpoint checkpoint;
    for (const Rule& rule : data_.rules().rules()) checkpoint.proven_rules.insert(rule.name);
    for (const auto& [alias, table] : data_.tables()) {
      const auto stream = store_.open_shard_family(*table.schema, root);
      ShardPosition position{stream->shards(job_).at(0).id};
      while (!stream->read({&position, 1}, job_).at(0).records.empty()) {
      }
      checkpoint.streams[alias] = {table.schema->stream_arn, clock_.now(), {{position.shard, {position.after}}}};
    }
    return checkpoint;
  }

  void start(std::size_t root) {
    Worker& worker = workers_[root];
    Watcher::Streams streams;
    for (const auto& [alias, table] : data_.tables()) streams[alias] = store_.open_shard_family(*table.schema, root);
    const WatchSink sink = [this](const WatchEvent& event) { held_back_ |= event.reason.starts_with("held back"); };
    const auto save = [&worker](const Checkpoint& reached) { worker.checkpoint = reached; };
    worker.watcher = std::make_unique<Watcher>(WatchContext{&data_, &store_, &meters_, sink}, std::move(streams),
                                               worker.checkpoint, save, options_);
  }

  void step(std::size_t root) {
    Worker& worker = workers_[root];
    if (worker.running) return;
    if (!worker.watcher) start(root);
    worker.running = true;
    worker.due = 0;
    try {
      worker.due = worker.watcher->step(job_);
    } catch (const ProcessDied&) {
      worker.watcher.reset();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
    }
    worker.running = false;
  }

  void take_a_step() {
    if (++steps_ > most_simulated_steps) throw std::runtime_error("the workers never came to rest\n" + history());
    const std::size_t root = workers_[0].due == workers_[1].due ? dice_.below(2) : workers_[1].due < workers_[0].due;
    clock_.sleep(std::max(0.0, workers_[root].due - clock_.now()));
    step(root);
  }

  void interfere() {
    for (; application_steps_ > 0 && dice_.chance(application_pace_); --application_steps_) {
      blog_.step();
      if (dice_.chance(0.1)) store_.split_shard(dice_.chance(0.8) ? "blog" : "teams");
    }
    if (mishaps_ == 0 || !dice_.chance(0.06)) return;
    --mishaps_;
    const std::size_t roll = dice_.below(5);
    if (roll == 0) throw ProcessDied();
    if (roll == 1) throw Error(ErrorCode::unavailable, "The network is down.", "");
    // This worker stalls, perhaps with a write in hand, while the other goes on.
    for (std::size_t turn = dice_.below(4); turn > 0; --turn) {
      clock_.sleep(simulated_settle * dice_.fraction());
      for (std::size_t root = 0; root < workers_.size(); ++root) step(root);
    }
  }

  Dice dice_;
  ManualClock clock_;
  Progress silence_;
  Job job_{clock_, silence_};
  SimulatedStore store_{dice_, clock_};
  SimulatedBlog blog_{store_, dice_};
  Catalog catalog_{store_, SimulatedBlog::rules()->tables()};
  Dataset data_{*SimulatedBlog::rules(), catalog_, job_};
  WatchMeters meters_;
  WatcherOptions options_{.propagator = {.settle = simulated_settle}, .poll_interval = 0.5 + 2 * dice_.fraction()};
  std::array<Worker, SimulatedStore::root_shards> workers_;
  std::size_t application_steps_ = 2 + dice_.below(12);
  double application_pace_ = 0.05 + 0.4 * dice_.fraction();
  std::size_t mishaps_ = dice_.below(12);
  int steps_ = 0;
  bool starts_with_evidence_ = false;
  bool held_back_ = false;
};

TEST(WatchSimulation, EveryCopyConverges) {
  for_each_seed(500, [](std::uint64_t seed) {
    WatchWorld world(seed);
    world.run();
    world.check();
  });
}

}  // namespace
}  // namespace prejoin
