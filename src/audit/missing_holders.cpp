#include "audit/missing_holders.h"

#include <algorithm>
#include <mutex>

#include "audit/confirm.h"
#include "base/parallel.h"

namespace prejoin {
namespace {

// Workers that took the lock for each verdict would spend longer waking each other than deciding.
constexpr std::size_t verdicts_per_turn = 32;

// Every worker decides, and one at a time calls `take`.
void take_missing_in_turn(Pairing& pairing, std::span<const Rule* const> rules,
                          const std::function<void(const Verdict&)>& take) {
  std::mutex mutex;
  std::vector<std::vector<Verdict>> waiting(worker_count());
  const auto take_all = [&](std::vector<Verdict>& verdicts) {
    const std::scoped_lock lock(mutex);
    std::ranges::for_each(verdicts, std::cref(take));
    verdicts.clear();
  };
  pairing.for_each_missing(rules, SIZE_MAX, [&](Verdict&& verdict, std::size_t worker) {
    waiting[worker].push_back(std::move(verdict));
    if (waiting[worker].size() == verdicts_per_turn) take_all(waiting[worker]);
  });
  std::ranges::for_each(waiting, take_all);
}

}  // namespace

MissingHolders::MissingHolders(Pairing& pairing, const Job& job) : pairing_(&pairing), job_(&job) {
  const AuditScope& scope = pairing.scope();
  const std::vector<Rule>& all = scope.data->rules().rules();
  for (const Rule& rule : all) {
    if (rule.create && scope.enabled.has(rule)) rules_.push_back(&rule);
  }
  if (!scope.data->reader().capabilities().live) return;
  for (const Rule* rule : rules_) suspects_.try_emplace(rule->index, scope.spool_bytes() / rules_.size());
  pairing.for_each_missing(rules_, SIZE_MAX, [&](const Verdict& verdict, std::size_t worker) {
    const Finding& missing = verdict.findings.front();
    suspects_.at(missing.rule->index).add(missing.ref, worker);
  });
  for (const Rule* rule : rules_) {
    const auto goes_on = [&](const Rule& later) { return scope.read.has(later) && feeds_source(*rule, later); };
    if (std::ranges::none_of(all, goes_on)) continue;
    std::map<Key, Item> created;
    const auto keep = [&](const Verdict& verdict) {
      if (verdict.created()) created.emplace(verdict.key, verdict.findings.front().expected);
    };
    confirm_missing(scope, *rule, suspects_.at(rule->index), {pairing_, &as_sources_}, keep, job);
    if (!created.empty()) as_sources_[rule->holder->table].merge(created);
  }
}

std::uint64_t MissingHolders::report(const DriftSink& sink) {
  const AuditScope& scope = pairing_->scope();
  std::uint64_t cleared = 0;
  const auto take = [&](const Verdict& verdict) {
    if (verdict.findings.empty()) {
      ++cleared;
    } else {
      sink({&scope.data->table_of(*verdict.findings.front().rule->holder), {}, &verdict});
    }
  };
  if (!scope.data->reader().capabilities().live) {
    take_missing_in_turn(*pairing_, rules_, take);
    return 0;
  }
  for (const Rule* rule : rules_) {
    const Spool& refs = suspects_.at(rule->index);
    if (refs.size() == 0) continue;
    job_->progress().begin("Confirming what is missing under " + rule->name, refs.size());
    confirm_missing(scope, *rule, refs, {pairing_, &as_sources_}, take, *job_);
  }
  return cleared;
}

}  // namespace prejoin
