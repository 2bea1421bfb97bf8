#include "repair/plan_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "repair/overlapping_batches.h"
#include "repair/plan_batch.h"

namespace prejoin {
namespace {

PlanRun::Writes those_let_through(PlanRun::Writes writes, const PlanRun::Filter& filter) {
  PlanRun::Writes kept;
  for (const auto bond : writes | std::views::chunk_by(in_one_bond)) {
    if (filter(bond)) std::ranges::move(bond, std::back_inserter(kept));
  }
  return kept;
}

}  // namespace

PlanRun::PlanRun(Plan& run_plan, Store& run_store, Catalog& catalog, Direction run_direction,
                 const ApplyOptions& run_options, const Job& run_job)
    : plan(run_plan),
      store(run_store),
      direction(run_direction),
      options(run_options),
      job(run_job),
      settle(store.capabilities().lagging_indexes ? options.settle : 0),
      journal(plan, check_destination(plan, catalog, options, job)),
      data(*plan.rules(), catalog, job) {
  for (const auto& [alias, name] : plan.info().made_for.tables) data.add_table(alias, job);
}

std::uint64_t PlanRun::for_each_batch(std::int64_t wave, const Filter& filter, std::uint64_t most,
                                      const std::function<Visited(Writes)>& visit) {
  // Larger batches keep more requests in flight; smaller ones bring step 4 and the journal sooner after each write.
  constexpr std::size_t smallest = 16;
  constexpr std::size_t largest = 2048;
  const bool reads_sources = direction == Direction::apply || !plan.info().statements.empty();
  const bool scans = reads_sources && std::ranges::any_of(plan.rules()->rules(), [&](const Rule& rule) {
                       return (rule.aggregates || rule.orphans == Rule::Orphans::delete_holder) &&
                              plan.info().scans.contains(rule.source->table);
                     });
  std::size_t size = 64;
  std::uint64_t taken = 0;  // what the visits have returned, and all that those under way might
  Journal::Cursor cursor{.wave = wave};
  bool failed = false;
  OverlappingBatches overlapping(store);
  const auto take_batches = [&](std::size_t batches) {
    std::unique_lock lock(mutex);
    while (taken < most && !failed) {
      if (batches-- == 0) return true;
      job.check_stop();
      const std::size_t wanted = std::min<std::uint64_t>(scans ? writes_between_scans : size, most - taken);
      Writes writes = journal.next(cursor, direction, wanted);
      if (writes.empty()) break;
      if (filter) writes = those_let_through(std::move(writes), filter);
      const std::size_t count = writes.size();
      if (count == 0) continue;
      taken += count;
      overlapping.begin(count);
      lock.unlock();
      const Seconds start = job.clock().steady();
      const Visited visited = visit(std::move(writes));
      const Seconds working = job.clock().steady() - start - visited.waited;
      overlapping.end(count - visited.items);
      lock.lock();
      taken -= count - visited.items;
      // It grows by steps, so that the workers fall out of step and the store never waits for them all.
      const auto in_a_second = static_cast<std::size_t>(static_cast<double>(wanted) / std::max(working, 0.001));
      size = std::clamp(std::min(in_a_second, 4 * size), smallest, largest);
    }
    return false;
  };
  const auto take_batches_or_fail = [&](std::size_t batches) {
    try {
      return take_batches(batches);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failed = true;
      throw;
    }
  };
  if (options.overlap_batches && !scans) {
    overlapping.run(take_batches_or_fail);
  } else {
    take_batches(SIZE_MAX);
  }
  return taken;
}

PlanRun::Writes PlanRun::writes_of(std::int64_t wave) {
  Writes all;
  Journal::Cursor cursor{.wave = wave};
  for (Writes next; !(next = journal.next(cursor, direction, max_transaction_items)).empty();)
    std::ranges::move(next, std::back_inserter(all));
  return all;
}

std::unique_ptr<PlanBatch> PlanRun::batch_of(Writes writes) {
  return (direction == Direction::apply ? batch_to_apply : batch_to_undo)(*this, std::move(writes));
}

void PlanRun::wait_for_indexes(std::string_view why) const {
  if (last_wave_ended) wait(*last_wave_ended + settle - job.clock().steady(), why);
}

void PlanRun::wait(Seconds duration, std::string_view why) const {
  if (duration >= 1) job.progress().note(fmt::format("Waiting {:.0f} s (--settle) {}.", duration, why));
  job.sleep(duration);
  job.check_stop();
}

}  // namespace prejoin
