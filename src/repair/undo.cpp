#include <algorithm>

#include "repair/plan_run.h"
#include "rules/guard.h"

namespace prejoin {
namespace {

// A change inside another, such as a copy on an item that the plan added, is taken back with it.
const Entry& outermost(const PlannedWrite& write, const Entry& entry) {
  return *std::ranges::find_if(write.entries,
                               [&](const Entry& outer) { return outer.finding.path.overlaps(entry.finding.path); });
}

// What the value was written for: the holder's reference or, in a list that may have shifted, all that was read.
std::vector<Path> identifying_paths(const Finding& change) {
  if (change.rule == nullptr) return {};
  std::vector<Path> paths = paths_read(change);
  std::erase_if(paths, [&](const Path& path) {
    bool identifies = !change.element.empty();
    for (const Join& join : change.rule->joins)
      join.holder.walk([&](const Expr& node) { identifies |= node.path == path; });
    return !identifies || path.has_wildcard();
  });
  return paths;
}

// Each value goes back only while it is ours, and while its holder still has the reference that it was written for.
Repair reversal_of(const PlannedWrite& write) {
  Repair repair{.holder = {.key = write.key}, .reviewed = write.reviewed, .estimated_units = write.units};
  bool known = true;
  for (const Entry& entry : write.entries) {
    if (&outermost(write, entry) != &entry) continue;
    const Finding& change = entry.finding;
    known = known && entry.state == State::applied && !change.path.empty();
    const std::vector<Path> reads = identifying_paths(change);
    for (const Value& sent : entry.sent) {
      if (sent == change.found) continue;  // it followed its source back to where it was
      repair.edits.push_back({.kind = Kind::edit,
                              .path = change.path,
                              .found = sent,
                              .expected = change.found,
                              .reads = reads,
                              .repairable = true});
      if (Item next = with_value_at(repair.reviewed, change.path, sent)) repair.reviewed = std::move(next);
    }
  }
  if (known) repair.holder.item = repair.reviewed;
  return repair;
}

// Where an edit stands, taking back a copy that is right would only make it stale.
void keep_right_copies(PlanRun& run, PlanRun::Batch& batch) {
  std::vector<Repair> checks;
  checks.reserve(batch.size());
  for (const PlannedWrite& write : batch) checks.push_back({.holder = {.key = write.key}});
  const std::vector<char> enabled = rules_of(run.data.rules(), batch);
  repair(run.data, run.store, run.data.table(batch.front().table), checks, {.enabled = enabled, .dry_run = true},
         run.job);

  PlanRun::Batch kept(1);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    std::erase_if(batch[i].entries, [&](const Entry& entry) {
      const Value now(value_at(checks[i].holder.item, entry.finding.path));
      const bool ours = checks[i].holder.item && now != entry.finding.found && std::ranges::contains(entry.sent, now);
      if (!ours || entry.finding.rule == nullptr || left_at(entry.finding, checks[i]) != nullptr) return false;
      kept.front().entries.push_back({entry.id,
                                      entry.finding,
                                      State::applied,
                                      {now},
                                      "not undone: it is right, since an edit could not be undone"});
      return true;
    });
  }
  run.record(kept);
  std::erase_if(batch, [](const PlannedWrite& write) { return write.entries.empty(); });
}

void undo_batch(PlanRun& run, PlanRun::Batch& batch) {
  std::vector<Repair> repairs;
  repairs.reserve(batch.size());
  for (const PlannedWrite& write : batch) repairs.push_back(reversal_of(write));
  const std::vector<char> no_rules(run.data.rules().rules().size());
  repair(run.data, run.store, run.data.table(batch.front().table), repairs,
         {.before_send = [&](const auto& intents) { run.record_intents(batch, intents, State::undoing); },
          .enabled = no_rules,
          .only_permitted = true},
         run.job);

  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Repair& repair = repairs[i];
    const std::scoped_lock lock(run.mutex);
    run.result.writes += repair.writes;
    if (!repair.finished) continue;
    for (Entry& entry : batch[i].entries) {
      const Entry& outer = outermost(batch[i], entry);
      const Finding& change = outer.finding;
      if (&outer != &entry) {
        entry.state = outer.state;
        entry.note = outer.note;
      } else if (repair.written_at(change.path) != nullptr ||
                 ((repair.holder.item || change.path.empty()) &&
                  value_at(repair.holder.item, change.path) == change.found.view())) {
        entry.state = State::undone;
      } else {
        entry.state = State::applied;
        entry.note = "not undone: " + why_skipped({.path = change.path, .found = entry.sent.back()}, repair);
      }
      if (entry.state == State::undone) entry.sent.clear();
    }
  }
  run.record(batch);
  run.job.progress().advance(batch.size());
}

}  // namespace

ApplyResult undo(Plan& plan, Store& store, Catalog& catalog, const ApplyOptions& options, const Job& job) {
  PlanRun run(plan, store, catalog, options, job);
  return run.finish(states_to_undo, [&] {
    std::uint64_t allowed = options.limit.value_or(UINT64_MAX);
    bool an_edit_stands = false;
    for (const std::int64_t wave : run.journal.waves()) {
      allowed -= run.for_each_batch(wave, Direction::undo, allowed, [&](PlanRun::Batch& batch) {
        if (an_edit_stands) keep_right_copies(run, batch);
        if (!batch.empty()) undo_batch(run, batch);
      });
      if (wave > 0) continue;
      plan.changes({.states = {states_to_undo.begin(), states_to_undo.end()}, .edits_only = true, .limit = 1},
                   [&](const Change&) { an_edit_stands = true; });
      // Counts go through indexes, which must first show the edits that were undone.
      if (an_edit_stands) job.sleep(run.settle);
    }
    job.check_stop();
  });
}

}  // namespace prejoin
