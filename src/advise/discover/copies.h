#pragma once
#include "advise/discover/model.h"

namespace prejoin::discover {

// Values built from the holder's own, such as index keys. Marks their columns as derived.
[[nodiscard]] std::vector<Explanation> find_derived(Level& level);
// Values taken from the source that the reference leads to.
[[nodiscard]] std::vector<Explanation> find_copies(const Reference& reference);

// Counts, sums and the like over the elements of the items' own lists.
[[nodiscard]] std::vector<Explanation> find_list_aggregates(const EntityData& entity);
// The same over the holders that point at each of `parents`, which must all be among the entity's rows.
[[nodiscard]] std::vector<Explanation> find_aggregates(const Reference& reference, const std::vector<Subject>& parents);

}  // namespace prejoin::discover
