#pragma once
#include <cstddef>

#include "value/schema.h"

namespace prejoin {

// For one item or one page; a miss costs the minimum.
[[nodiscard]] double read_units(std::size_t bytes, bool consistent);

struct WriteUnits {
  double table = 0;
  double index = 0;  // all indexes together
};

// One write that turns `before` into `after`, both whole items; either may be absent.
[[nodiscard]] WriteUnits write_units(const TableSchema& table, ItemView before, ItemView after);

}  // namespace prejoin
