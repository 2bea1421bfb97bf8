#include <algorithm>
#include <utility>

#include "repair/inspect.h"
#include "repair/plan_batch.h"
#include "rules/blocked.h"
#include "rules/touch.h"

namespace prejoin {
namespace {

// A copy inside what an edit wrote, such as one on an item that it added, is taken back with it. Null if there is none.
const Entry* edit_around(const PlannedWrite& write, const Entry& entry) {
  const auto outer = std::ranges::find_if(write.entries, [&](const Entry& each) {
    return each.mutation.is_edit() && each.mutation.path.overlaps(entry.mutation.path);
  });
  return entry.mutation.is_edit() || outer == write.entries.end() ? nullptr : &*outer;
}

void set_nested_apart(PlannedWrite& write) {
  if (write.first_edit() == nullptr) return;
  for (std::vector<Entry>* entries : {&write.others, &write.entries}) {
    const auto is_nested = [&](const Entry& entry) {
      return entry.state != State::already_right && edit_around(write, entry) != nullptr;
    };
    std::vector<Entry> rest;
    for (const Entry& entry : *entries) (is_nested(entry) ? write.nested : rest).push_back(entry);
    *entries = std::move(rest);
  }
}

// What a rule has done to an item as a whole is taken back as an edit is: all of it or none, and as it was.
void treat_reshaping_as_edits(PlannedWrite& write, const KeySchema& key) {
  for (std::vector<Entry>* entries : {&write.entries, &write.others}) {
    for (Entry& entry : *entries) {
      if (entry.mutation.reshapes(key) && edit_around(write, entry) == nullptr)
        entry.made_by = std::exchange(entry.mutation.rule, nullptr);
    }
  }
}

// What the copy was written for: the holder's reference or, in a list that may have shifted, all that was read.
std::vector<Path> identifying_paths(const Mutation& repair) {
  std::vector<Path> paths = paths_read(repair);
  std::erase_if(paths, [&](const Path& path) {
    bool identifies = !repair.element.empty();
    for (const Join& join : repair.rule->joins)
      join.holder.walk([&](const Expr& node) { identifies |= node.path == path; });
    return !identifies || path.has_wildcard();
  });
  return paths;
}

// Of the values of ours that may be there, the one that is, or else the latest.
const Value& value_left(const Entry& entry, const Candidate& holder) {
  if (entry.sent.empty()) return entry.mutation.expected;
  const ValueView stored = value_at(holder.item, entry.mutation.path);
  if (holder.consistent && entry.state != State::applied && !entry.mutation.is_edit() &&
      stored == entry.mutation.found.view())
    return entry.mutation.found;
  const auto there = std::ranges::find(entry.sent, stored, &Value::view);
  return holder.consistent && there != entry.sent.end() ? *there : entry.sent.back();
}

// Whether what `touch` has made of the item bears on an edit of it.
bool edit_meets_touch(const PlannedWrite& write, const std::vector<Path>& touched) {
  return std::ranges::any_of(touched, [&](const Path& touch) {
    const auto meets = [&](const Path& path) { return path.overlaps(touch); };
    return std::ranges::any_of(write.entries, [&](const Entry& entry) {
      return entry.mutation.is_edit() &&
             (meets(entry.mutation.path) || std::ranges::any_of(entry.mutation.reads, meets));
    });
  });
}

// The reviewed part of the item, as the plan's writes left it.
Item as_left(const PlannedWrite& write, const ItemTask& task) {
  std::vector<const Entry*> entries;
  for (const std::vector<Entry>* some : {&write.entries, &write.nested, &write.others}) {
    for (const Entry& entry : *some) entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, &Entry::id);
  Item item = write.reviewed;
  const auto set = [&](const Path& path, ValueView value) {
    if (Item next = with_value_at(item, path, value); next || path.empty()) item = std::move(next);
  };
  for (const Entry* entry : entries) set(entry->mutation.path, value_left(*entry, task.holder));
  if (!item || !task.holder.consistent || !task.holder.item) return item;
  // The journal has what `touch` came to only inside an edit's own value, and only until a copy is written.
  const bool copies = std::ranges::any_of(entries, [](const Entry* entry) { return !entry->mutation.is_edit(); });
  for (const Path& touch : touched_paths(*task.table, write.key)) {
    const auto covers = [&](const Entry* entry) {
      return entry->mutation.is_edit() && entry->mutation.path.overlaps(touch);
    };
    if (copies || std::ranges::none_of(entries, covers)) set(touch, value_at(task.holder.item, touch));
  }
  return item;
}

// Writes the inverse of each change. After a plan of edits, a copy whose source has moved on gets the value that is
// right now in place of the old one.
class UndoBatch : public PlanBatch {
 public:
  UndoBatch(PlanRun& run, PlanRun::Writes writes) : PlanBatch(run, std::move(writes)) {
    for (const Rule& rule : run.data.rules().rules())
      searched_.set(rule, rule.source != nullptr && join_route(run.data, rule, Side::source).kind == Route::Kind::scan);
    std::vector<WriteGroup> unsure;
    for (ItemTask& task : tasks_) {
      PlannedWrite& write = write_of(task);
      const KeySchema& key = task.table->schema->key;
      treat_reshaping_as_edits(write, key);
      set_nested_apart(write);
      if (has_moved(write, key)) task.holder.key = key.key_of(as_left(write, task));
      if (task.holder.key != write.key || needs_reading(task, write)) unsure.push_back({.items = {&task, 1}});
    }
    read_items(run.store, unsure, run.job);
    for (ItemTask& task : tasks_) prepare(task, write_of(task));
  }

  Consent consent(const ItemTask& task, const Finding& finding) override {
    const bool restored = task.written_at(finding.path) != nullptr;
    const auto restores = [&](const Mutation& mutation) {
      return mutation.rule == finding.rule && mutation.path == finding.path;
    };
    if (restored ? !task.wrote(finding) : std::ranges::none_of(task.proposed, restores)) return Consent::no;
    if (!run_->plan.info().knows_prior_drift) {
      // The old value may have been stale all along, so the only other choice is to leave ours.
      return !restored && value_at(task.holder.item, finding.path) == finding.expected.view() ? Consent::yes
                                                                                              : Consent::no;
    }
    const std::scoped_lock lock(run_->mutex);
    if (run_->journal.was_prior_drift(task.table->schema->alias, task.holder.key, finding)) return Consent::no;
    return finding.rule->aggregates ? Consent::after_recount : Consent::yes;
  }

 private:
  static bool has_moved(const PlannedWrite& write, const KeySchema& key) {
    const auto moves = [&](const Entry& entry) { return entry.mutation.moves(key); };
    return std::ranges::any_of(write.entries, moves) || std::ranges::any_of(write.others, moves) ||
           std::ranges::any_of(write.nested, moves);
  }

  static bool needs_reading(const ItemTask& task, const PlannedWrite& write) {
    for (const std::vector<Entry>* some : {&write.entries, &write.nested, &write.others}) {
      for (const Entry& entry : *some) {
        if (entry.state != State::applied || entry.mutation.path.empty() || entry.sent.size() > 1) return true;
      }
    }
    return write.first_edit() != nullptr && edit_meets_touch(write, touched_paths(*task.table, write.key));
  }

  void prepare(ItemTask& task, const PlannedWrite& write) {
    task.reviewed = as_left(write, task);
    if (!task.holder.consistent) task.holder.item = task.reviewed;
    for (const Entry& entry : write.entries) {
      Mutation inverse = entry.mutation;
      inverse.expected = entry.mutation.found;
      inverse.found = inverse.is_edit() ? Value(value_at(task.reviewed, inverse.path)) : value_left(entry, task.holder);
      inverse.restores = true;
      // The old value is there, and may never have been ours to replace.
      if (!inverse.is_edit() && entry.state != State::applied && inverse.found == inverse.expected) continue;
      if (!inverse.is_edit()) {
        inverse.reads = identifying_paths(entry.mutation);
        if (had_several_sources(task, inverse)) inverse.source = {};
        if (run_->plan.info().knows_prior_drift || run_->an_edit_stands) rules_.add(*inverse.rule);
      }
      if (is_judged_again(entry)) {
        rules_.add(*entry.made_by);
        if (inverse.deletes()) task.wanted = {entry.made_by, inverse.ref};
      }
      if (entry.state == State::undoing) task.in_doubt.push_back(inverse);
      if (inverse.is_edit() || why_blocked(task, inverse).empty()) task.given.push_back(std::move(inverse));
    }
    // It may be back under its old key.
    if (!task.in_doubt.empty() && task.holder.key != write.key) task.forget_item();
  }

  // Then undo may bring the others back, and reading only the one that the plan knew would miss them.
  [[nodiscard]] bool had_several_sources(const ItemTask& task, const Mutation& copy) const {
    if (!copy.source || !searched_.has(*copy.rule)) return false;
    const std::scoped_lock lock(run_->mutex);
    return run_->journal.was_prior_drift(
        task.table->schema->alias, task.holder.key,
        {.rule = copy.rule, .kind = Kind::ambiguous, .path = copy.element, .ref = copy.ref});
  }

  // What followed from an edit is taken back only if the rule no longer asks for it.
  [[nodiscard]] bool is_judged_again(const Entry& entry) const {
    return entry.made_by != nullptr && entry.mutation.statement == 0 && run_->plan.info().knows_prior_drift;
  }

  [[nodiscard]] std::string why_blocked(const ItemTask& task, const Mutation& inverse) const {
    return why_expiring(*task.table->schema, inverse.path, inverse.expected, run_->job.clock().now());
  }

  std::string objection(const ItemTask& task) override {
    for (const Mutation& inverse : task.proposed) {
      if (std::string why = why_blocked(task, inverse); !why.empty()) return why;
    }
    const PlannedWrite& write = write_of(task);
    for (const Finding& finding : task.left) {
      const auto made_it = [&](const Entry& entry) { return entry.made_by == finding.rule && is_judged_again(entry); };
      if (!finding.reshapes(task.table->schema->key) || std::ranges::none_of(write.entries, made_it)) continue;
      const std::scoped_lock lock(run_->mutex);
      if (!run_->journal.was_prior_drift(write.table, write.key, finding))
        return "rule " + finding.rule->name + " still asks for it";
    }
    return "";
  }

  void mark_sending(PlannedWrite& write, const Mutation& mutation) override {
    Entry& entry = *write.entry_at(mutation.path);
    entry.state = State::undoing;
    if (mutation.is_edit()) {
      entry.sent = {mutation.found};
      for (Entry& nested : write.nested) nested.state = State::undoing;
    } else if (mutation.expected != entry.mutation.found) {
      std::erase(entry.sent, mutation.expected);
      entry.sent.push_back(mutation.expected);
    }
  }

  void conclude(PlannedWrite& write, const ItemTask& task) override {
    for (Entry& entry : write.entries) {
      const Mutation* ours = task.written_at(entry.mutation.path);
      if (entry.mutation.is_edit() && (ours != nullptr || task.finished)) {
        conclude_edit(entry, task);
      } else if (task.finished) {
        conclude_copy(entry, ours, task);
      } else if (entry.state == State::undoing && entry.mutation.is_edit() &&
                 std::ranges::none_of(task.in_doubt, &Mutation::is_edit)) {
        entry.state = State::applied;
      }
    }
    for (Entry& entry : write.nested) {
      const Entry& outer = *edit_around(write, entry);
      if (outer.state == State::undone) entry.sent.clear();
      entry.state = outer.state;
      entry.note = outer.note;
    }
  }

  static const Mutation* inverse_of(const Entry& entry, const ItemTask& task) {
    const auto inverse = std::ranges::find(task.given, entry.mutation.path, &Mutation::path);
    return inverse == task.given.end() ? nullptr : &*inverse;
  }

  static void keep(Entry& entry, const std::string& why) {
    entry.state = State::applied;
    entry.note = "not undone: " + why;
  }

  static void conclude_edit(Entry& entry, const ItemTask& task) {
    if (task.edits == ItemTask::Edits::unknown) {
      entry.state = State::unknown;
      entry.note = "in undo, " + task.obstacle;
    } else if (task.edits == ItemTask::Edits::unwritten && !task.obstacle.empty()) {
      const std::string why = task.why_outdated(*inverse_of(entry, task));
      keep(entry, why.empty() ? task.obstacle : why);
    } else {
      entry.clear(State::undone);
    }
  }

  void conclude_copy(Entry& entry, const Mutation* ours, const ItemTask& task) const {
    const Mutation* inverse = inverse_of(entry, task);
    const bool is_old =
        ours != nullptr ? ours->expected == entry.mutation.found : entry.mutation.is_unwritten_on(task.holder.item);
    // A value that this undo sent in vain may be there all the same, as someone else's.
    if (ours == nullptr && inverse != nullptr) entry.sent = {inverse->found};
    if (task.edits == ItemTask::Edits::unknown) {
      keep(entry, task.obstacle);
    } else if (is_old) {
      entry.clear(State::undone);
    } else if (inverse == nullptr) {
      keep(entry, why_blocked(task, {.path = entry.mutation.path, .expected = entry.mutation.found}));
    } else if (const std::string why = task.why_outdated(*inverse);
               ours == nullptr && (!why.empty() || !task.obstacle.empty())) {
      keep(entry, why.empty() ? task.obstacle : why);
    } else if (run_->an_edit_stands) {
      entry.sent = {ours != nullptr ? ours->expected : inverse->found};
      keep(entry, "it is right, since an edit could not be undone");
    } else {
      entry.clear(State::undone, "its source has changed since, so it holds " +
                                     brief(ours != nullptr ? ours->expected : inverse->found));
      ++run_->result.followed;
    }
  }

  RuleSet searched_;  // the rules whose sources take a Scan to find
};

}  // namespace

std::unique_ptr<PlanBatch> batch_to_undo(PlanRun& run, PlanRun::Writes writes) {
  return std::make_unique<UndoBatch>(run, std::move(writes));
}

}  // namespace prejoin
