#pragma once
#include <map>
#include <span>

#include "support/shop/needs.h"
#include "support/shop/shopkeeper.h"
#include "support/simulation/trial.h"

namespace prejoin::sim {

// Holds each item that prejoin creates, deletes, moves or trims to the safety points for whole items. For watch, the
// trial has no plan, and its run is the watchers' whole life. The checks throw Broken.
class ItemLedger {
 public:
  ItemLedger(const Trial& trial, const Shopkeeper& shopkeeper, Seconds settle)
      : trial_(&trial), shopkeeper_(&shopkeeper), settle_(settle) {}

  // After a lost reply or a crash, the application's deletion of an item can pass for ours.
  void note_doubt() { doubted_ = true; }
  // A later one in the same run may be a search's, on which no guard rests.
  void note_read(const ItemId& item) {
    if (Moment& read = first_read_[item]; read < trial_->run.began) read = trial_->timeline->now();
  }
  // One write, or those of one transaction. Returns what each was, for the tally.
  std::vector<std::string> check_writes(std::span<const Event> writes);
  // Step 4, once it has had its chance: a write whose grounds were gone by then is taken back.
  void check_taken_back() const;
  // Nothing is owed any more for the writes so far, though another worker may yet take its own back.
  void waive_taking_back() { owed_after_ = trial_->timeline->now(); }
  // A watcher has failed. Without transactions, the put of a move may now stay, and the old item go as a duplicate.
  void note_cut_moves() {
    for (auto& [old, move] : moves_) move.cut = true;
  }

 private:
  struct Reversible {
    Event write;
    Need need;
    Moment after;
  };
  struct Move {
    ItemId to;
    Record put;
    Moment after;
    bool cut = false;
  };

  std::string check_write(const Event& write, std::span<const Event> together);
  std::string check_creation(const Event& write, std::span<const Event> together);
  std::string check_deletion(const Event& write);
  std::string check_change(const Event& write);
  bool check_move_in(const Event& write, std::span<const Event> together);
  void check_nothing_is_lost(const Event& deletion, const Record& kept) const;
  void check_grounds(const Event& write, const Need& need);

  // The need that the write meets, if the holder as the write found it had one at some moment in between.
  [[nodiscard]] std::optional<Need> need_met_by(const Event& write, Need::Kind kind, Moment since, Moment until) const;
  // A Query or Scan is no snapshot, and an index lags.
  [[nodiscard]] bool search_was_disturbed(const RuleModel& rule, const Record& holder, double since) const;
  [[nodiscard]] const Event* previous_write(const Event& write) const;
  [[nodiscard]] const Event* last_write_that_a_guard_sees(const Event& deletion) const;
  [[nodiscard]] bool restores(const Event& write) const;

  const Trial* trial_;
  const Shopkeeper* shopkeeper_;
  Seconds settle_;
  bool doubted_ = false;
  Moment owed_after_ = 0;
  std::map<ItemId, Move> moves_;  // by the old key, from the put until the delete
  std::map<ItemId, Moment> first_read_;
  std::map<ItemId, Record> deleted_as_read_;
  std::map<ItemId, Reversible> reversible_;
};

}  // namespace prejoin::sim
