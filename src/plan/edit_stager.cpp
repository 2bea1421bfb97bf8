#include "plan/edit_stager.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "plan/fan_out.h"

namespace prejoin {
namespace {

// With the second copy of the new item that the fan-out keeps, and the nodes and paths around them.
std::uint64_t bytes_to_hold(const ItemEdit& edit) {
  constexpr std::uint64_t overhead = 900;
  return edit.before.bytes().size() + (2 * edit.after.bytes().size()) + overhead;
}

}  // namespace

// Not sooner, since it counts the reads from then on as those of the fan-out.
PlanWriter& EditStager::writer() {
  if (writer_) return *writer_;
  writer_.emplace(path_, *data_, summary_.statements, *job_);
  writer_->describe_edits(summary_.statement_count, summary_.edited_items);
  return *writer_;
}

void EditStager::add(const TableSchema& table, const Key& key, ItemEdit edit) {
  const RuledTable& ruled = data_->table(table.alias);
  if (ruled.holder_rules.empty() && ruled.source_rules.empty()) {
    const std::vector<Mutation> mutations = edit.mutations();
    const Verdict verdict{.repaired = std::move(edit.after)};
    if (!mutations.empty()) writer().replace({&ruled, edit.before, &verdict}, key, mutations, {});
    return;
  }
  ++held_items_;
  held_bytes_ += bytes_to_hold(edit);
  held_[table.alias].insert_or_assign(key, std::move(edit));
  if (summary_.reaches_other_items && held_bytes_ > memory_bytes_) {
    throw Error(
        ErrorCode::refused,
        fmt::format("The rules carry these edits on to other items, so they are held in memory, and --memory is "
                    "full after {}.",
                    count_of(held_items_, "item")),
        "Raise --memory, or stage the edit in parts, each with a narrower WHERE.");
  }
  if (summary_.reaches_other_items || held_bytes_ < memory_bytes_ / 16) return;
  stage_with_copies(writer(), *data_, std::exchange(held_, {}), {}, *job_);
  held_bytes_ = 0;
}

void EditStager::finish(std::span<const RuleRef> also) {
  stage_with_copies(writer(), *data_, std::exchange(held_, {}), also, *job_);
  writer().finish();
}

}  // namespace prejoin
