#include "support/simulation/value_ledger.h"

#include <algorithm>

namespace prejoin::sim {

bool ValueLedger::is_reviewed(const ItemId& item, const std::string& path, const Scalar& value,
                              Record Staged::* side) const {
  return std::ranges::any_of(trial_->changes_to(item), [&](const Staged& change) {
    return change.may_be_written() && is_within(path, change.path) && get(change.*side, path) == value;
  });
}

// Whether the copy, on the holder as given, has been right for the sources at some moment since.
bool ValueLedger::was_right(const Record& holder, const std::string& path, Moment since, double since_time) const {
  const RuleModel& rule = trial_->model->rule_of_copy(path);
  const auto is_right_for = [&](const Items& items) {
    const std::optional<Judgement> judgement = judge_copy(*trial_->model, holder, path, items);
    return judgement && judgement->kind == Judgement::Kind::right;
  };
  // A limit in docs/safety.md: while the one source is still there, no Scan is made to look for a second.
  const bool trusts_its_source =
      rule.searches() && !rule.aggregates && !trial_->model->indexed.contains(rule.source_key);
  const auto is_right = [&](const Items& items) {
    return is_right_for(items) ||
           (trusts_its_source && std::ranges::any_of(items, [&](const auto& source) {
              return source.first.entity == rule.source &&
                     get(*source.second, rule.source_key) == get(holder, reference_path(rule, path)) &&
                     is_right_for({source});
            }));
  };
  return trial_->timeline->ever(since, is_right) ||
         (rule.searches() && trial_->application_disturbed(trial_->unseen_by_a_search(rule, since_time, since), rule,
                                                           get(holder, reference_path(rule, path))));
}

// After a lost reply or a crash, a value that we may have been sending counts as ours, whoever wrote it.
bool ValueLedger::is_ours(const Event& write, const std::string& path) const {
  const Scalar& value = get(*write.before, path);
  const auto written = written_.find({write.item, path});
  if (written != written_.end() && written->second.values.contains(value)) return true;
  return doubted_.contains(write.item) &&
         (is_reviewed(write.item, path, value, &Staged::expected) ||
          (trial_->run.undoes && is_reviewed(write.item, path, value, &Staged::found)) ||
          (is_copy(path) && was_right(*write.before, path, trial_->planning_ended, 0)));
}

// DynamoDB has no condition for "and no other attribute", so a delete cannot see one added since its last read.
bool ValueLedger::slipped_past_the_guard(const Event& write, const std::string& path) const {
  const auto read = last_read_.find(write.item);
  return get(*write.after, "id") != get(*write.before, "id") && read != last_read_.end() &&
         read->second >= trial_->run.began && trial_->ever(read->second, write.item, [&](const Record& record) {
           return !record.empty() && !record.contains(path);
         });
}

void check_touch(const Model& model, const Event& write) {
  if (write.before->empty() || write.after->empty()) return;
  // The two steps of a move may be far apart.
  if (write.transaction == 0 && get(*write.before, "id") != get(*write.after, "id")) return;
  const Scalar& before = get(*write.before, version_path);
  const bool touched = model.entities[write.item.entity].touched;
  if (get(*write.after, version_path) != (touched ? std::to_string(1 + (before.empty() ? 0 : std::stoll(before))) : ""))
    throw Broken("touch: the version of {} did not advance by one", write.item);
}

void ValueLedger::check_replaced(const Event& write, const std::string& path) const {
  const Scalar& replaced = get(*write.before, path);
  // The copies on an edited item are made right for the edit, whatever they were.
  if (is_copy(path) && trial_->edits(write.item)) return;
  if (!trial_->run.undoes && is_reviewed(write.item, path, replaced, &Staged::found)) return;
  if (is_ours(write, path) || slipped_past_the_guard(write, path)) return;
  // An edit's other values may have been there already.
  if (trial_->run.undoes && !is_copy(path) && is_reviewed(write.item, path, replaced, &Staged::expected)) return;
  throw Broken("promise 2: on {}, {} was {}, which is neither ours nor reviewed", write.item, path, shown(replaced));
}

void ValueLedger::check_applied_copy(const Event& write, const std::string& path) const {
  const Scalar& value = get(*write.after, path);
  const bool reviewed = is_reviewed(write.item, path, value, &Staged::expected);
  const bool edited = trial_->edits(write.item);
  if (edited && reviewed) return;
  const bool rejected = std::ranges::any_of(trial_->changes_to(write.item), [&](const Staged& change) {
    return change.status == Status::rejected && change.path == path;
  });
  const bool follows = edited ? !rejected : is_ours(write, path);
  if (!trial_->model->rule_of_copy(path).repair || (!reviewed && !follows))
    throw Broken("review: on {}, {} is set to {}, which is not in the plan", write.item, path, shown(value));
  if (was_right(*write.after, path, trial_->run.began, trial_->run.began_at)) return;
  const auto judgement = judge_copy(*trial_->model, *write.after, path, trial_->timeline->items());
  throw Broken("{}: on {}, {} is set to {}, which was not right at any moment of the run",
               judgement && judgement->kind == Judgement::Kind::invalid ? "promise 5" : "step 1", write.item, path,
               shown(value));
}

void ValueLedger::check_undone_copy(const Event& write, const std::string& path) const {
  const RuleModel& rule = trial_->model->rule_of_copy(path);
  const Scalar& value = get(*write.after, path);
  if (is_reviewed(write.item, path, value, &Staged::found)) {
    const auto written = written_.find({write.item, path});
    const std::string reference = reference_path(rule, path);
    if (trial_->edits(write.item) || written == written_.end() || doubted_.contains(write.item) ||
        written->second.references.contains(get(*write.before, reference)) ||
        is_reviewed(write.item, reference, get(*write.before, reference), &Staged::found))
      return;
  }
  const bool may_repair = rule.repair && !trial_->statements.empty();
  if (may_repair && was_right(*write.after, path, trial_->run.began, trial_->run.began_at)) return;
  throw Broken("undo: on {}, {} is set to {}, which is neither right nor what it had for that source", write.item, path,
               shown(value));
}

void ValueLedger::check_write(const Event& write) {
  check_touch(*trial_->model, write);
  std::vector<std::string> paths = differing_paths(*write.before, *write.after);
  std::erase(paths, version_path);
  if (paths.empty()) throw Broken("cost: {} is written for nothing", write.item);
  for (const std::string& path : paths) {
    check_replaced(write, path);
    if (is_copy(path) && !write.after->empty())
      trial_->run.undoes ? check_undone_copy(write, path) : check_applied_copy(write, path);
  }
  for (const std::string& path : paths) {
    Written& written = written_[{write.item, path}];
    written.values.insert(get(*write.after, path));
    if (is_copy(path))
      written.references.insert(get(*write.after, reference_path(trial_->model->rule_of_copy(path), path)));
    written.last = trial_->timeline->now();
    written.last_time = write.time;
    written.key = {write.item.entity, get(*write.after, "id")};
    written.by_undo = trial_->run.undoes;
  }
}

// Step 4: a copy of ours was right at some moment after we wrote it, or the plan says that it is not.
void ValueLedger::check_followed(const ItemId& item, const Staged& change) const {
  const auto found = written_.find({item, change.path});
  if (found == written_.end() || found->second.by_undo || change.reported_stale) return;
  const Written& written = found->second;
  // The application answers for an item once it has written to it.
  if (trial_->application_wrote(written.last, item)) return;
  const Record& holder = record_of(trial_->timeline->items(), written.key);
  const auto judgement = judge_copy(*trial_->model, holder, change.path, trial_->timeline->items());
  if (!judgement || !judgement->needs_repair() || was_right(holder, change.path, written.last, written.last_time))
    return;
  throw Broken("step 4: #{} is {}, and since it was written {}", change.id, change.status, *judgement);
}

void ValueLedger::check_states() {
  for (const auto& [item, changes] : trial_->staged) {
    for (const Staged& change : changes) {
      if (change.is_in_doubt()) doubted_.insert(item);
      if (change.rule == nullptr || change.status != Status::applied) continue;
      if (!written_.contains({item, change.path}) && !doubted_.contains(item) && !trial_->edits(item))
        throw Broken("promise 2: #{} is applied, though we have not written it", change.id);
      if (trial_->run.went_to_the_end() && !trial_->run.undoes) check_followed(item, change);
    }
  }
}

}  // namespace prejoin::sim
