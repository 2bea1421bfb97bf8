#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "access/dataset.h"
#include "rules/decide.h"

namespace prejoin {

struct AuditOptions {
  std::vector<std::string> rules{};  // run only these, and read only their tables; none means all
  Expr where{};                      // only the holders that meet this
  bool whole_items = false;          // for a plan, which must size and price each holder
  std::uint64_t memory_bytes = std::uint64_t{1} << 30;
  // A folder in which a live scan keeps what it has read until the audit ends, so that it can be resumed.
  std::string checkpoint_folder{};
  bool resume = false;  // an error unless the folder has a recent scan of the same tables under the same rules
  // Files from write_partial, one for each shard, to read instead of scanning.
  std::vector<std::string> partials{};
};

// One holder with at least one finding. Valid during the call.
struct Drifted {
  const RuledTable* table;
  ItemView item;  // absent for one that is missing
  const Verdict* verdict;

  [[nodiscard]] Key key() const { return verdict->key ? verdict->key : table->schema->key.key_of(item); }
  // Of those that for_each_reported() visits.
  [[nodiscard]] std::size_t finding_count() const { return verdict->created() ? 1 : verdict->findings.size(); }
};

// Calls never overlap, and come in no particular order.
using DriftSink = std::function<void(const Drifted&)>;

struct AuditSummary {
  std::uint64_t items_read = 0;
  std::vector<RuleTally> tallies{};  // by Rule::index
  std::uint64_t findings = 0;
  std::uint64_t cleared = 0;  // suspects of a live scan that consistent reads showed to be right
  Seconds scan_began = 0;     // before this run, if it was resumed or merged
};

// Scans each table once and pairs holders with sources in bounded memory. On a live store it confirms each suspect
// with consistent reads. Throws Error for a read cut short and, before any finding, for a typing slip in the rules.
AuditSummary audit(const Dataset& data, const AuditOptions& options, const DriftSink& sink, const Job& job);

}  // namespace prejoin
