#pragma once
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <mutex>
#include <set>

#include "access/dataset.h"
#include "audit/reference_index.h"
#include "rules/decide.h"

namespace prejoin {

// Which holders a scan has seen, for the rules that create or move them. Add, seal, then ask; workers may do either at
// once.
class HolderIndex {
 public:
  using Contested = std::set<std::pair<const Rule*, Key>>;

  // A reference that has a holder is marked in the index of its rule's sources. Those are by stage, and sealed by their
  // owner.
  HolderIndex(const Dataset& data, std::deque<ReferenceIndex>& sources, std::uint64_t memory_bytes);

  // For the item that `member` has just found to fit the rule's holder, or perhaps to.
  void add_member(const Rule& rule, const Member& member, ValueView ref, std::size_t worker);
  // For an item that is no holder, though it may have the key of one.
  void add_outsider(const Rule& rule, ItemView item, std::size_t worker);
  void seal(const Job& job) { index_.seal(job); }

  [[nodiscard]] bool has_holder(const Rule& rule, ValueView ref, std::string& buffer) const;
  // As in SourceLookup. Unless the rule moves, any key stands for the first, and a holder may pass for no occupant.
  [[nodiscard]] Key first_holder(const Rule& rule, ValueView ref, std::string& buffer) const;
  [[nodiscard]] Occupant occupant(const Rule& rule, ItemView key, std::string& buffer) const;

  // Whether two references of the rule could want one key.
  [[nodiscard]] bool may_contest(const Rule& rule) const { return !traits_[rule.index].key_tells_reference; }
  // Notes that an item is to be created under this key, or moved to it.
  void claim(const Rule& rule, const Key& key);
  // From now on, a key that has been claimed twice counts as taken. Not while others ask.
  void close_claims();
  [[nodiscard]] const Contested& contested() const { return contested_; }

 private:
  struct Traits {
    const KeySchema* key = nullptr;
    bool key_tells_reference = true;
    bool key_tells_entity = true;
  };

  std::vector<Traits> traits_;  // by Rule::index
  std::deque<ReferenceIndex>* sources_;
  ReferenceIndex index_;  // references to the least key, and keys to their reference
  std::mutex mutex_;
  boost::unordered_flat_set<std::size_t> claimed_;  // hashes
  Contested claimed_twice_;
  Contested contested_;
};

// Whether an item's key alone shows if it fits the entity's patterns.
[[nodiscard]] bool has_key_patterns_only(const Entity& entity, const KeySchema& key);

}  // namespace prejoin
