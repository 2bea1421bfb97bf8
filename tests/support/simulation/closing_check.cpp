#include "support/simulation/closing_check.h"

#include <algorithm>

namespace prejoin::sim {

void ClosingCheck::note_write(const Event& write) {
  if (std::exchange(undoing_, trial_->run.undoes) != trial_->run.undoes) {
    written_.clear();
    disturbed_.clear();
    first_write_ = 0;
  }
  if (first_write_ == 0) first_write_ = trial_->timeline->now();
  // What the application later puts under a key that we have freed is another item.
  const auto earlier = written_.extract({write.item.entity, get(*write.before, "id")});
  if (!write.after->empty()) {
    std::set<std::string>& paths = written_[{write.item.entity, get(*write.after, "id")}];
    paths.insert_range(differing_paths(*write.before, *write.after));
    if (earlier) paths.merge(earlier.mapped());
  }
  last_write_ = trial_->timeline->now();
  last_write_time_ = write.time;
  for (const RuleModel& rule : trial_->model->rules) {
    if (rule.source != write.item.entity) continue;
    for (Scalar& reference : disturbed_references(*trial_->model, rule, *write.before, *write.after))
      disturbed_.emplace(&rule, std::move(reference));
  }
}

// On an item that was written, docs/safety.md leaves out a rule that the write has no bearing on and that would take a
// Query or a Scan.
bool ClosingCheck::covers(const ItemId& item, const Judgement& judgement) const {
  const RuleModel& rule = *judgement.rule;
  if (disturbed_.contains({&rule, judgement.reference})) return true;
  const auto paths = written_.find(item);
  if (paths == written_.end()) return false;
  const char* tested = rule.where == RuleModel::Filter::is_on ? "status" : "code";
  return !rule.searches() || paths->second.contains(judgement.path) ||
         paths->second.contains(reference_path(rule, judgement.path)) ||
         (rule.where != RuleModel::Filter::none && paths->second.contains(tested));
}

// Rejected and `repair: false` copies, and drift that was there before and is not in the plan, or that undo puts back
// just as it was.
bool ClosingCheck::is_set_aside(const ItemId& item, const Judgement& judgement) const {
  if (!judgement.rule->repair) return true;
  bool in_the_plan = false;
  for (const Staged& change : trial_->changes_to(trial_->origin_of(item))) {
    if (change.rule != judgement.rule || (is_copy(change.path) && !change.path.ends_with(judgement.copy->path)))
      continue;
    if (change.status == Status::rejected) return true;
    in_the_plan = in_the_plan || change.path == judgement.path;
  }
  // An orphan or a fault that the application has brought back is as old as any other.
  if (judgement.kind != Judgement::Kind::stale && trial_->timeline->application_wrote(trial_->planning_ended, item))
    in_the_plan = false;
  if (in_the_plan && !undoing_) return false;
  const bool is_its_own_fault = judgement.kind == Judgement::Kind::invalid &&
                                get(record_of(trial_->timeline->items(), item), "code") == unreadable_code;
  Items items = trial_->timeline->items();
  for (Moment moment = trial_->timeline->now(); moment > trial_->planning_began; --moment) {
    const Event& event = trial_->timeline->since(moment - 1).front();
    set_record(items, event.item, *event.before);
  }
  const auto was_wrong = [&] {
    return std::ranges::any_of(
        judge(*trial_->model, *judgement.rule, record_of(items, trial_->origin_of(item)), items),
        [&](const Judgement& old) {
          return old.copy == judgement.copy && old.kind != Judgement::Kind::right &&
                 (old.reference == judgement.reference || (is_its_own_fault && old.kind == judgement.kind)) &&
                 (!in_the_plan || (old.found == judgement.found && old.wanted == judgement.wanted));
        });
  };
  for (const Event& event :
       trial_->timeline->since(trial_->planning_began).first(trial_->planning_ended - trial_->planning_began)) {
    if (was_wrong()) return true;
    set_record(items, event.item, *event.after);
  }
  return was_wrong();
}

// The closing check may begin as soon as the last write is done. It answers for no later write of the application's,
// nor for one that raced with ours and that an index had yet to show.
bool ClosingCheck::came_too_late(const ItemId& item, const Judgement& judgement) const {
  const RuleModel& rule = *judgement.rule;
  const Timeline& timeline = *trial_->timeline;
  const Moment began = std::max(last_write_, trial_->run.began);
  const double began_at = std::max(last_write_time_, trial_->run.began_at);
  if (timeline.application_wrote(began, item)) return true;
  if (trial_->application_disturbed(std::max(first_write_, trial_->unseen_by_a_search(rule, began_at, began)), rule,
                                    judgement.reference))
    return true;
  if (written_.contains(item) || !trial_->model->indexed.contains(rule.holder_key)) return false;
  const Moment unindexed = std::max(first_write_, timeline.moment_at(began_at - trial_->index_lag));
  return std::ranges::any_of(timeline.since(unindexed), [&](const Event& event) {
    return !event.ours && event.item == item && get(*event.before, rule.holder_key) != judgement.reference;
  });
}

void ClosingCheck::check() const {
  if (trial_->run.end != Run::End::complete || trial_->statements.empty() || undoing_ != trial_->run.undoes) return;
  const Items& items = trial_->timeline->items();
  for (const auto& [item, record] : items) {
    for (const Judgement& judgement : judge(*trial_->model, item, items)) {
      if (judgement.kind == Judgement::Kind::right) continue;
      if (!covers(item, judgement) || came_too_late(item, judgement) || is_set_aside(item, judgement)) continue;
      throw Broken("promise 1: {} exits 0, and on {}, {}, {}", undoing_ ? "undo" : "apply", item,
                   written_.contains(item) ? "which it wrote" : "whose source it wrote", judgement);
    }
  }
}

}  // namespace prejoin::sim
