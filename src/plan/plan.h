#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/sqlite.h"
#include "plan/effects.h"
#include "rules/finding.h"
#include "store/catalog.h"

namespace prejoin {

// Plans hold these numbers.
enum class State {
  pending = 0,
  blocked = 1,  // cannot or must not be written; the reason says why
  rejected = 2,
  // The rest are kept for each target.
  sending = 3,  // about to be written, or written and not yet checked against its source
  applied = 4,
  already_right = 5,  // someone else wrote the value first
  skipped = 6,
  undoing = 7,
  undone = 8,
  unknown = 9,  // an edit that may or may not have been written; no run takes it up again
};

// What apply takes up, and what undo does.
constexpr std::array states_to_write{State::pending, State::sending, State::skipped, State::undoing, State::undone};
constexpr std::array states_to_undo{State::sending, State::applied, State::undoing};

enum class Direction { apply, undo };

[[nodiscard]] constexpr std::span<const State> states_taken_up(Direction direction) {
  return direction == Direction::undo ? std::span<const State>(states_to_undo) : states_to_write;
}

[[nodiscard]] std::string_view state_name(State state);
[[nodiscard]] std::optional<State> state_named(std::string_view name);

[[nodiscard]] std::uint64_t count_all(const std::map<State, std::uint64_t>& states);
[[nodiscard]] std::uint64_t count_in(const std::map<State, std::uint64_t>& states, std::span<const State> wanted);

// One attribute of one item. An edit with an empty path adds or deletes the whole item.
struct Change {
  std::int64_t id = 0;
  std::int64_t item_id = 0;  // the changes to one item share this, and have neighbouring ids
  std::int64_t group = 0;    // changes with the same rule, path and values share this
  std::string table{};       // alias
  Key key{};
  Finding finding{};
  State state = State::pending;
  std::string note{};  // why it was rejected, skipped or not undone, or that it followed its source
};

struct ChangeGroup {
  std::int64_t id = 0;
  Change first;      // with wildcards in its path, where the others are in other elements
  std::string noun;  // the entity, "element" or "item"
  std::uint64_t changes = 0;
  std::map<State, std::uint64_t> states{};
};

// Selects the changes that fit every part that is given.
struct ChangeFilter {
  std::vector<std::int64_t> ids{};
  std::vector<std::int64_t> item_ids{};
  std::vector<std::int64_t> groups{};
  std::vector<std::string> rules{};
  std::vector<std::string> attributes{};  // a path, or the start of one
  std::vector<State> states{};
  bool edits_only = false;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit{};

  // Whether it can leave any change out, other than by its offset and limit.
  [[nodiscard]] bool selects() const {
    return edits_only ||
           ids.size() + item_ids.size() + groups.size() + rules.size() + attributes.size() + states.size() > 0;
  }
};

struct PlanTotals {
  std::map<State, std::uint64_t> states{};
  // What is still to write, or to take back: one write for each item.
  std::uint64_t writes = 0;
  double table_write_units = 0;
  double index_write_units = 0;
  double read_units = 0;  // apply's own reads of the sources, estimated
};

// The store and tables that a plan was made for or is applied to.
struct Destination {
  Target target;
  std::string account{};
  std::map<std::string, std::string> tables{};  // alias to deployed name

  [[nodiscard]] static Destination of(Catalog& catalog, const std::vector<std::string>& aliases, const Job& job);
  // "DynamoDB account 111122223333 in eu-west-1"
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  [[nodiscard]] static Destination from_json(std::string_view text);
};

// When sources can only be found by Scan, apply takes this many writes at a time.
constexpr std::size_t writes_between_scans = 100'000;

// Whether a plan's edits stand or fall together, as one transaction where there are transactions.
[[nodiscard]] constexpr bool are_one_group(std::uint32_t statements, std::uint64_t edited_items) {
  return statements > 1 && edited_items <= max_transaction_items;
}

struct PlanInfo {
  Destination made_for;
  Seconds created = 0;
  std::string statements{};  // empty for a plan that repairs drift
  std::uint32_t statement_count = 0;
  bool knows_prior_drift = false;                // it lists what was wrong beforehand on the items that its edits reach
  std::map<std::string, std::uint64_t> scans{};  // tables that apply has to scan for lack of an index, and how often
  bool scans_unpriced = false;                   // the size of such a table was not known
  bool infrequent_access = false;
  bool has_bonds = false;  // some edits are one transaction with the holders of a `unique` rule
  double replication = 1;  // the regions that pay for each write unit, on average
};

// A staged diff with its journal: one SQLite file, readable by its owner only. One thread at a time; other
// connections may read it meanwhile.
class Plan {
 public:
  explicit Plan(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const PlanInfo& info() const { return info_; }
  // The rules that it was made with.
  [[nodiscard]] const std::shared_ptr<const Rules>& rules() const { return rules_; }
  // Of the changes and the rejections, as this object found or made them. Applying does not alter it. If the file comes
  // to differ, this object refuses to apply, undo or reject.
  [[nodiscard]] const std::string& hash() const { return hash_; }
  // Reads the whole file, and throws Error if that is not its hash.
  void verify() const;

  // Every destination that it has been applied to, in whole or part.
  [[nodiscard]] std::vector<Destination> journals() const;
  // States are shown for one destination: at first the one that it was made for or, if that was files, the last used.
  void view(const Destination& destination) { viewed_ = destination; }

  [[nodiscard]] bool writes_to(const std::string& alias) const;
  // Without those that no change is in.
  [[nodiscard]] std::map<State, std::uint64_t> states() const;
  [[nodiscard]] PlanTotals totals(Direction direction = Direction::apply) const;
  // Of what is still to write, or to take back.
  [[nodiscard]] std::vector<EntityEffects> effects(Direction direction = Direction::apply) const;
  // In id order.
  void changes(const ChangeFilter& filter, const std::function<void(const Change&)>& visit) const;
  [[nodiscard]] std::uint64_t count(const ChangeFilter& filter) const;
  // Those of edits first, and then the largest.
  [[nodiscard]] std::vector<ChangeGroup> groups(std::uint64_t offset, std::uint64_t limit) const;
  [[nodiscard]] std::uint64_t group_count() const;

  struct Edited {
    std::uint64_t items = 0;
    std::uint64_t groups = 0;
  };
  // By the statements themselves.
  [[nodiscard]] Edited edited() const;

  struct Rejection {
    std::uint64_t selected = 0;
    std::uint64_t dependents = 0;
    std::vector<std::int64_t> first_ids{};  // of either kind
  };
  // Drops the selected changes that have not been written, and whatever depends on them. Refused while the plan is
  // being applied.
  Rejection reject(const ChangeFilter& filter);
  // Takes back the rejection of the selected changes, and of whatever depended on them alone. One that depends on a
  // change that stays rejected stays so too.
  Rejection restore(const ChangeFilter& filter);

  // The plan in which what this one left unwritten at the viewed destination was last staged again.
  struct Retry {
    std::string path;
    Seconds created = 0;
  };
  [[nodiscard]] std::optional<Retry> retry() const;

 private:
  friend class Journal;
  friend class Rejections;
  friend class StagedEdits;
  [[nodiscard]] std::string selection(const ChangeFilter& filter) const;
  // Takes the file's lock, checks that it holds what was reviewed, undamaged, and brings it to the current format.
  [[nodiscard]] FileLock lock();
  [[nodiscard]] bool has_rejections() const;
  [[nodiscard]] std::vector<EntityEffects> count_effects(const ChangeFilter& filter) const;

  std::string path_;
  sqlite::Database database_;
  PlanInfo info_;
  std::shared_ptr<const Rules> rules_;
  std::string hash_;
  std::optional<PlanTotals> as_made_;           // some files do not say
  std::vector<EntityEffects> effects_as_made_;  // likewise
  std::optional<Edited> edited_;                // likewise
  double read_units_ = 0;
  Destination viewed_;
};

template <typename>
class JsonEnum;
void declare(JsonEnum<State>& json);
void declare(JsonEnum<Target::Kind>& json);
void declare(JsonOutput<Change>& json);
void declare(JsonOutput<Destination>& json);

}  // namespace prejoin
