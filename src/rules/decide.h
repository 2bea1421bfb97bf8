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

namespace prejoin {

class SourceLookup {
 public:
  virtual ~SourceLookup() = default;
  // The summary, valid until the next call; nothing if the sources have not been read yet.
  virtual std::optional<std::string_view> find(const Rule& rule, ValueView ref) = 0;
};

struct RuleTally {
  std::uint64_t holders = 0;     // items, or elements under `each`, that the rule applies to
  std::uint64_t references = 0;  // of those, with a join value
  std::uint64_t paired = 0;      // of those, with a source
};

struct DecideOptions {
  Seconds now = 0;  // a TTL before this is never written
  // Only rules of a lower stage: how a source is settled for a rule of this stage.
  std::size_t below_stage = std::numeric_limits<std::size_t>::max();
  // By Rule::index; none means every rule.
  std::span<const char> enabled{};
  // Asked about each repair that could be made. Later rules see the stored value of one that it turns down.
  std::function<bool(const Finding&)> permit{};
  // By Rule::index; added to, if there is one.
  std::span<RuleTally> tallies{};
  // If the caller has found that the stored item fits this entity, and no other that an enabled rule has as holder.
  const Entity* sole_entity = nullptr;
};

struct Verdict {
  std::vector<Finding> findings;
  Item settled;          // the item after its repairable findings; absent if there are none
  bool complete = true;  // false if a lookup had no answer: read those sources and decide again
};

// The one decision: what should this item hold? Pure; audit, plan, apply and watch differ only in how they read.
// Keeps buffers from item to item, so use one for each thread.
class Decider {
 public:
  explicit Decider(const RuledTable& table);
  Decider(Decider&&) noexcept;
  ~Decider();

  [[nodiscard]] Verdict decide(ItemView item, SourceLookup& sources, const DecideOptions& options);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace prejoin
