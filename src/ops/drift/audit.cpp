#include "ops/drift/audit.h"

#include <algorithm>

#include "audit/baseline.h"
#include "audit/confirm.h"
#include "audit/keyed_audit.h"
#include "base/user_folder.h"
#include "cost/prices.h"
#include "cost/units.h"
#include "expr/parser.h"
#include "ops/context.h"
#include "ops/drift/empty_entities.h"
#include "ops/drift/shards.h"

namespace prejoin {
namespace {

bool is_billed(Workspace& workspace) { return workspace.reader().capabilities().billed; }

double cost_of_reads(Workspace& workspace, const std::vector<std::string>& rules, const Job& job,
                     const std::function<double(const AuditedTable&)>& units_of) {
  const Dataset& data = workspace.dataset(job);
  if (!is_billed(workspace)) return 0;
  const AuditScope scope(data, {.rules = rules});
  const Prices prices(workspace.options().prices);
  double dollars = 0;
  for (const AuditedTable& table : scope.tables) {
    dollars +=
        prices.dollars_at_most(data.reader().target().region, table.schema().infrequent_access, units_of(table), 0);
  }
  return dollars;
}

void check_audit_request(const AuditRequest& request) {
  if (request.sample == 0)
    throw bad_input("--sample cannot be 0.", "Give the number of holders to check, such as 1000.");
  if (request.sample && request.resume) {
    throw bad_input("A sample is never saved, so there is none to resume.", "Give --sample or --resume, not both.");
  }
}

// What an audit keeps of its findings, in bounded memory.
class FindingDigest {
 public:
  FindingDigest(const AuditRequest& request, const Rules& rules, std::uint64_t memory_bytes)
      : request_(&request),
        groups_(rules, std::min<std::uint64_t>(64 << 20, memory_bytes / 8)),
        examples_of_(rules.rules().size()) {}

  void add(const ReportedFinding& found, AuditReport& report) {
    const Finding& finding = found.finding;
    report.repairable = report.repairable || finding.repairable;
    awaits_consent_ = awaits_consent_ || lacks_only_consent(finding);
    if (request_->group) groups_.add(found.key, finding);
    if (++examples_of_[finding.rule->index] > std::min(request_->examples, ops::max_page_rows) ||
        example_bytes_ > ops::max_listed_bytes)
      return;
    example_bytes_ += finding.found.bytes().size() + finding.expected.bytes().size();
    report.examples.emplace_back(found.table, found.key, finding);
  }

  void finish(AuditReport& report) const {
    // Shared among the rules that have findings, so that the report is about a screen.
    constexpr std::size_t groups_in_all = 12;
    constexpr std::size_t fewest_of_a_rule = 3;
    const std::size_t drifted =
        std::ranges::count_if(report.rules, [](const auto& rule) { return !rule.kinds.empty(); });
    const std::size_t limit = std::max(fewest_of_a_rule, groups_in_all / std::max<std::size_t>(drifted, 1));
    for (const RuleReport& rule : report.rules) {
      for (const DriftGroup* group : groups_.largest(*rule.rule, limit)) report.groups.push_back(*group);
    }
    if (awaits_consent_)
      report.hints.emplace_back("A rule with `repair: false` is only reported. To repair its drift, remove that line.");
  }

 private:
  const AuditRequest* request_;
  DriftGroups groups_;
  std::vector<std::uint64_t> examples_of_;  // by rule
  std::size_t example_bytes_ = 0;
  bool awaits_consent_ = false;
};

}  // namespace

bool lacks_only_consent(const Finding& finding) { return !finding.rule->repair && finding.kind <= Kind::extra; }

AuditOptions audit_options(Workspace& workspace, std::vector<std::string> rules, bool resume) {
  AuditOptions options{.rules = std::move(rules), .memory_bytes = workspace.options().memory_bytes, .resume = resume};
  if (is_billed(workspace)) options.checkpoint_folder = user_folder("XDG_CACHE_HOME", ".cache");
  if (resume && options.checkpoint_folder.empty()) {
    throw bad_input("There is nothing to resume: only a scan of DynamoDB is saved, under XDG_CACHE_HOME or HOME.",
                    "Run it without --resume.");
  }
  return options;
}

Expr holder_condition(const std::string& text) {
  try {
    return text.empty() ? Expr() : parse_condition(text);
  } catch (const Error& error) {
    throw error.at("--where");
  }
}

double audit_cost(Workspace& workspace, const AuditRequest& request, const Job& job) {
  if (!request.where.empty()) {
    if (request.sample || request.resume)
      throw bad_input("--where cannot go with --sample or --resume.", "Leave one of them out.");
    const AuditOptions options{.rules = request.rules, .where = holder_condition(request.where)};
    if (const AuditScope scope(workspace.dataset(job), options); why_not_by_key(scope).empty())
      return cost_of_reads(workspace, request.rules, job, [&](const AuditedTable& table) {
        const auto scans = [&](const Rule* rule) { return scans_for_sources(*scope.data, *rule); };
        return static_cast<double>(std::ranges::count_if(table.source_rules, scans)) *
               read_units(table.schema().size_bytes, true);
      });
  }
  if (request.resume) return 0;
  return cost_of_reads(workspace, request.rules, job, [&](const AuditedTable& table) {
    const TableSchema& schema = table.schema();
    double units = request.partials.empty() ? read_units(schema.size_bytes, false) : 0;
    if (request.sample) {
      // Each holder and each of its sources is read by itself; sources with no route take a consistent Scan a rule.
      const auto reads = static_cast<double>(*request.sample) * static_cast<double>(1 + table.holder_rules.size());
      units = reads * read_units(schema.size_bytes / std::max<std::uint64_t>(schema.item_count, 1), true);
    }
    // After a full scan, a lone source is confirmed by the key that it was seen with, but a recount scans again.
    for (const Rule* rule : table.source_rules) {
      if ((request.sample || rule->aggregates) && scans_for_sources(workspace.dataset(job), *rule))
        units += read_units(schema.size_bytes, true);
    }
    return units;
  });
}

double shards_cost(Workspace& workspace, const std::vector<std::string>& rules, const Job& job) {
  return cost_of_reads(workspace, rules, job,
                       [](const AuditedTable& table) { return read_units(table.schema().size_bytes, false); });
}

namespace {

AuditReport run_audit(Workspace& workspace, const AuditRequest& request, const Partials& partials, const Job& job) {
  const Seconds began = job.clock().steady();
  const WorkspaceOptions& given = workspace.options();
  const AwsOptions aws{.profile = given.profile, .region = given.region, .endpoint_url = given.endpoint_url};
  Baseline baseline = request.baseline.empty() ? Baseline() : Baseline(request.baseline, aws, job);
  const Dataset& data = workspace.dataset(job);
  AuditOptions options = audit_options(workspace, request.rules, request.resume);
  options.partials = partials.paths();
  options.where = holder_condition(request.where);
  if (data.rules().rules().empty()) {
    throw bad_input("The rules file declares no rules, so there is nothing to audit.",
                    "Add one under `rules`, or draft some with `prejoin discover`.");
  }

  AuditReport report{{.sampled = request.sample.has_value()}};
  FindingDigest digest(request, data.rules(), given.memory_bytes);
  for (const Rule& rule : data.rules().rules()) report.rules.push_back({&rule});
  const auto report_item = [&](const Drifted& drifted) {
    const TableSchema& table = *drifted.table->schema;
    const Key key = drifted.key();
    for_each_reported(*drifted.verdict, [&](const Finding& finding) {
      const bool known = baseline.match(table.alias, key, finding);
      ++report.rules[finding.rule->index].kinds[finding.kind];
      if (known) {
        ++report.known;
      } else if (request.fail_on.empty() || std::ranges::contains(request.fail_on, finding.kind)) {
        ++report.failing;
      }
      const ReportedFinding found{table.alias, key, finding, known};
      if (!known) digest.add(found, report);
      if (request.on_finding) request.on_finding(found);
    });
  };

  const double units_before = data.reader().usage().read_units;
  const SampleSummary result = request.sample ? audit_sample(data, options, *request.sample, report_item, job)
                                              : SampleSummary{audit(data, options, report_item, job), {}};
  job.progress().begin("", 0);
  for (RuleReport& rule : report.rules) {
    rule.tally = result.audit.tallies[rule.rule->index];
    if (report.sampled) rule.drift = result.rates[rule.rule->index];
  }
  std::erase_if(report.rules, [&](const RuleReport& rule) {
    return !request.rules.empty() && !std::ranges::contains(request.rules, rule.rule->name);
  });
  for (const RuleReport& rule : report.rules)
    report.resolved += report.sampled || !request.where.empty() ? 0 : baseline.unmatched(*rule.rule);
  report.items_read = result.audit.items_read;
  report.findings = result.audit.findings;
  report.cleared = result.audit.cleared;
  report.scan_began = result.audit.scan_began;
  if (is_billed(workspace)) report.read_units = data.reader().usage().read_units - units_before;
  digest.finish(report);
  report.seconds = job.clock().steady() - began;
  return report;
}

ops::Prepared<AuditReport> prepare_audit(ops::Context& context, const AuditRequest& request) {
  check_audit_request(request);
  auto partials = std::make_unique<Partials>(context.workspace.options(), request.partials, context.job);
  const ops::Estimate estimate{request.partials.empty() ? "This audit" : "This merge",
                               audit_cost(context.workspace, request, context.job)};
  return {estimate, [&, estimate, partials = std::move(partials)] {
            const std::uint64_t runs_before = context.session.runs;
            AuditReport report;
            read_past_empty_entities(context, request.rules, estimate, [&](const std::vector<std::string>& rules) {
              AuditRequest narrowed = request;
              narrowed.rules = rules;
              report = run_audit(context.workspace, narrowed, *partials, context.job);
            });
            if (request.rules.empty() && !request.sample && request.where.empty())
              context.edition->audit.set({{std::make_shared<AuditReport>(report), runs_before}});
            return report;
          }};
}

std::optional<LastAudit> recall_audit(ops::Context& context, const Nothing& /*request*/) {
  return context.edition->audit.get().transform([&](const ops::Edition::Audit& last) {
    return LastAudit{*last.report, last.runs_before != context.session.runs};
  });
}

}  // namespace

decltype(ops::audit) ops::audit(reads_items, prepare_audit);
decltype(ops::last_audit) ops::last_audit(recall_audit);

}  // namespace prejoin
