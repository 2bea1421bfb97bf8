#include "store/local/local_file.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "store/local/stored_schema.h"
#include "value/size.h"

namespace prejoin {
namespace {

using sqlite::Blob;

// A change's sequence number counts the bytes logged up to its end, so that the log is trimmed by subtraction. Its id
// is that number with the table's id above it.
constexpr int sequence_bits = 46;
constexpr std::int64_t change_overhead_bytes = 32;
constexpr std::size_t stream_page_records = 1000;
constexpr std::size_t stream_page_bytes = 1 << 20;

constexpr sqlite::Format local_format{.name = "local store", .application_id = 0x504a4c53, .version = 1, .schema = R"(
  CREATE TABLE tables (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, schema TEXT NOT NULL, stream TEXT NOT NULL,
    items INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0,
    sequence INTEGER NOT NULL DEFAULT 0, trimmed INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE items (id INTEGER PRIMARY KEY, item BLOB NOT NULL);
  CREATE TABLE entries (position BLOB PRIMARY KEY, item INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE changes (id INTEGER PRIMARY KEY, created REAL NOT NULL, old BLOB, new BLOB);
)"};

constexpr std::string_view entries_in_range =
    "SELECT position, items.item FROM entries JOIN items ON items.id = entries.item "
    "WHERE position >= ? AND position < ? ORDER BY position";

std::int64_t change_id(std::int64_t table, std::int64_t sequence) { return (table << sequence_bits) + sequence; }

std::int64_t stored_size(ItemView item) { return item ? static_cast<std::int64_t>(item_size(item)) : 0; }

// A statement left in mid-read would hold its snapshot, and hide what other processes write.
class ReadInProgress {
 public:
  explicit ReadInProgress(sqlite::Statement& statement) : statement_(&statement) {}
  ReadInProgress(const ReadInProgress&) = delete;
  ReadInProgress& operator=(const ReadInProgress&) = delete;
  ~ReadInProgress() { statement_->reset(); }
  sqlite::Statement* operator->() const { return statement_; }

 private:
  sqlite::Statement* statement_;
};

}  // namespace

std::string LocalFile::Table::prefix(const IndexSchema* index) const {
  std::string bytes;
  packing::append_length(bytes, static_cast<std::size_t>(id));
  packing::append_length(bytes, index == nullptr ? 0 : static_cast<std::size_t>(index - schema.indexes.data()) + 1);
  return bytes;
}

std::string LocalFile::Table::position(const IndexSchema* index, ItemView item) const {
  std::string bytes = prefix(index);
  if (index != nullptr && !append_ordered_key(bytes, index->key, item)) return "";
  return append_ordered_key(bytes, schema.key, item) ? bytes : "";
}

LocalFile::LocalFile(const std::string& path, const LocalStoreOptions& options)
    : path_(path),
      stream_bytes_(options.stream_bytes),
      database_(
          path, local_format,
          options.create || path == ":memory:" ? sqlite::Database::Open::or_create : sqlite::Database::Open::existing),
      find_(database_.prepare(
          "SELECT items.id, items.item FROM entries JOIN items ON items.id = entries.item WHERE position = ?")),
      ascending_(database_.prepare(entries_in_range)),
      descending_(database_.prepare(std::string(entries_in_range) + " DESC")),
      insert_item_(database_.prepare("INSERT INTO items VALUES (?, ?)")),
      update_item_(database_.prepare("UPDATE items SET item = ?2 WHERE id = ?1")),
      delete_item_(database_.prepare("DELETE FROM items WHERE id = ?")),
      insert_entry_(database_.prepare("INSERT INTO entries VALUES (?, ?)")),
      delete_entry_(database_.prepare("DELETE FROM entries WHERE position = ?")),
      log_change_(database_.prepare("INSERT INTO changes VALUES (?, ?, ?, ?)")) {
  // Keys arrive in no order, so their pages have to stay in memory for bulk writes to be quick.
  database_.execute("PRAGMA cache_size = -65536");
}

std::vector<std::string> LocalFile::table_names() {
  std::vector<std::string> names;
  for (auto rows = database_.prepare("SELECT name FROM tables ORDER BY name"); rows.next();) {
    names.emplace_back(rows.bytes(0));
  }
  return names;
}

const LocalFile::Table& LocalFile::table(const std::string& name) {
  if (const auto known = tables_.find(name); known != tables_.end()) return known->second;
  auto row = database_.prepare("SELECT id, schema, stream FROM tables WHERE name = ?");
  if (!row.with(name).next()) {
    const std::string nearest = nearest_name(name, table_names());
    throw Error(ErrorCode::not_found, fmt::format("The local store {} has no table {}.", path_, name),
                nearest.empty() ? "Add one with `prejoin import`."
                                : fmt::format("Did you mean {}? Otherwise add it with `prejoin import`.", nearest));
  }
  Table found{.id = row.integer(0), .schema = parse_stored_schema(row.bytes(1))};
  found.schema.stream_arn = fmt::format("local:{}/stream/{}", name, row.bytes(2));
  found.schema.stream_view = both_images;
  return tables_.emplace(name, std::move(found)).first->second;
}

TableSchema LocalFile::describe(const std::string& name) {
  TableSchema schema = table(name).schema;
  for (auto row = database_.prepare(fmt::format("SELECT items, bytes FROM tables WHERE id = {}", table(name).id));
       row.next();) {
    schema.item_count = static_cast<std::uint64_t>(row.integer(0));
    schema.size_bytes = static_cast<std::uint64_t>(row.integer(1));
  }
  return schema;
}

void LocalFile::create_table(const TableSchema& schema) {
  if (schema.key.partition.size() != 1 || schema.key.sort.size() > 1) {
    throw bad_input(fmt::format("The table {} needs one partition key and at most one sort key.", schema.name),
                    "Name its key.");
  }
  database_.transaction([&] {
    if (database_.prepare("SELECT 1 FROM tables WHERE name = ?").with(schema.name).next()) {
      throw Error(ErrorCode::refused, fmt::format("The local store {} already has a table {}.", path_, schema.name),
                  "Choose another name or another file.");
    }
    database_.prepare("INSERT INTO tables (name, schema, stream) VALUES (?, ?, lower(hex(randomblob(8))))")
        .with(schema.name, stored_schema(schema))
        .run();
  });
}

void LocalFile::reading(const std::function<void()>& work) {
  database_.execute("BEGIN");
  try {
    work();
  } catch (...) {
    database_.execute("END");
    throw;
  }
  database_.execute("END");
}

LocalFile::Row LocalFile::find(const std::string& position) {
  const ReadInProgress row(find_.with(Blob{position}));
  if (!row->next()) return {};
  return {.id = row->integer(0), .item = Item::from_bytes(std::string(row->bytes(1)))};
}

bool LocalFile::walk(ByteRange& range, bool descending, const std::function<bool(ItemView)>& visit) {
  const ReadInProgress rows((descending ? descending_ : ascending_).with(Blob{range.from}, Blob{range.until}));
  while (rows->next()) {
    if (visit(ValueView::from_bytes(rows->bytes(1)))) continue;
    if (descending) {
      range.until = rows->bytes(0);
    } else {
      range.from = std::string(rows->bytes(0)) + '\0';
    }
    return true;
  }
  return false;
}

void LocalFile::writing(const std::function<void()>& work) {
  database_.transaction([&] {
    tallies_.clear();
    for (auto row = database_.prepare("SELECT coalesce(max(id), 0) FROM items"); row.next();) {
      last_row_ = row.integer(0);
    }
    work();
    for (const auto& [table, tally] : tallies_) commit_tally(table, tally);
  });
}

LocalFile::Tally& LocalFile::tally(const Table& table) {
  const auto [found, is_new] = tallies_.try_emplace(table.id);
  if (is_new) {
    auto row = database_.prepare("SELECT items, bytes, sequence FROM tables WHERE id = ?");
    if (row.with(table.id).next()) found->second = {row.integer(0), row.integer(1), row.integer(2)};
  }
  return found->second;
}

void LocalFile::commit_tally(std::int64_t table, const Tally& tally) {
  database_.prepare("UPDATE tables SET items = ?, bytes = ?, sequence = ? WHERE id = ?")
      .with(tally.items, tally.bytes, tally.sequence, table)
      .run();
  if (tally.sequence <= stream_bytes_) return;
  const std::int64_t first = change_id(table, 0);
  const std::int64_t last = change_id(table, tally.sequence - stream_bytes_);
  database_
      .prepare(
          "UPDATE tables SET trimmed = coalesce((SELECT max(id) - ?1 FROM changes WHERE id BETWEEN ?1 AND ?2), "
          "trimmed) WHERE id = ?3")
      .with(first, last, table)
      .run();
  database_.prepare("DELETE FROM changes WHERE id BETWEEN ? AND ?").with(first, last).run();
}

void LocalFile::move_entry(const std::string& from, const std::string& to, std::int64_t row) {
  if (from == to) return;
  if (!from.empty()) delete_entry_.with(Blob{from}).run();
  if (!to.empty()) insert_entry_.with(Blob{to}, row).run();
}

void LocalFile::replace(const Table& table, const std::string& position, const Row& row, ItemView after, Seconds now) {
  const ItemView before = row.item;
  if (before == after) return;
  const std::int64_t id = before ? row.id : ++last_row_;
  if (after) {
    (before ? update_item_ : insert_item_).with(id, Blob{after.bytes()}).run();
  } else {
    delete_item_.with(id).run();
  }
  move_entry(before ? position : "", after ? position : "", id);
  for (const IndexSchema& index : table.schema.indexes) {
    move_entry(table.position(&index, before), table.position(&index, after), id);
  }

  Tally& sums = tally(table);
  sums.items += (after ? 1 : 0) - (before ? 1 : 0);
  sums.bytes += stored_size(after) - stored_size(before);
  sums.sequence += change_overhead_bytes + static_cast<std::int64_t>(before.bytes().size() + after.bytes().size());
  log_change_.with(change_id(table.id, sums.sequence), now, Blob{before.bytes()}, Blob{after.bytes()}).run();
}

ShardPage LocalFile::changes(const Table& table, std::string& sequence) {
  const std::int64_t after = std::strtoll(sequence.c_str(), nullptr, 10);
  ShardPage page;
  reading([&] {
    if (!sequence.empty() &&
        database_.prepare("SELECT 1 FROM tables WHERE id = ?1 AND ?2 NOT BETWEEN trimmed AND sequence")
            .with(table.id, after)
            .next()) {
      page.state = ShardPage::State::trimmed;
      return;
    }
    auto rows = database_.prepare("SELECT id, created, old, new FROM changes WHERE id > ? AND id < ? ORDER BY id");
    rows.with(change_id(table.id, after), change_id(table.id + 1, 0));
    for (std::size_t bytes = 0;
         page.records.size() < stream_page_records && bytes < stream_page_bytes && rows.next();) {
      const ItemView old_item = ValueView::from_bytes(rows.bytes(2));
      const ItemView new_item = ValueView::from_bytes(rows.bytes(3));
      bytes += old_item.bytes().size() + new_item.bytes().size();
      page.records.push_back({.sequence = std::to_string(rows.integer(0) - change_id(table.id, 0)),
                              .created = rows.real(1),
                              .key = table.schema.key.key_of(new_item ? new_item : old_item),
                              .before = Item(old_item),
                              .after = Item(new_item)});
    }
  });
  // Even an empty log gives a position, so that a later trim is noticed.
  sequence = page.records.empty() ? std::to_string(after) : page.records.back().sequence;
  return page;
}

}  // namespace prejoin
