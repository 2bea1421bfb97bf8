#include "repair/plan_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "value/json.h"

namespace prejoin {
namespace {

std::string shown(ValueView value) { return value ? fmt::format("{:.80}", plain_json(value)) : "nothing"; }

}  // namespace

PlanRun::PlanRun(Plan& run_plan, Store& run_store, Catalog& catalog, const ApplyOptions& run_options,
                 const Job& run_job)
    : plan(run_plan),
      store(run_store),
      options(run_options),
      job(run_job),
      settle(store.target().kind == Target::Kind::local ? 0 : options.settle),
      journal(plan, check_destination(plan, catalog, options, job)),
      data(*plan.rules(), catalog, job) {
  for (const auto& [alias, name] : plan.info().made_for.tables) data.add_table(alias, job);
}

std::uint64_t PlanRun::for_each_batch(std::int64_t wave, Direction direction, std::uint64_t most,
                                      const std::function<void(Batch&)>& visit) {
  // Larger batches keep more requests in flight; smaller ones bring step 4 and the journal sooner after each write.
  constexpr std::size_t smallest = 16;
  constexpr std::size_t largest = 4096;
  constexpr std::size_t overlapping = 3;
  const bool scans = direction == Direction::apply && std::ranges::any_of(plan.rules()->rules(), [&](const Rule& rule) {
                       return rule.aggregates && plan.info().scans.contains(rule.source->table);
                     });
  std::size_t size = 64;
  std::uint64_t visited = 0;
  Journal::Cursor cursor{.wave = wave};
  bool failed = false;
  const auto take_batches = [&] {
    std::unique_lock lock(mutex);
    while (visited < most && !failed) {
      job.check_stop();
      const std::size_t wanted = std::min<std::uint64_t>(scans ? writes_between_scans : size, most - visited);
      Batch batch = journal.next(cursor, direction, wanted);
      if (batch.empty()) break;
      visited += batch.size();
      lock.unlock();
      const Seconds start = job.clock().now();
      visit(batch);
      const double a_second = static_cast<double>(wanted) / std::max(job.clock().now() - start, 0.001);
      batch = {};
      lock.lock();
      size = std::clamp(static_cast<std::size_t>(a_second), smallest, largest);
    }
  };
  const auto take_batches_or_fail = [&] {
    try {
      take_batches();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failed = true;
      throw;
    }
  };
  // They mostly wait, for the network or the disk, so their number does not depend on the cores.
  std::vector<std::future<void>> others(options.overlap_batches && !scans ? overlapping - 1 : 0);
  for (std::future<void>& other : others) other = std::async(std::launch::async, take_batches_or_fail);
  take_batches_or_fail();
  for (std::future<void>& other : others) other.get();
  return visited;
}

void PlanRun::record_intents(Batch& batch, const std::vector<std::pair<std::size_t, std::vector<Finding>>>& intents,
                             State state) {
  std::vector<const Entry*> entries;
  for (const auto& [position, changes] : intents) {
    for (const Finding& change : changes) {
      Entry& entry = *batch[position].entry_at(change.path);
      entry.state = state;
      if (state == State::sending) {
        std::erase(entry.sent, change.expected);
        entry.sent.push_back(change.expected);
      }
      entries.push_back(&entry);
    }
  }
  const std::scoped_lock lock(mutex);
  journal.record(entries);
}

void PlanRun::record(const Batch& batch) {
  std::vector<const Entry*> entries;
  for (const PlannedWrite& write : batch) {
    for (const Entry& entry : write.entries) entries.push_back(&entry);
  }
  const std::scoped_lock lock(mutex);
  journal.record(entries);
}

ApplyResult PlanRun::finish(std::span<const State> unfinished, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::stopped) throw;
    result.stopped = true;
  }
  result.states = plan.states();
  result.left += count_in(result.states, unfinished);
  return std::move(result);
}

Repair repair_for(const PlannedWrite& write) {
  Repair repair{.holder = {.key = write.key, .item = write.first ? write.reviewed : Item()},
                .estimated_units = write.units};
  for (const Entry& entry : write.entries) {
    if (entry.finding.rule == nullptr) {
      repair.edits.push_back(entry.finding);
      repair.reviewed = write.reviewed;
    }
    // It was skipped or undone before, or it needs the whole item: a read costs less than a guard that fails.
    if (entry.state != State::pending || entry.finding.path.empty()) repair.holder.item = {};
    for (const Value& sent : entry.sent) repair.in_doubt.emplace_back(entry.finding).expected = sent;
  }
  return repair;
}

bool was_reviewed(PlannedWrite& write, const Finding& finding) {
  const Entry* entry = write.entry_at(finding.path);
  return entry != nullptr && entry->finding.rule == finding.rule && entry->finding.found == finding.found &&
         entry->finding.expected == finding.expected && entry->finding.ref == finding.ref;
}

std::vector<char> rules_of(const Rules& rules, std::span<const PlannedWrite> writes) {
  std::vector<char> enabled(rules.rules().size());
  for (const PlannedWrite& write : writes) {
    for (const Entry& entry : write.entries) {
      if (entry.finding.rule != nullptr) enabled[entry.finding.rule->index] = 1;
    }
  }
  return enabled;
}

const Finding* left_at(const Finding& reviewed, const Repair& repair) {
  const auto left = std::ranges::find_if(repair.left, [&](const Finding& finding) {
    return finding.rule == reviewed.rule &&
           (finding.path == reviewed.path || (finding.rule != nullptr && finding.path == reviewed.element));
  });
  return left == repair.left.end() ? nullptr : &*left;
}

std::string why_skipped(const Finding& reviewed, const Repair& repair) {
  if (!repair.failure.empty()) return repair.failure;
  const ItemView item = repair.holder.item;
  if (reviewed.path.empty()) return reviewed.found ? "the item has changed" : "the item exists now";
  if (!item) return "the item has been deleted";
  if (const ValueView now = value_at(item, reviewed.path); now != reviewed.found.view())
    return "it now holds " + shown(now);
  const Finding* left = left_at(reviewed, repair);
  if (left == nullptr) return "the rule no longer asks for it";
  if (!left->reason.empty()) return left->reason;
  if (left->ref != reviewed.ref) return "the item now refers to " + shown(left->ref);
  return left->expected == reviewed.expected ? "two counts disagreed" : "its source now gives " + shown(left->expected);
}

}  // namespace prejoin
