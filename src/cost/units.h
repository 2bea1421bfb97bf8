#pragma once
#include <cstddef>

#include "value/schema.h"

namespace prejoin {

constexpr std::size_t read_unit_bytes = 4096;
constexpr std::size_t write_unit_bytes = 1024;

// For one item or one page; a miss costs the minimum.
[[nodiscard]] double read_units(std::size_t bytes, bool consistent);

// For one item or one index entry; the least is 1.
[[nodiscard]] double write_units(std::size_t bytes);

// A size that arithmetic made, such as a mean, as the whole bytes that the functions above take.
[[nodiscard]] std::size_t whole_bytes(double bytes);

struct WriteUnits {
  double table = 0;
  double index = 0;  // all indexes together
};

// One write that turns `before` into `after`, both whole items; either may be absent.
[[nodiscard]] WriteUnits write_units(const TableSchema& table, ItemView before, ItemView after);

// The part of that which one index takes.
[[nodiscard]] double index_write_units(const TableSchema& table, const IndexSchema& index, ItemView before,
                                       ItemView after);

}  // namespace prejoin
