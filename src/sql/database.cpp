#include "sql/database.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/parallel.h"
#include "sql/cells.h"
#include "value/json.h"

namespace prejoin::sql {
namespace {

duckdb_database open_duck(const std::string& folder, std::uint64_t memory_bytes) {
  // Each of DuckDB's threads needs room for its own hash tables before anything can be spilled.
  constexpr std::uint64_t bytes_for_a_thread = 96 << 20;
  const std::uint64_t threads = std::clamp<std::uint64_t>(memory_bytes / bytes_for_a_thread, 1, worker_count());
  const std::pair<const char*, std::string> settings[] = {
      {"memory_limit", std::to_string(memory_bytes) + "B"},
      {"threads", std::to_string(threads)},
      {"temp_directory", folder},
      {"autoload_known_extensions", "false"},
      {"autoinstall_known_extensions", "false"},
      {"allow_persistent_secrets", "false"},
  };
  duckdb_config config = nullptr;
  duck().create_config(&config);
  const Owned<duckdb_config, &Api::destroy_config> owned_config(config);
  for (const auto& [name, value] : settings) {
    if (duck().set_config(config, name, value.c_str()) != DuckDBSuccess) {
      throw Failure(std::string("DuckDB refuses the setting ") + name + " = " + value);
    }
  }
  duckdb_database database = nullptr;
  char* error = nullptr;
  if (duck().open_ext(nullptr, &database, config, &error) != DuckDBSuccess) throw Failure(take_duck_string(error));
  return database;
}

}  // namespace

struct Failure::Report {
  std::string type;
  std::string message;
  std::optional<std::size_t> position;

  explicit Report(std::string_view text) : message(text) {
    const std::size_t brace = text.find("{\"exception_type\"");
    if (brace == std::string_view::npos) return;
    const Value fields = parse_plain_json(text.substr(brace));
    type = fields["exception_type"].text();
    message = fields["exception_message"].text();
    std::ranges::replace(message, '\t', ' ');
    if (fields["position"]) position = std::stoull(std::string(fields["position"].text()));
  }

  [[nodiscard]] Error error() const {
    if (type == "Out of Memory" || message.starts_with("Out of Memory")) {
      return {ErrorCode::unavailable, "The query ran out of memory: " + message.substr(0, message.find('\n')),
              "Raise --memory, or set TMPDIR to a disk with more room."};
    }
    if (type == "Permission") {
      return {ErrorCode::refused, "This SQL may not touch local files.", "Run the query with `prejoin sql`."};
    }
    if (message.contains("unnamed struct")) {
      return bad_input("A result cannot hold a struct with unnamed fields.", "Name them, as in {'a': 1, 'b': 2}.");
    }
    return bad_input(message, "Correct the query. Its dialect is DuckDB's.");
  }
};

Failure::Failure(std::string_view report) : Failure(Report(report)) {}
Failure::Failure(const Report& report) : Error(report.error()), type_(report.type), position_(report.position) {}

Answer::Answer(duckdb_connection connection, const std::string& statement) {
  if (duck().query(connection, statement.c_str(), &result_) == DuckDBSuccess) return;
  const std::string report = duck().result_error(&result_);
  duck().destroy_result(&result_);
  throw Failure(report);
}

Answer::~Answer() { duck().destroy_result(&result_); }

LogicalType Answer::type(std::size_t column) { return LogicalType(duck().column_logical_type(&result_, column)); }

void Answer::each_row(const RowSink& sink) {
  const std::size_t width = duck().column_count(&result_);
  std::vector<Cell> cells(width);
  std::vector<std::string> buffers(width);
  while (const Owned<duckdb_data_chunk, &Api::destroy_data_chunk> chunk{duck().fetch_chunk(result_)}) {
    std::vector<CellReader> readers;
    readers.reserve(width);
    for (std::size_t column = 0; column < width; ++column) {
      readers.emplace_back(duck().data_chunk_get_vector(chunk.get(), column));
    }
    const std::size_t rows = duck().data_chunk_get_size(chunk.get());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < width; ++column) cells[column] = readers[column].cell(row, buffers[column]);
      sink(cells);
    }
  }
}

Connection::Connection(duckdb_database database) {
  duckdb_connection connection = nullptr;
  if (duck().connect(database, &connection) != DuckDBSuccess) throw Failure("Cannot connect to DuckDB.");
  handle_.reset(connection);
}

void Connection::run(const std::string& statement, const Job& job) const {
  // A stop request is only a flag, so that a signal handler can make one: something has to look at it.
  const std::jthread watcher([&](const std::stop_token& finished) {
    std::mutex mutex;
    std::condition_variable_any never_signalled;
    std::unique_lock lock(mutex);
    while (!finished.stop_requested()) {
      if (job.stop_requested()) duck().interrupt(handle());
      never_signalled.wait_for(lock, finished, std::chrono::milliseconds(20), [] { return false; });
    }
  });
  try {
    ask(statement);
  } catch (const Failure&) {
    job.check_stop();
    throw;
  }
}

std::vector<std::string> Connection::column_names(const std::string& query) const {
  duckdb_prepared_statement statement = nullptr;
  const duckdb_state state = duck().prepare(handle(), query.c_str(), &statement);
  const Owned<duckdb_prepared_statement, &Api::destroy_prepare> owned(statement);
  if (state != DuckDBSuccess) throw Failure(duck().prepare_error(statement));
  std::vector<std::string> names(duck().prepared_statement_column_count(statement));
  for (std::size_t column = 0; column < names.size(); ++column) {
    names[column] = take_duck_string(const_cast<char*>(duck().prepared_statement_column_name(statement, column)));
  }
  return names;
}

Database::Database(std::uint64_t memory_bytes, bool local_files)
    : handle_(open_duck(folder_.path(), memory_bytes)), main_(handle_.get()) {
  // With external access off, DuckDB can still use its own temporary folder.
  main_.ask(std::string("SET errors_as_json = true; ") + (local_files ? "" : "SET enable_external_access = false; ") +
            "SET allowed_configs = ['threads']; SET lock_configuration = true");
}

void Database::run(const std::string& statement, const Job& job) const {
  try {
    main_.run(statement, job);
  } catch (const Failure& failure) {
    if (failure.type() != "Out of Memory") throw;
    main_.ask("SET threads = 1");
    main_.run(statement, job);
  }
}

}  // namespace prejoin::sql
