#include "repair/executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>
#include <utility>

#include "base/assert.h"
#include "cost/units.h"
#include "repair/guarded_write.h"
#include "repair/indexes.h"
#include "repair/inspect.h"
#include "repair/staged_write.h"
#include "repair/stepwise_move.h"
#include "value/json.h"

namespace prejoin {
namespace {

class Execution {
 public:
  Execution(const Dataset& data, Store& store, Mandate& mandate, const Job& job)
      : data_(&data),
        store_(&store),
        mandate_(&mandate),
        job_(&job),
        reading_(&job),
        finishing_(job.clock(), job.progress()) {}

  Seconds run(std::span<WriteGroup> groups) {
    Seconds waited = 0;
    for (bool open = !groups.empty(); open;) {
      // Step 4: every write is followed by another inspection.
      inspect(*data_, groups, *mandate_, *reading_);
      must_wait_ = false;
      for (WriteGroup& group : groups) advance(group);
      send_singles();
      send_transactions();
      open = std::ranges::any_of(
          groups, [](const WriteGroup& group) { return !std::ranges::all_of(group.items, &ItemTask::finished); });
      if (!open || !must_wait_) continue;
      finishing_.sleep(mandate_->settle());
      waited += mandate_->settle();
    }
    for (ItemTask* task : set_aside_) task->finished = false;
    take_back_half_moves(*store_, groups, finishing_);
    return waited;
  }

 private:
  // A group's, or one item's move.
  struct StagedTransaction {
    WriteGroup* group;  // null for the latter
    std::vector<StagedWrite> staged;
    std::vector<ItemTask*> members{};
  };

  void advance(WriteGroup& group) {
    const std::vector<ItemTask*> members = group.is_transaction() ? group.unwritten() : std::vector<ItemTask*>();
    for (ItemTask& task : group.items) {
      if (task.finished || (group.is_transaction() && task.written.empty()) || !ready(task)) continue;
      std::optional<GuardedWrite> write = guard(task, nullptr);
      if (write) (write->vacate ? transactions_.emplace_back().staged : singles_).push_back({&task, std::move(*write)});
    }
    if (!members.empty()) stage_transaction(group, members);
  }

  // Whether it has something to send now. If not, it is finished or waits for the next round.
  bool ready(ItemTask& task) {
    if (!task.obstacle.empty() || (task.proposed.empty() && task.recounted.empty())) {
      // Step 2: only a consistent read can show that there is nothing to do.
      task.finished = task.holder.consistent;
      if (!task.finished) task.forget_item();
      return false;
    }
    Tries& tries = tries_[&task];
    if (!tries.refusal.empty()) {
      give_up(task, tries.refusal);
    } else if (tries.unexplained >= max_repair_rounds - 1) {
      give_up(task, "the server refuses a condition that the item meets, as dynalite does for a large list or map");
    } else if (++tries.rounds > max_repair_rounds) {
      give_up(task, fmt::format("the item or its source kept changing, through {} tries", max_repair_rounds));
    }
    if (task.finished || task.recounted.empty()) return !task.finished;
    must_wait_ = true;
    // No guard can stand in for the second read of a whole item.
    if (task.read_whole || task.recounted.contains(Path())) task.forget_item();
    return false;
  }

  static void give_up(ItemTask& task, std::string obstacle) {
    task.obstacle = std::move(obstacle);
    task.finished = true;
  }

  // Step 3. Nothing if the task is given up, or must be read first.
  std::optional<GuardedWrite> guard(ItemTask& task, const WriteGroup* transaction) {
    const bool moves = task.moves();
    if ((moves || (task.holder.item && !task.repaired)) && !task.read_whole) {
      task.forget_item();
      return std::nullopt;
    }
    Guard guard(*task.table->schema, task.holder.item);
    // Whoever wrote a DELETE wants the item gone, and should not pay for a sample.
    const auto deletes_unasked = [](const Mutation& each) {
      return each.deletes() && (!each.is_edit() || each.restores);
    };
    if (moves || std::ranges::any_of(task.proposed, deletes_unasked)) {
      for (const std::string& name : mandate_->siblings->lacked_by(*data_, *task.table, task.holder.item, *reading_))
        guard.add(Path::attribute(name));
    }
    if (!task.holder.consistent) {
      for (const Rule* rule : task.table->holder_rules) {
        if (task.vouched_rules.has(*rule)) guard.add_holder_side(*rule);
      }
    }
    if (transaction != nullptr && transaction->checks_sources) add_source_sides(guard, *task.table, mandate_->rules());
    try {
      GuardedWrite guarded = guarded_write(*task.table, task.holder.item, task.repaired, task.proposed,
                                           std::move(guard), job_->clock().now());
      if (guarded.partly_guarded && !task.read_whole) {
        task.forget_item();
        return std::nullopt;
      }
      for (Mutation& mutation : task.proposed) mutation.expected = Value(value_at(guarded.after, mutation.path));
      if (guarded.vacate) {
        guarded.write.estimated_units = units_of(task, {}, guarded.after);
        guarded.vacate->estimated_units = units_of(task, task.holder.item, {});
      } else {
        guarded.write.estimated_units =
            task.estimated_units > 0 ? task.estimated_units : units_of(task, task.holder.item, guarded.after);
      }
      return guarded;
    } catch (const Error& error) {
      give_up(task, error.cause());
      return std::nullopt;
    }
  }

  static double units_of(const ItemTask& task, ItemView before, ItemView after) {
    const WriteUnits units = write_units(*task.table->schema, before, after);
    return units.table + units.index;
  }

  template <typename Range>
  void announce(Range&& staged) {
    std::vector<ItemTask*> tasks;
    for (const StagedWrite& each : std::forward<Range>(staged)) tasks.push_back(each.task);
    mandate_->before_send(tasks);
    // Once anything is written, a stop request must not cut step 4 short.
    reading_ = &finishing_;
  }

  void send_singles() {
    if (singles_.empty()) return;
    std::vector<StagedWrite> staged = std::exchange(singles_, {});
    interleave(staged);
    announce(staged);
    for (const auto& [alias, table] : data_->tables()) {
      std::vector<Write> writes;
      for (StagedWrite& each : staged) {
        if (each.task->table == &table) writes.push_back(std::move(each.guarded.write));
      }
      if (writes.empty()) continue;
      std::vector<WriteResult> results = store_->write(*table.schema, writes, *job_);
      PREJOIN_ASSERT(results.size() == writes.size());
      auto result = results.begin();
      for (StagedWrite& each : staged) {
        if (each.task->table != &table) continue;
        if (result->status == WriteResult::Status::not_sent) set_aside(*each.task);
        absorb(each, std::move(*result++));
      }
    }
  }

  void stage_transaction(WriteGroup& group, const std::vector<ItemTask*>& members) {
    std::vector<StagedWrite> staged;
    bool whole = true;
    for (ItemTask* task : members) {
      std::optional<GuardedWrite> write = ready(*task) ? guard(*task, &group) : std::nullopt;
      whole = whole && (write || task->finished);
      if (write) staged.push_back({task, std::move(*write)});
    }
    if (!abandoned(members) && whole && !staged.empty()) transactions_.push_back({&group, std::move(staged), members});
  }

  void send_transactions() {
    std::vector<StagedTransaction> sent;
    std::vector<Transaction> writes;
    for (StagedTransaction& each : std::exchange(transactions_, {})) {
      Transaction own = transaction_of(each.staged, each.group, mandate_->rules());
      if (each.group != nullptr && !fits_a_transaction(*each.group, each.staged, own)) {
        conclude(each, {});
        continue;
      }
      sent.push_back(std::move(each));
      writes.push_back(std::move(own));
    }
    if (sent.empty()) return;
    announce(sent | std::views::transform(&StagedTransaction::staged) | std::views::join);
    std::vector<std::vector<WriteResult>> results;
    try {
      if (no_transactions_.empty()) results = store_->transact_each(writes, *job_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unsupported) throw;
      no_transactions_ = error.cause();
    }
    if (results.empty()) results = do_without_transactions(sent);
    for (std::size_t i = 0; i < sent.size(); ++i) conclude(sent[i], std::move(results[i]));
  }

  // A group is refused, and gets no results.
  std::vector<std::vector<WriteResult>> do_without_transactions(std::vector<StagedTransaction>& transactions) {
    std::vector<StepwiseMove> moves;
    for (auto& [group, staged, members] : transactions) {
      if (group != nullptr) {
        group->refusal = no_transactions_;
        continue;
      }
      auto& [task, guarded] = staged.front();
      const bool is_put_already = task->table->schema->key.key_of(task->half_moved) == guarded.write.key;
      if (is_put_already) guarded.after = task->half_moved;
      moves.push_back({task->table, &guarded, is_put_already, task->edits != ItemTask::Edits::none});
    }
    std::vector<std::vector<WriteResult>> moved = move_stepwise(*store_, moves, *job_);
    std::vector<std::vector<WriteResult>> results;
    results.reserve(transactions.size());
    auto next = moved.begin();
    for (const StagedTransaction& each : transactions)
      results.push_back(each.group != nullptr ? std::vector<WriteResult>() : std::move(*next++));
    return results;
  }

  void conclude(StagedTransaction& transaction, std::vector<WriteResult> results) {
    const bool answered = std::ranges::any_of(
        results, [](const WriteResult& result) { return result.status != WriteResult::Status::not_sent; });
    auto result = results.begin();
    for (StagedWrite& each : transaction.staged) {
      if (!answered) set_aside(*each.task);
      if (results.empty()) continue;
      WriteResult first = std::move(*result++);
      if (each.guarded.vacate) {
        absorb_move(each, std::move(first), std::move(*result++));
      } else {
        absorb(each, std::move(first));
      }
    }
    if (transaction.group == nullptr) return;
    // Step 4 looks for sources that this very transaction may have moved.
    must_wait_ = must_wait_ ||
                 (!transaction.staged.front().task->written.empty() && reads_global_index(*data_, mandate_->rules()));
    abandoned(transaction.members);
  }

  // If one of them has been given up, so are the rest.
  static bool abandoned(const std::vector<ItemTask*>& members) {
    const auto cause =
        std::ranges::find_if(members, [](const ItemTask* task) { return task->finished && !task->obstacle.empty(); });
    if (cause == members.end()) return false;
    abandon(members, **cause);
    for (ItemTask* task : members) task->finished = true;
    return true;
  }

  // It is left unfinished, and this run does no more for it.
  void set_aside(ItemTask& task) {
    task.finished = true;
    set_aside_.push_back(&task);
  }

  void absorb_move(StagedWrite& staged, WriteResult put, WriteResult vacated) {
    ItemTask& task = *staged.task;
    const Key& target = staged.guarded.write.key;
    if (put.status == WriteResult::Status::written && vacated.status != put.status) {
      ++task.writes;
      task.half_moved = {};
      task.edits = ItemTask::Edits::unknown;
      give_up(task, "someone else deleted it as it was being moved, so it may not be wanted as " + key_text(target));
    } else if (put.status == WriteResult::Status::written) {
      task.holder.key = target;
      task.half_moved = {};
      absorb(staged, std::move(put));
    } else if (put.maybe_landed || vacated.maybe_landed) {
      absorb(staged, {.maybe_landed = true});
    } else if (put.status == WriteResult::Status::condition_failed) {
      ++task.conflicts;
      tries_[&task].refusal = "another item has the key " + key_text(target);
      task.forget_item();
    } else {
      task.half_moved = {};
      absorb(staged, std::move(put.status == WriteResult::Status::refused ? put : vacated));
    }
  }

  void absorb(StagedWrite& staged, WriteResult result) {
    ItemTask& task = *staged.task;
    if (result.status == WriteResult::Status::written) {
      ++task.writes;
      // An item that a rule has added stays ours as a whole while only we write it.
      const Mutation* added = task.written_at(Path());
      if (added != nullptr && !added->is_edit() && added->puts() && staged.guarded.after &&
          added->expected == task.holder.item)
        task.written.front().expected = staged.guarded.after;
      for (Mutation& mutation : std::exchange(task.proposed, {})) task.note_written(std::move(mutation));
      task.holder.item = std::move(staged.guarded.after);
      task.holder.consistent = true;
      task.read_whole = false;
      return;
    }
    if (result.maybe_landed) {
      task.in_doubt.append_range(task.proposed);
      task.forget_item();
    }
    if (result.status == WriteResult::Status::condition_failed) {
      const auto landed = [&](const Mutation& mutation) { return mutation.is_written_on(result.current); };
      ++(result.maybe_landed && std::ranges::all_of(task.proposed, landed) ? task.writes : task.conflicts);
      tries_[&task].unexplained += result.current == task.holder.item ? 1 : 0;
      task.holder.item = std::move(result.current);
      task.holder.consistent = task.read_whole = true;
    } else if (result.status == WriteResult::Status::refused && result.maybe_landed) {
      tries_[&task].refusal = std::move(result.reason);
    } else if (result.status == WriteResult::Status::refused) {
      give_up(task, std::move(result.reason));
    }
  }

  struct Tries {
    int rounds = 0;
    int unexplained = 0;    // the guard failed, yet the item was as we had read it
    std::string refusal{};  // of a retry, whose first attempt may have landed
  };

  const Dataset* data_;
  Store* store_;
  Mandate* mandate_;
  const Job* job_;
  const Job* reading_;
  Job finishing_;
  bool must_wait_ = false;
  boost::unordered_flat_map<const ItemTask*, Tries> tries_;
  std::vector<StagedWrite> singles_;
  std::vector<StagedTransaction> transactions_;
  std::string no_transactions_;  // why the store has refused one
  std::vector<ItemTask*> set_aside_;
};

}  // namespace

void take_back_half_moves(Store& store, std::span<const WriteGroup> groups, const Job& job) {
  for (const WriteGroup& group : groups) {
    for (ItemTask& task : group.items) {
      if (!task.finished || !task.half_moved || !task.holder.item || task.edits == ItemTask::Edits::unknown) continue;
      const Write write = guarded_delete(*task.table, std::exchange(task.half_moved, {}));
      task.writes +=
          store.write(*task.table->schema, {&write, 1}, job).front().status == WriteResult::Status::written ? 1 : 0;
    }
  }
}

Seconds execute(const Dataset& data, Store& store, std::span<WriteGroup> groups, Mandate& mandate, const Job& job) {
  return Execution(data, store, mandate, job).run(groups);
}

}  // namespace prejoin
