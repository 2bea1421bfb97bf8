#pragma once
#include "support/simulation/closing_check.h"
#include "support/simulation/edit_ledger.h"
#include "support/simulation/move_ledger.h"
#include "support/simulation/value_ledger.h"

namespace prejoin::sim {

// Follows one plan through its runs, and throws Broken at the first write or word that breaks a promise.
class Oracle {
 public:
  explicit Oracle(const Trial& trial) : trial_(&trial), moves_(trial), edits_(trial), values_(trial), closing_(trial) {}

  void reply_was_lost(const ItemId& item);
  void item_was_read(const ItemId& item) { values_.item_was_read(trial_->origin_of(item)); }
  // One write, or those of one transaction.
  void check_writes(std::span<const Event> writes);
  // Once the trial has the states after a run.
  void check_run();
  // After a run that went to the end, where the application has not written since before the planning: all the work
  // is done. `before` is the tables as they were then.
  void check_undisturbed_run(const Items& before) const;
  void check_retry(const StagedItems& retry) const { edits_.check_retry(retry); }

 private:
  const Trial* trial_;
  MoveLedger moves_;
  EditLedger edits_;
  ValueLedger values_;
  ClosingCheck closing_;
  std::set<ItemId> written_in_this_run_;
  bool wrote_anew_ = false;  // in this run, an item that no earlier one had left in doubt
};

}  // namespace prejoin::sim
