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
  std::vector<std::string> rules{};  // report only these; none means all
  bool whole_items = false;          // for a plan, which must size and price each holder
  std::uint64_t memory_bytes = std::uint64_t{1} << 30;
};

// One holder with at least one finding. Valid during the call.
struct Drifted {
  const RuledTable* table;
  ItemView item;
  const Verdict* verdict;
};

// Calls never overlap.
using DriftSink = std::function<void(const Drifted&)>;

struct AuditSummary {
  std::uint64_t items_read = 0;
  std::vector<RuleTally> tallies{};  // by Rule::index
  std::uint64_t findings = 0;
};

// Scans each table once and pairs holders with sources in bounded memory. On a live store it confirms each suspect
// with consistent reads. Throws Error for a read cut short and, before any finding, for a typing slip in the rules.
AuditSummary audit(const Dataset& data, const AuditOptions& options, const DriftSink& sink, const Job& job);

}  // namespace prejoin
