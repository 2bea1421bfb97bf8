#include "watch/mender.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace prejoin {
namespace {

// Past this, a report may be repeated.
constexpr std::size_t most_remembered_reports = 100'000;

}  // namespace

Mender::Mender(WatchContext context, std::set<std::string> proven_rules, std::function<bool(const Finding&)> has_source)
    : context_(std::move(context)),
      evidence_(*context_.data, std::move(proven_rules)),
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

bool Mender::permits(const Finding& finding, ItemView holder, const Job& job) {
  if (finding.ref && has_source_(finding)) evidence_.observe_pair(*finding.rule);
  evidence_.look_into(finding, holder, job);
  return evidence_.doubt(finding).empty();
}

void Mender::repair_batch(const RuledTable& table, const RuleMask& rules, std::span<Repair> batch, const Job& job) {
  const auto observe = std::bind_front(&Evidence::observe, &evidence_);
  LiveSources sources(*context_.data, {.observe = observe}, job);
  try {
    repair(
        *context_.data, *context_.store, table, batch,
        {.permit = [&](std::size_t at, const Finding& finding) { return permits(finding, batch[at].holder.item, job); },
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
  WatchEvent event{WatchEvent::Kind::unrepaired, table.schema->alias, repair.holder.key, &finding, finding.reason};
  // Only permits() refuses a repair without giving a reason.
  const bool held_back = finding.kind <= Kind::extra && !finding.repairable && finding.reason.empty();
  const std::string doubt = held_back ? evidence_.doubt(finding) : "";
  if (held_back) {
    event.reason = doubt.empty() ? "held back until a later item showed the rule to be right" : std::string_view(doubt);
  } else if (finding.repairable && context_.dry_run) {
    event.kind = WatchEvent::Kind::would_repair;
  } else if (finding.repairable) {
    event.reason = repair.failure;
  }
  report(event);
}

void Mender::report(const WatchEvent& event) {
  std::string identity = fmt::format("{} {} {}", event.table, event.key.bytes(), event.reason);
  if (const Finding* finding = event.finding) {
    identity += fmt::format(" {} {} {} {} {}", finding->rule->index, finding->path.text(), finding->ref.bytes(),
                            finding->found.bytes(), finding->expected.bytes());
  }
  if (reported_.size() == most_remembered_reports) reported_.clear();
  if (!reported_.insert(std::hash<std::string>{}(identity)).second) return;
  ++(event.kind == WatchEvent::Kind::would_repair ? context_.meters->repairs : context_.meters->unrepaired);
  context_.sink(event);
}

}  // namespace prejoin
