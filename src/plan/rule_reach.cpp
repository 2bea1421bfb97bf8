#include "plan/rule_reach.h"

#include <algorithm>

#include "access/join_route.h"
#include "rules/contribution.h"
#include "rules/touch.h"

namespace prejoin {

bool concerns(const Rule& rule, const Path& path) {
  return reads_on_holder(rule, path) ||
         std::ranges::any_of(rule.writes, [&](const Path& copy) { return copy.overlaps(path); });
}

bool find_the_same_holders(const Rule& a, const Rule& b) {
  return a.holder == b.holder && a.each == b.each && a.where == b.where && a.via == b.via && !a.reshapes() &&
         !b.reshapes() && std::ranges::equal(a.joins, b.joins, {}, &Join::holder, &Join::holder);
}

RuleReach::RuleReach(const Dataset& data) {
  for (const Rule& rule : data.rules().rules()) {
    RuleSet& fed = fed_.emplace_back(&rule, RuleSet()).second;
    for (const Rule* later : data.table_of(*rule.holder).holder_rules) {
      if (feeds_holder(rule, *later)) fed.add(*later);
    }
    cheap_.set(
        rule, rule.repair && (rule.source == nullptr || join_route(data, rule, Side::source).kind == Route::Kind::get));
  }
}

void RuleReach::add_concerned(RuleSet& rules, const RuledTable& table, std::span<const Path> paths) {
  for (const Rule* rule : table.holder_rules) {
    if (std::ranges::any_of(paths, [&](const Path& path) { return concerns(*rule, path); })) rules.add(*rule);
  }
}

void RuleReach::add_fed(RuleSet& rules) const {
  for (const auto& [rule, fed] : fed_) {
    if (rules.has(*rule)) rules.add(fed);
  }
}

std::vector<RuleRef> refs_reading(const RuledTable& table, ItemView item, std::vector<Path> paths) {
  std::vector<RuleRef> references;
  if (!item || paths.empty()) return references;
  paths.append_range(touched_paths(table, item));
  Member member;
  member.load(item);
  for (const Rule* rule : table.source_rules) {
    if (member.test(*rule->source) == Fit::no) continue;
    if (std::ranges::none_of(paths, [&](const Path& path) { return reads_on_source(*rule, path); })) continue;
    for (Ref& ref : source_refs(*rule, item)) references.push_back({rule, std::move(ref)});
  }
  return references;
}

}  // namespace prejoin
