#include "advise/discover/indexes.h"

#include "access/join_route.h"
#include "access/via_index.h"
#include "rules/load.h"

namespace prejoin::discover {
namespace {

constexpr std::size_t most_items_checked = 20'000;

std::vector<std::string> rules_deriving(const IndexSchema& index, const Entity& entity, const Rules& rules) {
  std::vector<std::string> names;
  for (const Rule& rule : rules.rules()) {
    const auto is_key = [&](const Path& written) { return index.key.has(written.root()); };
    if (rule.holder == &entity && rule.source == nullptr && std::ranges::any_of(rule.writes, is_key)) {
      names.push_back(rule.name);
    }
  }
  return names;
}

ProposedIndex index_for(const Dataset& data, const Rule& rule, Side side, const std::deque<EntityData>& entities) {
  if (join_route(data, rule, side).kind != Route::Kind::scan) return {};
  const Entity& entity = side == Side::holder ? *rule.holder : *rule.source;
  const auto name_of = [](const EntityData& each) { return each.proposal.name; };
  const auto rows = std::ranges::find(entities, entity.name, name_of)->rows | std::views::take(most_items_checked);
  for (const std::string& name : via_candidates(data, rule, side)) {
    Rule vouched = rule;
    (side == Side::holder ? vouched.via : vouched.source_via) = name;
    const auto is_missed = [&](const Row& row) {
      try {
        return check_via(data, vouched, side, row.item).has_value();
      } catch (const Error&) {
        return true;
      }
    };
    if (std::ranges::any_of(rows, is_missed)) continue;
    return {name, rows.size(), rules_deriving(*data.table_of(entity).schema->find_index(name), entity, data.rules())};
  }
  return {};
}

}  // namespace

void propose_indexes(Discovery& found, const std::deque<EntityData>& entities, Reader& reader, const Job& job) {
  const auto has_indexes = [](const EntityData& entity) { return !entity.table->schema.indexes.empty(); };
  if (found.rules.empty() || std::ranges::none_of(entities, has_indexes)) return;
  const auto rules = parse_rules(rules_yaml(found), "the proposal");
  Catalog catalog(reader, rules->tables());
  const Dataset data(*rules, catalog, job);
  for (ProposedRule& proposed : found.rules) {
    const Rule& rule = rules->rule(proposed.name);
    if (rule.source == nullptr) continue;
    if (!rule.copies.empty()) proposed.via = index_for(data, rule, Side::holder, entities);
    proposed.source_via = index_for(data, rule, Side::source, entities);
  }
}

}  // namespace prejoin::discover
