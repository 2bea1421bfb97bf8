#include "audit/audit.h"

#include <algorithm>
#include <mutex>

#include "audit/checkpoint.h"
#include "audit/confirm.h"
#include "audit/keyed_audit.h"
#include "audit/missing_holders.h"
#include "audit/partial.h"
#include "audit/slips.h"

namespace prejoin {
namespace {

void scan_table(Pairing& pairing, const AuditedTable& table, ScanCheckpoint& checkpoint, const Job& job) {
  const Scan request{.read = {.projection = table.projection}, .resume = checkpoint.cursors(table)};
  if (!request.resume.empty() && std::ranges::all_of(request.resume, &ScanCursor::finished)) return;
  job.progress().begin("Reading " + table.schema().alias, table.schema().item_count);
  job.progress().advance(pairing.items_read(table));
  const auto take_page = [&](const Page& page) {
    const bool saving = checkpoint.saving();
    thread_local std::string members;
    members.clear();
    pairing.take(table, page, saving ? &members : nullptr);
    if (saving) checkpoint.save({table.index, page.items.size(), page.cursor, members});
    job.progress().advance(page.items.size());
    return true;
  };
  pairing.scope().data->reader().scan(table.schema(), request, take_page, job);
}

std::vector<const Rule*> rules_with_faulty_sources(const Pairing& pairing, const AuditedTable& table) {
  std::vector<const Rule*> rules = table.source_rules;
  std::erase_if(rules, [&](const Rule* rule) { return !pairing.sources(*rule).faulty; });
  return rules;
}

// Decides every item that the scan kept. `drifted` is called for those with findings, by one thread at a time.
void decide_members(Pairing& pairing, const AuditedTable& table, WorkerTallies& tallies,
                    const std::function<void(ItemView, const Verdict&)>& drifted, const Job& job) {
  struct Found {
    ItemView item;
    Verdict verdict;
  };
  const std::vector<const Rule*> faulty = rules_with_faulty_sources(pairing, table);
  std::mutex mutex;
  job.progress().begin("Checking " + table.schema().alias, pairing.members(table).size());
  pairing.members(table).replay(
      [&](std::span<const Spool::Entry> all, std::size_t worker) {
        std::vector<Found> found;
        pairing.for_each_prepared(all, [&](const Spool::Entry& entry) {
          const ItemView item = entry.item;
          if (!pairing.scope().where.always() && pairing.scope().selected_as(table.entities, item) == nullptr) return;
          Verdict verdict = pairing.decide(table, entry, worker, tallies.of(worker));
          if (!faulty.empty()) check_as_source(faulty, table, item, verdict);
          pairing.scope().check_routes(table, item, verdict);
          if (!verdict.findings.empty()) found.push_back({item, std::move(verdict)});
        });
        job.progress().advance(all.size());
        const std::scoped_lock lock(mutex);
        for (const Found& each : found) drifted(each.item, each.verdict);
        return true;
      },
      job);
}

void report_table(Pairing& pairing, const AuditedTable& table, const Overlay& created, WorkerTallies& tallies,
                  AuditSummary& summary, const DriftSink& sink, const Job& job) {
  const AuditScope& scope = pairing.scope();
  const auto report = [&](ItemView item, const Verdict& verdict) { sink({table.ruled, item, &verdict}); };
  if (!scope.data->reader().capabilities().live) {
    decide_members(pairing, table, tallies, report, job);
    return;
  }

  Spool suspects(scope.spool_bytes());
  RuleSet suspect_rules;
  const auto suspect = [&](ItemView item, const Verdict& verdict) {
    suspects.add(table.key_of(item), 0);
    for (const Finding& finding : verdict.findings) suspect_rules.add(*finding.rule);
  };
  decide_members(pairing, table, tallies, suspect, job);
  if (suspects.size() == 0) return;

  // A rule that the scan found nothing against is not worth reading sources for, which may mean a recount or a Scan.
  const RuleSet enabled = with_linked_rules(scope, std::move(suspect_rules));
  const auto confirmed = [&](ItemView item, const Verdict& verdict, std::span<const RuleTally> /*tallies*/) {
    if (verdict.findings.empty()) {
      ++summary.cleared;
    } else {
      report(item, verdict);
    }
  };
  job.progress().begin("Confirming suspects in " + table.schema().alias, suspects.size());
  confirm(scope, table, suspects, enabled, {&pairing, &created}, confirmed, job);
}

AuditSummary run_audit_phases(const AuditScope& scope, const AuditOptions& options, ScanCheckpoint& checkpoint,
                              const DriftSink& sink, const Job& job) {
  Pairing pairing(scope, job);
  AuditSummary summary;
  if (options.partials.empty()) {
    if (options.resume) {
      checkpoint.resume(options.checkpoint_folder, pairing);
    } else if (!options.checkpoint_folder.empty()) {
      checkpoint.start(options.checkpoint_folder, scope);
    }
    for (const AuditedTable& table : scope.tables) scan_table(pairing, table, checkpoint, job);
    summary.scan_began = checkpoint.began();
  } else {
    summary.scan_began = take_partials(pairing, options.partials, job);
  }
  pairing.fold_chains();
  refuse_slips(pairing, job);

  const DriftSink counting = [&](const Drifted& drifted) {
    if (!drifted.item && !scope.where.always()) {
      const ItemView wanted = drifted.verdict->repaired ? drifted.verdict->repaired : drifted.verdict->key;
      if (scope.selected_as(drifted.table->entities, wanted) == nullptr) return;
    }
    summary.findings += drifted.finding_count();
    sink(drifted);
  };
  MissingHolders missing(pairing, job);
  WorkerTallies tallies(scope.data->rules());
  for (const AuditedTable& table : scope.tables) {
    summary.items_read += pairing.items_read(table);
    const bool vouches =
        std::ranges::any_of(table.source_rules, [](const Rule* rule) { return !rule->source_via.empty(); });
    if (vouches || !table.holder_rules.empty() || !rules_with_faulty_sources(pairing, table).empty())
      report_table(pairing, table, missing.as_sources(), tallies, summary, counting, job);
  }
  summary.cleared += missing.report(counting);
  summary.tallies = tallies.total();
  return summary;
}

}  // namespace

AuditSummary audit(const Dataset& data, const AuditOptions& options, const DriftSink& sink, const Job& job) {
  const AuditScope scope(data, options);
  ScanCheckpoint checkpoint(job);
  if (!options.where.always()) {
    const std::string obstacle = why_not_by_key(scope);
    if (!obstacle.empty() && data.reader().capabilities().live) job.progress().note(obstacle);
    AuditSummary summary =
        obstacle.empty() ? audit_by_key(scope, sink, job) : run_audit_phases(scope, {}, checkpoint, sink, job);
    refuse_if_none_selected(scope, summary);
    return summary;
  }
  try {
    AuditSummary summary = run_audit_phases(scope, options, checkpoint, sink, job);
    checkpoint.remove();
    return summary;
  } catch (const Error& error) {
    // Bad input would only fail again.
    if (error.code() == ErrorCode::bad_input) {
      checkpoint.remove();
    } else {
      checkpoint.keep();
    }
    throw;
  }
}

}  // namespace prejoin
