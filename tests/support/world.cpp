#include "support/world.h"

#include <fmt/format.h>

#include <algorithm>

#include "plan/edit.h"
#include "plan/plan_writer.h"
#include "rules/load.h"

namespace prejoin {

World::World(const std::string& rules, const std::vector<std::string>& items, const std::vector<std::string>& indexes,
             const std::function<void(TableSchema&)>& adjust)
    : parsed(parse_rules(rules, "rules.yaml")), catalog(store, parsed->tables()) {
  TableSchema table{.name = "t", .key = {{{"PK", Type::string}}, {{"SK", Type::string}}}};
  for (const std::string& name : indexes) table.indexes.push_back({.name = name, .key = {{{name, Type::string}}}});
  if (adjust) adjust(table);
  store.create_table(table, job);
  for (const std::string& each : items) put(each);
  data.emplace(*parsed, catalog, job);
}

Key World::key(const std::string& partition, const std::string& sort) {
  return Value::map({{"PK", Value::string(partition)}, {"SK", Value::string(sort)}});
}

void World::put(const std::string& item) {
  const Item given = plain(item);
  store.put("t", given["SK"] ? given : with_value_at(given, Path::attribute("SK"), Value::string("-")));
}

Item World::item(const std::string& partition, const std::string& sort) const {
  const Item whole = store.peek("t", key(partition, sort));
  return with_value_at(with_value_at(whole, Path::attribute("PK"), {}), Path::attribute("SK"), {});
}

std::vector<std::string> World::audit() {
  std::vector<std::string> lines;
  const auto describe = [&](const Drifted& drifted) {
    for (const Finding& finding : drifted.verdict->findings) {
      std::string& line = lines.emplace_back(fmt::format("{} {}", drifted.item["PK"].text(), kind_name(finding.kind)));
      if (!finding.path.empty()) line += " " + finding.path.text();
      if (finding.expected) line += fmt::format(" {:.20}", plain_json(finding.expected));
      if (!finding.reason.empty()) line += " (" + finding.reason + ")";
      std::ranges::replace(line, '"', '\'');
    }
  };
  prejoin::audit(*data, {}, describe, job);
  std::ranges::sort(lines);
  return lines;
}

Plan World::plan() {
  PlanWriter writer(folder.file("plan"), *data, "", job);
  prejoin::audit(*data, {.whole_items = true}, [&](const Drifted& drifted) { writer.add(drifted); }, job);
  writer.finish();
  return Plan(folder.file("plan"));
}

Plan World::plan(const std::string& statements) {
  plan_edits(folder.file("plan"), *data, statements, job);
  return Plan(folder.file("plan"));
}

ApplyResult World::apply(Plan& staged, const ApplyOptions& options) {
  return prejoin::apply(staged, store, catalog, options, job);
}
ApplyResult World::undo(Plan& staged) { return prejoin::undo(staged, store, catalog, {}, job); }

ApplyResult World::repair_all() {
  Plan staged = plan();
  return apply(staged);
}

std::vector<std::string> states_of(const Plan& plan) {
  std::vector<std::string> lines;
  plan.changes({}, [&](const Change& change) {
    lines.push_back(fmt::format("{} {} {}{}{}", state_name(change.state), change.key["PK"].text(),
                                change.finding.path.text(), change.note.empty() ? "" : ": ", change.note));
    std::ranges::replace(lines.back(), '"', '\'');
  });
  std::ranges::sort(lines);
  return lines;
}

}  // namespace prejoin
