#pragma once
#include <optional>
#include <string>
#include <vector>

#include "sql/outline.h"

// Turns the conditions and the limit of one SELECT into the tests, links and limits of its references.
namespace prejoin::sql {

// What a dotted name means in a scope.
struct ColumnName {
  std::size_t part = 0;  // 1 if the first part names a table
  std::optional<std::size_t> reference{};
  std::optional<std::size_t> viewed{};    // when the table is one of QueryScope::views
  bool crosses_subquery_in_from = false;  // so the table that it names may be out of sight
};
[[nodiscard]] ColumnName resolve_name(const Outline& outline, std::size_t scope, const std::vector<std::string>& parts);

// One join, and the references below each side of it.
struct JoinSides {
  ValueView node;
  std::vector<std::size_t> left;
  std::vector<std::size_t> right;
};

// Call it once the scope's mentions are all in the outline.
void narrow_scope(Outline& outline, std::size_t scope, ValueView select, const std::vector<JoinSides>& joins);

}  // namespace prejoin::sql
