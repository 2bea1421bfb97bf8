#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/job.h"
#include "sql/duck.h"
#include "sql/result.h"

namespace prejoin::sql {

// A statement that DuckDB turned down or could not finish.
class Failure : public Error {
 public:
  // From DuckDB's report, in JSON or in words.
  explicit Failure(std::string_view report);

  [[nodiscard]] const std::string& type() const { return type_; }  // "Binder", "Out of Memory"
  // In bytes, but in characters for the type "Parser".
  [[nodiscard]] std::optional<std::size_t> position() const { return position_; }

 private:
  struct Report;
  explicit Failure(const Report& report);

  std::string type_;
  std::optional<std::size_t> position_;
};

// The whole answer to one statement.
class Answer {
 public:
  // Throws Failure.
  Answer(duckdb_connection connection, const std::string& statement);
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer();

  [[nodiscard]] LogicalType type(std::size_t column);
  [[nodiscard]] std::size_t row_count() { return duck().row_count(&result_); }
  // Once only. Every column must be of a type that is_readable.
  void each_row(const RowSink& sink);

 private:
  duckdb_result result_{};
};

// One thread at a time.
class Connection {
 public:
  explicit Connection(duckdb_database database);
  [[nodiscard]] duckdb_connection handle() const { return handle_.get(); }

  Answer ask(const std::string& statement) const { return {handle(), statement}; }
  // For a statement that may take long: a stop request ends it.
  void run(const std::string& statement, const Job& job) const;
  // Binds a query without running it.
  [[nodiscard]] std::vector<std::string> column_names(const std::string& query) const;

 private:
  Owned<duckdb_connection, &Api::disconnect> handle_;
};

// An empty DuckDB in memory that spills to a private folder. It loads no extension, and its settings are locked.
class Database {
 public:
  Database(std::uint64_t memory_bytes, bool local_files);

  [[nodiscard]] const TempFolder& folder() const { return folder_; }
  // On the main connection. Every thread needs memory of its own, so one that runs out is tried again on one thread.
  void run(const std::string& statement, const Job& job) const;
  // The one that reports the place of an error.
  [[nodiscard]] const Connection& main() const { return main_; }
  [[nodiscard]] Connection connect() const { return Connection(handle_.get()); }

 private:
  TempFolder folder_;
  Owned<duckdb_database, &Api::close> handle_;
  Connection main_;
};

}  // namespace prejoin::sql
