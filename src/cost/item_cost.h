#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cost/prices.h"
#include "value/value.h"

namespace prejoin {

struct ItemCost {
  struct Attribute {
    std::string name;
    Type type = Type::absent;
    std::size_t bytes = 0;  // with its name
  };
  std::size_t bytes = 0;
  std::int64_t headroom_bytes = 0;  // negative past the limit
  double write_units = 0;
  double read_units = 0;  // eventually consistent
  double consistent_read_units = 0;
  std::vector<Attribute> attributes{};  // largest first
  Tariff tariff{};
};

[[nodiscard]] ItemCost item_cost(ItemView item, Tariff tariff);

}  // namespace prejoin
