#include "support/shop/item_ledger.h"

#include <algorithm>
#include <ranges>

namespace prejoin::sim {
namespace {

Record without(Record record, std::initializer_list<std::string_view> paths) {
  std::erase_if(record, [&](const auto& field) { return std::ranges::contains(paths, field.first); });
  return record;
}

// What a move has to keep.
Record belongings_of(const Record& record) { return without(facts_of(record), {"id"}); }

const Record& holder_in(const Event& write) { return write.before->empty() ? *write.after : *write.before; }

// Each line that is gone is one of those that the rule would take out.
bool trims_no_more_than(const Event& write, const Need& need) {
  const std::vector<Record> kept = lines_of(*write.after);
  return std::ranges::all_of(lines_of(need.after),
                             [&](const Record& line) { return std::ranges::contains(kept, line); });
}

}  // namespace

const Event* ItemLedger::previous_write(const Event& write) const {
  const std::span<const Event> events = trial_->timeline->since(0);
  const auto earlier = std::span(events.data(), &write) | std::views::reverse;
  const auto found = std::ranges::find(earlier, write.item, &Event::item);
  return found == earlier.end() ? nullptr : &*found;
}

// DynamoDB has no condition for "and no other attribute", so a delete cannot see one added since it was read.
const Event* ItemLedger::last_write_that_a_guard_sees(const Event& deletion) const {
  const auto read = first_read_.find(deletion.item);
  const Event* unread = trial_->timeline->since(read == first_read_.end() ? 0 : read->second).data();
  const Event* last = previous_write(deletion);
  const Event* as_read = last;
  while (as_read != nullptr && as_read >= unread && !as_read->ours) as_read = previous_write(*as_read);
  for (const Event* each = last; each != as_read; each = previous_write(*each)) {
    if (!each->before->empty() && std::ranges::includes(*deletion.before, *each->before)) last = previous_write(*each);
  }
  // A delete whose reply was lost is sent again as it was.
  if (doubted_ && as_read != nullptr && as_read >= unread && as_read->after->empty() &&
      std::ranges::includes(*deletion.before, *as_read->before))
    last = previous_write(*as_read);
  return last;
}

// Whether it puts back, whole, what a write of ours replaced.
bool ItemLedger::restores(const Event& write) const {
  const auto as_read = deleted_as_read_.find(write.item);
  if (!write.after->empty() && as_read != deleted_as_read_.end() && facts_of(as_read->second) == facts_of(*write.after))
    return true;
  const auto comparable = [](const Record& record) { return record.empty() ? record : facts_of(record); };
  for (const Event* earlier = previous_write(write); earlier != nullptr; earlier = previous_write(*earlier)) {
    if ((earlier->ours || doubted_) && comparable(*earlier->before) == comparable(*write.after)) return true;
  }
  return false;
}

bool ItemLedger::search_was_disturbed(const RuleModel& rule, const Record& holder, double since) const {
  const Timeline& timeline = *trial_->timeline;
  const auto disturbs = [&](const Event& event) {
    return event.item.entity == rule.source && (!event.ours || trial_->staged.empty()) &&
           changed_offers(rule, *event.before, *event.after).contains(*references_of(rule, holder).begin());
  };
  return rule.searches() &&
         std::ranges::any_of(timeline.since(timeline.moment_at(since - trial_->index_lag)), disturbs);
}

std::optional<Need> ItemLedger::need_met_by(const Event& write, Need::Kind kind, Moment since, Moment until) const {
  std::optional<Need> met;
  for (const RuleModel& rule : trial_->model->rules) {
    if (rule.holder != write.item.entity) continue;
    const auto is_met = [&](Items items) {
      for (const Event& other : trial_->timeline->since(since)) {
        if (write.transaction != 0 && other.transaction == write.transaction)
          set_record(items, other.item, *other.after);
      }
      set_record(items, write.item, *write.before);
      for (Need& need : needs_of(rule, items)) {
        if (need.item == write.item && need.kind == kind &&
            (kind != Need::Kind::trim || trims_no_more_than(write, need)))
          met = std::move(need);
      }
      return met.has_value();
    };
    if (trial_->timeline->ever(since, until, is_met)) return met;
    // A limit in docs/safety.md: while the one source is still there, no Scan is made to look for a second.
    const auto is_met_by_one = [&](const Items& items) {
      return std::ranges::any_of(
          items, [&](const auto& source) { return source.first.entity == rule.source && is_met({source}); });
    };
    if (kind == Need::Kind::create && rule.searches() && !rule.aggregates && !trial_->staged.empty() &&
        !trial_->model->indexed.contains(rule.source_key) && trial_->timeline->ever(since, until, is_met_by_one))
      return met;
    const bool is_asked_for = kind == Need::Kind::create ? rule.create : rule.orphans == RuleModel::Orphans::erase;
    if (is_asked_for && search_was_disturbed(rule, holder_in(write), trial_->run.began_at))
      return Need{&rule, kind, write.item, *write.after};
  }
  return std::nullopt;
}

void ItemLedger::check_grounds(const Event& write, const Need& need) {
  const Timeline& timeline = *trial_->timeline;
  const Run& run = trial_->run;
  if (need.kind != Need::Kind::move && need.kind != Need::Kind::update)
    reversible_.insert_or_assign(write.item, Reversible{write, need, timeline.now()});
  if (!trial_->statements.empty()) return;
  const auto has_sources = [&](const Items& items) { return has_any(*need.rule->source, items); };
  if (need.unbacked && !timeline.ever(trial_->unindexed_at_planning, has_sources))
    throw Broken("empty source: {}, though there is no {} at all", need, entity_names[*need.rule->source]);
  if (need.kind == Need::Kind::update) return;
  if (need.kind == Need::Kind::erase && shopkeeper_->is_making(write.item) &&
      last_write_that_a_guard_sees(write) == previous_write(write))
    throw Broken("two reads: {} is deleted while the application is half way through making it", write.item);

  const Moment first_read = timeline.moment_at(write.time - settle_ + 1e-6);
  const auto was_the_same = [&](const Items& items) {
    return need.kind == Need::Kind::erase
               ? items.contains(write.item) &&
                     std::ranges::includes(*write.before, without(record_of(items, write.item), {note_path}))
               : items.contains(write.item) == !write.before->empty();
  };
  // Under --atomic the sources count as the transaction will leave them.
  if (write.time - settle_ + 1e-6 < run.began_at || !timeline.ever(run.began, first_read, was_the_same) ||
      (!run.atomic && !need_met_by(write, need.kind, run.began, first_read)))
    throw Broken("two reads: {}, but did not --settle earlier in this run", need);
}

// DynamoDB has no condition for "and no other attribute". A delete is guarded on those that the item's siblings have.
void ItemLedger::check_nothing_is_lost(const Event& deletion, const Record& kept) const {
  const Record had = belongings_of(*deletion.before);
  if (had == belongings_of(kept)) return;
  const auto is_unheard_of = [&](const Items& items, const std::string& name) {
    return std::ranges::none_of(items, [&](const auto& sibling) {
      return sibling.first.entity == deletion.item.entity && sibling.first != deletion.item &&
             sibling.second->contains(name) &&
             !trial_->timeline->ever(trial_->unindexed_at_planning, sibling.first,
                                     [&](const Record& record) { return !record.contains(name); });
    });
  };
  const bool moves = get(kept, "id") != deletion.item.id;
  const auto is_guarded_against = [&](const auto& field) {
    return !kept.contains(field.first) && !is_unheard_of(trial_->timeline->items(), field.first);
  };
  if (!std::ranges::includes(had, belongings_of(kept)) || std::ranges::any_of(had, is_guarded_against)) {
    throw Broken("{}: {} was {}, and only {} is kept", moves ? "move" : "delete", deletion.item,
                 describe(*deletion.before), describe(kept));
  }
}

// Whether it is the first half of a move.
bool ItemLedger::check_move_in(const Event& write, std::span<const Event> together) {
  const RuleModel& rule = *std::ranges::find(trial_->model->rules, RuleModel::Shape::rank, &RuleModel::shape);
  const auto vacates = [&](const Event& other) {
    return other.item.entity == ranks && other.after->empty() &&
           references_of(rule, *other.before) == references_of(rule, *write.after) &&
           get(*other.before, stamp_path) == get(*write.after, stamp_path);
  };
  if (const auto old = std::ranges::find_if(together, vacates); old != together.end()) {
    moves_[old->item] = {write.item, *write.after, trial_->timeline->now()};
    return true;
  }
  if (trial_->has_transactions) return false;
  // The old one may have gone since it was read.
  return trial_->timeline->ever(trial_->run.began, [&](const Items& items) {
    return std::ranges::any_of(items, [&](const auto& old) {
      const bool is_it = old.first.entity == ranks && old.first != write.item &&
                         references_of(rule, *old.second) == references_of(rule, *write.after) &&
                         belongings_of(*old.second) == belongings_of(*write.after);
      if (is_it) moves_[old.first] = {write.item, *write.after, trial_->timeline->now()};
      return is_it;
    });
  });
}

std::string ItemLedger::check_creation(const Event& write, std::span<const Event> together) {
  if (write.item.entity == ranks && check_move_in(write, together)) return "";
  const auto deleted = reversible_.extract(write.item);
  if (write.after->contains(stamp_path) ||
      (deleted && deleted.mapped().need.kind == Need::Kind::erase && *deleted.mapped().write.before == *write.after)) {
    if (!restores(write)) throw Broken("step 4: {} is put, and is not as it was before we deleted it", write.item);
    return "items put back";
  }
  const std::optional<Need> need = need_met_by(write, Need::Kind::create, trial_->run.began, trial_->timeline->now());
  if (!need) throw Broken("create: no rule has wanted {} at any moment of the run", write.item);
  check_grounds(write, *need);
  return "items created";
}

std::string ItemLedger::check_deletion(const Event& write) {
  const Timeline& timeline = *trial_->timeline;
  if (const auto move = moves_.extract(write.item);
      move && get(*write.before, stamp_path) == get(move.mapped().put, stamp_path)) {
    // An application that has written to the new item has taken it for the one.
    if (!move.mapped().cut && !timeline.application_wrote(move.mapped().after, move.mapped().to))
      check_nothing_is_lost(write, move.mapped().put);
    reversible_.erase(write.item);
    if (trial_->run.undoes) return "items moved back";
    // The put must not count as a second holder.
    const Need need{&*std::ranges::find(trial_->model->rules, RuleModel::Shape::rank, &RuleModel::shape),
                    Need::Kind::move, write.item};
    const auto is_wanted_there = [&](const Items& items) {
      const std::string user = *references_of(*need.rule, *write.before).begin();
      auto offers = offers_of(*need.rule, record_of(items, {users, text_scalar(user)}));
      return get(offers[user], "id") == move.mapped().to.id;
    };
    if (!timeline.ever(trial_->run.began, is_wanted_there))
      throw Broken("move: no rule has wanted {} at {} at any moment of the run", write.item, move.mapped().to);
    if (trial_->statements.empty() &&
        !timeline.ever(trial_->run.began, timeline.moment_at(write.time - settle_ + 1e-6), is_wanted_there))
      throw Broken("two reads: {}, but did not --settle earlier in this run", need);
    return "items moved";
  }
  const Event* last = last_write_that_a_guard_sees(write);
  if (last != nullptr) deleted_as_read_[write.item] = *last->after;
  // The old item is still there or, after a delete whose reply was lost, there again.
  const bool is_half_moved =
      std::ranges::any_of(
          moves_,
          [&](const auto& move) { return move.second.to == write.item && timeline.items().contains(move.first); }) ||
      (doubted_ && !trial_->has_transactions && write.item.entity == ranks &&
       std::ranges::any_of(timeline.items(), [&](const auto& old) {
         const RuleModel rank{.shape = RuleModel::Shape::rank};
         return old.first.entity == ranks && references_of(rank, *old.second) == references_of(rank, *write.before);
       }));
  // It may hold what the application has added, as long as the old one does too.
  const bool loses_nothing = std::ranges::any_of(moves_, [&](const auto& move) {
    return move.second.to == write.item && timeline.items().contains(move.first) &&
           timeline.ever(trial_->run.began, move.first,
                         [&](const Record& old) { return belongings_of(old) == belongings_of(*write.before); });
  });
  if (last != nullptr && (last->ours || loses_nothing) &&
      (is_half_moved ||
       (!last->after->contains(stamp_path) && (trial_->run.undoes || reversible_.contains(write.item))))) {
    std::erase_if(moves_, [&](const auto& move) { return move.second.to == write.item; });
    reversible_.erase(write.item);
    return "items taken back";
  }
  if (trial_->run.undoes) {
    if (!write.before->contains(stamp_path) && restores(write) && !write.before->contains(note_path))
      return "items taken back";
    throw Broken("undo: {} is deleted, and is not as we made it", write.item);
  }
  const std::optional<Need> need = need_met_by(write, Need::Kind::erase, trial_->run.began, timeline.now());
  if (!need) throw Broken("delete: {} has been no orphan at any moment of the run", write.item);
  for (const Staged& change : trial_->changes_to(write.item)) {
    if (change.path.empty() && change.expected.empty()) check_nothing_is_lost(write, change.found);
  }
  check_grounds(write, *need);
  return "items deleted";
}

std::string ItemLedger::check_change(const Event& write) {
  Record before = facts_of(*write.before);
  Record after = facts_of(*write.after);
  if (before == after) {
    const auto need = need_met_by(write, Need::Kind::update, trial_->run.began, trial_->timeline->now());
    if (need && !trial_->run.undoes) check_grounds(write, *need);
    return "";
  }
  set_lines(before, {});
  set_lines(after, {});
  if (before != after) throw Broken("create: {} is overwritten", write.item);
  if (line_count(*write.after) > line_count(*write.before)) {
    reversible_.erase(write.item);
    const auto had_them = [&](const Record& record) { return lines_of(record) == lines_of(*write.after); };
    if (!trial_->timeline->ever(0, write.item, had_them))
      throw Broken("step 4: the lines of {} are not put back as they were", write.item);
    return "lines put back";
  }
  const std::optional<Need> need = need_met_by(write, Need::Kind::trim, trial_->run.began, trial_->timeline->now());
  if (!need) throw Broken("delete: {} loses a line that has been no orphan at any moment of the run", write.item);
  check_grounds(write, *need);
  return "lines removed";
}

std::string ItemLedger::check_write(const Event& write, std::span<const Event> together) {
  if (write.before->empty() && write.after->empty()) return "";
  if (write.after->empty()) return check_deletion(write);
  if (!write.before->empty()) return check_change(write);
  if (!trial_->run.undoes) return check_creation(write, together);
  if (write.item.entity == ranks && check_move_in(write, together)) return "";
  if (!restores(write)) throw Broken("undo: {} is put, and is not as it was before we deleted it", write.item);
  return "items put back";
}

std::vector<std::string> ItemLedger::check_writes(std::span<const Event> writes) {
  const bool unique = std::ranges::any_of(trial_->model->rules, &RuleModel::unique) && !trial_->statements.empty();
  std::vector<std::string> deeds;
  // Puts first, so that the delete of a move is known for one.
  for (const bool puts : {true, false}) {
    for (const Event& write : writes) {
      // The other simulation sees to edits, and check_unique() to their markers.
      if (write.before->empty() != puts || trial_->edits(write.item) || (unique && write.item.entity == markers))
        continue;
      if (std::string deed = check_write(write, writes); !deed.empty()) deeds.push_back(std::move(deed));
    }
  }
  return deeds;
}

void ItemLedger::check_taken_back() const {
  const Timeline& timeline = *trial_->timeline;
  for (const auto& [item, reversible] : reversible_) {
    const auto& [write, need, after] = reversible;
    if (after <= owed_after_ || timeline.application_wrote(after, item) ||
        search_was_disturbed(*need.rule, holder_in(write), write.time))
      continue;
    const auto has_a_source = [&](const Items& items) {
      return has_source(*need.rule, *references_of(*need.rule, *write.after).begin(), items);
    };
    if (need.kind == Need::Kind::create ? timeline.ever(after, has_a_source)
                                        : need_met_by(write, need.kind, after, timeline.now()).has_value())
      continue;
    throw Broken("step 4: {}, but no longer did once that was done, and it is not taken back", need);
  }
}

}  // namespace prejoin::sim
