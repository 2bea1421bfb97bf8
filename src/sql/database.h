#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/job.h"
#include "sql/duck.h"
#include "value/value.h"

namespace prejoin::sql {

// A statement that DuckDB turned down or could not finish.
class Failure : public Error {
 public:
  // From DuckDB's report, in JSON or in words.
  explicit Failure(std::string_view report);

  [[nodiscard]] const std::string& type() const { return type_; }  // "Binder", "Out of Memory"
  // In bytes, but in characters for the type "Parser".
  [[nodiscard]] std::optional<std::size_t> position() const { return position_; }
  // Makes the position one in what followed this many bytes of the statement.
  void skip(std::size_t prefix_length);

 private:
  struct Report;
  explicit Failure(const Report& report);

  std::string type_;
  std::optional<std::size_t> position_;
};

// The answer to one statement. Each of its calls throws Failure.
class Answer {
 public:
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer();

  [[nodiscard]] LogicalType type(std::size_t column);
  // Not of a stream.
  [[nodiscard]] std::size_t row_count() { return duck().row_count(&result_); }
  // Once only. Every column must be of a type that is_readable, and the values are as a CellReader gives them.
  void each_row(const std::function<void(std::span<const ValueView>)>& sink);

 private:
  friend class Database;
  friend class Prepared;
  explicit Answer(const std::function<duckdb_state(duckdb_result*)>& execute);

  duckdb_result result_{};
};

// A query that has been bound.
class Prepared {
 public:
  [[nodiscard]] std::vector<std::string> column_names() const;
  [[nodiscard]] LogicalType type(std::size_t column) const;
  // The rows are computed as they are asked for.
  [[nodiscard]] Answer stream() const;

 private:
  friend class Database;
  Owned<duckdb_prepared_statement, &Api::destroy_prepare> handle_;
};

// An empty DuckDB in memory that spills to a private folder. It loads no extension, and its settings are locked.
// One thread at a time.
class Database {
 public:
  // DuckDB gets half of the memory. The rest is for the rows that go in and come out, and for the program.
  Database(std::uint64_t memory_bytes, bool local_files);

  [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }
  [[nodiscard]] const TempFolder& folder() const { return folder_; }
  [[nodiscard]] duckdb_connection connection() const { return connection_.get(); }

  Answer ask(const std::string& statement) const;
  // For a PIVOT with no IN list, this reads the rows to find the columns.
  [[nodiscard]] Prepared prepare(const std::string& query) const;
  // For work on this database that may take long: a stop request ends it. If it runs out of memory, it is begun again
  // with settings that are slower and need less.
  void run(const std::function<void()>& work, const Job& job) const;

 private:
  std::uint64_t memory_bytes_;
  TempFolder folder_;
  Owned<duckdb_database, &Api::close> handle_;
  Owned<duckdb_connection, &Api::disconnect> connection_;
};

}  // namespace prejoin::sql
