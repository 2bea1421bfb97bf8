// Plans, rejects, applies, undoes and retries beside a live application, on a store that misbehaves, in a process that
// keeps dying. The rules, the data and the statements are all drawn from the seed.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "support/simulation/application.h"
#include "support/simulation/oracle.h"
#include "support/simulation/plan_checks.h"
#include "support/simulation/plan_life.h"

namespace prejoin::sim {
namespace {

class ApplySimulation : public PlanLife {
 public:
  ApplySimulation(std::uint64_t seed, Tally& tally)
      : PlanLife(seed, tally, [](Dice& dice) { return draw_model(dice, dice.chance(0.005)); }, rules_yaml) {}

 private:
  void live() override {
    set_the_scene(apply_settle);
    store_.on_lost_reply = [this](const Key& key) { oracle_->reply_was_lost(Tables::item_with(key)); };
    store_.on_read = [this](const TableSchema&, const Key& key, ItemView, bool consistent) {
      if (oracle_ && consistent) oracle_->item_was_read(Tables::item_with(key));
    };
    tables_.on_our_write = [this](std::span<const Event> writes) { oracle_->check_writes(writes); };
    if (plan_and_check()) follow_the_plan();
  }

  void application_step() override { application_.step(); }
  void check_run() override { oracle_->check_run(); }
  void check_undisturbed_run() override { oracle_->check_undisturbed_run(before_); }

  // The application writes the copies that the plan will want, and takes them back, so that an index may still show
  // them.
  void mislead_the_indexes() {
    const Items present = timeline_->items();
    const Items edited = with_right_copies(model_, run_statements(trial_.statements, present).value_or(present));
    application_.write_copies(edited);
    clock_.sleep(2 * apply_settle);
    application_.write_copies(present);
  }

  // False if there is nothing to apply.
  bool plan_and_check() {
    if (dice_.chance(0.8)) {
      trial_.statements = draw_statements(model_, timeline_->items(), dice_);
      application_.compete_with(trial_.statements);
      if (!undisturbed_ && !model_.indexed.empty() && dice_.chance(0.15)) mislead_the_indexes();
    } else {
      let_application_work(4);
      if (undisturbed_ || dice_.chance(0.5)) clock_.sleep(2 * apply_settle);
    }
    const std::string refusal = plan();
    if (!read_the_original()) return false;
    if (!refusal.empty()) {
      check_refusal(trial_, before_, refusal);
      return false;
    }
    if (moves_onto_another_change()) return false;
    check_plan(trial_, before_);
    if (trial_.staged.size() > 100) count("plans of over 100 items");
    for (const StatementModel& statement : trial_.statements) {
      if (statement.moves()) count("moves");
      if (!statement.original.empty()) count("inserts from a query");
      if (statement.feed >= StatementModel::Feed::csv) count("edits from a file");
    }
    return !trial_.staged.empty();
  }

  // The application has taken the new key during the planning, and the oracle could not tell the two items apart.
  [[nodiscard]] bool moves_onto_another_change() const {
    return std::ranges::any_of(trial_.staged,
                               [&](const auto& item) { return trial_.origin_of(item.first) != item.first; });
  }

  // Of an INSERT's query. False if it changed during the planning, so that there is no telling what the query saw.
  bool read_the_original() {
    if (trial_.statements.empty() || trial_.statements.front().original.empty()) return true;
    StatementModel& insert = trial_.statements.front();
    read_original(insert, before_);
    return !timeline_->application_wrote(trial_.unindexed_at_planning, {insert.entity, insert.original});
  }

  void follow_the_plan() {
    oracle_.emplace(trial_);
    if (dice_.chance(0.2)) reject_and_restore();
    run_to_the_end(false);
    if (dice_.chance(0.1)) run_to_the_end(false);
    if (!undisturbed_ && !trial_.statements.empty() && trial_.run.end != Run::End::complete && dice_.chance(0.2)) {
      retry();
    } else if (dice_.chance(0.55)) {
      run_to_the_end(true);
      if (dice_.chance(0.25)) run_to_the_end(false);
    }
  }

  void reject_and_restore() {
    const std::string unrejected = trial_.plan_text();
    const std::vector<std::int64_t> rejected = some_changes({Status::pending, Status::blocked});
    product_->reject(rejected);
    read_the_plan(fmt::format("reject {}", rejected));
    check_rejection(trial_, rejected);
    count("rejections");
    if (dice_.chance(0.6)) return;
    const bool all = dice_.chance(0.5);
    const std::vector<std::int64_t> restored = all ? rejected : some_changes({Status::rejected});
    product_->restore(restored);
    read_the_plan(fmt::format("restore {}", restored));
    check_rejection(trial_, {});
    if (all && trial_.plan_text() != unrejected) throw Broken("restore: the plan is not as it was");
  }

  void retry() {
    between_commands();
    if (!stage("plan --retry", [&] { return product_->plan_retry(); }).empty() || !read_the_original()) return;
    const StagedItems again = product_->staged();
    Trial retried = trial_;
    retried.staged = again;
    timeline_->note(retried.plan_text());
    oracle_->check_retry(again);
    trial_ = std::move(retried);
    if (moves_onto_another_change()) return;
    oracle_.emplace(trial_);
    count("retries");
    run_to_the_end(false);
  }

  Application application_{model_, tables_, dice_};
  std::optional<Oracle> oracle_;
};

TEST(ApplySimulation, KeepsItsPromises) {
  for_each_seed(500,
                {"plans of drift", "plans of statements", "plans of over 100 items", "moves", "inserts from a query",
                 "edits from a file", "rejections", "retries", "crashes", "runs that leave an edit unknown",
                 "apply exits 0", "apply exits 2", "undo exits 0", "undo exits 2"},
                [](std::uint64_t seed, Tally& tally) { return ApplySimulation(seed, tally).run(); });
}

}  // namespace
}  // namespace prejoin::sim
