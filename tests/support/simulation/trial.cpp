#include "support/simulation/trial.h"

#include <algorithm>

#include "support/simulation/judge.h"

namespace prejoin::sim {

const std::vector<Staged>& Trial::changes_to(const ItemId& item) const {
  static const std::vector<Staged> none;
  const auto found = staged.find(item);
  return found == staged.end() ? none : found->second;
}

bool Trial::edits(const ItemId& item) const {
  return std::ranges::any_of(changes_to(item), [](const Staged& change) { return change.rule == nullptr; });
}

ItemId Trial::destination_of(const ItemId& item) const {
  for (const Staged& change : changes_to(item)) {
    if (change.path == "id" && change.may_be_written()) return {item.entity, get(change.expected, "id")};
  }
  return item;
}

ItemId Trial::origin_of(const ItemId& item) const {
  if (statements.empty() || !statements.front().moves()) return item;
  const ItemId moved{statements.front().entity, statements.front().where.front().value};
  return destination_of(moved) == item ? moved : item;
}

bool Trial::ever(Moment since, const ItemId& item, const std::function<bool(const Record&)>& test) const {
  const ItemId destination = destination_of(item);
  return timeline->ever(since, item, test) || (destination != item && timeline->ever(since, destination, test));
}

bool Trial::application_wrote(Moment since, const ItemId& item) const {
  return timeline->application_wrote(since, item) || timeline->application_wrote(since, destination_of(item));
}

std::size_t Trial::count(Status status) const {
  std::size_t total = 0;
  for (const auto& [item, changes] : staged) total += std::ranges::count(changes, status, &Staged::status);
  return total;
}

bool Trial::application_disturbed(Moment since, const RuleModel& rule, const Scalar& reference) const {
  return std::ranges::any_of(timeline->since(since), [&](const Event& event) {
    return !event.ours && event.item.entity == rule.source &&
           std::ranges::contains(disturbed_references(*model, rule, *event.before, *event.after), reference);
  });
}

Moment Trial::unseen_by_a_search(const RuleModel& rule, double time, Moment moment) const {
  return model->indexed.contains(rule.source_key) ? std::min(moment, timeline->moment_at(time - index_lag)) : moment;
}

std::string Trial::plan_text() const {
  constexpr std::size_t most_lines = 40;
  std::string text;
  std::size_t lines = 0;
  for (const auto& [item, changes] : staged) {
    for (const Staged& change : changes) {
      if (++lines > most_lines) return text + "    and more\n";
      const bool writes = change.found != change.expected;
      text += fmt::format("    #{} {} {}, {}: {}{}\n", change.id, change.status, item,
                          change.rule != nullptr ? change.rule->name : "edit",
                          !writes                                       ? change.path
                          : change.path.empty() && change.found.empty() ? "insert"
                          : change.path.empty()                         ? "delete"
                          : change.found.empty() || change.expected.empty()
                              ? describe(change.found) + " -> " + describe(change.expected)
                              : describe_change(change.found, change.expected),
                          change.note.empty() ? "" : " (" + change.note + ")");
    }
  }
  return text;
}

}  // namespace prejoin::sim
