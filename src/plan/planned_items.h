#pragma once
#include "access/live_sources.h"

namespace prejoin {

// The items that a plan changes and that rules may read, as the plan so far leaves them. Each goes by its stored key,
// even if it moves.
class PlannedItems {
 public:
  // Absent for one that is deleted.
  void set(const TableSchema& table, const Key& key, ItemView item);
  [[nodiscard]] bool has(const std::string& table, const Key& key) const;
  [[nodiscard]] ItemView at(const std::string& table, const Key& key) const;
  // For the rules that ask which holders exist.
  void set_holder(const TableSchema& table, const Key& key, ItemView item);

  // For reading sources as they will be. Valid as long as this object is.
  [[nodiscard]] LiveSources::Options overlaid();
  // Frees what was listed for the rules so far.
  void forget_rules() { index_ = {}; }

 private:
  Overlay items_;
  Overlay holders_;
  OverlayIndex index_;
  std::map<std::pair<std::string, Key>, Key> moved_to_;
};

// Absent unless the item has another key than this.
[[nodiscard]] Key new_key_of(const TableSchema& table, const Key& key, ItemView item);

}  // namespace prejoin
