#pragma once
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cost/units.h"
#include "plan/plan.h"
#include "plan/read_estimate.h"
#include "rules/mutation.h"

// From staged items to the rows of a new plan. For PlanWriter only.
namespace prejoin {

// An item waits for its turn as one record: begin_item(), then each change, with each write after its last change.
void begin_item(std::string& record, ItemView key, ItemView reviewed);
void append_change(std::string& record, std::string_view table, const Finding& change);
void append_edit(std::string& record, std::string_view table, const Mutation& edit);
void append_write(std::string& record, std::size_t wave, WriteUnits units);

// Many rows to an INSERT, which halves the cost of each.
class Inserter {
 public:
  Inserter(const sqlite::Database& database, std::string_view table, int columns);

  template <typename... Values>
  void add(const Values&... values) {
    (insert_.bind(++bound_, values), ...);
    if (bound_ == columns_ * rows_at_once) flush();
  }
  void flush();

 private:
  static constexpr int rows_at_once = 32;
  sqlite::Statement insert_;
  int columns_;
  int bound_ = 0;
};

// Numbers the groups of identical changes from 1: in memory for the first many, and then in a temporary table.
class GroupNumbers {
 public:
  using Digest = std::array<std::uint64_t, 2>;
  explicit GroupNumbers(sqlite::Database& database, std::size_t most_in_memory = 800'000);

  [[nodiscard]] std::int64_t of(const Digest& digest);

 private:
  std::size_t most_in_memory_;
  boost::unordered_flat_map<Digest, std::int64_t> known_;
  sqlite::Statement find_;
  sqlite::Statement insert_;
  std::int64_t last_ = 0;
};

class PlanRows {
 public:
  // Within a transaction.
  PlanRows(sqlite::Database& database, const Rules& rules);

  void add(std::string_view table, std::string_view record);
  // Writes the last rows, and what is derived from them all.
  void finish();

  Plan::Edited edited;
  PlanTotals totals;
  EffectCounter effects;
  std::vector<StagedForRule> staged;  // by Rule::index

 private:
  // Takes a change off the record. Returns its reference, if it can be written.
  std::optional<std::string_view> add_change(std::string_view& record);

  sqlite::Database* database_;
  const Rules* rules_;
  Inserter items_;
  Inserter changes_;
  Inserter writes_;
  GroupNumbers groups_;
  std::string batch_key_;
  std::int64_t last_item_ = 0;
  std::int64_t last_change_ = 0;
  std::int64_t last_group_ = 0;
  std::int64_t last_edited_item_ = 0;
};

}  // namespace prejoin
