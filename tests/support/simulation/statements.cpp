#include "support/simulation/statements.h"

#include <algorithm>

namespace prejoin::sim {
namespace {

bool comparison_holds(const Comparison& comparison, const Record& record) {
  const Scalar& value = get(record, comparison.path);
  if (value.empty()) return false;
  if (comparison.kind == Comparison::Kind::at_least) return std::stoll(value) >= std::stoll(comparison.value);
  return comparison.kind == Comparison::Kind::exists || value == comparison.value;
}

// Every right side is read from the item as it was.
void assign(const Assignment& assignment, const Record& before, Record& after) {
  using enum Assignment::Kind;
  if (assignment.kind == append_line || assignment.kind == remove_first_line) {
    std::vector<Record> lines = lines_of(before);
    if (assignment.kind == append_line) {
      lines.push_back(assignment.line);
    } else {
      lines.erase(lines.begin());
    }
    set_lines(after, lines);
  } else if (assignment.kind == plus) {
    after[assignment.path] = std::to_string(std::stoll(get(before, assignment.path)) + std::stoll(assignment.operand));
  } else {
    set(after, assignment.path, assignment.kind == from_path ? get(before, assignment.operand) : assignment.operand);
  }
}

}  // namespace

std::optional<Record> StatementModel::run(const ItemId& item, const Record& record) const {
  if (item.entity != entity) return std::nullopt;
  if (kind == Kind::insert)
    return record.empty() && item.id == get(inserted, "id") ? std::optional(inserted) : std::nullopt;
  const auto holds = [&](const Comparison& comparison) { return comparison_holds(comparison, record); };
  if (record.empty() || !std::ranges::all_of(where, holds)) return std::nullopt;
  if (kind == Kind::remove) return Record();
  Record after = record;
  for (const Assignment& assignment : assignments) assign(assignment, record, after);
  return after;
}

void read_original(StatementModel& statement, const Items& items) {
  if (statement.original.empty()) return;
  const Scalar id = get(statement.inserted, "id");
  statement.inserted = record_of(items, {statement.entity, statement.original});
  statement.inserted["id"] = id;
}

std::optional<Items> run_statements(const Statements& statements, Items items) {
  for (const StatementModel& statement : statements) {
    std::vector<ItemId> candidates;
    for (const auto& [item, record] : items) candidates.push_back(item);
    if (statement.kind == StatementModel::Kind::insert)
      candidates = {{statement.entity, get(statement.inserted, "id")}};
    bool fits = false;
    for (const ItemId& item : candidates) {
      std::optional<Record> after = statement.run(item, record_of(items, item));
      if (!after) continue;
      const ItemId home = after->empty() ? item : ItemId{item.entity, get(*after, "id")};
      if (home != item && items.contains(home)) return std::nullopt;
      items.erase(item);
      set_record(items, home, std::move(*after));
      fits = true;
    }
    if (!fits && statement.feed == StatementModel::Feed::none) return std::nullopt;
  }
  return items;
}

std::vector<std::vector<const StatementModel*>> explanations(const Statements& statements, const ItemId& item,
                                                             const Record& before, const Record& after) {
  std::vector<std::pair<std::vector<const StatementModel*>, Record>> outcomes{{{}, before}};
  for (const StatementModel& statement : statements) {
    for (std::size_t earlier = outcomes.size(); earlier-- > 0;) {
      std::optional<Record> next = statement.run(item, outcomes[earlier].second);
      if (!next) continue;
      std::vector<const StatementModel*> chosen = outcomes[earlier].first;
      chosen.push_back(&statement);
      outcomes.emplace_back(std::move(chosen), std::move(*next));
    }
  }
  const Record facts = facts_of(after);
  std::vector<std::vector<const StatementModel*>> fitting;
  for (auto& [chosen, outcome] : outcomes) {
    if (facts_of(std::move(outcome)) == facts) fitting.push_back(std::move(chosen));
  }
  return fitting;
}

}  // namespace prejoin::sim
