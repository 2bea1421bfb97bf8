#include "support/simulation/workers.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "base/file.h"
#include "rules/load.h"
#include "support/simulation/tables.h"
#include "support/simulation/trial.h"
#include "watch/watcher.h"

namespace prejoin::sim {

class Workers::Crew {
 public:
  Crew(const std::string& rules_yaml, SimulatedStore& store, Clock& clock, Dice& dice, Kind kind,
       double chance_of_checkpoints)
      : dice_(&dice),
        clock_(&clock),
        store_(&store),
        rules_(parse_rules(rules_yaml, "drawn.yaml")),
        workers_(kind == Kind::indexed ? 1 : SimulatedStore::root_shards) {
    // Tiny limits make the tiny tables take the paths that huge fan-outs take.
    if (dice_->chance(0.5)) {
      options_.propagator = {.settle = watch_settle,
                             .refs_per_pass = 1 + dice_->below(3),
                             .holders_per_pass = 1 + dice_->below(2),
                             .holders_per_turn = 1 + dice_->below(3),
                             .most_queued_holders = 1 + dice_->below(4),
                             .most_waiting = dice_->below(8)};
    }
    if (kind == Kind::indexed) keep_an_index();
    if (dice_->chance(0.3)) options_.propagator.clock_error = 0;
    const bool resumes = dice_->chance(chance_of_checkpoints);
    for (std::size_t root = 0; resumes && root < workers_.size(); ++root) workers_[root].checkpoint = caught_up(root);
    starts_with_evidence_ = resumes;
  }

  void run(std::function<void()> application_step, std::function<void()> failed,
           std::function<void(const std::string&)> tell) {
    tell_ = std::move(tell);
    application_step_ = std::move(application_step);
    failed_ = std::move(failed);
    store_->between_operations = [this] { interfere(); };
    work_until_at_rest();
  }

  [[nodiscard]] bool held_back_for_lack_of_evidence() const { return held_back_ && !starts_with_evidence_; }
  [[nodiscard]] bool gave_up_on(const ItemId& item) const { return given_up_.contains(item); }

 private:
  static constexpr int most_simulated_steps = 5000;

  struct Worker {
    Checkpoint checkpoint;
    std::unique_ptr<Watcher> watcher;
    Seconds due = 0;  // 0 unless its last step ran to the end
    bool running = false;

    [[nodiscard]] bool idle() const { return due > 0 && watcher->idle(); }
  };

  void keep_an_index() {
    options_.index.path = folder_.emplace().file("index");
    options_.index.limits.leaf_rows = 1 + dice_->below(3);
    options_.index.limits.tree_bytes = dice_->chance(0.8) ? 1 << 20 : 0;
    options_.index.approve = [this](const FirstRead&) {
      tell_("a first read");
      return std::string();
    };
    options_.empty_pages_before_end = static_cast<int>(dice_->below(3));
  }

  // While no process has it open.
  void mistreat_index() {
    namespace fs = std::filesystem;
    const std::string& path = options_.index.path;
    const std::string older = path + ".older";
    if (path.empty() || !fs::exists(path)) return;
    const std::size_t roll = dice_->below(8);
    if (roll == 0) {
      fs::remove(path);
      tell_("a lost index");
    } else if (roll == 1) {
      spoil(path);
      tell_("a spoilt index");
    } else if (roll < 4 && fs::exists(older)) {
      fs::rename(older, path);
      tell_("an older index");
    } else {
      fs::copy_file(path, older, fs::copy_options::overwrite_existing);
    }
  }

  // Most of so small a file is empty.
  void spoil(const std::string& path) {
    std::string bytes = read_file(path, 1 << 24);
    for (std::size_t left = 1 + dice_->below(3); left > 0;) {
      char& byte = bytes[dice_->below(bytes.size())];
      if (byte == 0) continue;
      byte = static_cast<char>(byte ^ (1 << dice_->below(8)));
      --left;
    }
    std::ofstream(path, std::ios::binary) << bytes;
  }

  [[nodiscard]] std::unique_ptr<Stream> open_stream(const TableSchema& table, std::size_t root) const {
    return workers_.size() == 1 ? store_->open_stream(table, {}) : store_->open_shard_family(table, root);
  }

  void work_until_at_rest() {
    while (application_steps_ > 0) take_a_step();
    for (std::size_t more = dice_->below(12); more > 0; --more) take_a_step();
    // An empty page would pass for having caught up, and endless repeats would never let the workers rest.
    store_->faults.empty_page = store_->faults.duplicate_records = 0;
    for (std::size_t writes = 0; std::exchange(writes, store_->history().size()) != store_->history().size();) {
      clock_->sleep(100);
      for (std::size_t root = 0; root < workers_.size(); ++root) step(root);
      while (!std::ranges::all_of(workers_, &Worker::idle)) take_a_step();
    }
  }

  // As an earlier run would have left it.
  Checkpoint caught_up(std::size_t root) {
    Checkpoint checkpoint;
    for (const Rule& rule : data_.rules().rules()) checkpoint.proven_rules.insert(rule.name);
    for (const auto& [alias, table] : data_.tables()) {
      const auto stream = open_stream(*table.schema, root);
      StreamMark& mark = checkpoint.streams[alias] = {table.schema->stream_arn, clock_->now()};
      for (const Shard& shard : stream->shards(job_)) {
        ShardPosition position{shard.id};
        while (!stream->read({&position, 1}, job_).at(0).records.empty()) {
        }
        mark.shards[shard.id] = {position.after};
      }
    }
    return checkpoint;
  }

  void start(std::size_t root) {
    Worker& worker = workers_[root];
    Watcher::Streams streams;
    for (const auto& [alias, table] : data_.tables()) streams[alias] = open_stream(*table.schema, root);
    const WatchSink sink = [this](const WatchEvent& event) {
      held_back_ |= event.reason.starts_with("held back");
      if (event.reason.ends_with("kept changing")) given_up_.insert(Tables::item_with(event.key));
    };
    const auto save = [this, &worker](const Checkpoint& reached) {
      // The index has been saved, and the checkpoint not yet.
      if (folder_ && mishaps_ > 0 && dice_->chance(0.05)) {
        --mishaps_;
        throw ProcessDied();
      }
      worker.checkpoint = reached;
    };
    tell_("a start");
    worker.watcher = std::make_unique<Watcher>(WatchContext{&data_, store_, &meters_, sink}, std::move(streams),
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
      mistreat_index();
      failed_();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
      failed_();
    }
    worker.running = false;
  }

  void take_a_step() {
    if (++steps_ > most_simulated_steps) throw Broken("the workers never came to rest");
    const Seconds first = workers_.front().due;
    const Seconds last = workers_.back().due;
    const std::size_t root = first == last ? dice_->below(workers_.size()) : last < first;
    clock_->sleep(std::max(0.0, workers_[root].due - clock_->now()));
    step(root);
  }

  void interfere() {
    for (; application_steps_ > 0 && dice_->chance(application_pace_); --application_steps_) {
      application_step_();
      const std::vector<std::string> tables = store_->table_names(job_);
      if (dice_->chance(0.1)) store_->split_shard(dice_->pick(tables));
    }
    if (mishaps_ == 0 || !dice_->chance(0.06)) return;
    --mishaps_;
    const std::size_t roll = dice_->below(5);
    if (roll == 0) throw ProcessDied();
    if (roll == 1) throw Error(ErrorCode::unavailable, "The network is down.", "");
    // This worker stalls, perhaps with a write in hand, while the other goes on.
    for (std::size_t turn = dice_->below(4); turn > 0; --turn) {
      clock_->sleep(watch_settle * dice_->fraction());
      for (std::size_t root = 0; root < workers_.size(); ++root) step(root);
    }
  }

  Dice* dice_;
  Clock* clock_;
  SimulatedStore* store_;
  std::shared_ptr<const Rules> rules_;
  Progress silence_;
  Job job_{*clock_, silence_};
  Catalog catalog_{*store_, rules_->tables()};
  std::function<void()> application_step_;
  std::function<void()> failed_;
  std::function<void(const std::string&)> tell_;
  std::optional<TempFolder> folder_;  // of the index
  Dataset data_{*rules_, catalog_, job_};
  WatchMeters meters_;
  WatcherOptions options_{.propagator = {.settle = watch_settle}, .poll_interval = 0.5 + 2 * dice_->fraction()};
  std::vector<Worker> workers_;
  std::size_t application_steps_ = 2 + dice_->below(20);
  double application_pace_ = 0.05 + 0.4 * dice_->fraction();
  std::size_t mishaps_ = dice_->below(12);
  int steps_ = 0;
  bool starts_with_evidence_ = false;
  bool held_back_ = false;
  std::set<ItemId> given_up_;
};

Workers::Workers(const std::string& rules_yaml, SimulatedStore& store, Clock& clock, Dice& dice, Kind kind,
                 double chance_of_checkpoints)
    : on_failure([] {}),
      on_event([](const std::string&) {}),
      crew_(std::make_unique<Crew>(rules_yaml, store, clock, dice, kind, chance_of_checkpoints)) {}
Workers::~Workers() = default;

void Workers::run(std::function<void()> application_step) {
  crew_->run(std::move(application_step), on_failure, on_event);
}
bool Workers::gave_up_on(const ItemId& item) const { return crew_->gave_up_on(item); }
bool Workers::held_back_for_lack_of_evidence() const { return crew_->held_back_for_lack_of_evidence(); }

}  // namespace prejoin::sim
