#pragma once
#include <string>
#include <vector>

#include "sql/relation.h"
#include "sql/tokens.h"

// A column of mixed types is JSON, and DuckDB takes JSON for text wherever it has nothing better: it puts 9 after 100,
// and finds quotes around every string. Such uses are errors.
namespace prejoin::sql {

// The columns, and the fields inside them, that are JSON because no one SQL type holds their values.
[[nodiscard]] std::vector<std::string> mixed_columns(const Relations& relations, bool only_those_read = false);
// The next step for a query that needs one type of such a column.
[[nodiscard]] std::string cast_advice(const std::string& column);
// `plan` is from json_serialize_plan of these tokens, where aliases and subqueries have been resolved to types.
void check_mixed_uses(ValueView plan, const std::vector<Token>& tokens, const std::vector<std::string>& mixed);
// For a query that has run, and has no plan to tell what became of such a column.
void check_mixed_unread(const Relations& relations);

}  // namespace prejoin::sql
