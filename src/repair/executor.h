#pragma once
#include <span>

#include "repair/write_group.h"

namespace prejoin {

// Steps 3 and 4 give up after this many rounds.
constexpr int max_repair_rounds = 5;

// Steps 1 to 4 of the repair protocol, for groups of distinct items: the only code that sends a guarded write. It
// inspects, sends what is proposed, and inspects again, until each task is finished, its group is refused or a stop is
// requested. `store` must be the dataset's. After an Error, whatever the mandate has heard of may have landed.
// Returns how long it waited for indexes and second counts.
Seconds execute(const Dataset& data, Store& store, std::span<WriteGroup> groups, Mandate& mandate, const Job& job);

// Of each finished task whose move was cut in half and has not been completed, deletes the item under the new key.
void take_back_half_moves(Store& store, std::span<const WriteGroup> groups, const Job& job);

}  // namespace prejoin
