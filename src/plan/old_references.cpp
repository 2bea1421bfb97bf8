#include "plan/old_references.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "expr/print.h"
#include "rules/contribution.h"
#include "value/json.h"

namespace prejoin {
namespace {

// To the rules, such an item would have been deleted. One that comes to fit another entity is meant to.
void refuse_leaving_its_entity(const RuledTable& table, ItemView before, ItemView after) {
  Member member;
  const auto had =
      std::ranges::find_if(table.entities, [&](const Entity* entity) { return member.fits_patterns(*entity, before); });
  const auto takes_it = [&](const Entity& entity) {
    return entity.table == table.schema->alias && member.fits_patterns(entity, after) &&
           !member.fits_patterns(entity, before);
  };
  if (had == table.entities.end() || member.fits_patterns(**had, after) ||
      std::ranges::any_of(table.rules->entities(), takes_it))
    return;
  throw Error(
      ErrorCode::refused,
      fmt::format("Under its new key, {}, {} would no longer fit entity {}, so the rules would take it for deleted.",
                  key_text(table.schema->key.key_of(after)), key_text(table.schema->key.key_of(before)), (*had)->name),
      "Widen the entity's `match` to take both shapes. Or re-shape the table's keys from a folder with no rules "
      "file, and then change `match`.");
}

}  // namespace

void OldReferences::note_move(const RuledTable& table, ItemView before, ItemView after) {
  refuse_leaving_its_entity(table, before, after);
  for (const Rule* rule : table.source_rules) {
    if (rule->create) continue;
    const std::vector<Ref> kept = source_refs(*rule, after);
    for (Ref& ref : source_refs(*rule, before)) {
      if (!std::ranges::contains(kept, ref)) given_up_.insert({rule, std::move(ref)});
    }
  }
}

void OldReferences::note_holder(const RuledTable& table, const Key& key, const Verdict& verdict) {
  if (given_up_.empty()) return;
  std::vector<Orphan> orphans;
  for (const Finding& finding : verdict.findings) {
    const bool is_orphan = finding.kind == Kind::orphan || (finding.sources == 0 && !finding.rule->aggregates);
    if (is_orphan && given_up_.contains({finding.rule, finding.ref}) &&
        !std::ranges::contains(orphans, finding.rule, &Orphan::rule))
      orphans.push_back({finding.rule, finding.kind == Kind::orphan && finding.repairable});
  }
  if (orphans.empty()) {
    orphans_.erase({table.schema->alias, key});
  } else {
    orphans_[{table.schema->alias, key}] = std::move(orphans);
  }
}

void OldReferences::report(const Job& job) const {
  struct Tally {
    const Rule* rule;
    const Key* first;
    std::uint64_t holders = 0;
    bool deleted = false;
  };
  std::map<std::size_t, Tally> tallies;
  for (const auto& [item, orphans] : orphans_) {
    for (const auto& [rule, deleted] : orphans) {
      Tally& tally = tallies.try_emplace(rule->index, rule, &item.second).first->second;
      ++tally.holders;
      tally.deleted = tally.deleted || deleted;
    }
  }
  for (const auto& [rule, first, holders, deleted] : std::views::values(tallies)) {
    const std::string left = fmt::format("{}, such as {}, would still refer to a {} by its old key",
                                         count_of(holders, rule->holder->name), key_text(*first), rule->source->name);
    const std::string advice = fmt::format("To take them along, add an UPDATE {} of {} to this plan.",
                                           rule->holder->name, expr_text(rule->joins.front().holder));
    if (deleted)
      throw Error(ErrorCode::refused, fmt::format("{}, and rule {} would delete them.", left, rule->name), advice);
    job.progress().note(fmt::format("{} (rule {}). {}", left, rule->name, advice));
  }
}

}  // namespace prejoin
