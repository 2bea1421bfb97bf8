#pragma once
#include <string>

#include "access/dataset.h"
#include "rules/finding.h"

namespace prejoin {

// A sentence that names an existing index for the rule's `via` or `source_via`; empty if none would answer its join.
[[nodiscard]] std::string via_advice(const Dataset& data, const Rule& rule, Side side);

}  // namespace prejoin
