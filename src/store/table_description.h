#pragma once
#include <string>
#include <string_view>

#include "value/schema.h"

// Tables in the JSON of DynamoDB's API.
namespace prejoin {

// Takes DescribeTable's reply, CreateTable's reply or CreateTable's request, as parse_plain_json gives it.
// The TTL attribute is in none of them. Throws Error if there is no table name or no usable key.
[[nodiscard]] TableSchema table_from_description(ValueView description);
[[nodiscard]] TableSchema parse_table_description(std::string_view json);
// What the "Projection" of an index says.
void read_index_projection(ValueView index, IndexSchema& schema);

// CreateTable's request. A key attribute of unknown type becomes S.
[[nodiscard]] std::string create_table_json(const TableSchema& table);

}  // namespace prejoin
