#include "access/dataset.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "access/join_route.h"
#include "base/error.h"
#include "base/text.h"
#include "rules/creation.h"

namespace prejoin {
namespace {

void check_vouched_index(const Dataset& data, const Rule& rule, Side side) {
  const std::string& name = side == Side::holder ? rule.via : rule.source_via;
  if (name.empty() || rule.source == nullptr) return;
  const TableSchema& table = *data.table_of(side == Side::holder ? *rule.holder : *rule.source).schema;
  if (!data.reader().capabilities().live && table.indexes.empty()) return;  // most files do not list them
  const IndexSchema& index = require_index(table, name);
  if (join_route(data, rule, side).kind != Route::Kind::scan) return;
  throw bad_input(
      fmt::format("The join does not tell {}, the partition key of index {}.", index.key.partition.front().name, name),
      "Check the spelling of the join. Or join on that attribute, give it a pattern in `match`, or derive it in a rule "
      "with no source.");
}

// Only now is it known which patterns are on the primary key, which is never written.
void check_own_captures(const Rule& rule, const TableSchema& table) {
  for (const auto& [path, pattern] : rule.holder->match) {
    const auto is_used = [&](const Pattern::Capture& capture) {
      return std::ranges::contains(rule.holder_captures, capture.name);
    };
    if (rule.repair && !table.key.has(path.root()) && std::ranges::any_of(pattern.captures(), is_used) &&
        std::ranges::any_of(rule.writes, [&](const Path& written) { return written.overlaps(path); })) {
      throw bad_input(
          fmt::format("It is a cycle: it reads a capture of {}, which its own repair changes.", path.text()),
          "Derive the copy from another attribute.");
    }
  }
}

void check_move(const Rule& rule, const TableSchema& table) {
  if (!rule.move || std::ranges::any_of(rule.writes, [&](const Path& path) { return table.key.has(path.root()); }))
    return;
  throw bad_input("It has `move: true`, but its `copy` names no attribute of the table's key.",
                  fmt::format("Give {} in `copy`, or remove `move`.", fmt::join(table.key.names(), " or ")));
}

// Not an error: the two may both be in use.
void note_miscased_index_keys(const Rule& rule, const TableSchema& table, const Job& job) {
  for (const Path& path : rule.writes) {
    const auto has_it = [&](const IndexSchema& index) { return index.key.has(path.root()); };
    if (!path.is_attribute() || std::ranges::any_of(table.indexes, has_it)) continue;
    for (const IndexSchema& index : table.indexes) {
      for (const std::string& name : index.key.names()) {
        if (!equal_ignoring_case(name, path.root())) continue;
        job.progress().note(fmt::format("Rule {} writes {}, which is no index's key: {} has {}.", rule.name,
                                        path.root(), index.name, name));
      }
    }
  }
}

}  // namespace

Dataset::Dataset(const Rules& rules, Catalog& catalog, const Job& job) : rules_(&rules), catalog_(&catalog) {
  for (const std::string& alias : rules.tables_in_use()) add_table(alias, job);
  for (const Rule& rule : rules.rules()) {
    try {
      check_own_captures(rule, *table_of(*rule.holder).schema);
      if (rule.makes_holders()) check_key_is_given(rule, table_of(*rule.holder).schema->key);
      check_move(rule, *table_of(*rule.holder).schema);
      check_vouched_index(*this, rule, Side::holder);
      check_vouched_index(*this, rule, Side::source);
      note_miscased_index_keys(rule, *table_of(*rule.holder).schema, job);
    } catch (const Error& error) {
      throw error.at("rule " + rule.name).at(rule.place);
    }
  }
}

Dataset Dataset::answered_by(JoinIndex& index) const {
  Dataset copy = *this;
  copy.join_index_ = &index;
  return copy;
}

void Dataset::add_table(const std::string& alias, const Job& job) {
  const TableSchema& schema = catalog_->keyed_table(alias, job);
  for (const auto& [other, table] : tables_) {
    const bool same_arn = (schema.named_by_arn() || table.schema->named_by_arn()) && table.schema->arn == schema.arn;
    if (other == alias || (table.schema->name != schema.name && (schema.arn.empty() || !same_arn))) continue;
    throw bad_input(fmt::format("{} and {} both stand for table {}.", other, alias, schema.name),
                    fmt::format("Call it {} throughout, so that each item gets one decision.", other));
  }
  tables_.try_emplace(alias, *rules_, schema);
}

}  // namespace prejoin
