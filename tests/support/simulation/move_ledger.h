#pragma once
#include <optional>
#include <span>
#include <vector>

#include "support/simulation/trial.h"

namespace prejoin::sim {

// A statement's move is a put and a delete. This holds them to being one, and gives the other ledgers a single write,
// of the item under its old key, that changes its id. The checks throw Broken.
class MoveLedger {
 public:
  explicit MoveLedger(const Trial& trial) : trial_(&trial) {}

  // One write, or those of one transaction.
  [[nodiscard]] std::vector<Event> fold(std::span<const Event> writes);
  // Once the trial has the states after a run.
  void check_states();
  // The item whose old key someone else has freed since our put, if there is one.
  [[nodiscard]] std::optional<ItemId> overtaken() const;

 private:
  [[nodiscard]] std::optional<Event> put_taken_for_ours(const ItemId& origin, const Event& deletion) const;
  [[nodiscard]] Record as_guarded(const ItemId& origin, const Event& deletion, const Record& put) const;
  [[nodiscard]] std::optional<Event> fold_delete(const ItemId& origin, const Event& write);

  const Trial* trial_;
  std::optional<Event> put_;  // while the item is under both keys
};

}  // namespace prejoin::sim
