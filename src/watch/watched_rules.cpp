#include "watch/watched_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "access/join_route.h"
#include "base/assert.h"
#include "base/error.h"

namespace prejoin {
namespace {

bool route_can_lag(const Route& route, const TableSchema& table) {
  const IndexSchema* index = table.find_index(route.index);
  return index != nullptr && index->global;
}

bool differs_at(const Path& path, ItemView before, ItemView after) {
  if (!path.empty() && before[path.root()] == after[path.root()]) return false;
  const auto values_in = [&](ItemView item) {
    std::vector<std::pair<Path, ValueView>> values;
    for_each_at(item, path, [&](const Path& place, ValueView value) { values.emplace_back(place, value); });
    return values;
  };
  return values_in(before) != values_in(after);
}

// Whether what the path's first steps lead to has come, gone or changed its type.
bool outline_differs(const Path& path, std::size_t steps, ItemView before, ItemView after) {
  if (steps == 0 || before[path.root()] == after[path.root()]) return false;
  const auto outline_of = [&](ItemView item) {
    std::vector<std::pair<Path, Type>> types;
    for_each_at(item, path.prefix(steps),
                [&](const Path& place, ValueView value) { types.emplace_back(place, value.type()); });
    return types;
  };
  return outline_of(before) != outline_of(after);
}

bool holder_changed_for(const Rule& rule, ItemView before, ItemView after) {
  const auto differs = [&](const Path& path) { return differs_at(path, before, after); };
  // A sum over elements that all lack the value is 0, and one over none may be left out.
  const auto elements_differ = [&](const Path& path) {
    const auto wildcard = std::ranges::find_last_if(path.steps, &Step::is_wildcard);
    return !wildcard.empty() && outline_differs(path, path.steps.size() - wildcard.size() + 1, before, after);
  };
  // A copy that was blocked for lack of its parent map can be written once the map appears.
  const auto parent_differs = [&](const Path& path) {
    return !path.empty() && outline_differs(path, path.steps.size() - 1, before, after);
  };
  return !before || std::ranges::any_of(rule.holder->reads, differs) ||
         std::ranges::any_of(rule.holder_reads, differs) || std::ranges::any_of(rule.holder_reads, elements_differ) ||
         std::ranges::any_of(rule.writes, differs) || std::ranges::any_of(rule.writes, parent_differs);
}

}  // namespace

RuleSet rules_to_watch(const Rules& rules, std::span<const std::string> names) {
  RuleSet watched;
  for (const Rule& rule : rules.rules()) watched.set(rule, names.empty() && rule.may_write());
  for (const std::string& name : names) {
    const Rule& rule = rules.rule(name);
    if (!rule.may_write()) {
      throw bad_input(fmt::format("Rule {} only reports, so there is nothing to keep right.", name),
                      rule.repair ? "Leave it to `prejoin audit`." : "Remove its `repair: false` once it is reviewed.");
    }
    watched.add(rule);
  }
  return watched;
}

std::vector<IndexedSide> sides_to_index(const Dataset& data, const RuleSet& watched) {
  std::vector<IndexedSide> sides;
  for (const Rule& rule : data.rules().rules()) {
    if (!watched.has(rule) || rule.source == nullptr) continue;
    for (const Side side : {Side::holder, Side::source}) {
      const Route::Kind kind = join_route(data, rule, side).kind;
      const bool reads_many = kind == Route::Kind::query && side == Side::source && rule.aggregates;
      if (kind == Route::Kind::scan || reads_many) sides.push_back({&rule, side, !reads_many});
    }
  }
  return sides;
}

WatchedRules::WatchedRules(const Dataset& data, RuleSet watched, std::span<const IndexedSide> indexed, Seconds settle)
    : rules_(&data.rules()), watched_(std::move(watched)), facts_(data.rules().rules().size()) {
  for (const auto& [rule, side, needed] : indexed)
    (side == Side::holder ? facts_[rule->index].holders_indexed : facts_[rule->index].sources_indexed) = true;
  const std::vector<Rule>& rules = data.rules().rules();
  for (std::size_t index = rules.size(); index-- > 0;) {
    const Rule& rule = rules[index];
    if (!watches(rule)) continue;
    Facts& facts = facts_[index];
    facts.with_dependents.add(rule);
    for (const Rule& later : std::span(rules).subspan(index + 1)) {
      if (feeds_holder(rule, later)) facts.with_dependents.add(facts_[later.index].with_dependents);
    }
    // One that spared an item for this rule's sake may have to delete it now.
    for (const Rule& other : rules) {
      if (watches(other) && other.deletes_holders() && minds(other, rule)) facts.with_dependents.add(other);
    }
    if (rule.source == nullptr) continue;
    const Route to_holders = join_route(data, rule, Side::holder);
    const Route to_sources = join_route(data, rule, Side::source);
    facts.scans_for_holders = to_holders.kind == Route::Kind::scan && !facts.holders_indexed;
    facts.gets_holders = to_holders.kind == Route::Kind::get;
    facts.scans_for_sources = to_sources.kind == Route::Kind::scan;
    facts.recounts = rule.aggregates && to_sources.kind != Route::Kind::get && !facts.sources_indexed;
    // With a lagging index on each side, a holder made just before the source shows up can miss it, and then take as
    // long again to show up itself.
    if (route_can_lag(to_holders, *data.table_of(*rule.holder).schema)) facts.sweep_delay += settle;
    if (route_can_lag(to_sources, *data.table_of(*rule.source).schema) && !facts.sources_indexed)
      facts.sweep_delay += settle;
  }
  for (const Rule& rule : rules) {
    Facts& facts = facts_[rule.index];
    for (const Rule& each : rules) {
      if (!facts.with_dependents.has(each)) continue;
      facts.decides_by_index = facts.decides_by_index || asks_the_index(each);
      facts.may_wait = facts.may_wait || facts.decides_by_index || each.reshapes();
    }
  }
}

bool WatchedRules::asks_the_index(const Rule& rule) const {
  const Facts& facts = facts_[rule.index];
  if (facts.sources_indexed || (facts.holders_indexed && places_holders(rule))) return true;
  for (const Rule& other : rules_->rules()) {
    // A new item gets what every rule of its entity gives.
    const bool is_consulted = std::ranges::contains(rule.rivals, &other) || minds(rule, other) ||
                              (rule.create && may_overlap(*rule.holder, *other.holder));
    if (is_consulted && facts_[other.index].sources_indexed) return true;
  }
  return false;
}

bool WatchedRules::any(const RuleSet& rules, bool Facts::* fact) const {
  PREJOIN_ASSERT(facts_.size() == rules_->rules().size());
  return std::ranges::any_of(rules_->rules(),
                             [&](const Rule& rule) { return rules.has(rule) && facts_[rule.index].*fact; });
}

std::vector<const Rule*> WatchedRules::disturbed_on_holder(const RuledTable& table, ItemView before,
                                                           ItemView after) const {
  std::vector<const Rule*> disturbed;
  if (!after) return disturbed;
  Member member;
  for (const Rule* rule : table.holder_rules) {
    if (watches(*rule) && holder_changed_for(*rule, before, after) && member.test(*rule->holder, after) != Fit::no)
      disturbed.push_back(rule);
  }
  return disturbed;
}

}  // namespace prejoin
