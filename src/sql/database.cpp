#include "sql/database.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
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
    if (text.starts_with("Out of Memory")) type = "Out of Memory";
    const std::size_t brace = text.find("{\"exception_type\"");
    if (brace == std::string_view::npos) return;
    const Value fields = parse_plain_json(text.substr(brace));
    type = fields["exception_type"].text();
    message = fields["exception_message"].text();
    std::ranges::replace(message, '\t', ' ');
    if (fields["position"]) position = std::stoull(std::string(fields["position"].text()));
  }

  [[nodiscard]] Error error() const {
    if (type == "Out of Memory") {
      return {ErrorCode::unavailable, "The query ran out of memory: " + message.substr(0, message.find('\n')),
              "Select fewer columns, raise --memory, or set TMPDIR to a disk with more room."};
    }
    if (type == "Permission") {
      return {ErrorCode::refused, "This SQL may not touch local files.", "Run the query with `prejoin sql`."};
    }
    return bad_input(message, "Correct the query. Its dialect is DuckDB's.");
  }
};

Failure::Failure(std::string_view report) : Failure(Report(report)) {}
Failure::Failure(const Report& report) : Error(report.error()), type_(report.type), position_(report.position) {}

void Failure::skip(std::size_t prefix_length) {
  position_ = position_ >= prefix_length ? std::optional(position_.value_or(0) - prefix_length) : std::nullopt;
}

Answer::Answer(const std::function<duckdb_state(duckdb_result*)>& execute) {
  if (execute(&result_) == DuckDBSuccess) return;
  const std::string report = duck().result_error(&result_);
  duck().destroy_result(&result_);
  throw Failure(report);
}

Answer::~Answer() { duck().destroy_result(&result_); }

LogicalType Answer::type(std::size_t column) { return LogicalType(duck().column_logical_type(&result_, column)); }

void Answer::each_row(const std::function<void(std::span<const ValueView>)>& sink) {
  const std::size_t width = duck().column_count(&result_);
  std::vector<ValueView> values(width);
  std::vector<std::string> buffers(width);
  while (const Owned<duckdb_data_chunk, &Api::destroy_data_chunk> chunk{duck().fetch_chunk(result_)}) {
    std::vector<CellReader> readers;
    readers.reserve(width);
    for (std::size_t column = 0; column < width; ++column) {
      readers.emplace_back(duck().data_chunk_get_vector(chunk.get(), column));
    }
    const std::size_t rows = duck().data_chunk_get_size(chunk.get());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < width; ++column) {
        buffers[column].clear();
        readers[column].append(buffers[column], row);
        values[column] = ValueView::from_bytes(buffers[column]);
      }
      sink(values);
    }
  }
  // A stream that fails merely ends.
  if (const char* report = duck().result_error(&result_)) throw Failure(report);
}

std::vector<std::string> Prepared::column_names() const {
  std::vector<std::string> names(duck().prepared_statement_column_count(handle_.get()));
  for (std::size_t column = 0; column < names.size(); ++column) {
    names[column] = take_duck_string(const_cast<char*>(duck().prepared_statement_column_name(handle_.get(), column)));
  }
  return names;
}

LogicalType Prepared::type(std::size_t column) const {
  return LogicalType(duck().prepared_statement_column_logical_type(handle_.get(), column));
}

Answer Prepared::stream() const {
  return Answer([&](duckdb_result* result) { return duck().execute_prepared_streaming(handle_.get(), result); });
}

Database::Database(std::uint64_t memory_bytes, bool local_files)
    : memory_bytes_(memory_bytes), handle_(open_duck(folder_.path(), memory_bytes / 2)) {
  if (duck().connect(handle_.get(), std::out_ptr(connection_)) != DuckDBSuccess) {
    throw Failure("Cannot connect to DuckDB.");
  }
  // Outside the memory limit, DuckDB would gather 2,048 rows in a cache and more for a stream, however wide they are.
  ask("SET errors_as_json = true; SET enable_caching_operators = false; SET streaming_buffer_size = '100B'");
  // With external access off, DuckDB can still use its own temporary folder.
  ask(std::string(local_files ? "" : "SET enable_external_access = false; ") +
      "SET allowed_configs = ['threads']; SET lock_configuration = true");
}

Answer Database::ask(const std::string& statement) const {
  return Answer([&](duckdb_result* result) { return duck().query(connection(), statement.c_str(), result); });
}

Prepared Database::prepare(const std::string& query) const {
  Owned<duckdb_extracted_statements, &Api::destroy_extracted> statements;
  const std::size_t count = duck().extract_statements(connection(), query.c_str(), std::out_ptr(statements));
  if (count == 0) throw Failure(duck().extract_statements_error(statements.get()));
  for (std::size_t index = 0;; ++index) {
    Prepared prepared;
    auto& handle = prepared.handle_;
    const duckdb_state state =
        duck().prepare_extracted_statement(connection(), statements.get(), index, std::out_ptr(handle));
    if (state != DuckDBSuccess) throw Failure(duck().prepare_error(handle.get()));
    if (index + 1 == count) return prepared;
    const Answer step([&](duckdb_result* result) { return duck().execute_prepared(handle.get(), result); });
  }
}

void Database::run(const std::function<void()>& work, const Job& job) const {
  // A stop request is only a flag, so that a signal handler can make one: something has to look at it.
  const std::jthread watcher([&](const std::stop_token& finished) {
    std::mutex mutex;
    std::condition_variable_any never_signalled;
    std::unique_lock lock(mutex);
    while (!finished.stop_requested()) {
      if (job.stop_requested()) duck().interrupt(connection());
      never_signalled.wait_for(lock, finished, std::chrono::milliseconds(20), [] { return false; });
    }
  });
  for (bool frugal = false;; frugal = true) {
    try {
      // Each thread needs memory of its own. The pragma has a sort merge 2,048 rows at a time, in place of 122,880.
      if (frugal) ask("SET threads = 1; PRAGMA verify_parallelism");
      work();
      job.check_stop();
      return;
    } catch (const Failure& failure) {
      job.check_stop();
      // A stream that fails on another thread may say only that it was interrupted. On one thread, it says why.
      if (frugal || (failure.type() != "Out of Memory" && !failure.cause().contains("Interrupted!"))) throw;
    }
  }
}

}  // namespace prejoin::sql
