#include "repair/repairer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <utility>

#include "cost/units.h"
#include "repair/guarded_write.h"

namespace prejoin {
namespace {

void note_written(Repair& repair, Finding change) {
  const auto place = std::ranges::lower_bound(repair.written, change.path, {}, &Finding::path);
  if (place == repair.written.end() || place->path != change.path) {
    repair.written.insert(place, std::move(change));
    return;
  }
  Value first_found = std::move(place->found);
  *place = std::move(change);
  place->found = std::move(first_found);
}

// One repair that is still under way.
struct Task {
  Repair* repair;
  std::size_t position;
  int rounds = 0;
  int failures_unexplained = 0;  // the guard failed, yet the item was as we had read it
  Item edited{};                 // what the rules decide on
  std::vector<Finding> changes{};
  Item after{};
  std::map<Path, Value> counted{};  // moved aggregates, as of the last round
  std::map<Path, Value> recounted{};
};

class RepairRun {
 public:
  RepairRun(const Dataset& data, Store& store, const RuledTable& table, const RepairOptions& options, const Job& job)
      : data_(&data),
        store_(&store),
        table_(&table),
        options_(&options),
        job_(&job),
        reading_(&job),
        finishing_(job.clock(), job.progress()) {}

  void run(std::span<Repair> batch) {
    tasks_.reserve(batch.size());
    for (Repair& repair : batch) tasks_.push_back({&repair, tasks_.size()});
    for (bool first = true; !tasks_.empty(); first = false) {
      read_holders();
      // Steps 1 and 4: every round, and so every write, is followed by a fresh read of the sources.
      LiveSources fresh(*data_, {.observe = options_->observe}, *reading_);
      decide(first && options_->sources != nullptr ? *options_->sources : fresh);
      send();
      std::erase_if(tasks_, [](const Task& task) { return task.repair == nullptr || task.repair->finished; });
      if (std::ranges::any_of(tasks_, [](const Task& task) { return !task.recounted.empty(); })) {
        finishing_.sleep(*options_->recount_after);
      }
    }
  }

 private:
  void read_holders() {
    std::vector<Candidate*> unread;
    std::vector<Key> keys;
    for (const Task& task : tasks_) {
      Candidate& holder = task.repair->holder;
      if (holder.consistent || (holder.item && task.repair->in_doubt.empty())) continue;
      unread.push_back(&holder);
      keys.push_back(holder.key);
    }
    if (keys.empty()) return;
    std::vector<Item> items = store_->get(*table_->schema, keys, {.consistent = true}, *reading_);
    for (std::size_t i = 0; i < items.size(); ++i) {
      unread[i]->item = std::move(items[i]);
      unread[i]->consistent = true;
    }
  }

  // Readies the item for the decision: what we may have written counts as ours, and edits go in first.
  void prepare(Task& task, LiveSources& sources) {
    Repair& repair = *task.repair;
    const ItemView item = repair.holder.item;
    for (const Finding& sent : repair.in_doubt) {
      if ((item || sent.path.empty()) && value_at(item, sent.path) == sent.expected.view()) note_written(repair, sent);
    }
    for (const Finding& known : repair.written) sources.expect(known);
    task.changes.clear();
    repair.left.clear();
    task.counted = std::exchange(task.recounted, {});
    task.edited = with_edits(item, repair, task.changes, repair.left);
    try {
      for (const Entity* entity : table_->entities) member_.fits(*entity, task.edited);
      if (item && options_->observe) options_->observe(*table_, item);
    } catch (const Error& error) {
      // One malformed item must not hold up the rest.
      task.edited = {};
      task.changes.clear();
      if (repair.holder.consistent) repair.failure = error.cause();
    }
  }

  bool permit(Task& task, const Finding& finding) const {
    if (options_->permit && !options_->permit(task.position, finding)) return false;
    if (!options_->recount_after || !finding.rule->aggregates || task.repair->written_at(finding.path) == nullptr)
      return true;
    const auto counted = task.counted.find(finding.path);
    if (counted != task.counted.end() && counted->second == finding.expected) return true;
    task.recounted[finding.path] = finding.expected;
    return false;
  }

  void decide(LiveSources& sources) {
    std::vector<ItemView> items;
    for (Task& task : tasks_) {
      prepare(task, sources);
      items.push_back(task.edited);
    }
    const Seconds now = job_->clock().now();
    std::vector<Verdict> verdicts = sources.decide(*table_, items, [&](std::size_t i) {
      return DecideOptions{.now = now, .enabled = options_->enabled, .permit = [this, i](const Finding& finding) {
                             return permit(tasks_[i], finding);
                           }};
    });
    staged_.reserve(tasks_.size());
    for (std::size_t i = 0; i < tasks_.size(); ++i) conclude(tasks_[i], std::move(verdicts[i]), now);
  }

  void conclude(Task& task, Verdict verdict, Seconds now) {
    Repair& repair = *task.repair;
    for (Finding& finding : verdict.findings)
      (finding.repairable ? task.changes : repair.left).push_back(std::move(finding));
    if (task.changes.empty() && task.recounted.empty()) {
      // Step 2: only a consistent read can show that there is nothing to do.
      repair.finished = repair.holder.consistent;
      if (!repair.finished) repair.holder.item = {};
      return;
    }
    if (options_->dry_run) {
      give_up(task, "");
    } else if (task.failures_unexplained >= max_repair_rounds - 1) {
      give_up(task, "the server refuses a condition that the item meets, as dynalite does for a large list or map");
    } else if (++task.rounds > max_repair_rounds) {
      give_up(task, fmt::format("the item or its source kept changing, through {} tries", max_repair_rounds));
    } else if (!task.changes.empty()) {
      try {
        stage_write(task, verdict.settled ? verdict.settled : task.edited, now);
      } catch (const Error& error) {
        give_up(task, error.cause());
      }
    }
  }

  static void give_up(Task& task, std::string failure) {
    std::ranges::move(task.changes, std::back_inserter(task.repair->left));
    task.repair->failure = std::move(failure);
    task.repair->finished = true;
  }

  // Step 3.
  void stage_write(Task& task, ItemView settled, Seconds now) {
    const Repair& repair = *task.repair;
    const ItemView before = repair.holder.item;
    Guard guard(*table_->schema, before);
    if (!repair.holder.consistent && !options_->only_permitted) {
      for (const Rule* rule : table_->holder_rules) {
        if (options_->enabled.empty() || options_->enabled[rule->index] != 0) guard.add_holder_side(*rule);
      }
    }
    auto [write, after] = guarded_write(*table_, before, settled, task.changes, std::move(guard), now);
    for (Finding& change : task.changes) change.expected = Value(value_at(after, change.path));
    write.estimated_units = repair.estimated_units;
    if (write.estimated_units == 0) {
      const WriteUnits units = write_units(*table_->schema, before, after);
      write.estimated_units = units.table + units.index;
    }
    task.after = std::move(after);
    const ValueView partition = write.key[table_->schema->key.partition.front().name];
    const std::size_t turn = writes_to_partition_[std::hash<std::string_view>{}(partition.bytes())]++;
    turns_.emplace_back(turn, staged_.size());
    staged_.emplace_back(&task, std::move(write));
  }

  void send() {
    if (staged_.empty()) return;
    // Partition keys take turns, so that no partition gets a run of writes.
    std::ranges::sort(turns_);
    std::vector<Task*> tasks;
    std::vector<Write> writes;
    std::vector<std::pair<std::size_t, std::vector<Finding>>> intents;
    writes.reserve(turns_.size());
    for (const auto& [turn, position] : turns_) {
      auto& [task, write] = staged_[position];
      tasks.push_back(task);
      writes.push_back(std::move(write));
      intents.emplace_back(task->position, std::move(task->changes));
    }
    staged_.clear();
    turns_.clear();
    writes_to_partition_.clear();

    if (options_->before_send) options_->before_send(intents);
    // Once anything is written, a stop request must not cut step 4 short.
    reading_ = &finishing_;
    std::vector<WriteResult> results = store_->write(*table_->schema, writes, *job_);
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      tasks[i]->changes = std::move(intents[i].second);
      absorb(*tasks[i], std::move(results[i]));
    }
  }

  static void absorb(Task& task, WriteResult result) {
    Repair& repair = *task.repair;
    if (result.maybe_landed) std::ranges::copy(task.changes, std::back_inserter(repair.in_doubt));
    switch (result.status) {
      case WriteResult::Status::written:
        ++repair.writes;
        for (Finding& change : task.changes) note_written(repair, std::move(change));
        repair.holder.item = std::move(task.after);
        repair.holder.consistent = true;
        break;
      case WriteResult::Status::condition_failed:
        ++(result.maybe_landed && landed(task.changes, result.current) ? repair.writes : repair.conflicts);
        task.failures_unexplained += result.current == repair.holder.item ? 1 : 0;
        repair.holder.item = std::move(result.current);
        repair.holder.consistent = true;
        break;
      case WriteResult::Status::refused:
        give_up(task, std::move(result.reason));
        break;
      case WriteResult::Status::not_sent:
        task.repair = nullptr;
    }
  }

  static bool landed(std::span<const Finding> changes, ItemView item) {
    return std::ranges::any_of(
        changes, [&](const Finding& change) { return value_at(item, change.path) == change.expected.view(); });
  }

  const Dataset* data_;
  Store* store_;
  const RuledTable* table_;
  const RepairOptions* options_;
  const Job* job_;
  const Job* reading_;
  Job finishing_;
  Member member_;
  std::vector<Task> tasks_;
  std::vector<std::pair<Task*, Write>> staged_;
  std::vector<std::pair<std::size_t, std::size_t>> turns_;
  boost::unordered_flat_map<std::size_t, std::size_t> writes_to_partition_;  // by the hash of its key
};

}  // namespace

const Finding* Repair::written_at(const Path& path) const {
  const auto found = std::ranges::lower_bound(written, path, {}, &Finding::path);
  return found != written.end() && found->path == path ? &*found : nullptr;
}

void check_not_global(const TableSchema& table, bool single_region) {
  if (table.replica_regions.empty() || single_region) return;
  throw Error(
      ErrorCode::refused,
      fmt::format(
          "{} is a global table ({}), where a repair could erase a write made in another region. Nothing was written.",
          table.name, fmt::join(table.replica_regions, ", ")),
      "If the application writes to it in this region only, add --single-region.");
}

Item with_edits(ItemView item, const Repair& repair, std::vector<Finding>& applied, std::vector<Finding>& outdated) {
  Item edited(item);
  for (const Finding& edit : repair.edits) {
    if (repair.written_at(edit.path) != nullptr) continue;
    const auto moved = std::ranges::find_if(
        edit.reads, [&](const Path& path) { return value_at(item, path) != value_at(repair.reviewed, path); });
    Item next = with_value_at(edited, edit.path, edit.expected);
    if (value_at(item, edit.path) == edit.found.view() && moved == edit.reads.end() && (next || edit.path.empty())) {
      edited = std::move(next);
      applied.push_back(edit);
    } else {
      Finding& left = outdated.emplace_back(edit);
      left.repairable = false;
      left.reason = moved == edit.reads.end() ? "the item has changed" : moved->text() + " has changed";
    }
  }
  return edited;
}

void repair(const Dataset& data, Store& store, const RuledTable& table, std::span<Repair> batch,
            const RepairOptions& options, const Job& job) {
  RepairRun(data, store, table, options, job).run(batch);
}

}  // namespace prejoin
