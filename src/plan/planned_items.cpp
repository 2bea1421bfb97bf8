#include "plan/planned_items.h"

namespace prejoin {

Key new_key_of(const TableSchema& table, const Key& key, ItemView item) {
  Key own = table.key.key_of(item);
  return own == key ? Key() : std::move(own);
}

void PlannedItems::set(const TableSchema& table, const Key& key, ItemView item) {
  std::map<Key, Item>& items = items_[table.alias];
  if (const auto earlier = moved_to_.extract({table.alias, key})) items.erase(earlier.mapped());
  const Key new_key = new_key_of(table, key, item);
  if (new_key) {
    items[key] = {};
    moved_to_[{table.alias, key}] = new_key;
  }
  const Key& place = new_key ? new_key : key;
  items[place] = Item(item);
  index_.note(table.alias, place, item);
}

bool PlannedItems::has(const std::string& table, const Key& key) const {
  const auto items = items_.find(table);
  return items != items_.end() && items->second.contains(key);
}

ItemView PlannedItems::at(const std::string& table, const Key& key) const {
  const auto moved = moved_to_.find({table, key});
  return items_.at(table).at(moved == moved_to_.end() ? key : moved->second);
}

void PlannedItems::set_holder(const TableSchema& table, const Key& key, ItemView item) {
  const Key new_key = new_key_of(table, key, item);
  holders_[table.alias][key] = {};
  holders_[table.alias][new_key ? new_key : key] = Item(item);
}

LiveSources::Options PlannedItems::overlaid() {
  return {.overlay = &items_, .holder_overlay = &holders_, .overlay_index = &index_};
}

}  // namespace prejoin
