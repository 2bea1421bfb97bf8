#pragma once
#include <vector>

#include "rules/rules.h"

// What the Rules constructor works out. Each throws Error for a declaration that cannot mean anything.
namespace prejoin {

void analyse_entity(Entity& entity);
// Once `holder` and `source` are set: its terms, reads and writes.
void analyse_rule(Rule& rule);
// Sorts the rules so that each follows those it depends on, and sets index, stage and rivals.
void order_rules(std::vector<Rule>& rules);

// Whether an aggregate runs over a list inside one item, not over many sources.
[[nodiscard]] bool runs_over_list(const Expr& aggregate);

}  // namespace prejoin
