#pragma once
#include "advise/designs.h"

namespace prejoin {

// Every design has these two lines, and the others that have a rate.
constexpr std::string_view read_operation = "read";
constexpr std::string_view change_operation = "change";

// The units of each kind of request under one design, with no prices yet.
[[nodiscard]] DesignCost count_operations(const Relationship& relationship, Design design);

}  // namespace prejoin
