#include "value/projection.h"

#include <algorithm>

namespace prejoin {

Projection projection_of(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Item project(ItemView item, const Projection& projection) {
  if (!projection || !item) return Item(item);
  std::string bytes(1, static_cast<char>(Type::map));
  for (const Field field : item.fields()) {
    if (!std::binary_search(projection->begin(), projection->end(), field.name)) continue;
    packing::append(bytes, field.name);
    packing::append(bytes, field.value.bytes());
  }
  return Item::from_bytes(std::move(bytes));
}

}  // namespace prejoin
