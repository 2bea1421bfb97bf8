#pragma once
#include <span>
#include <vector>

#include "repair/guarded_write.h"
#include "repair/write_group.h"

// How the executor arranges the writes that are ready to go. Nothing here sends one.
namespace prejoin {

struct StagedWrite {
  ItemTask* task;
  GuardedWrite guarded;
};

// Partition keys take turns, so that no partition gets a run of writes.
void interleave(std::vector<StagedWrite>& staged);

// All that these rules read of the item as a source.
void add_source_sides(Guard& guard, const RuledTable& table, const RuleSet& rules);

// With a check on each of the group's sources that is not written itself. The group may be null.
[[nodiscard]] Transaction transaction_of(std::span<const StagedWrite> staged, const WriteGroup* group,
                                         const RuleSet& rules);

// If not, the group is refused.
bool fits_a_transaction(WriteGroup& group, std::span<const StagedWrite> staged, std::span<const TableWrite> writes);

// A WriteGroup::refusal.
[[nodiscard]] std::string too_large_for_a_transaction(const std::string& needs);

}  // namespace prejoin
