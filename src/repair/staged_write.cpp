#include "repair/staged_write.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.h"
#include "store/limits.h"
#include "value/size.h"

namespace prejoin {

void interleave(std::vector<StagedWrite>& staged) {
  boost::unordered_flat_map<std::size_t, std::size_t> taken;  // by the hash of the partition key
  std::vector<std::pair<std::size_t, std::size_t>> turns;
  turns.reserve(staged.size());
  for (const auto& [task, guarded] : staged) {
    const ValueView partition = task->holder.key[task->table->schema->key.partition.front().name];
    turns.emplace_back(taken[std::hash<std::string_view>{}(partition.bytes())]++, turns.size());
  }
  if (std::ranges::is_sorted(turns)) return;
  std::ranges::sort(turns);
  std::vector<StagedWrite> in_turn;
  in_turn.reserve(staged.size());
  for (const auto& [turn, position] : turns) in_turn.push_back(std::move(staged[position]));
  staged = std::move(in_turn);
}

void add_source_sides(Guard& guard, const RuledTable& table, const RuleSet& rules) {
  for (const Rule* rule : table.source_rules) {
    if (rules.has(*rule)) guard.add_source_side(*rule);
  }
}

Transaction transaction_of(std::span<const StagedWrite> staged, const WriteGroup* group, const RuleSet& rules) {
  Transaction writes;
  for (const auto& [task, guarded] : staged) {
    writes.push_back({task->table->schema, guarded.write});
    if (guarded.vacate) writes.push_back({task->table->schema, *guarded.vacate});
  }
  if (group == nullptr) return writes;
  for (const auto& [table, item] : group->sources) {
    const Key key = table->schema->key.key_of(item);
    const auto is_it = [&](const StagedWrite& each) {
      return each.task->table == table && (each.task->holder.key == key || each.guarded.write.key == key);
    };
    if (std::ranges::any_of(staged, is_it)) continue;
    Guard guard(*table->schema, item);
    add_source_sides(guard, *table, rules);
    writes.push_back({table->schema, guarded_write(*table, item, item, {}, std::move(guard), 0).write});
  }
  return writes;
}

bool fits_a_transaction(WriteGroup& group, std::span<const StagedWrite> staged, std::span<const TableWrite> writes) {
  std::size_t bytes = 0;
  std::size_t actions = 0;
  for (const auto& [task, guarded] : staged) {
    actions += guarded.vacate ? 2 : 1;
    bytes += std::max(item_size(task->holder.item), item_size(guarded.after)) * (guarded.vacate ? 2 : 1);
  }
  for (const WriteGroup::Source& source : group.sources) bytes += item_size(source.item);
  if (bytes <= max_transaction_bytes && broken_limit(writes).empty()) return true;
  group.refusal =
      too_large_for_a_transaction(fmt::format("{} and {}, {} bytes in all", count_of(actions, "write"),
                                              count_of(writes.size() - actions, "source check"), with_commas(bytes)));
  return false;
}

std::string too_large_for_a_transaction(const std::string& needs) {
  return fmt::format("This plan needs {}, and one transaction takes at most {} items and 4 MB.", needs,
                     max_transaction_items);
}

}  // namespace prejoin
