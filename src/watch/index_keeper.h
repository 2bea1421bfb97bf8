#pragma once
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/stream.h"
#include "watch/checkpoint.h"
#include "watch/watch_index.h"

namespace prejoin {

struct IndexLimits {
  std::uint64_t cache_bytes = 256 << 20;
  std::size_t tree_bytes = 64 << 20;
  std::size_t leaf_rows = 128;
};

// What is left to read before the index can be used. The figures go by the tables' descriptions, which may be old.
struct FirstRead {
  struct Table {
    const TableSchema* schema;
    std::uint64_t items;
    double read_units;
  };
  std::vector<Table> tables{};
  std::string reason{};  // a sentence
};

// One page of a shard.
struct ShardRead {
  std::string_view shard;
  std::string_view parent;
  std::string_view after;  // what it was asked for. With none, nothing would have shown a trim
  const ShardPage* page;
};

// Keeps the index true to the tables: fills it by one read, applies each record once and in order, saves it along with
// the checkpoints, and knows when it cannot be trusted. One thread at a time. Calls throw IndexFailure.
class IndexKeeper {
 public:
  // Takes up the file if it is sound, is for these sides and was saved with this checkpoint, and otherwise starts a new
  // one. So does a `discard`, which says why. `retention` is that of the streams.
  IndexKeeper(const std::string& path, const Dataset& data, std::vector<IndexedSide> sides, const Checkpoint& start,
              Seconds retention, const IndexLimits& limits, std::string discard, Clock& clock);

  [[nodiscard]] WatchIndex& index() { return *index_; }
  [[nodiscard]] bool covers(const RuledTable& table) const { return tables_.contains(table.schema->alias); }

  [[nodiscard]] bool filled() const { return unread_.empty(); }
  [[nodiscard]] FirstRead first_read() const;
  // Goes on with the first read until it is done. `after_page` is given the items of each page, never two at once, and
  // may call anything here. The streams must be read from the checkpoint on.
  void fill(const std::function<void(const RuledTable&, std::span<const ItemView>)>& after_page, const Job& job);

  // A shard's pages must come in order, and after all of its parent's.
  void apply(const RuledTable& table, const ShardRead& read);
  // Every record that had reached the streams by this time of the steady clock has been applied.
  void set_complete_up_to(Seconds time);

  [[nodiscard]] bool has_changes() const { return file_->has_changes(); }
  // Call before `next` takes the place of `saved`. Whichever of them a crash leaves, the index fits it.
  void commit(const Checkpoint& saved, const Checkpoint& next);

 private:
  [[nodiscard]] std::string why_unfit(const std::string& identity, const Checkpoint& start);
  [[nodiscard]] std::string fingerprint(const Checkpoint& checkpoint) const;
  [[nodiscard]] bool may_have_missed_records() const;
  [[nodiscard]] std::vector<ScanCursor> cursors(const std::string& alias) const;
  [[nodiscard]] std::string fact(std::string_view name) const;
  void set_fact(std::string_view name, std::string_view value);

  const Dataset* data_;
  Seconds retention_;
  Clock* clock_;
  std::set<std::string> tables_;  // aliases
  std::set<std::string> unread_;
  std::string reason_;
  std::unique_ptr<IndexFile> file_;
  std::optional<WatchIndex> index_;
  Seconds applies_from_ = 0;   // by the real time: earlier records are left to the first read
  Seconds applied_up_to_ = 0;  // by the real time
  Seconds ready_at_;           // by the steady clock
};

}  // namespace prejoin
