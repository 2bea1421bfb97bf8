#pragma once
#include <map>
#include <set>
#include <span>

#include "support/simulation/judge.h"
#include "support/simulation/trial.h"

namespace prejoin::sim {

// An update advances the version by one, if the entity has `touch`. Throws Broken.
void check_touch(const Model& model, const Event& write);

// Knows which values are prejoin's, and checks each value that it writes or replaces: that it was reviewed or is right
// (steps 1, 3 and 4, and promise 5), and that nobody else's is lost (promise 2). The checks throw Broken.
class ValueLedger {
 public:
  explicit ValueLedger(const Trial& trial) : trial_(&trial) {}

  void reply_was_lost(const ItemId& item) { doubted_.insert(item); }
  void item_was_read(const ItemId& item) { last_read_[item] = trial_->timeline->now(); }
  void check_write(const Event& write);
  // Once the trial has the states after a run.
  void check_states();

 private:
  struct Written {
    std::set<Scalar> values;
    std::set<Scalar> references;  // that the holder had at those writes
    ItemId key;                   // that it had after the last
    Moment last = 0;
    double last_time = 0;
    bool by_undo = false;
  };

  [[nodiscard]] bool is_reviewed(const ItemId& item, const std::string& path, const Scalar& value,
                                 Record Staged::* side) const;
  [[nodiscard]] bool is_ours(const Event& write, const std::string& path) const;
  [[nodiscard]] bool was_right(const Record& holder, const std::string& path, Moment since, double since_time) const;
  [[nodiscard]] bool slipped_past_the_guard(const Event& write, const std::string& path) const;
  void check_replaced(const Event& write, const std::string& path) const;
  void check_applied_copy(const Event& write, const std::string& path) const;
  void check_undone_copy(const Event& write, const std::string& path) const;
  void check_followed(const ItemId& item, const Staged& change) const;

  const Trial* trial_;
  std::map<std::pair<ItemId, std::string>, Written> written_;
  std::set<ItemId> doubted_;
  std::map<ItemId, Moment> last_read_;
};

}  // namespace prejoin::sim
