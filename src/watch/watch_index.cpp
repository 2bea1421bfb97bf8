#include "watch/watch_index.h"

#include <algorithm>

#include "rules/creation.h"
#include "watch/index_rows.h"

namespace prejoin {
namespace {

bool keeps_summaries(const Rule& rule, Side side) { return side == Side::source && rule.aggregates; }

std::string prefix_of(const Rule& rule, Side side, const Ref& ref) {
  return with_part(row_key(side == Side::holder ? IndexRow::holder : IndexRow::source, rule), ref.bytes());
}

// What follows the prefix in each key.
std::vector<Value> values_after(IndexFile& file, const std::string& prefix, std::size_t skipped = 0) {
  std::vector<Value> values;
  file.scan(ByteRange::starting_with(prefix), [&](std::string_view key, std::string_view) {
    values.push_back(Value::from_bytes(std::string(key.substr(prefix.size() + skipped))));
    return true;
  });
  return values;
}

}  // namespace

WatchIndex::WatchIndex(IndexFile& file, std::vector<IndexedSide> sides, std::size_t leaf_rows, std::size_t tree_bytes)
    : file_(&file), sides_(std::move(sides)), trees_(file, leaf_rows, tree_bytes) {
  for (const auto& [rule, side, needed] : sides_) {
    for (const Ref& partial : values_after(file, row_key(IndexRow::gap, *rule))) gaps_[rule].add(partial);
  }
}

std::vector<WatchIndex::Row> WatchIndex::rows_of(const IndexedSide& side, const KeySchema& key, ItemView item) {
  std::vector<Row> rows;
  const Rule& rule = *side.rule;
  if (!item || member_.test(side.entity(), item) == Fit::no) return rows;
  if (side.side == Side::holder) {
    for (Ref& ref : holder_refs(rule, item)) rows.push_back({std::move(ref)});
    // One that the rule's `where` leaves out still keeps another from being made.
    if (Ref ref = rows.empty() && places_holders(rule) ? reference_of(rule, item) : Ref())
      rows.push_back({std::move(ref)});
    return rows;
  }
  given_.read(rule, member_);
  for (const ValueView ref : given_.refs()) {
    rows.push_back({Ref(ref), rule.aggregates ? given_.summary(key, ref) : Summary()});
    if (given_.certain() || !is_partial(ref)) continue;
    gaps_[&rule].add(ref);
    file_->put(row_key(IndexRow::gap, rule).append(ref.bytes()), "");
  }
  std::ranges::sort(rows, {}, &Row::ref);
  return rows;
}

std::string WatchIndex::place_of(const IndexedSide& side, const Ref& ref, const Key& item_key) {
  std::string place = prefix_of(*side.rule, side.side, ref);
  if (keeps_summaries(*side.rule, side.side)) {
    const std::uint32_t position = SummaryTrees::position_of(item_key);
    trees_.note_change(place, position);
    append_ordered(place, position);
  }
  return place.append(item_key.bytes());
}

void WatchIndex::add_read(const RuledTable& table, ItemView item) {
  for (const IndexedSide& side : sides_) {
    if (side.entity().table != table.schema->alias) continue;
    for (const Row& row : rows_of(side, table.schema->key, item)) {
      const std::string place = place_of(side, row.ref, table.schema->key.key_of(item));
      // The item may have been read before a record that has been applied already.
      if (!file_->get(row_key(IndexRow::tombstone, place)) && !file_->get(place)) file_->put(place, row.summary);
    }
  }
}

void WatchIndex::apply(const RuledTable& table, ItemView before, ItemView after) {
  const KeySchema& key = table.schema->key;
  for (const IndexedSide& side : sides_) {
    if (side.entity().table != table.schema->alias) continue;
    const std::vector<Row> was = rows_of(side, key, before);
    const std::vector<Row> is = rows_of(side, key, after);
    if (was == is) continue;
    const Key item_key = key.key_of(after ? after : before);
    for (const Row& row : was) {
      if (std::ranges::binary_search(is, row.ref, {}, &Row::ref)) continue;
      const std::string place = place_of(side, row.ref, item_key);
      file_->erase(place);
      if (in_first_read_) file_->put(row_key(IndexRow::tombstone, place), "");
    }
    for (const Row& row : is) file_->put(place_of(side, row.ref, item_key), row.summary);
  }
}

void WatchIndex::end_first_read() {
  file_->erase_all(row_key(IndexRow::tombstone));
  in_first_read_ = false;
}

bool WatchIndex::serves(const Rule& rule, Side side) const {
  return ready_ &&
         std::ranges::any_of(sides_, [&](const IndexedSide& each) { return each.rule == &rule && each.side == side; });
}

std::vector<Ref> WatchIndex::with_partials(const Rule& rule, Side side, const Ref& ref) {
  std::vector<Ref> refs{ref};
  const auto gaps = gaps_.find(&rule);
  if (side == Side::holder || gaps == gaps_.end()) return refs;
  for (Ref& partial : gaps->second.covering(ref)) {
    bool has_sources = false;
    file_->scan(ByteRange::starting_with(prefix_of(rule, side, partial)), [&](std::string_view, std::string_view) {
      has_sources = true;
      return false;
    });
    if (!has_sources) continue;
    file_->put(with_part(row_key(IndexRow::blocked, rule), partial.bytes()).append(ref.bytes()), "");
    refs.push_back(std::move(partial));
  }
  return refs;
}

std::vector<Ref> WatchIndex::blocked_by(const Rule& rule, ItemView source) {
  std::vector<Ref> refs;
  if (!source || !gaps_.contains(&rule) || member_.test(*rule.source, source) == Fit::no) return refs;
  given_.read(rule, member_);
  for (const ValueView ref : given_.refs()) {
    if (is_partial(ref))
      refs.append_range(values_after(*file_, with_part(row_key(IndexRow::blocked, rule), ref.bytes())));
  }
  return refs;
}

std::optional<std::vector<Key>> WatchIndex::keys(const Rule& rule, Side side, std::span<const Ref> refs) {
  if (!serves(rule, side)) return std::nullopt;
  const std::size_t position_bytes = keeps_summaries(rule, side) ? sizeof(std::uint32_t) : 0;
  std::vector<Key> keys;
  for (const Ref& ref : refs) {
    for (const Ref& each : with_partials(rule, side, ref))
      keys.append_range(values_after(*file_, prefix_of(rule, side, each), position_bytes));
  }
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

std::optional<Summary> WatchIndex::summary(const Rule& rule, const Ref& ref) {
  if (!serves(rule, Side::source) || !rule.aggregates) return std::nullopt;
  Summary total;
  for (const Ref& each : with_partials(rule, Side::source, ref))
    merge_summary(rule, total, trees_.total(rule, prefix_of(rule, Side::source, each)));
  return total;
}

std::vector<Key> WatchIndex::holders(const Rule& rule, const Ref& ref, ItemView after, std::size_t most) {
  const std::string prefix = prefix_of(rule, Side::holder, ref);
  ByteRange range = ByteRange::starting_with(prefix);
  if (after) range.from = prefix + std::string(after.bytes()) + '\0';
  std::vector<Key> keys;
  file_->scan(range, [&](std::string_view key, std::string_view) {
    keys.push_back(Key::from_bytes(std::string(key.substr(prefix.size()))));
    return keys.size() < most;
  });
  return keys;
}

}  // namespace prejoin
