#include "support/simulation/edit_ledger.h"

#include <algorithm>

namespace prejoin::sim {
namespace {

constexpr std::size_t most_items_in_a_transaction = 100;

bool changes_facts(const Staged& change) {
  return change.rule == nullptr && facts_of(change.found) != facts_of(change.expected);
}

// Copies follow an edit, and may be other than they were when its WHERE was tested.
Statements without_tests_of_copies(Statements statements) {
  for (StatementModel& statement : statements)
    std::erase_if(statement.where, [](const Comparison& comparison) { return is_copy(comparison.path); });
  return statements;
}

}  // namespace

EditLedger::EditLedger(const Trial& trial) : trial_(&trial) {
  for (const auto& [item, changes] : trial.staged) {
    if (std::ranges::any_of(changes, changes_facts)) edits_[item];
  }
}

bool EditLedger::has_facts(const ItemId& item, const Record& record, bool written) const {
  return std::ranges::all_of(trial_->changes_to(item), [&](const Staged& change) {
    if (change.rule != nullptr || !change.may_be_written()) return true;
    return (change.path.empty() || !record.empty()) &&
           facts_of(part_within(record, change.path)) == facts_of(written ? change.expected : change.found);
  });
}

bool EditLedger::had_facts(const ItemId& item, Moment since, bool written) const {
  return trial_->ever(since, item, [&](const Record& record) { return has_facts(item, record, written); });
}

bool EditLedger::may_seem(const ItemId& item, bool standing) const {
  const Edit& edit = edits_.at(item);
  return edit.stands == standing ||
         (edit.doubted_since && had_facts(item, std::max(*edit.doubted_since, edit.last_written), standing));
}

bool EditLedger::has_status(const ItemId& item, Status status) const {
  return std::ranges::any_of(trial_->changes_to(item),
                             [&](const Staged& change) { return change.rule == nullptr && change.status == status; });
}

bool EditLedger::may_be_written(const ItemId& item) const {
  return std::ranges::any_of(trial_->changes_to(item),
                             [](const Staged& change) { return changes_facts(change) && change.may_be_written(); });
}

// In the direction of this run.
bool EditLedger::removes_the_item(const ItemId& item) const {
  return std::ranges::any_of(trial_->changes_to(item), [&](const Staged& change) {
    return change.rule == nullptr && change.path.empty() &&
           (trial_->run.undoes ? change.found : change.expected).empty();
  });
}

// As n = n - 1 does, and as an INSERT depends on there being no item.
bool EditLedger::depends_on_what_it_replaces(const ItemId& item) const {
  const auto whole = [](const Staged& change) { return change.rule == nullptr && change.path.empty(); };
  if (std::ranges::any_of(trial_->changes_to(item), whole)) return !removes_the_item(item);
  // A later statement may overwrite an earlier one's sum, so every reading of the plan must agree.
  bool explained = false;
  const bool has_absolute_reading = trial_->ever(trial_->planning_began, item, [&](const Record& before) {
    if (!has_facts(item, before, false)) return false;
    Record after = before;
    for (const Staged& change : trial_->changes_to(item)) {
      if (change.rule == nullptr) replace_within(after, change.path, change.expected);
    }
    const auto is_relative = [&](const StatementModel* statement) {
      return std::ranges::any_of(statement->assignments, [&](const Assignment& assignment) {
        return assignment.is_relative() && part_within(before, assignment.path) != part_within(after, assignment.path);
      });
    };
    return std::ranges::any_of(explanations(trial_->statements, item, before, after), [&](const auto& chosen) {
      explained = true;
      return std::ranges::none_of(chosen, is_relative);
    });
  });
  return explained && !has_absolute_reading;
}

// The edit is where this run wants it, by our write or by one that may rightly be taken for as good.
bool EditLedger::needs_no_write(const ItemId& item) const {
  const bool written = !trial_->run.undoes;
  return !may_be_written(item) || may_seem(item, written) || has_status(item, Status::already_right) ||
         (had_facts(item, trial_->run.began, written) && !depends_on_what_it_replaces(item));
}

void EditLedger::reply_was_lost(const ItemId& item) {
  const auto found = edits_.find(item);
  if (found == edits_.end()) return;
  found->second.doubted_since = found->second.doubted_since.value_or(trial_->run.began);
  found->second.ever_doubted = true;
}

bool EditLedger::is_explained(const Event& write) const {
  const bool undoes = trial_->run.undoes;
  const Statements statements = undoes ? without_tests_of_copies(trial_->statements) : trial_->statements;
  const Record& unedited = undoes ? *write.after : *write.before;
  Record edited = undoes ? *write.before : *write.after;
  if (!explanations(statements, write.item, unedited, edited).empty()) return true;
  // An item that is deleted and inserted again keeps what the application has added to it since the planning.
  std::erase_if(edited, [&](const auto& field) {
    return get(unedited, field.first) == field.second &&
           std::ranges::none_of(statements,
                                [&](const StatementModel& each) {
                                  return get(each.inserted, "id") == write.item.id &&
                                         each.entity == write.item.entity && each.inserted.contains(field.first);
                                }) &&
           trial_->ever(trial_->planning_began, write.item,
                        [&](const Record& record) { return !record.empty() && !record.contains(field.first); });
  });
  return std::ranges::any_of(explanations(statements, write.item, unedited, edited), [](const auto& chosen) {
    return std::ranges::contains(chosen, StatementModel::Kind::insert, &StatementModel::kind);
  });
}

void EditLedger::check_edit(const Event& write) {
  if (!edits_.contains(write.item)) throw Broken("promise 2: the plan has no edit of {}", write.item);
  const bool undoes = trial_->run.undoes;
  Edit& edit = edits_.at(write.item);
  const bool excused = edit.doubted_since && !has_status(write.item, Status::unknown);
  // Only doubt about the earlier write excuses a second. Doubt about the other direction excuses a first.
  const Status other_direction = undoes ? Status::sending : Status::undoing;
  // It may have been taken for ours by an undo that then died.
  const bool credited = undoes && edit.last_written == 0 && has_status(write.item, Status::undoing);
  const bool in_doubt =
      excused && (*edit.doubted_since < edit.last_written || has_status(write.item, other_direction) || credited);
  if (edit.stands != undoes && !in_doubt) {
    throw Broken(fmt::runtime(!undoes                 ? "promise 3: the edit of {} is written twice"
                              : edit.last_written > 0 ? "promise 3: the edit of {} is undone twice"
                                                      : "promise 2: someone else's edit of {} is undone"),
                 write.item);
  }
  if (!undoes && has_status(write.item, Status::unknown))
    throw Broken("promise 3: the edit of {} is unknown, and is sent again", write.item);
  if (!has_facts(write.item, *write.after, !undoes))
    throw Broken("promise 4: half of the edit of {} is {}", write.item, undoes ? "undone" : "written");
  // ValueLedger sees to what a deletion loses.
  const bool whole = write.before->empty() || write.after->empty();
  if (!(undoes && whole) && !is_explained(write)) {
    throw Broken("promise 2: the write to {} is not {}what the statements do to it as it now is", write.item,
                 undoes ? "the reverse of " : "");
  }
  edit.stands = !undoes;
  edit.last_written = trial_->timeline->now();
}

// What must have been written with this edit, or before it.
void EditLedger::check_company(std::span<const Event> writes, const ItemId& edited) const {
  const bool together = trial_->run.atomic || (trial_->has_transactions && trial_->statements.size() > 1 &&
                                               edits_.size() <= most_items_in_a_transaction);
  if (!together && !removes_the_item(edited)) return;
  for (const auto& [item, edit] : edits_) {
    if (std::ranges::contains(writes, item, &Event::item) || needs_no_write(item)) continue;
    if (together) throw Broken("promise 4: the edit of {} is written without that of {}", edited, item);
    if (!removes_the_item(item)) throw Broken("promise 4: {} is deleted before the edit of {} is made", edited, item);
  }
}

void EditLedger::check_writes(std::span<const Event> writes) {
  const ItemId* edited = nullptr;
  for (const Event& write : writes) {
    if (facts_of(*write.before) == facts_of(*write.after)) continue;
    check_edit(write);
    edited = &write.item;
  }
  if (edited != nullptr) check_company(writes, *edited);
}

void EditLedger::check_state(const ItemId& item, Edit& edit, const Staged& change) {
  if (change.status == Status::unknown) {
    if (!edit.ever_doubted) throw Broken("promise 3: #{} is unknown, though every reply came", change.id);
    if (trial_->run.end == Run::End::complete) throw Broken("promise 3: exit 0, though #{} is unknown", change.id);
  }
  if (change.is_in_doubt()) return;
  if (change.status == Status::already_right) {
    if (!trial_->run.undoes && depends_on_what_it_replaces(item))
      throw Broken("promise 2: #{} is already right, though it depends on what it replaces", change.id);
    if (!trial_->ever(trial_->planning_ended, item, [&](const Record& record) {
          return facts_of(part_within(record, change.path)) == facts_of(change.expected);
        }))
      throw Broken("promise 2: #{} is already right, though its value was never there", change.id);
    if (has_status(item, Status::applied)) return;
  }
  const bool said_to_stand = change.status == Status::applied;
  const bool undone_for_us = change.status == Status::undone && had_facts(item, edit.last_written, false) &&
                             !depends_on_what_it_replaces(item);
  if (!may_seem(item, said_to_stand) && !undone_for_us) {
    throw Broken("promise {}: #{} is {}, though we have {}", said_to_stand || change.status == Status::undone ? 2 : 3,
                 change.id, change.status,
                 !said_to_stand          ? "written it and not taken it back"
                 : edit.last_written > 0 ? "taken it back"
                                         : "not written it");
  }
  edit.stands = said_to_stand;
}

void EditLedger::check_states() {
  for (auto& [item, edit] : edits_) {
    bool in_doubt = false;
    for (const Staged& change : trial_->changes_to(item)) {
      if (!changes_facts(change) || !change.may_be_written()) continue;
      check_state(item, edit, change);
      in_doubt = in_doubt || change.is_in_doubt();
    }
    if (!in_doubt) {
      edit.doubted_since.reset();
    } else if (trial_->run.end == Run::End::died) {
      reply_was_lost(item);
    }
  }
}

void EditLedger::check_retry(const StagedItems& retry) const {
  for (const auto& [item, edit] : edits_) {
    const auto again = retry.find(item);
    if (again == retry.end() || std::ranges::none_of(again->second, changes_facts)) continue;
    if (has_status(item, Status::unknown) || !may_seem(item, false))
      throw Broken("promise 3: the retry stages the edit of {} again", item);
    if (!may_be_written(item)) throw Broken("retry: the rejected edit of {} is staged again", item);
  }
}

}  // namespace prejoin::sim
