#pragma once
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/job.h"
#include "rules/finding.h"
#include "rules/rule_set.h"

namespace prejoin {

// What is stored under a key that a holder should have.
struct Occupant {
  bool exists = false;
  Ref ref{};  // its reference_of()
};

// Each call gives nothing if the answer has not been read yet.
class SourceLookup {
 public:
  virtual ~SourceLookup() = default;
  // The summary, valid until the next call.
  virtual std::optional<std::string_view> find(const Rule& rule, ValueView ref) = 0;
  // These two are asked only for a rule that creates or moves, and only where a holder may be missing or misplaced.
  virtual std::optional<Occupant> occupant(const Rule& rule, ItemView key) = 0;
  // The least key, as bytes, among the items whose reference_of() this is; absent if there is none.
  virtual std::optional<Key> first_holder(const Rule& rule, ValueView ref) = 0;
};

struct RuleTally {
  std::uint64_t holders = 0;     // items, or elements under `each`, that the rule applies to
  std::uint64_t references = 0;  // of those, with a join value
  std::uint64_t paired = 0;      // of those, with a source
};

struct DecideOptions {
  Seconds now = 0;  // a TTL before this is never written
  // Only rules of a lower stage: how a source is repaired for a rule of this stage.
  std::size_t below_stage = std::numeric_limits<std::size_t>::max();
  RuleSet enabled = RuleSet::all();
  // Asked about each repair that could be made. Later rules see the stored value of one that it turns down.
  std::function<bool(const Finding&)> permit{};
  // By Rule::index; added to, if there is one.
  std::span<RuleTally> tallies{};
  // If the caller has found that the stored item fits this entity, and no other that an enabled rule has as holder.
  const Entity* sole_entity = nullptr;
  // Those whose source entity has no items at all, as in a wrong table.
  RuleSet sourceless{};
};

struct Verdict {
  std::vector<Finding> findings;
  Item repaired;         // the item after its repairable findings; absent if there are none
  bool complete = true;  // false if a lookup had no answer: read those sources and decide again
  bool deleted = false;  // its one finding deletes the item
  Key key{};             // of a holder that is missing. A move shows in the key of `repaired`

  // What the stored item comes to.
  [[nodiscard]] ItemView after(ItemView stored) const { return repaired || deleted ? repaired.view() : stored; }
  // Its first finding adds the item, and the rest are that item's copies.
  [[nodiscard]] bool created() const { return key && repaired; }
};

// As an audit lists them: a missing item is one finding, with all that it should hold.
void for_each_reported(const Verdict& verdict, const std::function<void(const Finding&)>& visit);

// Why the lack of a source is no ground for this repair; empty if it is, or if the repair does not rest on that.
[[nodiscard]] std::string why_unproven(const Finding& finding, const DecideOptions& options);

// The one decision: what should this item hold? Pure; audit, plan, apply and watch differ only in how they read.
// Keeps buffers from item to item, so use one for each thread.
class Decider {
 public:
  explicit Decider(const RuledTable& table);
  Decider(Decider&&) noexcept;
  ~Decider();

  [[nodiscard]] Verdict decide(ItemView item, SourceLookup& sources, const DecideOptions& options);
  // For a rule with `create` or `unique`, whose holders are in this table: whether the sources behind a reference lack
  // a holder, and what it would be. No findings if they have one, or there are none.
  [[nodiscard]] Verdict decide_missing(const Rule& rule, ValueView ref, SourceLookup& sources,
                                       const DecideOptions& options);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace prejoin
