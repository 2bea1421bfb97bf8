#include "value/size.h"

#include <algorithm>

namespace prejoin {
namespace {

// DynamoDB stores base-100 digits, paired outward from the decimal point, after a byte for the exponent.
std::size_t number_size(std::string_view plain) {
  constexpr std::size_t largest = 21;
  const std::size_t first = plain.find_first_of("123456789");
  if (first == std::string_view::npos) return 1;
  const auto point = static_cast<std::ptrdiff_t>(std::min(plain.find('.'), plain.size()));
  const auto pair_of = [&](std::size_t position) {
    const std::ptrdiff_t distance = point - static_cast<std::ptrdiff_t>(position);
    return (distance > 0 ? distance - 1 : distance) >> 1;
  };
  const std::size_t pairs = pair_of(first) - pair_of(plain.find_last_of("123456789")) + 1;
  return std::min(largest, pairs + (plain.starts_with('-') ? 2 : 1));
}

}  // namespace

std::size_t value_size(ValueView value) {
  constexpr std::size_t container_overhead = 3;
  switch (value.type()) {
    case Type::absent:
      return 0;
    case Type::string:
    case Type::binary:
      return value.text().size();
    case Type::number:
      return number_size(value.text());
    case Type::boolean:
    case Type::null:
      return 1;
    case Type::map:
      return container_overhead + value.count() + item_size(value);
    default:
      std::size_t size = value.is_set() ? 0 : container_overhead + value.count();
      for (const ValueView element : value.elements()) size += value_size(element);
      return size;
  }
}

std::size_t item_size(ItemView item) {
  std::size_t size = 0;
  for (const Field field : item.fields()) size += field.name.size() + value_size(field.value);
  return size;
}

}  // namespace prejoin
