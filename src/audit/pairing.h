#pragma once
#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "audit/holder_index.h"
#include "audit/reference_index.h"
#include "audit/scan_file.h"
#include "audit/scope.h"
#include "audit/spool.h"
#include "rules/census.h"
#include "rules/contribution.h"

namespace prejoin {

// A hash join of holders with sources. It takes every item once, keeping the holders and folding the sources into an
// index. Once its chains are folded, it can decide any item. Different workers may use it at once.
class Pairing {
 public:
  // What was seen of a rule's sources.
  struct Seen {
    std::uint64_t count = 0;  // of those that are sure to count
    bool faulty = false;      // something failed on one
    Ref example{};
    Item passed_over{};  // a sound one that gave no reference
  };

  // The scope and the job must outlive it.
  Pairing(const AuditScope& scope, const Job& job);
  ~Pairing();

  // Appends the items that fit an entity's patterns to `members`, packed, if that is not null.
  void take(const AuditedTable& table, const Page& page, std::string* members);
  void take(const SavedPage& page, std::size_t worker);
  // After the last take(): folds the sources of chained rules, link by link, as the earlier links would leave them.
  void fold_chains();

  [[nodiscard]] const AuditScope& scope() const { return *scope_; }
  [[nodiscard]] const Spool& members(const AuditedTable& table) const { return spools_[table.index]; }
  [[nodiscard]] std::uint64_t items_read(const AuditedTable& table) const;
  [[nodiscard]] Census census() const;
  [[nodiscard]] Seen sources(const Rule& rule) const;
  // As in DecideOptions.
  [[nodiscard]] const RuleSet& sourceless() const { return sourceless_; }
  [[nodiscard]] const HolderIndex& holders() const { return holders_; }
  // A reference that decide() found no source for, not even a faulty one that may be; absent if there was none.
  [[nodiscard]] Ref unpaired_example(const Rule& rule) const;

  // Visits each after starting to fetch what deciding it will look up.
  template <typename Visit>
  void for_each_prepared(std::span<const Spool::Entry> entries, Visit visit) const {
    constexpr std::size_t together = 32;
    for (std::size_t at = 0; at < entries.size(); ++at) {
      if (at % together == 0) prepare(entries.subspan(at, std::min(together, entries.size() - at)));
      visit(entries[at]);
    }
  }
  // `tallies` is by Rule::index, or empty.
  Verdict decide(const AuditedTable& table, const Spool::Entry& entry, std::size_t worker,
                 std::span<RuleTally> tallies);
  Verdict decide_missing(const Rule& rule, ValueView ref, std::size_t below_stage, std::size_t worker);
  // Visits each verdict of those that has a finding, from every worker at once.
  void for_each_missing(std::span<const Rule* const> rules, std::size_t below_stage,
                        const std::function<void(Verdict&&, std::size_t worker)>& visit);
  // Valid until the worker's next call.
  std::string_view summary(const Rule& rule, ValueView ref, std::size_t worker);

 private:
  class Worker;

  Worker& start(std::size_t worker);
  [[nodiscard]] auto started() const;
  void prepare(std::span<const Spool::Entry> entries) const;
  bool take_item(const AuditedTable& table, ItemView item, std::size_t worker);
  void take_holder(const AuditedTable& table, const Entity& entity, Worker& worker);
  bool fold(const AuditedTable& table, const Rule& rule, Worker& worker);
  void fold_stage(const AuditedTable& table, std::size_t stage);
  void fold_created(const AuditedTable& table, std::span<const Rule* const> rules);
  void fold_repaired(const AuditedTable& table, std::span<const Rule* const> rules, ItemView item, Worker& worker);
  void find_contested_keys(const AuditedTable& table, std::size_t stage);

  const AuditScope* scope_;
  const Job* job_;
  Seconds now_;
  std::vector<RefGaps> gaps_;           // by rule; those of the stages that are sealed
  std::deque<Spool> spools_;            // by table
  std::deque<ReferenceIndex> indexes_;  // by stage
  HolderIndex holders_;
  RuleSet sourceless_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

void add_tally(RuleTally& sum, const RuleTally& more);

// Tallies by Rule::index that each worker adds to by itself.
class WorkerTallies {
 public:
  explicit WorkerTallies(const Rules& rules);
  [[nodiscard]] std::span<RuleTally> of(std::size_t worker);
  [[nodiscard]] std::vector<RuleTally> total() const;

 private:
  std::size_t rules_;
  std::size_t stride_;
  std::vector<RuleTally> tallies_;
};

}  // namespace prejoin
