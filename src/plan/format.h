#pragma once
#include <string>

#include "base/file.h"
#include "plan/plan.h"
#include "rules/mutation.h"

// The plan file, as docs/formats.md describes it. For the files of this folder only.
namespace prejoin {

extern const sqlite::Format plan_format;

// What read_finding and read_mutation expect, from `changes c`. The second needs the current format.
constexpr std::string_view finding_columns =
    "c.rule, c.path, c.element_steps, c.found, c.expected, c.ref, c.source, c.kind, c.reason, c.state";
constexpr std::string_view mutation_columns =
    "c.rule, c.path, c.element_steps, c.found, c.expected, c.ref, c.source, c.reads, c.statement";
[[nodiscard]] Finding read_finding(const sqlite::Statement& row, int first_column, const Rules& rules);
[[nodiscard]] Mutation read_mutation(const sqlite::Statement& row, int first_column, const Rules& rules);

// Of all that decides what is written, rejections included. Not of the journal.
[[nodiscard]] std::string checksum_of(const sqlite::Database& database);
// Stores the checksum as the plan's hash, and returns it.
std::string seal(sqlite::Database& database);

[[nodiscard]] bool is_current_format(const sqlite::Database& database);
// From format 1. Returns the new hash.
std::string migrate(sqlite::Database& database);

// The `batch_key` of writes that are one transaction. Any other starts with a table's alias.
[[nodiscard]] std::string bond_key(std::size_t number);
[[nodiscard]] inline bool is_bond(std::string_view batch_key) { return batch_key.starts_with('\0'); }

// How `prior_drift` names a finding, with its values.
[[nodiscard]] std::int64_t drift_digest(std::string_view table, ItemView key, const Finding& finding);

// A change's state, from `changes c LEFT JOIN journal j`. A write that stands outranks a later rejection.
constexpr std::string_view state_column = "iif(c.state = 0 OR j.state IN (3, 4, 7), coalesce(j.state, 0), c.state)";

[[nodiscard]] inline Value value_in(const sqlite::Statement& row, int column) {
  return Value(ValueView::from_bytes(row.bytes(column)));
}

// 0 if the plan has not been applied there.
[[nodiscard]] std::int64_t journal_id(const sqlite::Database& database, const Destination& destination);

// Held while a plan is applied, undone, rejected from or replaced.
[[nodiscard]] FileLock lock_plan(const std::string& path);

// Before looking an item up by its key, which most runs never do.
void index_items_by_key(sqlite::Database& database);

}  // namespace prejoin
