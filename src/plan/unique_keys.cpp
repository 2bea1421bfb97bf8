#include "plan/unique_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "rules/contribution.h"
#include "rules/creation.h"
#include "rules/guard.h"
#include "value/json.h"

namespace prejoin {

void UniqueKeys::note_edit(const Rule& rule, const Key& source, ItemView before, ItemView after,
                           std::uint32_t statement) {
  const std::vector<Ref> had = source_refs(rule, before);
  const std::vector<Ref> has = source_refs(rule, after);
  const auto claim = [&](const Ref& ref) -> Claim& {
    const std::size_t own = number_of({rule.source->table, source});
    Claim& shared =
        claims_
            .try_emplace({&rule, ref},
                         Claim{.rule = &rule, .ref = ref, .statement = std::max(statement, 1U), .bond = own})
            .first->second;
    join(shared.bond, own);
    return shared;
  };
  for (const Ref& ref : had) {
    if (!std::ranges::contains(has, ref)) claim(ref).given_up = true;
  }
  for (const Ref& ref : has) {
    if (!std::ranges::contains(had, ref)) claim(ref).taker = source;
  }
}

const UniqueKeys::Claim* UniqueKeys::claim_on(const Rule& rule, const Ref& ref) const {
  const auto claim = rule.unique ? claims_.find({&rule, ref}) : claims_.end();
  return claim == claims_.end() ? nullptr : &claim->second;
}

const UniqueKeys::Claim* UniqueKeys::claim_on_holder(const RuledTable& table, ItemView holder) const {
  for (const Rule* rule : table.holder_rules) {
    if (!rule->unique) continue;
    if (const Claim* claim = claim_on(*rule, reference_of(*rule, holder))) return claim;
  }
  return nullptr;
}

std::size_t UniqueKeys::number_of(ItemName item) {
  const auto [place, is_new] = numbers_.try_emplace(std::move(item), parents_.size());
  if (is_new) parents_.push_back(place->second);
  return place->second;
}

std::size_t UniqueKeys::root_of(std::size_t item) {
  while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
  return item;
}

std::vector<std::vector<UniqueKeys::ItemName>> UniqueKeys::bonds() {
  std::map<std::size_t, std::vector<ItemName>> by_root;
  for (const auto& [item, number] : numbers_) by_root[root_of(number)].push_back(item);
  std::erase_if(by_root, [](const auto& bond) { return bond.second.size() < 2; });
  return {std::from_range, std::views::values(by_root) | std::views::as_rvalue};
}

std::vector<Mutation> as_edits(const UniqueKeys::Claim& claim, Verdict& verdict) {
  std::vector<Mutation> edits;
  for (const Finding& finding : verdict.findings) {
    if (finding.repairable) edits.emplace_back(repair_of(finding)).statement = claim.statement;
  }
  if (verdict.created()) {
    edits.resize(1);
    edits.front().expected = verdict.repaired;
  }
  std::erase_if(verdict.findings, [](const Finding& finding) { return finding.repairable; });
  return edits;
}

void guard_unique_keys(const RuledTable& table, std::span<Mutation> edits) {
  for (const Rule* rule : table.source_rules) {
    const auto bears_on_it = [&](const Mutation& edit) {
      return !edit.path.empty() && reads_on_source(*rule, edit.path);
    };
    if (!rule->unique || !rule->repair || std::ranges::none_of(edits, bears_on_it)) continue;
    for (Mutation& edit : edits) {
      for (const Path& read : rule->source_selectors) {
        const Path path = read.has_wildcard() ? read.prefix(1) : read;
        const auto writes_it = [&](const Mutation& each) { return each.path == path; };
        if (std::ranges::none_of(edits, writes_it)) edit.reads.push_back(path);
      }
      keep_outermost(edit.reads);
    }
  }
}

Error key_is_taken(const UniqueKeys::Claim& claim, const std::string& why) {
  return {ErrorCode::refused,
          fmt::format("{} cannot take {:.200}, which rule {} keeps unique: {}.", key_text(claim.taker),
                      plain_json(claim.ref), claim.rule->name, why),
          fmt::format("Choose another value. If it should be free, `prejoin audit --rule {}` shows what is in the way.",
                      claim.rule->name)};
}

}  // namespace prejoin
