#pragma once
#include <span>
#include <vector>

#include "base/job.h"
#include "rules/finding.h"

namespace prejoin {

// What advances the bookkeeping of an item that these changes take from `before` to `settled`. A value that the user's
// own statement gives is left as given.
[[nodiscard]] std::vector<Action> touch_actions(const RuledTable& table, ItemView before, ItemView settled,
                                                std::span<const Finding> changes, Seconds now);

}  // namespace prejoin
