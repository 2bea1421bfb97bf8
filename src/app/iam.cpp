#include "app/iam.h"

#include <fmt/format.h>

#include <set>

#include "app/check.h"
#include "base/error.h"

namespace prejoin {
namespace {

using Arns = std::set<std::string>;

struct Grant {
  std::string_view id;
  std::vector<std::string_view> actions;
  Arns resources;
};

// What the rules reach, and how.
struct Reach {
  Arns tables;
  Arns written;
  Arns sources;
  Arns queried;
  Arns streams;
};

std::optional<CheckReport> report_if_allowed(Workspace& workspace, const Job& job) {
  try {
    return check_rules(workspace, job);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::access_denied) throw;
    job.progress().note(fmt::format(
        "{} So these policies name no account and no index: run this again once one is in place, to narrow them.",
        error.cause()));
    return std::nullopt;
  }
}

Reach reach_of(Workspace& workspace, const Job& job) {
  const std::shared_ptr<const Rules> rules = workspace.rules();
  const std::optional<CheckReport> report = report_if_allowed(workspace, job);
  const std::string region =
      workspace.options().region.empty() ? workspace.reader().target().region : workspace.options().region;
  const auto arn_of = [&](const Entity& entity) {
    std::string known = report ? workspace.catalog().table(entity.table, job).arn : "";
    if (known.starts_with("arn:aws")) return known;
    return fmt::format("arn:aws:dynamodb:{}:*:table/{}", region.empty() ? "*" : region,
                       workspace.catalog().deployed_name(entity.table));
  };

  Reach reach;
  const auto add_route = [&](const std::string& table, const std::optional<Route>& route) {
    if (!route) {
      reach.queried.insert({table, table + "/index/*"});
    } else if (route->kind == Route::Kind::query) {
      reach.queried.insert(route->index.empty() ? table : table + "/index/" + route->index);
    }
  };
  for (const Rule& rule : rules->rules()) {
    const std::string holders = arn_of(*rule.holder);
    reach.tables.insert(holders);
    if (rule.repair && !rule.writes.empty()) reach.written.insert(holders);
    if (rule.source == nullptr) continue;
    const std::string sources = arn_of(*rule.source);
    reach.tables.insert(sources);
    reach.sources.insert(sources);
    add_route(holders, report ? report->rules[rule.index].to_holders : std::nullopt);
    add_route(sources, report ? report->rules[rule.index].to_sources : std::nullopt);
  }
  for (const std::string& table : reach.tables) reach.streams.insert(table + "/stream/*");
  return reach;
}

std::string policy_json(const std::vector<Grant>& grants) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().field("Version", "2012-10-17").key("Statement").begin_array();
  for (const Grant& grant : grants) {
    if (grant.resources.empty()) continue;
    json.begin_object().field("Sid", grant.id).field("Effect", "Allow").key("Action").begin_array();
    for (const std::string_view action : grant.actions) json.value(fmt::format("dynamodb:{}", action));
    json.end_array().key("Resource").begin_array();
    for (const std::string& resource : grant.resources) json.value(resource);
    json.end_array().end_object();
  }
  json.end_array().end_object();
  return text;
}

}  // namespace

std::map<std::string, std::string> iam_policies(Workspace& workspace, const Job& job) {
  const Reach reach = reach_of(workspace, job);
  const Grant read{"Read", {"DescribeTable", "DescribeTimeToLive", "BatchGetItem"}, reach.tables};
  const Grant query{"Query", {"Query"}, reach.queried};
  const Grant scan{"Scan", {"Scan"}, reach.tables};
  const Grant backups{"CheckBackups", {"DescribeContinuousBackups"}, reach.tables};
  const Grant repair{"Repair", {"UpdateItem"}, reach.written};
  const Grant atomic{"CheckSourcesAtomically", {"ConditionCheckItem"}, reach.sources};

  // A statement's WHERE may lead to any index.
  Grant query_any{"Query", {"Query"}, reach.tables};
  for (const std::string& table : reach.tables) query_any.resources.insert(table + "/index/*");
  const Grant edit{"Edit", {"UpdateItem", "PutItem", "DeleteItem"}, reach.tables};
  const Grant follow{"FollowStreams", {"DescribeStream", "GetShardIterator", "GetRecords"}, reach.streams};

  return {{"audit", policy_json({read, query, scan})},
          {"apply", policy_json({read, query, scan, backups, repair, atomic})},
          {"edit", policy_json({read, query_any, scan, backups, edit, atomic})},
          {"watch", policy_json({read, query, scan, repair, follow})}};
}

}  // namespace prejoin
