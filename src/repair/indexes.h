#pragma once
#include <span>

#include "access/join_route.h"
#include "rules/rule_set.h"

// Which of a run's reads go through a global index, and so may lag behind its writes.
namespace prejoin {

[[nodiscard]] bool uses_global_index(const Dataset& data, const Rule& rule, Side side);
// To find the sources of any of these rules, by Rule::index.
[[nodiscard]] bool reads_global_index(const Dataset& data, const RuleSet& rules);

}  // namespace prejoin
