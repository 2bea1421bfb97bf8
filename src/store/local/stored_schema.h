#pragma once
#include <string>
#include <string_view>

#include "value/schema.h"

// The lasting part of a table's description, as the JSON that a local store keeps.
namespace prejoin {

[[nodiscard]] std::string stored_schema(const TableSchema& table);
[[nodiscard]] TableSchema parse_stored_schema(std::string_view json);

}  // namespace prejoin
