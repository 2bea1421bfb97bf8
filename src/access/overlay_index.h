#pragma once
#include <map>
#include <set>
#include <vector>

#include "rules/contribution.h"

namespace prejoin {

// Which items of an overlay are a rule's sources, by reference. Without it, each batch of references would go through
// them all. It lists a rule's when first asked, and must be told of every item that the overlay takes afterwards.
class OverlayIndex {
 public:
  // The keys of those that are, or may be, behind one of these references; each once.
  [[nodiscard]] std::vector<Key> sources(const Rule& rule, const std::map<Key, Item>& items,
                                         const std::map<Ref, Summary>& wanted);
  void note(const std::string& table, const Key& key, ItemView item);

 private:
  // A partial reference is listed as absent. One that an item has given up stays.
  using Listing = std::set<std::pair<Ref, Key>>;
  void list(const Rule& rule, const Key& key, ItemView item, Listing& listing);

  std::map<const Rule*, Listing> rules_;
  Member member_;
  Contribution given_;
};

}  // namespace prejoin
