#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/sqlite.h"
#include "store/local/key_order.h"

namespace prejoin {

// The index cannot go on. It is no Error, so that nothing takes it for a fault in one item or one request: whoever
// catches it starts again from the last checkpoint.
struct IndexFailure : std::exception {
  IndexFailure(Error cause, bool is_unusable) : error(std::move(cause)), unusable(is_unusable) {}
  [[nodiscard]] const char* what() const noexcept override { return error.what(); }

  Error error;
  bool unusable;  // it must be built again; otherwise the disk failed, and what was committed may be sound
};

[[nodiscard]] IndexFailure unusable_index(std::string cause);

// A sorted map of bytes in an SQLite file, which never gives back what was not put in: each row has a checksum, and the
// file a sum of them all, which opening checks. Changes last once they are committed. One thread at a time.
// Every call throws IndexFailure, and after one failure so do all that follow.
class IndexFile {
 public:
  // False ends the scan. It must not scan or change the file.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  IndexFile(const std::string& path, std::uint64_t cache_bytes);
  static void remove(const std::string& path);

  [[nodiscard]] std::optional<std::string> get(std::string_view key);
  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void scan(const ByteRange& range, const Visit& visit);
  void erase_all(const std::string& prefix);

  [[nodiscard]] bool has_changes() const { return has_changes_; }
  // Durable once it returns.
  void commit();

 private:
  template <typename Work>
  void guarded(Work work);
  void check_all_rows();
  // The hash of the row that the statement is on.
  [[nodiscard]] std::uint64_t checked(const sqlite::Statement& row) const;
  [[nodiscard]] std::optional<std::uint64_t> hash_at(std::string_view key, std::string* value = nullptr);

  std::string path_;
  sqlite::Database database_;
  sqlite::Statement at_;
  sqlite::Statement from_;
  sqlite::Statement before_;
  sqlite::Statement put_;
  sqlite::Statement erase_;
  std::uint64_t sum_ = 0;
  bool has_changes_ = false;
  std::optional<IndexFailure> failure_;
};

// Big-endian, so that keys sort by it.
void append_ordered(std::string& key, std::uint32_t number);

}  // namespace prejoin
