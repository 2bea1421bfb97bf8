#include "support/shop/outcome.h"

#include <algorithm>

namespace prejoin::sim {
namespace {

// Nothing is to be written, and every holder has its one source.
bool is_spotless(const Model& model, const Items& items) {
  return std::ranges::all_of(model.rules, [&](RuleModel rule) {
    rule.orphans = RuleModel::Orphans::erase;
    std::set<std::string> offered;
    for (const auto& [item, record] : items) {
      if (item.entity != rule.source || rule.aggregates) continue;
      for (const auto& [reference, offer] : offers_of(rule, *record)) {
        if (!offered.insert(reference).second) return false;
      }
    }
    return needs_of(rule, items).empty();
  });
}

// `unique` deletes the marker that an edit gives up, whatever `orphans` says.
Items after_the_plan(const Trial& trial, const Items& before) {
  Model model = *trial.model;
  for (RuleModel& rule : model.rules) {
    if (rule.unique && !trial.statements.empty()) rule.orphans = RuleModel::Orphans::erase;
  }
  return with_needs_met(model, run_statements(trial.statements, before).value_or(before));
}

// The rules would go on to delete or trim what a statement has written. The plan refuses or reports that.
bool edits_an_orphan(const Trial& trial, const Items& before) {
  const Items edited = run_statements(trial.statements, before).value_or(before);
  const Items planned = after_the_plan(trial, before);
  return std::ranges::any_of(differing_items(before, edited), [&](const ItemId& item) {
    return facts_of(record_of(edited, item)) != facts_of(record_of(planned, item));
  });
}

Items without_versions(Items items) {
  for (const auto& [item, stored] : Items(items)) {
    Record record = *stored;
    record.erase(version_path);
    set_record(items, item, std::move(record));
  }
  return items;
}

std::set<std::string> references_behind(const Need& need, const Items& items) {
  if (need.kind == Need::Kind::create) return references_of(*need.rule, need.after);
  std::set<std::string> references = references_of(*need.rule, record_of(items, need.item));
  for (const std::string& kept : need.rule->each ? references_of(*need.rule, need.after) : std::set<std::string>())
    references.erase(kept);
  return references;
}

bool was_drift_before(const Trial& trial, const RuleModel& rule, const std::string& reference) {
  return trial.timeline->ever(trial.unindexed_at_planning, trial.planning_ended, [&](const Items& items) {
    return std::ranges::any_of(needs_of(rule, items),
                               [&](const Need& old) { return references_behind(old, items).contains(reference); });
  });
}

}  // namespace

void check_unique(const Trial& trial, std::span<const Event> writes) {
  const auto rule = std::ranges::find_if(trial.model->rules, &RuleModel::unique);
  if (rule == trial.model->rules.end()) return;
  const Items& items = trial.timeline->items();
  const auto is_written_by_us = [&](const ItemId& marker, bool put, std::span<const Event> among) {
    return std::ranges::any_of(among, [&](const Event& event) {
      return event.ours && event.item == marker && (put ? event.before : event.after)->empty();
    });
  };
  for (const Event& write : writes) {
    if (write.item.entity != users) continue;
    for (const std::string& handle : changed_offers(*rule, *write.before, *write.after)) {
      const ItemId marker{markers, text_scalar(handle)};
      const bool takes = offers_of(*rule, *write.after).contains(handle);
      // Otherwise it passes from one user to another, or had no marker.
      const bool staged = std::ranges::any_of(trial.changes_to(marker), [&](const Staged& change) {
        return change.path.empty() && change.status != Status::blocked &&
               (takes != trial.run.undoes ? change.found : change.expected).empty();
      });
      if (staged && (trial.has_transactions
                         ? !is_written_by_us(marker, takes, writes)
                         : takes && !is_written_by_us(marker, true, trial.timeline->since(0)) &&
                               (!trial.run.undoes || is_written_by_us(marker, false, trial.timeline->since(0)))))
        throw Broken("unique: {} is written without {}", write.item, marker);
      const auto is_held = [&](const Items& then) { return has_source(*rule, handle, then); };
      if (takes && !staged && !trial.run.undoes &&
          !trial.timeline->ever(trial.unindexed_at_planning, trial.planning_ended, is_held))
        throw Broken("unique: {} takes {}, which the plan does not create{}", write.item, marker,
                     items.contains(marker) ? ", and which exists" : "");
    }
  }
}

void check_exit_status(const Trial& trial, Moment first_write) {
  if (trial.run.end != Run::End::complete || trial.statements.empty() || trial.count(Status::rejected) > 0) return;
  const Timeline& timeline = *trial.timeline;
  double began_at = trial.run.began_at;
  for (const Event& event : timeline.since(trial.run.began)) began_at = event.ours ? event.time : began_at;
  for (const RuleModel& rule : trial.model->rules) {
    // The closing check answers for nothing that the application wrote after it may have begun.
    if (std::ranges::any_of(timeline.since(timeline.moment_at(began_at - trial.index_lag)), [&](const Event& event) {
          return !event.ours && (event.item.entity == rule.holder || event.item.entity == rule.source);
        }))
      continue;
    std::set<std::string> disturbed;
    for (const Event& event : timeline.since(first_write)) {
      // The application answers for a source once it has deleted it.
      if (event.ours && event.item.entity == rule.source &&
          (event.after->empty() || timeline.items().contains(event.item)))
        disturbed.merge(changed_offers(rule, *event.before, *event.after));
    }
    for (const Need& need : needs_of(rule, timeline.items())) {
      for (const std::string& reference : references_behind(need, timeline.items())) {
        if (disturbed.contains(reference) && !was_drift_before(trial, rule, reference))
          throw Broken("promise 1: {} exits 0, and {}", trial.run.undoes ? "undo" : "apply", need);
      }
    }
  }
}

void check_all_is_done(const Trial& trial, const Items& before) {
  const Model& model = *trial.model;
  const Items planned = after_the_plan(trial, before);
  if (trial.statements.empty()
          ? !trial.run.undoes && (lacks_a_source_entity(model, before) || lacks_a_source_entity(model, planned))
          : !is_spotless(model, before) || edits_an_orphan(trial, before))
    return;
  if (trial.count(Status::rejected) > 0 && !trial.run.undoes) return;
  const Items wanted = without_versions(trial.run.undoes ? before : planned);
  const Items items = without_versions(trial.timeline->items());
  for (const ItemId& item : differing_items(items, wanted)) {
    throw Broken("undisturbed: after {}, {} is {}, not {}", trial.run.undoes ? "undo" : "apply", item,
                 describe(record_of(items, item)), describe(record_of(wanted, item)));
  }
  if (trial.run.end != Run::End::complete && (trial.run.undoes || trial.count(Status::blocked) == 0) &&
      trial.count(Status::rejected) == 0)
    throw Broken("undisturbed: {} is not complete", trial.run.undoes ? "undo" : "apply");
}

void check_shop_refusal(const Trial& trial, const Items& before, const std::string& refusal) {
  const Model& model = *trial.model;
  if (trial.statements.empty()) {
    // Rules that pair nothing, once the earlier links of their chain are settled, could be misspelt.
    Items items = before;
    for (const RuleModel& rule : model.rules) {
      const auto is_paired = [&](const auto& holder) {
        return holder.first.entity == rule.holder &&
               std::ranges::any_of(references_of(rule, *holder.second),
                                   [&](const std::string& reference) { return has_source(rule, reference, items); });
      };
      if (std::ranges::none_of(items, is_paired)) return;
      items = with_needs_met({.rules = {rule}}, items);
    }
  } else {
    // A handle may be taken.
    if (!is_spotless(model, before) || !is_spotless(model, after_the_plan(trial, before)) ||
        edits_an_orphan(trial, before))
      return;
  }
  throw Broken("plan: refused: {}", refusal);
}

}  // namespace prejoin::sim
