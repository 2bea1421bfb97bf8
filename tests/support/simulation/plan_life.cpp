#include "support/simulation/plan_life.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace prejoin::sim {

PlanLife::PlanLife(std::uint64_t seed, Tally& tally, const std::function<Model(Dice&)>& draw,
                   const std::function<std::string(const Model&, Dice&)>& yaml_of)
    : dice_(seed), model_(draw(dice_)), rules_(yaml_of(model_, dice_)), tally_(&tally) {}

std::string PlanLife::run() {
  try {
    product_.emplace(model_, rules_, store_, clock_, apply_settle);
    live();
    return "";
  } catch (const std::exception& failure) {
    tables_.on_our_write = {};
    return fmt::format("{}\n{}indexes: {}; lag {:.2f} s; {}transactions\n{}", failure.what(), rules_, model_.indexed,
                       trial_.index_lag, trial_.has_transactions ? "" : "no ", tables_.timeline().story());
  }
}

void PlanLife::set_the_scene(Seconds most_lag) {
  tables_.timeline();
  store_.faults = Faults::drawn(dice_, most_lag);
  store_.takes_transactions = dice_.chance(0.75);
  trial_.index_lag = store_.faults.index_lag;
  trial_.has_transactions = store_.takes_transactions && !replicated_;
  clock_.sleep(2 * apply_settle);
  if (dice_.chance(0.6)) let_application_work(dice_.below(10));
  if (dice_.chance(0.7)) clock_.sleep(2 * apply_settle);
  if (dice_.chance(0.3)) let_application_work(dice_.below(5));
  if (undisturbed_) clock_.sleep(2 * apply_settle);

  store_.between_operations = [this] { between_operations(); };
}

void PlanLife::let_application_work(std::size_t steps) {
  for (; steps > 0; --steps) application_step();
  tables_.timeline();
}

void PlanLife::between_operations() {
  let_application_work(dice_.chance(activity_) ? 1 : 0);
  if (dice_.chance(mortality_)) throw ProcessDied();
  if (dice_.chance(mortality_ / 2)) product_->request_stop();
}

void PlanLife::between_commands() {
  if (undisturbed_) return;
  if (dice_.chance(0.7)) let_application_work(1 + dice_.below(3));
  if (dice_.chance(0.3)) clock_.sleep(2 * apply_settle);
}

double PlanLife::draw_activity(double chance) {
  return !undisturbed_ && dice_.chance(chance) ? pace_ * dice_.fraction() : 0;
}

std::string PlanLife::stage(const std::string& command, const std::function<std::string()>& planner) {
  before_ = tables_.timeline().items();
  timeline_->note(command);
  trial_.planning_began = timeline_->now();
  // An audit's scan is not consistent, and so lags as an index does.
  const bool lags = !model_.indexed.empty() || trial_.statements.empty();
  trial_.unindexed_at_planning = !lags ? timeline_->now() : timeline_->moment_at(clock_.now() - trial_.index_lag);
  activity_ = draw_activity(0.3);
  std::string refusal = planner();
  activity_ = 0;
  trial_.planning_ended = tables_.timeline().now();
  return refusal;
}

std::string PlanLife::plan() {
  const std::string text = statements_text(model_, trial_.statements, std::bind_front(&Product::save, &*product_));
  std::string refusal =
      stage("plan " + text, [&] { return text.empty() ? product_->plan_drift() : product_->plan_statements(text); });
  count(!refusal.empty() ? "plans refused" : text.empty() ? "plans of drift" : "plans of statements");
  if (refusal.empty()) read_the_plan("the plan:");
  return refusal;
}

void PlanLife::read_the_plan(const std::string& heading) {
  trial_.staged = product_->staged();
  std::string text = trial_.plan_text();
  text.insert(0, heading + '\n');
  text.pop_back();
  timeline_->note(std::move(text));
}

std::vector<std::int64_t> PlanLife::some_changes(std::initializer_list<Status> statuses) {
  std::vector<std::int64_t> ids;
  for (const auto& [item, changes] : trial_.staged) {
    for (const Staged& change : changes) {
      if (std::ranges::contains(statuses, change.status)) ids.push_back(change.id);
    }
  }
  if (ids.empty()) return ids;
  return {dice_.pick(ids), dice_.chance(0.3) ? dice_.pick(ids) : 0};
}

void PlanLife::run_once(Run run) {
  between_commands();
  tables_.timeline();
  timeline_->note(fmt::format("{}{}{}", run.undoes ? "undo" : "apply", run.atomic ? " --atomic" : "",
                              run.limit ? fmt::format(" --limit {}", *run.limit) : ""));
  run.began = timeline_->now();
  run.began_at = clock_.now();
  trial_.run = run;
  const std::string said = product_->run(trial_.run);
  tables_.timeline();
  read_the_plan(said);
  check_run();
  if (trial_.count(Status::unknown) > 0) count("runs that leave an edit unknown");
  if (trial_.run.end == Run::End::died) count("crashes");
  if (trial_.run.end <= Run::End::incomplete) {
    count(fmt::format("{} exits {}", run.undoes ? "undo" : "apply", trial_.run.end == Run::End::complete ? 0 : 2));
  }
}

// However many changes are skipped, --limit gets to the rest.
void PlanLife::run_in_small_steps() {
  std::size_t runs_left = 0;
  for (const auto& [item, changes] : trial_.staged) runs_left += changes.size();
  for (; trial_.count(Status::pending) > 0; --runs_left) {
    if (runs_left == 0) throw Broken("limit: it never gets to the changes that are pending");
    run_once({.limit = 1 + trial_.staged.size() / 3});
  }
}

void PlanLife::run_to_the_end(bool undoes) {
  activity_ = draw_activity(0.6);
  if (!undoes && trial_.statements.size() < 2 && dice_.chance(0.06)) run_in_small_steps();
  const double mortality = dice_.chance(0.45) ? pace_ * 0.3 * dice_.fraction() : 0;
  for (int attempt = 0; attempt == 0 || !trial_.run.went_to_the_end(); ++attempt) {
    const bool last = attempt >= 3;
    mortality_ = last ? 0 : mortality;
    Run run{.undoes = undoes, .atomic = !last && !undoes && dice_.chance(0.12)};
    if (!last && !run.atomic && dice_.chance(0.08)) run.limit = 1 + dice_.below(3);
    run_once(run);
    // The user may give up half-way, and go on to something else.
    if (!trial_.run.went_to_the_end() && dice_.chance(0.15)) break;
  }
  activity_ = mortality_ = 0;
  // An edit may have been chosen by a copy that an unfinished undo has yet to restore.
  const bool held_up = half_undone_ && !undoes && trial_.count(Status::skipped) > 0;
  half_undone_ = half_undone_ || (undoes && !trial_.run.went_to_the_end());
  if (undisturbed_ && trial_.run.went_to_the_end() && !held_up) check_undisturbed_run();
}

}  // namespace prejoin::sim
