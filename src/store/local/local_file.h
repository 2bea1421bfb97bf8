#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/sqlite.h"
#include "store/local/key_order.h"
#include "store/local/local_store.h"
#include "store/stream.h"

namespace prejoin {

// How a local store lies in its SQLite file: items, the ordered keys that point at them, and the change log.
// One thread at a time.
class LocalFile {
 public:
  struct Table {
    std::int64_t id = 0;
    TableSchema schema;

    // What the ordered keys of one of the schema's indexes, or with null of the table itself, start with.
    [[nodiscard]] std::string prefix(const IndexSchema* index) const;
    // The item's ordered key there; empty if it has none.
    [[nodiscard]] std::string position(const IndexSchema* index, ItemView item) const;
  };

  struct Row {
    std::int64_t id = 0;
    Item item{};  // absent for a miss
  };

  LocalFile(const std::string& path, const LocalStoreOptions& options);

  [[nodiscard]] std::vector<std::string> table_names();
  // Throws ErrorCode::not_found. The reference lasts as long as this object.
  const Table& table(const std::string& name);
  // With the sizes as of now.
  [[nodiscard]] TableSchema describe(const std::string& name);
  void create_table(const TableSchema& schema);

  // Reads inside `work` see one moment, and share one lock.
  void reading(const std::function<void()>& work);
  [[nodiscard]] Row find(const std::string& position);
  // Visits items until `visit` returns false, and shrinks the range to what is left. False if nothing is.
  bool walk(ByteRange& range, bool descending, const std::function<bool(ItemView)>& visit);

  // Everything that `work` replaces is committed together.
  void writing(const std::function<void()>& work);
  // `after` may be absent. Keeps the indexes, the sizes and the change log in step.
  void replace(const Table& table, const std::string& position, const Row& row, ItemView after, Seconds now);

  // The next page of the change log; moves `sequence` to its end. An empty one starts at the oldest change kept.
  [[nodiscard]] ShardPage changes(const Table& table, std::string& sequence);

 private:
  // What the open transaction has done to one table.
  struct Tally {
    std::int64_t items = 0;
    std::int64_t bytes = 0;
    std::int64_t sequence = 0;
  };

  Tally& tally(const Table& table);
  void move_entry(const std::string& from, const std::string& to, std::int64_t row);
  void commit_tally(std::int64_t table, const Tally& tally);

  std::string path_;
  std::int64_t stream_bytes_;
  sqlite::Database database_;
  sqlite::Statement find_, ascending_, descending_, insert_item_, update_item_, delete_item_, insert_entry_,
      delete_entry_, log_change_;
  std::map<std::string, Table> tables_;  // a table's schema never changes
  std::map<std::int64_t, Tally> tallies_;
  std::int64_t last_row_ = 0;
};

}  // namespace prejoin
