#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/duck.h"
#include "sql/shape.h"

// What DuckDB computed, as values again.
namespace prejoin::sql {

// Whether CellReader knows the type and all that is inside it. DuckDB has to cast the others, to text_type_name.
[[nodiscard]] bool is_readable(duckdb_logical_type type);
// Every number is number_text, and whatever DynamoDB has nothing like, such as a date, is text.
[[nodiscard]] ColumnType column_type_of(duckdb_logical_type type);
// The SQL type of that shape with text for each number: "STRUCT("day" VARCHAR, "n" VARCHAR)[]".
[[nodiscard]] std::string text_type_name(const ColumnType& type);

// The plain decimal of digits × 10^-scale.
[[nodiscard]] std::string scaled_decimal(Int128 digits, std::size_t scale);

// The values of one DuckDB vector, which must outlive it. They are not canonical: a number may be any that DuckDB can
// hold, such as 1e+300 or nan, and a map's fields stay in their order.
class CellReader {
 public:
  explicit CellReader(duckdb_vector vector);
  // Appends the bytes of a value; none for NULL.
  void append(std::string& out, std::size_t row) const;

 private:
  [[nodiscard]] Int128 integer(std::size_t row) const;
  [[nodiscard]] std::string_view bytes(std::size_t row) const;
  void append_container(std::string& out, std::size_t row) const;

  duckdb_type type_;  // for a decimal, that of its digits
  std::size_t scale_ = 0;
  const void* data_;
  const std::uint64_t* validity_;
  std::vector<CellReader> children_;
  std::vector<std::string> names_;  // of a struct's fields
};

}  // namespace prejoin::sql
