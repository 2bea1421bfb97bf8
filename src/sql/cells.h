#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "sql/duck.h"
#include "sql/result.h"

namespace prejoin::sql {

// Whether CellReader knows the type and all that is inside it. DuckDB has to cast the others to text.
[[nodiscard]] bool is_readable(duckdb_logical_type type);
[[nodiscard]] Column::Kind kind_of(duckdb_logical_type type);

// A cell as the JSON value that its kind calls for.
void write_cell(JsonWriter& json, Column::Kind kind, Cell cell);

// The plain decimal of digits × 10^-scale.
[[nodiscard]] std::string scaled_decimal(Int128 digits, std::size_t scale);

// The values of one DuckDB vector as text. The vector must outlive it.
class CellReader {
 public:
  explicit CellReader(duckdb_vector vector);
  // Points into the vector or into `buffer`.
  [[nodiscard]] Cell cell(std::size_t row, std::string& buffer) const;

 private:
  [[nodiscard]] Int128 integer(std::size_t row) const;
  [[nodiscard]] std::string_view bytes(std::size_t row) const;
  void write_container(JsonWriter& json, std::size_t row) const;

  duckdb_type type_;  // for a decimal, that of its digits
  Column::Kind kind_;
  std::size_t scale_ = 0;
  const void* data_;
  const std::uint64_t* validity_;
  std::vector<CellReader> children_;
  std::vector<std::string> names_;  // of a struct's fields
};

}  // namespace prejoin::sql
