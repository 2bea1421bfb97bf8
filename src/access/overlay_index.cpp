#include "access/overlay_index.h"

#include <algorithm>

namespace prejoin {

void OverlayIndex::list(const Rule& rule, const Key& key, ItemView item, Listing& listing) {
  if (!item || member_.test(*rule.source, item) == Fit::no) return;
  given_.read(rule, member_);
  for (const ValueView ref : given_.refs()) listing.emplace(is_partial(ref) ? Ref() : Ref(ref), key);
}

void OverlayIndex::note(const std::string& table, const Key& key, ItemView item) {
  for (auto& [rule, listing] : rules_) {
    if (rule->source->table == table) list(*rule, key, item, listing);
  }
}

std::vector<Key> OverlayIndex::sources(const Rule& rule, const std::map<Key, Item>& items,
                                       const std::map<Ref, Summary>& wanted) {
  const auto [listed, is_new] = rules_.try_emplace(&rule);
  Listing& listing = listed->second;
  if (is_new) {
    for (const auto& [key, item] : items) list(rule, key, item, listing);
  }
  std::vector<Key> keys;
  const auto add = [&](const Ref& ref) {
    for (auto source = listing.lower_bound({ref, {}}); source != listing.end() && source->first == ref; ++source)
      keys.push_back(source->second);
  };
  add({});
  for (const auto& [ref, summary] : wanted) add(ref);
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

}  // namespace prejoin
