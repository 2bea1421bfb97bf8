#pragma once
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "sql/relation.h"
#include "sql/tokens.h"

// DuckDB orders JSON by its text, which puts 9 after 100.
namespace prejoin::sql {

// The columns, and the fields inside them, that are JSON because no one SQL type holds their values.
[[nodiscard]] std::vector<std::string> mixed_columns(const Relations& relations);
// The next step for a query that needs one type of such a column.
[[nodiscard]] std::string cast_advice(const std::string& column);
// `plan` is from json_serialize_plan, where aliases and subqueries have been resolved to types.
[[nodiscard]] std::optional<Error> json_order_error(ValueView plan, const std::vector<std::string>& mixed);
// For a query with no plan to look at: a mixed column, with no cast, anywhere after a word that orders.
[[nodiscard]] std::optional<Error> json_order_error(const std::vector<Token>& tokens,
                                                    const std::vector<std::string>& mixed);

}  // namespace prejoin::sql
