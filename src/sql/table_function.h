#pragma once
#include <functional>
#include <string>
#include <vector>

#include "sql/database.h"
#include "sql/rows.h"
#include "sql/shape.h"

namespace prejoin::sql {

// Rows as a table for DuckDB, which decodes them on all its threads.
struct RowTable {
  struct Column {
    std::string sql_name;
    ColumnType type;    // its name is that of the values in the rows
    bool read = false;  // by some query that has run
  };

  explicit RowTable(BlockStore& store) : rows(store) {}

  Rows rows;
  std::vector<Column> columns;
};

// `find` gives the table for an index, or null. A table must last as long as any query that names it.
void register_tables(const Database& database, std::function<RowTable*(std::size_t index)> find);
// What stands for a table after FROM.
[[nodiscard]] std::string table_call(std::size_t index);

}  // namespace prejoin::sql
