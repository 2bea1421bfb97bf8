#pragma once
#include <optional>
#include <string>
#include <vector>

#include "value/value.h"

namespace prejoin {

// The top-level attributes that a caller needs, sorted and distinct. No list means all of them.
using Projection = std::optional<std::vector<std::string>>;

[[nodiscard]] Projection projection_of(std::vector<std::string> names);
[[nodiscard]] Item project(ItemView item, const Projection& projection);

}  // namespace prejoin
