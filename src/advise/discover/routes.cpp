#include "advise/discover/routes.h"

#include <utility>

#include "access/join_route.h"
#include "access/via_index.h"
#include "expr/parser.h"
#include "rules/load.h"
#include "rules/member.h"

namespace prejoin::discover {
namespace {

constexpr std::size_t most_items_checked = 20'000;
constexpr std::size_t items_checked_first = 200;

class RoutePlanner {
 public:
  RoutePlanner(const Dataset& data, const std::deque<EntityData>& entities) : data_(&data), entities_(&entities) {}

  void improve(ProposedRule& proposed) const {
    Rule rule = data_->rules().rule(proposed.name);
    widen_join(rule, proposed);
    proposed.via = index_for(rule, Side::holder, most_items_checked);
    proposed.source_via = index_for(rule, Side::source, most_items_checked);
  }

 private:
  // 0 for a Scan, or for a Query that reads as much.
  [[nodiscard]] int reach(const Rule& rule, Side side) const {
    const Route route = join_route(*data_, rule, side);
    if (route.kind == Route::Kind::get) return 2;
    return route.selectivity > 0 || !index_for(rule, side, items_checked_first).name.empty() ? 1 : 0;
  }

  [[nodiscard]] int reach(const Rule& rule) const { return reach(rule, Side::holder) + reach(rule, Side::source); }

  void widen_join(Rule& rule, ProposedRule& proposed) const {
    TextPairs added = std::exchange(proposed.spare_joins, {});
    const auto widened = [&](const TextPairs& joins) {
      Rule wider = rule;
      for (const auto& [holder, source] : joins) wider.joins.push_back({parse_value(holder), parse_value(source)});
      return wider;
    };
    if (added.empty()) return;
    const int best = reach(widened(added));
    if (best <= reach(rule)) return;
    for (std::size_t at = added.size(); at-- > 0;) {
      TextPairs fewer = added;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(at));
      if (reach(widened(fewer)) == best) added = std::move(fewer);
    }
    rule = widened(added);
    for (const auto& join : added)
      std::erase_if(proposed.copies, [&](const ProposedCopy& copy) { return copy.path == join.first; });
    proposed.joins.append_range(added);
  }

  [[nodiscard]] std::vector<const Rule*> rules_deriving(const IndexSchema& index, const Entity& entity) const {
    std::vector<const Rule*> rules;
    for (const Rule& rule : data_->rules().rules()) {
      const auto is_key = [&](const Path& written) { return index.key.has(written.root()); };
      if (rule.holder == &entity && rule.source == nullptr && rule.each.empty() &&
          std::ranges::any_of(rule.writes, is_key))
        rules.push_back(&rule);
    }
    return rules;
  }

  static Item with_keys_repaired(ItemView item, const std::vector<const Rule*>& key_rules) {
    Item repaired(item);
    Member member;
    for (const Rule* rule : key_rules) {
      if (member.test(*rule->holder, item) != Fit::yes || !holds(rule->where, member.scope())) continue;
      for (const Copy& copy : rule->copies)
        repaired = with_value_at(repaired, copy.path, evaluate(copy.value, member.scope()));
    }
    return repaired;
  }

  // An index serves if it would list every item once the drift in its keys was repaired.
  [[nodiscard]] ProposedIndex index_for(const Rule& rule, Side side, std::size_t most_items) const {
    const Route own = join_route(*data_, rule, side);
    if (own.kind == Route::Kind::get || own.selectivity > 0) return {};
    const Entity& entity = side == Side::holder ? *rule.holder : *rule.source;
    const auto name_of = [](const EntityData& each) { return each.proposal.name; };
    const auto rows = leading(std::ranges::find(*entities_, entity.name, name_of)->rows, most_items);
    for (const std::string& name : via_candidates(*data_, rule, side)) {
      Rule vouched = rule;
      (side == Side::holder ? vouched.via : vouched.source_via) = name;
      const std::vector<const Rule*> key_rules =
          rules_deriving(*data_->table_of(entity).schema->find_index(name), entity);
      ProposedIndex index{.name = name, .items_checked = rows.size()};
      const auto is_missed = [&](const Row& row) {
        try {
          if (!check_via(*data_, vouched, side, row.item)) return false;
          ++index.items_drifted;
          return check_via(*data_, vouched, side, with_keys_repaired(row.item, key_rules)).has_value();
        } catch (const Error&) {
          return true;
        }
      };
      if (std::ranges::any_of(rows, is_missed)) continue;
      for (const Rule* key_rule : key_rules) index.key_rules.push_back(key_rule->name);
      return index;
    }
    return {};
  }

  const Dataset* data_;
  const std::deque<EntityData>* entities_;
};

}  // namespace

void propose_routes(Discovery& found, const std::deque<EntityData>& entities, Catalog& catalog, const Job& job) {
  if (found.rules.empty()) return;
  const auto rules = parse_rules(rules_yaml(found, every_rule(found, false)), "the proposal");
  const Dataset data(*rules, catalog, job);
  const RoutePlanner planner(data, entities);
  for (ProposedRule& proposed : found.rules) {
    job.check_stop();
    if (!proposed.source.empty()) planner.improve(proposed);
  }
  // Two ways to one source can have widened to the same join.
  const std::vector<ProposedRule> all = found.rules;
  std::erase_if(found.rules, [&](const ProposedRule& rule) {
    return rule.copies.empty() && !rule.create && std::ranges::any_of(all, [&](const ProposedRule& other) {
             const bool comes_first =
                 (!other.copies.empty() || other.create || other.name < rule.name) && other.snapshot.empty();
             return comes_first &&
                    std::tie(other.holder, other.each, other.where, other.source) ==
                        std::tie(rule.holder, rule.each, rule.where, rule.source) &&
                    std::ranges::is_permutation(other.joins, rule.joins);
           });
  });
}

}  // namespace prejoin::discover
