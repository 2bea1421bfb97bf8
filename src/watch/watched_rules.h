#pragma once
#include <string>
#include <vector>

#include "access/dataset.h"

namespace prejoin {

// One flag for each rule, by Rule::index, as DecideOptions::enabled takes them. Empty for no rule.
using RuleMask = std::string;

void add_rules(RuleMask& into, const RuleMask& more);

// What is known, before any record arrives, of the rules that write. The dataset must outlive it.
class WatchedRules {
 public:
  WatchedRules(const Dataset& data, Seconds settle);

  // Rules that only report are left to `audit`.
  [[nodiscard]] static bool watches(const Rule& rule) { return rule.repair && !rule.copies.empty(); }

  // The rule, and those that derive something on the same holder from what it writes.
  [[nodiscard]] const RuleMask& with_dependents(const Rule& rule) const { return facts_[rule.index].mask; }
  // How long after a source changes its holders must be looked at once more; 0 where no index can lag.
  [[nodiscard]] Seconds sweep_delay(const Rule& rule) const { return facts_[rule.index].sweep_delay; }
  [[nodiscard]] bool scans_for_holders(const Rule& rule) const { return facts_[rule.index].scans_for_holders; }

  // The rules whose verdict on this holder may differ because it changed.
  [[nodiscard]] RuleMask disturbed_on_holder(const RuledTable& table, ItemView before, ItemView after) const;

 private:
  struct Facts {
    RuleMask mask;
    Seconds sweep_delay = 0;
    bool scans_for_holders = false;
  };
  std::vector<Facts> facts_;
};

}  // namespace prejoin
