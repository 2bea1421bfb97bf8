#pragma once
#include "advise/discover/model.h"

namespace prejoin::discover {

// Picks the best explanation of each attribute, never one that closes a cycle, and gathers them into rules. Evident
// references that carry no copy get a rule that only checks them.
[[nodiscard]] std::vector<ProposedRule> propose_rules(std::vector<Explanation> candidates,
                                                      const std::deque<Reference>& references);

}  // namespace prejoin::discover
