#include "base/sqlite.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.h"

namespace prejoin::sqlite {
namespace {

constexpr int busy_timeout_ms = 60'000;

[[noreturn]] void fail(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  const char* path = sqlite3_db_filename(database, "main");
  const std::string cause = fmt::format("{}: {}.", path == nullptr ? "" : path, sqlite3_errmsg(database));
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw bad_input(cause, "Check that it is the file you meant, and that it was copied whole.");
  }
  throw Error(ErrorCode::unavailable, cause,
              code == SQLITE_BUSY
                  ? "Wait for the other process that is using it, and run the command again."
                  : "Check the disk's free space and the file's permissions, and run the command again.");
}

void check(sqlite3* database, int code) {
  if (code != SQLITE_OK) fail(database);
}

// SQLite binds a null pointer as NULL, not as empty.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Statement::Statement(sqlite3_stmt* handle) : handle_(handle, sqlite3_finalize) {}

bool Statement::next() {
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) fail(sqlite3_db_handle(handle_.get()));
  return code == SQLITE_ROW;
}

void Statement::run() {
  while (next()) {
  }
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string_view Statement::bytes(int column) const {
  sqlite3_value* value = sqlite3_column_value(handle_.get(), column);
  const auto* data = static_cast<const char*>(sqlite3_value_blob(value));
  return {data == nullptr ? "" : data, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

void Statement::bind(int position, std::string_view text) {
  check(sqlite3_db_handle(handle_.get()),
        sqlite3_bind_text64(handle_.get(), position, never_null(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int position, Blob blob) {
  check(sqlite3_db_handle(handle_.get()),
        sqlite3_bind_blob64(handle_.get(), position, never_null(blob.bytes), blob.bytes.size(), SQLITE_TRANSIENT));
}

void Statement::bind(int position, double number) {
  check(sqlite3_db_handle(handle_.get()), sqlite3_bind_double(handle_.get(), position, number));
}

void Statement::bind_integer(int position, std::int64_t number) {
  check(sqlite3_db_handle(handle_.get()), sqlite3_bind_int64(handle_.get(), position, number));
}

Database::Database(const std::string& path, const Format& format, Open mode) : handle_(nullptr, sqlite3_close_v2) {
  // Counting allocations takes a global lock on each one.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  if (path != ":memory:" && access(path.c_str(), R_OK) != 0) {
    if (mode == Open::existing) throw file_error("open", path);
    const Descriptor created(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (created.get() < 0) throw file_error("create", path);
  }
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) throw bad_input(fmt::format("Cannot open {} as a {}.", path, format.name), "Check the path.");
  sqlite3_busy_timeout(opened, busy_timeout_ms);
  // Otherwise a query on an index is compiled anew for each value that is bound to it.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);

  const auto header = [&](std::string_view field) {
    Statement statement = prepare(fmt::format("PRAGMA {}", field));
    statement.next();
    return statement.integer(0);
  };
  const auto foreign = [&] {
    return bad_input(fmt::format("{} is not a prejoin {}.", path, format.name), "Check that it is the file you meant.");
  };
  if (sqlite3_exec(opened, "PRAGMA schema_version", nullptr, nullptr, nullptr) == SQLITE_NOTADB) throw foreign();
  if (mode == Open::or_create && header("schema_version") == 0) {
    transaction([&] {
      if (header("schema_version") != 0) return;  // another process came first
      execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}", format.application_id,
                          format.version, format.schema));
    });
  }
  if (header("application_id") != format.application_id) throw foreign();
  if (const auto version = header("user_version"); version > format.version) {
    throw bad_input(fmt::format("{} is a {} of format {}, and this prejoin reads up to format {}.", path, format.name,
                                version, format.version),
                    "Upgrade prejoin.");
  }
}

void Database::execute(const std::string& sql) {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(std::string_view sql) const {
  sqlite3_stmt* statement = nullptr;
  check(handle_.get(),
        sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  return Statement(statement);
}

void Database::transaction(const std::function<void()>& work) {
  execute("BEGIN IMMEDIATE");
  try {
    work();
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace prejoin::sqlite
