#include "cli/blocked_view.h"

#include "cli/terminal.h"

namespace prejoin::cli {

void print_repair_false_hint(const Plan& plan) {
  constexpr std::uint64_t groups_looked_at = 1000;
  if (plan.count({.states = {State::blocked}}) != plan.count({})) return;
  for (const ChangeGroup& group : plan.groups(0, groups_looked_at)) {
    if (!group.first.finding.reason.contains("repair: false")) continue;
    print_line(styled("To repair a rule's drift, remove its `repair: false` line from the rules, and plan again.",
                      Style::yellow));
    return;
  }
}

}  // namespace prejoin::cli
