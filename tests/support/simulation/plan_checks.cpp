#include "support/simulation/plan_checks.h"

#include <algorithm>
#include <set>

#include "support/simulation/judge.h"

namespace prejoin::sim {
namespace {

bool saw_everything(const Trial& trial) { return trial.unindexed_at_planning == trial.planning_ended; }

std::set<ItemId> items_in_either(const Items& a, const Items& b) {
  std::set<ItemId> all;
  for (const Items* side : {&a, &b}) {
    for (const auto& [item, record] : *side) all.insert(item);
  }
  return all;
}

// Each under the key that it had.
Items planned_in_place(const Trial& trial, Items items) {
  for (const auto& [item, changes] : trial.staged) {
    Record record = record_of(items, item);
    for (const Staged& change : changes) {
      if (change.may_be_written() && (change.path.empty() || !record.empty()))
        replace_within(record, change.path, change.expected);
    }
    set_record(items, item, std::move(record));
  }
  return items;
}

void check_edits(const Trial& trial, const Items& before) {
  const Items planned = planned_in_place(trial, before);
  for (const ItemId& item : items_in_either(before, planned)) {
    if (trial.timeline->application_wrote(trial.unindexed_at_planning, item)) continue;
    Record wanted = record_of(before, item);
    for (const StatementModel& statement : trial.statements) wanted = statement.run(item, wanted).value_or(wanted);
    if (facts_of(wanted) != facts_of(record_of(planned, item))) {
      throw Broken("plan: the statements leave {} as {}, and the plan as {}", item, describe(facts_of(wanted)),
                   describe(facts_of(record_of(planned, item))));
    }
  }
}

bool lists_as_blocked(const Trial& trial, const ItemId& item, const Record& planned, const Judgement& judgement) {
  const ItemId origin = trial.origin_of(item);
  return std::ranges::any_of(trial.changes_to(origin), [&](const Staged& change) {
    const bool fails_on_the_item =
        is_unreadable(*trial.model, item.entity, record_of(trial.timeline->items(), origin)) ||
        is_unreadable(*trial.model, item.entity, planned);
    return change.status == Status::blocked &&
           (fails_on_the_item || (change.rule == judgement.rule && is_within(judgement.path, change.path)));
  });
}

// Whether the copy was as wrong before the plan, in the same way.
bool is_old_drift(const Trial& trial, const Items& before, const ItemId& item, const Judgement& judgement) {
  return std::ranges::any_of(judge(*trial.model, *judgement.rule, record_of(before, trial.origin_of(item)), before),
                             [&](const Judgement& old) {
                               return old.copy == judgement.copy && old.kind == judgement.kind &&
                                      old.reference == judgement.reference && old.wanted == judgement.wanted;
                             });
}

// Step 2: whatever an old index entry shows, a holder that the index lists is staged if it needs the change.
bool could_be_seen(const Trial& trial, const ItemId& item, const Judgement& judgement) {
  if (saw_everything(trial)) return true;
  const RuleModel& rule = *judgement.rule;
  if (trial.statements.empty() || rule.searches() || is_copy(rule.holder_key) || is_copy(judgement.copy->input))
    return false;
  const std::string path = reference_path(rule, judgement.path);
  return !trial.timeline->ever(trial.unindexed_at_planning, item,
                               [&](const Record& record) { return get(record, path) != judgement.reference; });
}

void check_nothing_is_missed(const Trial& trial, const Items& before, const Items& planned) {
  for (const auto& [item, record] : planned) {
    for (const Judgement& judgement : judge(*trial.model, item, planned)) {
      if (judgement.kind == Judgement::Kind::right || !could_be_seen(trial, item, judgement)) continue;
      if (!trial.statements.empty() && is_old_drift(trial, before, item, judgement)) continue;
      if (!lists_as_blocked(trial, item, *record, judgement)) {
        throw Broken("{}: after the plan, on {}, {}, and the plan does not say so",
                     judgement.kind == Judgement::Kind::invalid ? "promise 5" : "plan", item, judgement);
      }
      if (judgement.needs_repair() && !resembles_a_slip(*trial.model, before) &&
          !resembles_a_slip(*trial.model, planned))
        throw Broken("plan: on {}, {}, and its repair is blocked for no reason", item, judgement);
    }
  }
}

void check_copies_are_right(const Trial& trial, const Items& planned) {
  for (const auto& [item, changes] : trial.staged) {
    for (const Staged& change : changes) {
      if (change.rule == nullptr || !change.may_be_written()) continue;
      const auto judgement =
          judge_copy(*trial.model, record_of(planned, trial.destination_of(item)), change.path, planned);
      if (!judgement || !change.rule->repair)
        throw Broken("plan: #{} writes a copy that is to be left alone", change.id);
      if (judgement->kind != Judgement::Kind::right) {
        throw Broken("{}: after #{} is written, {}", judgement->kind == Judgement::Kind::invalid ? "promise 5" : "plan",
                     change.id, *judgement);
      }
    }
  }
}

// A statement, or its query, cannot tell whether such an item is one of its own.
bool meets_an_unreadable_item(const Trial& trial, const Items& items) {
  return std::ranges::any_of(items, [&](const auto& entry) {
    return is_unreadable(*trial.model, entry.first.entity, *entry.second) &&
           std::ranges::any_of(trial.statements, [&](const StatementModel& statement) {
             const bool reads_all =
                 statement.feed != StatementModel::Feed::none && statement.entity == entry.first.entity;
             return reads_all || statement.run(entry.first, *entry.second).has_value();
           });
  });
}

}  // namespace

Items as_planned(const Trial& trial, const Items& before) {
  Items items = planned_in_place(trial, before);
  for (const auto& [item, changes] : trial.staged) {
    if (auto moved = items.extract(item)) items[trial.destination_of(item)] = moved.mapped();
  }
  return items;
}

void check_refusal(const Trial& trial, const Items& before, const std::string& refusal) {
  const Model& model = *trial.model;
  if (trial.statements.empty()) {
    if (resembles_a_slip(model, before) || resembles_a_slip(model, with_right_copies(model, before))) return;
  } else {
    std::optional<Items> items = before;
    if (meets_an_unreadable_item(trial, before)) return;
    for (const StatementModel& statement : trial.statements) {
      items = run_statements({statement}, std::move(*items));
      if (!items || meets_an_unreadable_item(trial, *items)) return;
    }
  }
  if (saw_everything(trial)) throw Broken("{}: refused: {}", model.faulty_data ? "promise 5" : "plan", refusal);
}

void check_plan(const Trial& trial, const Items& before) {
  const Items planned = as_planned(trial, before);
  check_edits(trial, before);
  if (trial.planning_began == trial.planning_ended) check_nothing_is_missed(trial, before, planned);
  if (saw_everything(trial)) check_copies_are_right(trial, planned);
}

void check_rejection(const Trial& trial, std::span<const std::int64_t> chosen) {
  for (const auto& [item, changes] : trial.staged) {
    bool some_rejected = false;
    bool some_kept = false;
    for (const Staged& change : changes) {
      if (change.status == Status::pending && std::ranges::contains(chosen, change.id))
        throw Broken("reject: #{} is still pending", change.id);
      if (change.rule == nullptr) (change.status == Status::rejected ? some_rejected : some_kept) = true;
    }
    const auto concerns_it = [&](const StatementModel& statement) { return statement.entity == item.entity; };
    if (some_rejected && some_kept && std::ranges::count_if(trial.statements, concerns_it) == 1)
      throw Broken("promise 4: half of the edit of {} is rejected", item);
  }
}

}  // namespace prejoin::sim
