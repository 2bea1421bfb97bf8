#include "support/simulation/oracle.h"

#include <algorithm>

#include "support/simulation/plan_checks.h"

namespace prejoin::sim {
namespace {

bool has_drift(const Model& model, const Items& items) {
  return std::ranges::any_of(items, [&](const auto& entry) {
    return std::ranges::any_of(judge(model, entry.first, items),
                               [](const Judgement& judgement) { return judgement.kind != Judgement::Kind::right; });
  });
}

}  // namespace

void Oracle::reply_was_lost(const ItemId& item) {
  edits_.reply_was_lost(trial_->origin_of(item));
  values_.reply_was_lost(trial_->origin_of(item));
}

void Oracle::check_writes(std::span<const Event> writes) {
  if (trial_->run.atomic && written_in_this_run_.empty() && writes.front().transaction == 0 &&
      std::ranges::all_of(trial_->changes_to(writes.front().item),
                          [](const Staged& change) { return change.status == Status::pending; }) &&
      trial_->count(Status::applied) + trial_->count(Status::sending) == 0)
    throw Broken("atomic: {} is written outside a transaction", writes.front().item);
  const std::vector<Event> folded = moves_.fold(writes);
  edits_.check_writes(folded);
  for (const Event& write : folded) {
    values_.check_write(write);
    closing_.note_write(write);
    written_in_this_run_.insert(write.item);
    wrote_anew_ = wrote_anew_ || std::ranges::none_of(trial_->changes_to(write.item), &Staged::is_in_doubt);
  }
}

void Oracle::check_run() {
  const Run& run = trial_->run;
  const std::size_t written = std::exchange(written_in_this_run_, {}).size();
  const bool may_refuse = run.atomic ? !trial_->has_transactions || trial_->model->is_crowded()
                                     : run.limit && trial_->statements.size() > 1;
  const bool wrote_anew = std::exchange(wrote_anew_, false);
  if (run.end == Run::End::refused && (!may_refuse || wrote_anew)) throw Broken("run: it is refused");
  if (run.limit && written > *run.limit) throw Broken("limit: {} items are written", written);
  if (const std::optional<ItemId> item = moves_.overtaken()) reply_was_lost(*item);
  moves_.check_states();
  edits_.check_states();
  values_.check_states();
  closing_.check();
  const std::size_t unsettled = trial_->count(Status::sending) + trial_->count(Status::undoing);
  if (run.went_to_the_end() && unsettled + (run.undoes ? 0 : trial_->count(Status::pending)) > 0)
    throw Broken("run: it ends without taking up every change");
  const std::size_t unfinished =
      unsettled + (run.undoes ? trial_->count(Status::applied)
                              : trial_->count(Status::pending) + trial_->count(Status::skipped) +
                                    trial_->count(Status::blocked) + trial_->count(Status::undone));
  if (run.end == Run::End::complete && unfinished > 0)
    throw Broken("promise 1: exit 0, with {} changes left", unfinished);
}

void Oracle::check_undisturbed_run(const Items& before) const {
  const Run& run = trial_->run;
  const Model& model = *trial_->model;
  const Items& items = trial_->timeline->items();
  const Items wanted = run.undoes ? before : as_planned(*trial_, before);
  for (const Items* side : {&items, &wanted}) {
    for (const auto& [item, record] : *side) {
      for (const std::string& path : differing_paths(record_of(items, item), record_of(wanted, item))) {
        if (path == version_path) continue;
        // Of an edit, a copy that would otherwise be stale may be made right.
        const auto is_right = [&](const Items& state) {
          const auto judgement = judge_copy(model, record_of(state, item), path, state);
          return judgement && judgement->kind == Judgement::Kind::right;
        };
        if (is_copy(path) && !trial_->statements.empty() && has_drift(model, wanted) && is_right(items)) continue;
        throw Broken("undisturbed: after {}, on {}, {} is {}, not {}", run.undoes ? "undo" : "apply", item, path,
                     shown(get(record_of(items, item), path)), shown(get(record_of(wanted, item), path)));
      }
    }
  }
  const std::size_t blocked = run.undoes ? 0 : trial_->count(Status::blocked);
  const bool may_find_drift = !trial_->statements.empty() && has_drift(model, items);
  if (!may_find_drift && (run.left != blocked || (blocked == 0 && run.end != Run::End::complete)))
    throw Broken("undisturbed: {} is not complete", run.undoes ? "undo" : "apply");
}

}  // namespace prejoin::sim
