#pragma once
#include <cstddef>

#include "value/value.h"

namespace prejoin {

constexpr std::size_t max_item_bytes = 409'600;
constexpr std::size_t max_partition_key_bytes = 2048;
constexpr std::size_t max_sort_key_bytes = 1024;

// As DynamoDB counts them for limits and billing.
[[nodiscard]] std::size_t value_size(ValueView value);
[[nodiscard]] std::size_t item_size(ItemView item);

}  // namespace prejoin
