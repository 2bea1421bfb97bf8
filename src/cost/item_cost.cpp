#include "cost/item_cost.h"

#include <algorithm>

#include "cost/units.h"
#include "value/size.h"

namespace prejoin {

ItemCost item_cost(ItemView item, Tariff tariff) {
  const std::size_t bytes = item_size(item);
  ItemCost cost{.bytes = bytes,
                .headroom_bytes = static_cast<std::int64_t>(max_item_bytes) - static_cast<std::int64_t>(bytes),
                .write_units = write_units(bytes),
                .read_units = read_units(bytes, false),
                .consistent_read_units = read_units(bytes, true),
                .tariff = std::move(tariff)};
  for (const Field field : item.fields()) {
    cost.attributes.push_back(
        {std::string(field.name), field.value.type(), field.name.size() + value_size(field.value)});
  }
  std::ranges::stable_sort(cost.attributes, std::greater(), &ItemCost::Attribute::bytes);
  return cost;
}

}  // namespace prejoin
