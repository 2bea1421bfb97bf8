#include "plan/edit_slips.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace prejoin {
namespace {

constexpr std::size_t items_searched_for_names = 100;

bool sample_has(const Dataset& data, const Entity& entity, const Path& path, const Job& job) {
  bool found = false;
  Member member;
  const auto look = [&](ItemView item) {
    found = found || (member.fits_patterns(entity, item) && reaches_a_value(item, path));
  };
  look_again(data, *data.table_of(entity).schema, look, job);
  return found;
}

}  // namespace

void refuse_misspelt_reads(const Dataset& data, const Edits& edits, const Census& census, const Job& job) {
  Member member;
  for (const auto& [entity, rule, path] : census.unseen()) {
    const auto edited = edits.find(entity->table);
    if (rule == nullptr || edited == edits.end()) continue;
    Candidates names;
    std::size_t searched = 0;
    for (const ItemEdit& edit : std::views::values(edited->second)) {
      if (searched == items_searched_for_names) break;
      if (!member.fits(*entity, edit.before)) continue;
      names.add_paths(edit.before, path);
      ++searched;
    }
    const std::string nearest = names.near_miss(path.text());
    if (nearest.empty() || sample_has(data, *entity, path, job)) continue;
    throw bad_input(fmt::format("Rule {} reads {}, which no {} seen has. The nearest name is {}.", rule->name,
                                path.text(), entity->name, nearest),
                    "Correct the name or, if it may really be on no item, list it under `optional`.")
        .at(rule->place);
  }
}

void AddedCopies::observe(const Finding& finding, ItemView holder) {
  if (finding.kind != Kind::missing || !finding.repairable) return;
  auto& [copy, seen] = *added_.try_emplace({finding.rule->holder, path_in_any_element(finding)}).first;
  if (++seen.holders <= items_searched_for_names) seen.names.add_paths(holder, copy.second);
}

void AddedCopies::refuse_slips(const Dataset& data, const Job& job) const {
  for (const auto& [copy, seen] : added_) {
    const auto& [entity, path] = copy;
    const std::string nearest = seen.names.near_miss(path.text());
    if (nearest.empty() || std::ranges::contains(entity->optional, path) || sample_has(data, *entity, path, job))
      continue;
    throw misspelt_write(*entity, path, nearest);
  }
}

}  // namespace prejoin
