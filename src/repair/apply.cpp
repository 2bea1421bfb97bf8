#include "repair/apply.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "plan/id_set.h"
#include "repair/plan_run.h"
#include "value/json.h"

namespace prejoin {
namespace {

constexpr std::size_t stragglers_listed = 20;

bool is_aggregate(const Entry& entry) { return entry.finding.rule != nullptr && entry.finding.rule->aggregates; }

class Applier {
 public:
  explicit Applier(PlanRun& run) : run_(&run) {}

  void run() {
    if (run_->options.atomic && !write_atomically(*run_)) return;
    const Seconds started = run_->job.clock().now();
    std::uint64_t allowed = run_->options.limit.value_or(UINT64_MAX);
    Seconds edited = started;
    const std::vector<std::int64_t> counting = run_->journal.waves_with_aggregates();
    for (const std::int64_t wave : run_->journal.waves()) {
      if (std::ranges::contains(counting, wave)) count_aggregates(wave, allowed);
      allowed -= run_->for_each_batch(wave, Direction::apply, allowed, [&](PlanRun::Batch& batch) { write(batch); });
      last_wave_ended_ = run_->job.clock().now();
      if (wave == 0) edited = *last_wave_ended_;
    }
    run_->job.check_stop();
    if (allowed > 0 || !run_->plan.states().contains(State::pending)) sweep(edited);
  }

 private:
  // Step 1, and then either nothing or steps 2 to 4.
  std::vector<Repair> repair_batch(PlanRun::Batch& batch, bool dry_run) {
    LiveSources sources(run_->data, {}, run_->job);
    std::vector<Repair> repairs;
    repairs.reserve(batch.size());
    for (const PlannedWrite& write : batch) {
      repairs.push_back(repair_for(write));
      for (const Entry& entry : write.entries) sources.expect(entry.finding);
    }
    const std::vector<char> enabled = rules_of(run_->data.rules(), batch);
    wait_for_source_indexes(enabled);
    if (dry_run) announce_recounts(enabled);
    const auto permit = [&](std::size_t position, const Finding& finding) {
      const Entry* entry = batch[position].entry_at(finding.path);
      if (entry == nullptr || entry->finding.rule != finding.rule) return false;
      // A value of ours follows its source; any other must be exactly as reviewed.
      if (const Finding* ours = repairs[position].written_at(finding.path)) return ours->expected == finding.found;
      return was_reviewed(batch[position], finding) &&
             (dry_run || !is_aggregate(*entry) || counted_.contains(entry->id));
    };
    repair(run_->data, run_->store, run_->data.table(batch.front().table), repairs,
           {.permit = permit,
            .before_send = [&](const auto& intents) { run_->record_intents(batch, intents, State::sending); },
            .enabled = enabled,
            .sources = &sources,
            .only_permitted = true,
            .recount_after = dry_run ? std::nullopt : std::optional(run_->settle),
            .dry_run = dry_run},
           run_->job);
    return repairs;
  }

  [[nodiscard]] bool goes_through_global_index(const Rule& rule, Side side) const {
    const TableSchema& table = *run_->data.table_of(side == Side::holder ? *rule.holder : *rule.source).schema;
    const IndexSchema* index = table.find_index(join_route(run_->data, rule, side).index);
    return index != nullptr && index->global;
  }

  // An earlier wave may have moved a source to another reference, and the index must list it there.
  void wait_for_source_indexes(std::span<const char> enabled) const {
    if (!last_wave_ended_) return;
    for (const Rule& rule : run_->data.rules().rules()) {
      const bool may_have_moved = rule.stage > 0 || !run_->plan.info().statements.empty();
      if (enabled[rule.index] != 0 && rule.source != nullptr && may_have_moved &&
          goes_through_global_index(rule, Side::source)) {
        wait(*last_wave_ended_ + run_->settle - run_->job.clock().now(), "for the index to catch up");
      }
    }
  }

  // Nothing is written meanwhile, so the progress shown stands still.
  void announce_recounts(std::span<const char> enabled) {
    const std::scoped_lock lock(run_->mutex);
    for (const Rule& rule : run_->data.rules().rules()) {
      if (!rule.aggregates || enabled[rule.index] == 0 || !announced_.insert(&rule).second) continue;
      const bool scans = join_route(run_->data, rule, Side::source).kind == Route::Kind::scan;
      run_->job.progress().note(
          fmt::format("Recounting {} before and after its writes{}.", rule.name,
                      scans ? fmt::format(", by scanning {} each time for lack of an index", rule.source->table) : ""));
    }
  }

  // The first of the two counts that must agree.
  void count_aggregates(std::int64_t wave, std::uint64_t most) {
    counted_ = {};
    run_->for_each_batch(wave, Direction::apply, most, [&](PlanRun::Batch& all) {
      PlanRun::Batch batch;
      std::ranges::copy_if(all, std::back_inserter(batch),
                           [](const PlannedWrite& write) { return std::ranges::any_of(write.entries, is_aggregate); });
      if (batch.empty()) return;
      const std::vector<Repair> repairs = repair_batch(batch, true);
      const std::scoped_lock lock(run_->mutex);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        for (const Finding& finding : repairs[i].left) {
          if (finding.repairable && finding.rule != nullptr && finding.rule->aggregates)
            counted_.insert(batch[i].entry_at(finding.path)->id);
        }
      }
    });
    if (!counted_.empty()) wait(run_->settle, "to count again");
  }

  void wait(Seconds duration, std::string_view why) const {
    if (duration >= 1) run_->job.progress().note(fmt::format("Waiting {:.0f} s (--settle) {}.", duration, why));
    run_->job.sleep(duration);
    run_->job.check_stop();
  }

  void write(PlanRun::Batch& batch) {
    const std::vector<Repair> repairs = repair_batch(batch, false);
    std::unique_lock lock(run_->mutex);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      run_->result.writes += repairs[i].writes;
      for (Entry& entry : batch[i].entries) conclude(entry, repairs[i]);
    }
    lock.unlock();
    run_->record(batch);
    run_->job.progress().advance(batch.size());
  }

  void conclude(Entry& entry, const Repair& repair) {
    const Finding& reviewed = entry.finding;
    const Finding* ours = repair.written_at(reviewed.path);
    if (!repair.finished) {
      // Stopped: what certainly never left is pending again, and the rest is for the next run to find out.
      if (ours == nullptr && repair.in_doubt.empty()) entry = {entry.id, entry.finding};
      return;
    }
    const Finding* left = left_at(reviewed, repair);
    if (ours == nullptr) {
      const bool right = (repair.holder.item || reviewed.path.empty()) &&
                         value_at(repair.holder.item, reviewed.path) == reviewed.expected.view() &&
                         (left == nullptr || reviewed.rule == nullptr);
      entry = {entry.id,
               entry.finding,
               right ? State::already_right : State::skipped,
               {},
               right ? "" : why_skipped(reviewed, repair)};
      return;
    }
    entry.state = State::applied;
    entry.sent = {ours->expected};
    if (reviewed.rule != nullptr && ours->expected != reviewed.expected) {
      ++run_->result.followed;
      entry.note = fmt::format("its source moved during the run, so it was set to {:.80}", plain_json(ours->expected));
    }
    if (left != nullptr) {
      ++run_->result.left;
      Finding as_written = reviewed;
      as_written.found = ours->expected;
      entry.note = "written, but no longer right: " + why_skipped(as_written, repair);
    }
  }

  // Read-only: holders that the plan does not know of, once the indexes have had time to list them.
  void sweep(Seconds edited) {
    const Dataset& data = run_->data;
    for (const Rule& rule : data.rules().rules()) {
      const std::vector<Ref> refs = run_->journal.fan_out(rule);
      if (refs.empty()) continue;
      if (goes_through_global_index(rule, Side::holder)) {
        // Down a chain, the source was written by a later wave than the edit.
        wait((rule.stage == 0 ? edited : last_wave_ended_.value_or(edited)) + run_->settle - run_->job.clock().now(),
             "for the index to list any new copies");
      }
      const bool scans = join_route(data, rule, Side::holder).kind == Route::Kind::scan;
      run_->job.progress().begin(
          scans ? fmt::format("Scanning {} for new copies", rule.holder->table) : "Looking for new copies", 0);
      find_holders(
          data, rule, refs,
          [&](std::vector<Candidate> holders) {
            run_->job.progress().advance(holders.size());
            check_newcomers(rule, refs, std::move(holders));
            return true;
          },
          run_->job, IndexEntries::keys);
    }
  }

  void check_newcomers(const Rule& rule, const std::vector<Ref>& refs, std::vector<Candidate> holders) {
    const RuledTable& table = run_->data.table_of(*rule.holder);
    std::vector<Key> keys;
    keys.reserve(holders.size());
    for (const Candidate& holder : holders) keys.push_back(holder.key);
    const std::vector<char> staged = run_->journal.has_items(table.schema->alias, keys);
    std::vector<Repair> newcomers;
    for (std::size_t i = 0; i < holders.size(); ++i) {
      if (staged[i] == 0)
        newcomers.push_back({.holder = holders[i].consistent ? std::move(holders[i]) : Candidate{.key = keys[i]}});
    }
    std::vector<char> only_this_rule(run_->data.rules().rules().size());
    only_this_rule[rule.index] = 1;
    repair(run_->data, run_->store, table, newcomers, {.enabled = only_this_rule, .dry_run = true}, run_->job);
    for (const Repair& newcomer : newcomers) {
      for (const Finding& finding : newcomer.left) {
        if (!std::ranges::binary_search(refs, finding.ref)) continue;
        if (++run_->result.straggler_count <= stragglers_listed) {
          run_->result.stragglers.push_back({table.schema->alias, newcomer.holder.key, finding});
        }
      }
    }
  }

  PlanRun* run_;
  std::optional<Seconds> last_wave_ended_;
  std::set<const Rule*> announced_;
  IdSet counted_;  // aggregates whose first count was the reviewed one
};

}  // namespace

ApplyResult apply(Plan& plan, Store& store, Catalog& catalog, const ApplyOptions& options, const Job& job) {
  if (options.atomic && options.limit)
    throw bad_input("--atomic writes all or nothing, so it cannot have a --limit.", "Drop one of them.");
  PlanRun run(plan, store, catalog, options, job);
  std::vector<State> unfinished(states_to_write.begin(), states_to_write.end());
  unfinished.push_back(State::blocked);
  return run.finish(unfinished, [&] { Applier(run).run(); });
}

}  // namespace prejoin
