#include "repair/write_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "repair/doubts.h"
#include "repair/executor.h"
#include "repair/inspect.h"
#include "repair/plan_batch.h"
#include "repair/staged_write.h"

namespace prejoin {
namespace {

constexpr std::int64_t wave_of_edits = 0;

// An item that is added can always be taken away again, while one that is deleted may have been the only copy.
enum class EditStep { put, update, remove };

EditStep step_of(const PlannedWrite& write, Direction direction) {
  const Mutation* edit = write.first_edit();
  if (edit == nullptr || !edit->path.empty()) return EditStep::update;
  return edit->puts() == (direction == Direction::apply) ? EditStep::put : EditStep::remove;
}

// Lets through a bond in which some change passes the test.
PlanRun::Filter with_a_change(const Dataset& data, std::function<bool(const Entry&, const KeySchema&)> test) {
  return [&data, test = std::move(test)](std::span<const PlannedWrite> writes) {
    return std::ranges::any_of(writes, [&](const PlannedWrite& write) {
      const KeySchema& key = data.table(write.table).schema->key;
      return std::ranges::any_of(write.entries, [&](const Entry& entry) { return test(entry, key); });
    });
  };
}

bool is_in_doubt(const Entry& entry, const KeySchema& key) {
  return entry.state == State::sending && (entry.mutation.is_edit() || entry.mutation.reshapes(key));
}

class WriteOrder {
 public:
  explicit WriteOrder(PlanRun& run)
      : run_(&run),
        allowed_(run.options.limit.value_or(UINT64_MAX)),
        several_(run.plan.info().statement_count > 1),
        one_group_(several_ && are_one_group(run.plan.info().statement_count, run.journal.edited_items())) {}

  bool write() {
    if (run_->direction == Direction::apply) {
      std::vector<std::string> rules;
      for (const Rule& rule : run_->data.rules().rules()) {
        if (rule.aggregates || (rule.reshapes() && reshapes_for_drift())) rules.push_back(rule.name);
      }
      counting_ = run_->journal.waves_of(std::move(rules));
    } else if (run_->plan.states().contains(State::sending)) {
      find_out_what_landed();
    }
    for (const std::int64_t wave : run_->journal.waves()) {
      if (allowed_ == 0) break;
      if (wave != wave_of_edits || !several_) {
        write_wave(wave, {});
      } else if (one_group_) {
        write_edits_together();
      } else {
        write_deletes_last();
      }
      run_->last_wave_ended = run_->job.clock().steady();
      if (wave == wave_of_edits && run_->direction == Direction::undo) {
        ChangeFilter standing{.states = {std::from_range, states_to_undo}, .edits_only = true};
        standing.states.push_back(State::unknown);
        run_->an_edit_stands = run_->plan.count(standing) > 0;
      }
    }
    run_->job.check_stop();
    return allowed_ > 0;
  }

 private:
  [[nodiscard]] bool reshapes_for_drift() const { return run_->settle > 0 && run_->plan.info().statements.empty(); }

  // Only an edit, or a whole item, that is known to have been written can be taken back.
  void find_out_what_landed() {
    const auto find_out = [&](bool together, PlanRun::Writes writes) {
      const std::unique_ptr<PlanBatch> batch = batch_to_apply(*run_, std::move(writes));
      std::vector<WriteGroup> groups = together ? std::vector<WriteGroup>{{.items = batch->tasks()}} : batch->groups();
      read_items(run_->store, groups, run_->job);
      for (const WriteGroup& group : groups) resolve_doubts(group);
      for (ItemTask& task : batch->tasks()) {
        task.finished = true;
        if (task.edits == ItemTask::Edits::unknown) task.obstacle = unknown_fate;
        task.in_doubt.clear();
      }
      take_back_half_moves(run_->store, groups, Job(run_->job.clock(), run_->job.progress()));
      for (ItemTask& task : batch->tasks()) task.finished = task.edits != ItemTask::Edits::unwritten;
      return PlanRun::Visited{.items = batch->record(batch->tasks())};
    };
    const PlanRun::Filter doubtful = with_a_change(run_->data, is_in_doubt);
    for (const std::int64_t wave : run_->journal.waves()) {
      if (wave != wave_of_edits || !one_group_) {
        run_->for_each_batch(wave, doubtful, UINT64_MAX, std::bind_front(find_out, false));
        continue;
      }
      PlanRun::Writes writes = run_->writes_of(wave);
      std::erase_if(writes, [&](const PlannedWrite& write) { return !doubtful({&write, 1}); });
      find_out(true, std::move(writes));
    }
  }

  void rehearse(std::int64_t wave, const PlanRun::Filter& filter, std::uint64_t most) {
    run_->for_each_batch(wave, filter, most, [&](PlanRun::Writes writes) {
      const std::size_t count = writes.size();
      run_->batch_of(std::move(writes))->rehearse();
      return PlanRun::Visited{.items = count};
    });
  }

  // One wait serves the whole wave, where the executor would wait once for each batch.
  void count_first(std::int64_t wave) {
    if (!std::ranges::contains(counting_, wave)) return;
    announce_recounts();
    run_->counted = {};
    const auto is_read_twice = [&](const Entry& entry, const KeySchema& key) {
      const Mutation& change = entry.mutation;
      return !change.is_edit() && (change.reshapes(key) ? reshapes_for_drift() : change.rule->aggregates);
    };
    rehearse(wave, with_a_change(run_->data, is_read_twice), allowed_);
    if (!run_->counted.empty()) run_->wait(run_->settle, "to read again");
  }

  // Nothing is written meanwhile, so the progress shown stands still.
  void announce_recounts() {
    if (std::exchange(announced_, true)) return;
    for (const Rule& rule : run_->data.rules().rules()) {
      if (!rule.aggregates ||
          run_->plan.count({.rules = {rule.name}, .states = {std::from_range, states_to_write}}) == 0)
        continue;
      const bool scans = join_route(run_->data, rule, Side::source).kind == Route::Kind::scan;
      run_->job.progress().note(
          fmt::format("Recounting {} before and after its writes{}.", rule.name,
                      scans ? fmt::format(", by scanning {} each time for lack of an index", rule.source->table) : ""));
    }
  }

  void write_wave(std::int64_t wave, const PlanRun::Filter& filter) {
    if (!run_->delete_gate) count_first(wave);
    spend(run_->for_each_batch(wave, filter, allowed_, [&](PlanRun::Writes writes) {
      for (const auto bond : writes | std::views::chunk_by(in_one_bond)) put_in_steps(bond);
      const std::unique_ptr<PlanBatch> batch = run_->batch_of(std::move(writes));
      std::vector<WriteGroup> groups = batch->groups();
      const Seconds waited = batch->execute(groups);
      std::uint64_t written = batch->record(batch->tasks());
      for (const WriteGroup& group : groups) written += write_one_by_one(*batch, group);
      run_->job.progress().advance(batch->tasks().size());
      return PlanRun::Visited{written, waited};
    }));
  }

  // A bond may go past the limit.
  void spend(std::uint64_t items) { allowed_ -= std::min(allowed_, items); }

  void put_in_steps(std::span<PlannedWrite> writes) const {
    if (writes.size() > 1)
      std::ranges::stable_sort(writes, {}, [&](const PlannedWrite& write) { return step_of(write, run_->direction); });
  }

  void write_deletes_last() {
    const PlanRun::Filter deletes = with_a_change(run_->data, [&](const Entry& entry, const KeySchema& /*key*/) {
      const Mutation& edit = entry.mutation;
      return entry.made_by == nullptr && edit.is_edit() &&
             (run_->direction == Direction::apply ? edit.deletes() : edit.puts());
    });
    write_wave(wave_of_edits, std::not_fn(deletes));
    if (allowed_ == 0) return;
    run_->delete_gate.emplace(run_->journal.statements_left(run_->direction, false));
    // The deletes of one statement would otherwise be gone before those of another are found to be out of date.
    if (run_->journal.statements_left(run_->direction, true).size() > 1) rehearse(wave_of_edits, deletes, UINT64_MAX);
    write_wave(wave_of_edits, deletes);
    run_->delete_gate.reset();
  }

  void write_edits_together() {
    PlanRun::Writes writes = run_->writes_of(wave_of_edits);
    if (writes.empty()) return;
    if (writes.size() > allowed_) {
      throw Error(
          ErrorCode::refused,
          fmt::format(
              "The statements of this plan edit {}, all or none, so --limit cannot stop after {}. Nothing was written.",
              count_of(writes.size(), "item"), allowed_),
          fmt::format("Give --limit {} or more. The copies come after the edits.", writes.size()));
    }
    put_in_steps(writes);
    const std::unique_ptr<PlanBatch> batch = run_->batch_of(std::move(writes));
    WriteGroup group{.items = batch->tasks()};
    if (run_->plan.count({.states = {State::unknown}, .edits_only = true}) > 0)
      batch->forbid("another statement has an edit that may or may not be written; check that one, and reject it");
    batch->execute({&group, 1});
    spend(batch->record(group.items));
    spend(write_one_by_one(*batch, group));
    run_->job.progress().advance(group.items.size());
  }

  // If the group was refused, for which it has just been inspected as a whole. From the first edit that is not written,
  // no other is. Returns how many items it wrote.
  std::uint64_t write_one_by_one(PlanBatch& batch, const WriteGroup& group) {
    if (group.refusal.empty()) return 0;
    if (!told_of_refusal_.exchange(true))
      run_->job.progress().note(group.refusal + " The edits go one at a time, with deletes last.");
    std::uint64_t written = 0;
    for (ItemTask& task : group.items) {
      if (task.finished) continue;
      run_->job.check_stop();
      WriteGroup alone{.items = {&task, 1}};
      batch.execute({&alone, 1});
      written += batch.record(alone.items);
      if (task.finished && task.edits != ItemTask::Edits::written && !batch.forbidden()) batch.forbid(falls_with(task));
    }
    batch.forbid("");
    return written;
  }

  PlanRun* run_;
  std::uint64_t allowed_;
  bool several_;
  bool one_group_;
  std::vector<std::int64_t> counting_;
  bool announced_ = false;
  std::atomic<bool> told_of_refusal_ = false;
};

}  // namespace

bool write_in_order(PlanRun& run) { return WriteOrder(run).write(); }

void write_atomically(PlanRun& run) {
  const auto refusal = [&](const std::string& why) {
    return Error(
        ErrorCode::refused,
        why + (run.result.writes == 0 ? " Nothing was written."
                                      : " Only what an earlier run left unsettled was put right."),
        "Apply it without all or nothing (--atomic): each write is still guarded, and it can be resumed or undone.");
  };
  if (const std::uint64_t writes = run.plan.totals().writes; writes > max_transaction_items)
    throw refusal(too_large_for_a_transaction(count_of(writes, "write")));
  // A transaction has one action for an item, whatever the waves.
  PlanRun::Writes merged;
  for (const std::int64_t wave : run.journal.waves()) {
    for (PlannedWrite& write : run.writes_of(wave)) {
      const auto same = std::ranges::find_if(
          merged, [&](const PlannedWrite& other) { return other.table == write.table && other.key == write.key; });
      if (same == merged.end()) {
        merged.push_back(std::move(write));
        continue;
      }
      std::ranges::move(write.entries, std::back_inserter(same->entries));
      std::ranges::sort(same->entries, {}, [](const Entry& entry) -> const Path& { return entry.mutation.path; });
    }
  }
  // An earlier run may have written a part just now.
  if (count_in(run.plan.states(), states_to_undo) > 0) run.last_wave_ended = run.job.clock().steady();
  const std::unique_ptr<PlanBatch> batch = run.batch_of(std::move(merged));
  if (run.plan.states().contains(State::unknown))
    batch->forbid("the plan has an edit that may or may not be written; check that one, and reject it");
  if (!are_one_group(run.plan.info().statement_count, run.journal.edited_items())) {
    // A run without --atomic may have sent them.
    for (ItemTask& task : batch->tasks()) task.sent_apart = task.sent_apart || !task.in_doubt.empty();
  }
  WriteGroup group{.items = batch->tasks(), .checks_sources = true};
  batch->execute({&group, 1});
  batch->record(group.items);
  if (!group.refusal.empty()) throw refusal(group.refusal);
  run.last_wave_ended = run.job.clock().steady();
  run.job.progress().advance(group.items.size());
  run.job.check_stop();
}

}  // namespace prejoin
