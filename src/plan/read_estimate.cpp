#include "plan/read_estimate.h"

#include "access/join_route.h"
#include "cost/units.h"
#include "plan/plan.h"

namespace prejoin {
namespace {

void add_scans(ApplyReads& reads, const TableSchema& table, std::uint64_t times) {
  reads.scans[table.alias] += times;
  reads.units += static_cast<double>(times) * read_units(table.size_bytes, true);
}

void add_sweep(ApplyReads& reads, const Dataset& data, const Rule& rule, const StagedForRule& staged) {
  const TableSchema& holders = *data.table_of(*rule.holder).schema;
  if (join_route(data, rule, Side::holder).kind == Route::Kind::scan) {
    add_scans(reads, holders, 1);
  } else {
    reads.units += read_units(staged.changes * holders.typical_item_bytes(), false);
  }
}

void add_source_reads(ApplyReads& reads, const Dataset& data, const Rule& rule, const StagedForRule& staged) {
  const TableSchema& table = *data.table_of(*rule.source).schema;
  const auto lookups = static_cast<double>(staged.references);
  const double each = read_units(table.typical_item_bytes(), true);
  if (!rule.aggregates) {
    reads.units += 2 * lookups * each;
    return;
  }
  const Route route = join_route(data, rule, Side::source);
  if (route.kind == Route::Kind::scan) {
    add_scans(reads, table, 3 * (1 + staged.references / writes_between_scans));
    return;
  }
  // An index only names the sources, which are then read one by one.
  const std::uint64_t sources = staged.sources * staged.references / staged.changes;
  reads.units += 3 * (lookups + (route.index.empty() ? read_units(sources * table.typical_item_bytes(), true)
                                                     : static_cast<double>(sources) * each));
}

}  // namespace

ApplyReads estimate_apply_reads(const Dataset& data, std::span<const StagedForRule> staged) {
  ApplyReads reads;
  for (const Rule& rule : data.rules().rules()) {
    if (staged[rule.index].fans_out) add_sweep(reads, data, rule, staged[rule.index]);
    if (rule.source != nullptr && staged[rule.index].changes > 0)
      add_source_reads(reads, data, rule, staged[rule.index]);
  }
  return reads;
}

}  // namespace prejoin
