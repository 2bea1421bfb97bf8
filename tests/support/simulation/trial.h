#pragma once
#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/simulation/statements.h"
#include "support/simulation/timeline.h"

// What the checks are told: all that happened to the tables, and all that prejoin said of it.
namespace prejoin::sim {

// Thrown by a check. It is no prejoin::Error, so that nothing recovers from it.
struct Broken : std::runtime_error {
  template <typename... Args>
  explicit Broken(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

enum class Status { pending, blocked, rejected, sending, applied, already_right, skipped, undoing, undone, unknown };
constexpr std::array<std::string_view, 10> status_names{"pending",       "blocked", "rejected", "sending", "applied",
                                                        "already_right", "skipped", "undoing",  "undone",  "unknown"};
[[nodiscard]] inline std::string_view format_as(Status status) { return status_names.at(std::to_underlying(status)); }

// One change in a plan.
struct Staged {
  std::int64_t id = 0;
  const RuleModel* rule = nullptr;  // null for an edit
  std::string path;
  Record found;  // the scalars at or inside the path
  Record expected;
  Status status = Status::pending;
  std::string note;
  bool reported_stale = false;  // written, and said to be right no longer

  [[nodiscard]] bool may_be_written() const { return status != Status::blocked && status != Status::rejected; }
  [[nodiscard]] bool is_in_doubt() const {
    return status == Status::sending || status == Status::undoing || status == Status::unknown;
  }
};

using StagedItems = std::map<ItemId, std::vector<Staged>>;

// One run of apply or undo.
struct Run {
  bool undoes = false;
  bool atomic = false;
  std::optional<std::uint64_t> limit{};
  Moment began = 0;
  double began_at = 0;

  enum class End { complete, incomplete, stopped, refused, died };
  End end = End::died;
  std::uint64_t left = 0;

  [[nodiscard]] bool went_to_the_end() const { return end <= End::incomplete && !limit && !atomic; }
};

// The life of one plan.
struct Trial {
  const Model* model;
  Timeline* timeline;
  double index_lag = 0;
  bool has_transactions = true;
  Statements statements{};  // none for a repair of drift
  Moment planning_began = 0;
  Moment planning_ended = 0;
  Moment unindexed_at_planning = 0;  // the first write that an index may not have shown to the planning
  StagedItems staged{};              // as of the end of the last run
  Run run{};                         // the present one, or the last

  [[nodiscard]] const std::vector<Staged>& changes_to(const ItemId& item) const;
  [[nodiscard]] bool edits(const ItemId& item) const;
  // Where an edit moves the item to; the item itself if none does. The plan lists it under its old key throughout.
  [[nodiscard]] ItemId destination_of(const ItemId& item) const;
  [[nodiscard]] ItemId origin_of(const ItemId& item) const;
  // As the timeline's, under either of the item's keys.
  [[nodiscard]] bool ever(Moment since, const ItemId& item, const std::function<bool(const Record&)>& test) const;
  [[nodiscard]] bool application_wrote(Moment since, const ItemId& item) const;
  [[nodiscard]] std::size_t count(Status status) const;
  // Whether the application has, since then, changed what the rule takes from the sources of this reference.
  [[nodiscard]] bool application_disturbed(Moment since, const RuleModel& rule, const Scalar& reference) const;
  // The first write that a search for the rule's sources at this time may have missed.
  [[nodiscard]] Moment unseen_by_a_search(const RuleModel& rule, double time, Moment moment) const;
  [[nodiscard]] std::string plan_text() const;
};

}  // namespace prejoin::sim
