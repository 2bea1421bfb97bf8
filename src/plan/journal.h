#pragma once
#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace prejoin {

// A change, and how far it has come at one destination.
struct Entry {
  std::int64_t id = 0;
  Finding finding{};
  State state = State::pending;
  std::vector<Value> sent{};  // values of ours that may be there; the last is the latest
  std::string note{};
};

// One write's worth of changes to one item.
struct PlannedWrite {
  std::string table;
  Key key;
  Item reviewed;      // the attributes that the rules read, as they were
  bool first = true;  // no earlier wave writes this item
  double units = 0;
  std::vector<Entry> entries{};  // by path

  [[nodiscard]] Entry* entry_at(const Path& path);
};

// A plan's record of one destination. Holds the plan's lock. Whatever record() returns from survives a power cut.
class Journal {
 public:
  // A place in the order of the writes. For DynamoDB that is by source, which saves reading each many times. For a
  // local store it is by key, which saves writing each page many times.
  struct Cursor {
    std::int64_t wave = 0;
    std::string batch_key{};
    std::int64_t first_change = 0;
  };

  Journal(Plan& plan, const Destination& destination);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  [[nodiscard]] std::vector<std::int64_t> waves() const;
  // Those that have an aggregate still to write.
  [[nodiscard]] std::vector<std::int64_t> waves_with_aggregates() const;
  // The next writes of the cursor's wave that have something to do, all to one table, with those entries only. For
  // undo, an item comes once, in its first wave, with all its entries. Empty at the end of the wave.
  [[nodiscard]] std::vector<PlannedWrite> next(Cursor& cursor, Direction direction, std::size_t most) const;
  void record(std::span<const Entry* const> entries);

  // The references that the plan's edits fanned out to.
  [[nodiscard]] std::vector<Ref> fan_out(const Rule& rule) const;
  // Which of these a plan of edits has changes for.
  [[nodiscard]] std::vector<char> has_items(const std::string& table, std::span<const Key> keys);

 private:
  [[nodiscard]] std::string changes_after_cursor(Direction direction) const;

  Plan* plan_;
  FileLock lock_;
  bool by_source_;
  std::int64_t id_ = 0;
};

}  // namespace prejoin
