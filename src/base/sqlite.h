#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace prejoin::sqlite {

// Binds as a BLOB; a plain string binds as TEXT.
struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  // Restarts the statement with copies of these parameters.
  template <typename... Parameters>
  Statement& with(const Parameters&... parameters) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, parameters), ...);
    return *this;
  }
  // Steps to the next row; false at the end.
  bool next();
  // Steps to the end.
  void run();
  // Ends a read early, releasing its lock.
  void reset();

  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  // TEXT or BLOB, valid until the next step.
  [[nodiscard]] std::string_view bytes(int column) const;

  void bind(int position, std::string_view text);
  void bind(int position, Blob blob);
  void bind(int position, double number);
  template <std::integral Integer>
  void bind(int position, Integer number) {
    bind_integer(position, static_cast<std::int64_t>(number));
  }

 private:
  friend class Database;
  explicit Statement(sqlite3_stmt* handle);
  void bind_integer(int position, std::int64_t number);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// One kind of stored file. The id and version live in SQLite's header.
struct Format {
  std::string_view name;  // "plan", for messages
  std::int32_t application_id;
  std::int32_t version;
  std::string_view schema;  // run once, on a new file
};

// One connection, for one thread at a time. Failures throw Error, naming the file.
class Database {
 public:
  enum class Open { existing, or_create };
  // Refuses a file of another format or a later version. A new file is readable by its owner only.
  // ":memory:" is a database with no file.
  Database(const std::string& path, const Format& format, Open mode);

  void execute(const std::string& sql);
  [[nodiscard]] Statement prepare(std::string_view sql) const;
  // Commits when `work` returns, and rolls back if it throws.
  void transaction(const std::function<void()>& work);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace prejoin::sqlite
