#include "support/simulation/move_ledger.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace prejoin::sim {

// While a move is in doubt, the very item that it would put counts as ours.
std::optional<Event> MoveLedger::put_taken_for_ours(const ItemId& origin, const Event& deletion) const {
  if (std::ranges::none_of(trial_->changes_to(origin), &Staged::is_in_doubt)) return std::nullopt;
  for (const Event& event : trial_->timeline->since(trial_->planning_ended) | std::views::reverse) {
    if (event.item != deletion.item && trial_->origin_of(event.item) == origin && event.before->empty()) return event;
  }
  return std::nullopt;
}

// DynamoDB has no condition for "and no other attribute", so a move cannot see one that was added during the run.
Record MoveLedger::as_guarded(const ItemId& origin, const Event& deletion, const Record& put) const {
  Record record = *deletion.before;
  std::erase_if(record, [&](const auto& field) {
    return !put.contains(field.first) && !field.first.contains('[') &&
           std::ranges::none_of(
               trial_->changes_to(origin),
               [&](const Staged& change) { return change.may_be_written() && change.path == field.first; }) &&
           trial_->timeline->ever(trial_->run.began, deletion.item, [&](const Record& earlier) {
             return !earlier.empty() && !earlier.contains(field.first);
           });
  });
  return record;
}

std::optional<Event> MoveLedger::fold_delete(const ItemId& origin, const Event& write) {
  const std::optional<Event> put = std::exchange(put_, {}).or_else([&] { return put_taken_for_ours(origin, write); });
  if (!put) throw Broken("promise 4: {} is deleted, and not put under its other key", write.item);
  if (put->item != write.item) {
    const auto before = std::make_shared<const Record>(as_guarded(origin, write, *put->after));
    return Event{origin, before, put->after, true, write.time, write.transaction};
  }
  if (!std::ranges::includes(*write.before, *put->after))
    throw Broken("promise 2: the half-moved {} is taken back, with someone else's write", write.item);
  return std::nullopt;
}

std::vector<Event> MoveLedger::fold(std::span<const Event> writes) {
  std::vector<Event> folded;
  for (const Event& write : writes) {
    const ItemId origin = trial_->origin_of(write.item);
    if (trial_->destination_of(origin) == origin || (!write.before->empty() && !write.after->empty())) {
      folded.emplace_back(write).item = origin;
    } else if (write.before->empty()) {
      put_ = write;
    } else if (const std::optional<Event> move = fold_delete(origin, write)) {
      folded.push_back(*move);
    }
  }
  if (put_ && trial_->has_transactions) throw Broken("promise 4: {} is put outside a transaction", put_->item);
  return folded;
}

std::optional<ItemId> MoveLedger::overtaken() const {
  if (!put_) return std::nullopt;
  const ItemId origin = trial_->origin_of(put_->item);
  const bool was_freed = trial_->timeline->ever(
      trial_->run.began, put_->item == origin ? trial_->destination_of(origin) : origin, &Record::empty);
  return was_freed ? std::optional(origin) : std::nullopt;
}

void MoveLedger::check_states() {
  if (!put_) return;
  const ItemId origin = trial_->origin_of(put_->item);
  if (std::ranges::any_of(trial_->changes_to(origin), &Staged::is_in_doubt)) return;
  if (!trial_->application_wrote(trial_->planning_ended, origin))
    throw Broken("promise 4: {} is under two keys, and the plan does not say so", origin);
  put_.reset();
}

}  // namespace prejoin::sim
