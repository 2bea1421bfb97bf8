#include "audit/holder_index.h"

#include <algorithm>

#include "rules/creation.h"

namespace prejoin {
namespace {

// An empty map: most rules need only know that there is a holder.
constexpr std::string_view some_key = "M";
constexpr char occupied_mark = '+';

void keep_least(const Rule& /*rule*/, std::string& into, std::string_view other) {
  if (other < into) into = other;
}

}  // namespace

bool has_key_patterns_only(const Entity& entity, const KeySchema& key) {
  return std::ranges::all_of(entity.match, [&](const Match& match) { return key.has(match.path.root()); });
}

HolderIndex::HolderIndex(const Dataset& data, std::deque<ReferenceIndex>& sources, std::uint64_t memory_bytes)
    : sources_(&sources), index_(data.rules(), keep_least, memory_bytes) {
  for (const Rule& rule : data.rules().rules()) {
    const KeySchema& key = data.table_of(*rule.holder).schema->key;
    traits_.push_back({&key, (!rule.create && !rule.move) || key_tells_reference(rule, key),
                       rule.holder->where.always() && has_key_patterns_only(*rule.holder, key)});
  }
}

void HolderIndex::add_member(const Rule& rule, const Member& member, ValueView ref, std::size_t worker) {
  const Traits& traits = traits_[rule.index];
  const bool by_key = rule.move || !traits.key_tells_reference || !ref || member.fault();
  const Key key = by_key ? traits.key->key_of(member.scope().subject) : Key();
  if (ref) (*sources_)[rule.stage].mark(rule, ref, worker);
  if (ref && key) index_.fold(rule, ref, key.bytes(), worker);
  if (key) index_.fold(rule, key, occupied_mark + std::string(ref.bytes()), worker);
}

void HolderIndex::add_outsider(const Rule& rule, ItemView item, std::size_t worker) {
  const Traits& traits = traits_[rule.index];
  if (traits.key_tells_entity) return;
  if (const Key key = traits.key->key_of(item); key && may_belong(*rule.holder, key))
    index_.fold(rule, key, {&occupied_mark, 1}, worker);
}

bool HolderIndex::has_holder(const Rule& rule, ValueView ref, std::string& buffer) const {
  return (*sources_)[rule.stage].is_marked(rule, ref, buffer);
}

Key HolderIndex::first_holder(const Rule& rule, ValueView ref, std::string& buffer) const {
  if (!has_holder(rule, ref, buffer)) return {};
  const std::string_view least = index_.find(rule, ref, buffer);
  return Key(ItemView::from_bytes(least.empty() ? some_key : least));
}

Occupant HolderIndex::occupant(const Rule& rule, ItemView key, std::string& buffer) const {
  const std::string_view found = index_.find(rule, key, buffer);
  if (found.empty()) return {.exists = !contested_.empty() && contested_.contains({&rule, Key(key)})};
  return {.exists = true, .ref = Ref(ValueView::from_bytes(found.substr(1)))};
}

void HolderIndex::claim(const Rule& rule, const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (!claimed_.insert(std::hash<Value>{}(key) + rule.index).second) claimed_twice_.emplace(&rule, key);
}

void HolderIndex::close_claims() {
  contested_.merge(claimed_twice_);
  claimed_ = {};
}

}  // namespace prejoin
