#include "support/simulation/move_ledger.h"

#include <algorithm>
#include <utility>

namespace prejoin::sim {

std::optional<Event> MoveLedger::fold_delete(const ItemId& origin, const Event& write) {
  const std::optional<Event> put = std::exchange(put_, {});
  if (!put) throw Broken("promise 4: {} is deleted, and not put under its other key", write.item);
  if (put->item != write.item) return Event{origin, write.before, put->after, true, write.time, write.transaction};
  if (*write.before != *put->after)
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

void MoveLedger::check_states() {
  if (!put_) return;
  const ItemId origin = trial_->origin_of(put_->item);
  if (std::ranges::any_of(trial_->changes_to(origin), &Staged::is_in_doubt)) return;
  if (!trial_->application_wrote(trial_->planning_ended, origin))
    throw Broken("promise 4: {} is under two keys, and the plan does not say so", origin);
  put_.reset();
}

}  // namespace prejoin::sim
