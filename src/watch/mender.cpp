#include "watch/mender.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace prejoin {
namespace {

// Past these, a report may be repeated, and a held-back repair is left to `audit`. It has been reported either way.
constexpr std::size_t most_remembered_reports = 100'000;
constexpr std::size_t most_held_back_keys = 10'000;

}  // namespace

Mender::Mender(WatchContext context, std::set<std::string> proven_rules, std::function<bool(const Finding&)> has_source)
    : context_(std::move(context)),
      evidence_(context_.data->rules(), std::move(proven_rules)),
      has_source_(std::move(has_source)) {}

std::vector<bool> Mender::screen(const RuledTable& table, const RuleMask& rules, std::span<const ItemView> images,
                                 const Job& job) {
  std::vector<bool> suspect(images.size(), true);
  LiveSources sources(*context_.data, {.observe = std::bind_front(&Evidence::observe, &evidence_)}, job);
  try {
    DecideOptions options{.now = job.clock().now(), .enabled = rules};
    const std::vector<Verdict> verdicts = sources.decide(table, images, [&](std::size_t) { return options; });
    for (std::size_t at = 0; at < images.size(); ++at) suspect[at] = !verdicts[at].findings.empty();
  } catch (const Error& error) {
    // mend() finds out which of them is to blame.
    if (error.code() != ErrorCode::bad_input) throw;
  }
  evidence_.observe_pairs(sources);
  return suspect;
}

bool Mender::permits(const Finding& finding) {
  if (finding.ref && has_source_(finding)) evidence_.observe_pair(*finding.rule);
  return evidence_.vouches_for(finding);
}

void Mender::repair_batch(const RuledTable& table, const RuleMask& rules, std::span<Repair> batch, const Job& job) {
  const auto observe = std::bind_front(&Evidence::observe, &evidence_);
  LiveSources sources(*context_.data, {.observe = observe}, job);
  try {
    repair(*context_.data, *context_.store, table, batch,
           {.permit = [&](std::size_t /*repair*/, const Finding& finding) { return permits(finding); },
            .observe = observe,
            .enabled = rules,
            .sources = &sources,
            .dry_run = context_.dry_run},
           job);
    evidence_.observe_pairs(sources);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
    if (batch.size() == 1) {
      batch[0] = {.holder = {batch[0].holder.key}, .failure = error.cause(), .finished = true};
      return;
    }
    for (Repair& each : batch) each = {.holder = {each.holder.key}};
    repair_batch(table, rules, batch.first(batch.size() / 2), job);
    repair_batch(table, rules, batch.subspan(batch.size() / 2), job);
  }
}

std::vector<Key> Mender::mend(const RuledTable& table, const RuleMask& rules, std::span<const Candidate> holders,
                              const std::function<bool(const Key&)>& last_try, const Job& job) {
  std::vector<Repair> batch;
  batch.reserve(holders.size());
  for (const Candidate& holder : holders) {
    // With no write to fail its guard, nothing would show that an index entry is out of date.
    batch.push_back({.holder = context_.dry_run && !holder.consistent ? Candidate{holder.key} : holder});
  }
  repair_batch(table, rules, batch, job);

  const std::string& alias = table.schema->alias;
  std::vector<Key> contended;
  for (const Repair& each : batch) {
    context_.meters->conflicts += each.conflicts;
    context_.meters->repairs += each.written.size();
    for (const Finding& finding : each.written) {
      context_.sink({WatchEvent::Kind::repaired, alias, each.holder.key, &finding});
    }
    if (!each.finished) continue;
    if (!each.failure.empty() && each.conflicts + each.writes > 0 && !last_try(each.holder.key)) {
      contended.push_back(each.holder.key);
      continue;
    }
    for (const Finding& finding : each.left) report_left(table, each, finding);
    if (each.left.empty() && !each.failure.empty()) {
      report({WatchEvent::Kind::unrepaired, alias, each.holder.key, nullptr, each.failure});
    }
  }
  job.check_stop();
  return contended;
}

void Mender::report_left(const RuledTable& table, const Repair& repair, const Finding& finding) {
  const bool is_drift = finding.kind <= Kind::extra || finding.repairable;
  WatchEvent event{WatchEvent::Kind::unrepaired, table.schema->alias, repair.holder.key, &finding, finding.reason};
  if (is_drift && !evidence_.vouches_for(finding)) {
    const std::string doubt = evidence_.doubt(*finding.rule);
    event.reason = doubt;
    const bool reported = report(event);
    HeldBack& held = held_back_[{finding.rule->index, finding.sources > 0}];
    held.finding = finding;
    if (held.keys.size() == most_held_back_keys) return;
    held.keys.insert(repair.holder.key);
    if (reported) ++held.reports;
    return;
  }
  if (finding.repairable && context_.dry_run) {
    event.kind = WatchEvent::Kind::would_repair;
  } else if (finding.repairable) {
    event.reason = repair.failure;
  }
  report(event);
}

bool Mender::has_released() const {
  return std::ranges::any_of(held_back_, [&](const auto& held) { return evidence_.vouches_for(held.second.finding); });
}

std::vector<Mender::Released> Mender::take_released() {
  std::vector<Released> released;
  for (auto held = held_back_.begin(); held != held_back_.end();) {
    if (evidence_.vouches_for(held->second.finding)) {
      released.push_back({held->second.finding.rule, std::move(held->second.keys)});
      context_.meters->released += held->second.reports;
      held = held_back_.erase(held);
    } else {
      ++held;
    }
  }
  return released;
}

bool Mender::report(const WatchEvent& event) {
  std::string identity = fmt::format("{} {} {}", event.table, event.key.bytes(), event.reason);
  if (const Finding* finding = event.finding) {
    identity += fmt::format(" {} {} {} {} {}", finding->rule->index, finding->path.text(), finding->ref.bytes(),
                            finding->found.bytes(), finding->expected.bytes());
  }
  if (reported_.size() == most_remembered_reports) reported_.clear();
  if (!reported_.insert(std::hash<std::string>{}(identity)).second) return false;
  ++(event.kind == WatchEvent::Kind::would_repair ? context_.meters->repairs : context_.meters->unrepaired);
  context_.sink(event);
  return true;
}

}  // namespace prejoin
