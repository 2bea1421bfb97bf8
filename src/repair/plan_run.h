#pragma once
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "plan/journal.h"
#include "repair/apply.h"
#include "repair/repairer.h"

namespace prejoin {

// What apply, apply --atomic and undo share: a plan bound to a destination, with its journal open.
class PlanRun {
 public:
  using Batch = std::vector<PlannedWrite>;

  PlanRun(Plan& plan, Store& store, Catalog& catalog, const ApplyOptions& options, const Job& job);

  // Visits the writes of a wave that are still to do, at most `most` of them, in batches that take about a second.
  // Visits may overlap in time. Returns how many. Throws ErrorCode::stopped between batches.
  std::uint64_t for_each_batch(std::int64_t wave, Direction direction, std::uint64_t most,
                               const std::function<void(Batch&)>& visit);
  // For RepairOptions::before_send: records the entries about to be written, in this state.
  void record_intents(Batch& batch, const std::vector<std::pair<std::size_t, std::vector<Finding>>>& intents,
                      State state);
  void record(const Batch& batch);
  // Runs the work, and completes the result whether it ends or is stopped.
  ApplyResult finish(std::span<const State> unfinished, const std::function<void()>& work);

  Plan& plan;
  Store& store;
  const ApplyOptions& options;
  const Job& job;
  Seconds settle;  // none on a local store, whose indexes never lag
  Journal journal;
  Dataset data;
  ApplyResult result;
  std::mutex mutex;  // for `journal`, and for what overlapping batches add to
};

// The repair that makes a write's reviewed changes.
[[nodiscard]] Repair repair_for(const PlannedWrite& write);
// Whether a decision on live data came to exactly a change that was reviewed.
[[nodiscard]] bool was_reviewed(PlannedWrite& write, const Finding& finding);
// By Rule::index: the rules of these changes.
[[nodiscard]] std::vector<char> rules_of(const Rules& rules, std::span<const PlannedWrite> writes);
// What the repair left wrong with this change or its reference; null if nothing.
[[nodiscard]] const Finding* left_at(const Finding& reviewed, const Repair& repair);
// Why a reviewed change was not written, given the repair's last decision.
[[nodiscard]] std::string why_skipped(const Finding& reviewed, const Repair& repair);

// Writes all that is still to do in one transaction, leaving step 4 to the ordinary run. False if nothing was written.
bool write_atomically(PlanRun& run);

}  // namespace prejoin
