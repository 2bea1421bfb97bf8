#pragma once
#include "advise/discover/model.h"

namespace prejoin::discover {

// For sources that are only sampled, where values need not be among those held: the references by key that names or
// the look of the values suggest. They have no pairs.
[[nodiscard]] std::deque<Reference> guess_references(std::deque<EntityData>& entities);

// Every way in which most of a level's values are those of a key, or of a unique attribute, of some entity.
[[nodiscard]] std::deque<Reference> find_references(std::deque<EntityData>& entities);

// Whether the names or the values alone show that the reference is real, with no copy to confirm it.
[[nodiscard]] bool is_evident(const Reference& reference);

}  // namespace prejoin::discover
