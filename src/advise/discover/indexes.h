#pragma once
#include "advise/discover/model.h"
#include "store/store.h"

namespace prejoin::discover {

// Gives a `via` or `source_via` to each rule that would otherwise scan, where an index lists all the items checked.
void propose_indexes(Discovery& found, const std::deque<EntityData>& entities, Reader& reader, const Job& job);

}  // namespace prejoin::discover
