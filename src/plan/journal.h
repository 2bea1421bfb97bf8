#pragma once
#include <set>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "rules/mutation.h"

namespace prejoin {

// A change, and how far it has come at one destination.
struct Entry {
  std::int64_t id = 0;
  Mutation mutation{};
  State state = State::pending;
  std::vector<Value> sent{};  // values of ours that may be there; the last is the latest
  std::string note{};
  const Rule* made_by =
      nullptr;  // for a rule's change that is carried out as an edit, and so has no rule in `mutation`

  // Into a state in which no value of ours is there.
  void clear(State to, std::string why = "");
};

// One write's worth of changes to one item.
struct PlannedWrite {
  std::string table;
  Key key;
  Item reviewed;      // the attributes that the rules read, as they were
  bool first = true;  // no earlier wave writes this item
  double units = 0;
  std::string bond{};            // shared by neighbours that are one transaction; otherwise empty
  std::vector<Entry> entries{};  // by path
  std::vector<Entry> others{};   // for undo: the item's other changes that may be in place
  std::vector<Entry> nested{};   // for undo: those of either kind that lie inside an edit's value, once set apart

  [[nodiscard]] Entry* entry_at(const Path& path);
  // Null if it has none.
  [[nodiscard]] const Mutation* first_edit() const;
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
  // Those in which one of these rules has a change still to write.
  [[nodiscard]] std::vector<std::int64_t> waves_of(std::vector<std::string> rules) const;
  // The next writes of the cursor's wave that have something to do, with those entries only. They end with a whole
  // bond, even past `most`. Empty at the end of the wave.
  [[nodiscard]] std::vector<PlannedWrite> next(Cursor& cursor, Direction direction, std::size_t most) const;
  void record(std::span<const Entry* const> entries);

  // The items that have an edit which is not rejected, and the holders that those take or give up.
  [[nodiscard]] std::uint64_t edited_items() const;
  // The statements with an edit that is unknown, or still to do in this direction; among the latter, either those
  // that would delete an item or those that would not.
  [[nodiscard]] std::set<std::uint32_t> statements_left(Direction direction, bool deleting) const;

  // The references that the plan's edits fanned out to, in order.
  [[nodiscard]] std::vector<Ref> fan_out(const Rule& rule) const;
  [[nodiscard]] bool fans_out_to(const Rule& rule, ValueView ref) const;
  // Whether the item had this very finding before the plan was made.
  [[nodiscard]] bool was_prior_drift(const std::string& table, ItemView key, const Finding& finding) const;
  // In a plan of edits, the state of the rule's change at the finding's place, if there is one.
  [[nodiscard]] std::optional<State> state_at(const std::string& table, ItemView key, const Finding& finding) const;
  // Whether the plan has written a copy on the item by the finding's rule, for the reference that it has if it has one.
  [[nodiscard]] bool wrote_for(const std::string& table, ItemView key, const Finding& finding) const;
  // The ids of the items, among those that a run in this direction leaves in being, that the test lets through.
  [[nodiscard]] std::vector<std::int64_t> items_where(
      Direction direction, const std::function<bool(std::string_view table, ItemView key)>& test) const;
  // Where the item that the plan lists under this key is, once its edits have been written.
  [[nodiscard]] Key key_after_edits(const TableSchema& table, const Key& key) const;
  // In a plan of edits, how many changes the item has that are not edits.
  [[nodiscard]] std::size_t copies_staged(const std::string& table, ItemView key) const;

 private:
  [[nodiscard]] std::string changes_after_cursor(Direction direction) const;
  [[nodiscard]] sqlite::Statement by_key(const std::string& query) const;

  Plan* plan_;
  FileLock lock_;
  bool by_source_;
  std::int64_t id_ = 0;
  mutable bool indexed_by_key_ = false;
};

}  // namespace prejoin
