#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "audit/audit.h"
#include "base/error.h"
#include "rules/rule_set.h"

namespace prejoin {

// What an audit reads of one table, and why.
struct AuditedTable {
  const RuledTable* ruled;
  std::size_t index = 0;  // in AuditScope::tables
  std::vector<const Entity*> entities{};
  // Those whose items are needed again after the scan: holders, and sources that a chain repairs or an index must find.
  std::vector<const Entity*> revisited{};
  std::vector<const Rule*> holder_rules{};
  std::vector<const Rule*> source_rules{};
  std::vector<const Rule*> placing_rules{};  // the holder rules that create or move
  Projection projection{};

  [[nodiscard]] const TableSchema& schema() const { return *ruled->schema; }
  // Throws Error for an item, in a file, that lacks a key attribute.
  [[nodiscard]] Key key_of(ItemView item) const;
};

// The part of a dataset that the chosen rules concern. The dataset must outlive it.
struct AuditScope {
  // Throws Error for an unknown rule.
  AuditScope(const Dataset& dataset, const AuditOptions& options);

  // What a spool may keep in memory.
  [[nodiscard]] std::size_t rule_count() const { return data->rules().rules().size(); }
  [[nodiscard]] std::uint64_t spool_bytes() const;
  // The enabled rules that can change what these take from their sources.
  [[nodiscard]] RuleSet feeding(std::span<const Rule* const> rules) const;
  // Adds the `unindexed` findings, which concern the route to an item and not its copies.
  void check_routes(const AuditedTable& table, ItemView item, Verdict& verdict) const;

  // The first of the table's entities as which the item meets `where`; null if there is none. One on which the
  // condition fails is taken to meet it.
  [[nodiscard]] const Entity* selected_as(std::span<const Entity* const> entities, ItemView item) const;

  const Dataset* data;
  Expr where;
  RuleSet enabled;
  RuleSet read;  // those, and the rules that have a say in what they create or delete
  std::vector<AuditedTable> tables;
  bool whole_items;  // whether the scan must fetch them; a live store gives them when a suspect is confirmed
  std::uint64_t memory_bytes;
};

// Adds the findings about an item on which something fails as a source of these rules, once its own copies are
// repaired.
void check_as_source(std::span<const Rule* const> rules, const AuditedTable& table, ItemView item, Verdict& verdict);

}  // namespace prejoin
