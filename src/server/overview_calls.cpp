#include "app/audit.h"
#include "app/discover.h"
#include "app/item_edit.h"
#include "app/rules_map.h"
#include "base/output_file.h"
#include "expr/print.h"
#include "rules/load.h"
#include "server/call.h"

namespace prejoin::server {
namespace {

constexpr std::size_t examples_for_each_rule = 25;

void describe_session(Call& call) {
  static constexpr std::string_view kinds[] = {"dynamodb", "local", "files"};
  const Target target = call.workspace.reader().target();
  JsonWriter& json = call.result.begin_object().field("version", PREJOIN_VERSION);
  json.field("kind", kinds[static_cast<std::size_t>(target.kind)]).field("location", target.location);
  json.field("region", target.region).field("profile", call.workspace.options().profile);
  json.field("read_only", call.session.read_only_reason()).field("rules_file", call.session.rules_file()).end_object();
}

// A table's ARN tells the account, with no permission beyond those that the workbench needs anyway.
void name_account(Call& call) {
  const auto rules = call.workspace.rules_if_any();
  std::vector<std::string> tables = rules ? rules->tables_in_use() : std::vector<std::string>();
  if (tables.empty()) tables = call.workspace.catalog().aliases(call.job);
  if (tables.size() > 1) tables.resize(1);
  call.result.value(Destination::of(call.workspace.catalog(), tables, call.job).account);
}

void map_rules(Call& call) {
  if (call.workspace.rules_if_any()) {
    write_rules_map(call.result, call.workspace.dataset(call.job));
  } else {
    call.result.raw("null");
  }
}

void reload_rules(Call& call) {
  call.session.open();
  call.result.raw("null");
}

void audit_tables(Call& call) {
  call.confirm_cost("This audit", audit_cost(call.workspace, {}, call.job));
  const Seconds began = call.job.clock().now();
  std::map<const Rule*, std::size_t> shown;
  call.result.begin_object().key("examples").begin_array();
  const FindingSink keep_example = [&](const ReportedFinding& found) {
    if (++shown[found.finding.rule] > examples_for_each_rule) return;
    write_finding_fields(call.result.begin_object(), found.table, found.key, found.finding);
    call.result.field("filter", expr_text(key_condition(found.key))).end_object();
  };
  const AuditReport report = run_audit(call.workspace, {}, keep_example, call.job);
  write_audit_fields(call.result.end_array(), report);
  call.result.field("seconds", call.job.clock().now() - began).end_object();
}

void discover_rules(Call& call) {
  const DiscoverRequest request{.tables = call.texts("tables")};
  call.confirm_cost("This discovery", discover_cost(call.workspace, request, call.job));
  const auto discovery = std::make_shared<const Discovery>(run_discover(call.workspace, request, call.job));
  call.session.discovery.set(discovery);
  write_discovery(call.result, *discovery);
}

// The browser only names rules: their text is that of the last discovery, and the path was fixed at launch.
void accept_rules(Call& call) {
  const std::string path = call.session.rules_file();
  if (call.workspace.rules_if_any()) {
    throw Error(ErrorCode::refused, path + " has rules already, and is never replaced.", "Load the page again.");
  }
  const auto discovery = call.session.discovery.get();
  if (!discovery) throw bad_input("Nothing has been discovered yet.", "Run discovery first.");
  std::vector<AcceptedRule> accepted;
  for (const ValueView rule : call.arguments["rules"].elements()) {
    accepted.push_back({std::string(rule["name"].text()), rule["repair"].is_true()});
  }
  const std::string text = rules_yaml(*discovery, accepted);
  (void)parse_rules(text, path);
  OutputFile file(path);
  file.write(text);
  file.finish();
  reload_rules(call);
}

}  // namespace

Handlers overview_calls() {
  return {{"session", describe_session}, {"account", name_account}, {"rules", map_rules},
          {"reload", reload_rules},      {"audit", audit_tables},   {"discover", discover_rules},
          {"accept_rules", accept_rules}};
}

}  // namespace prejoin::server
