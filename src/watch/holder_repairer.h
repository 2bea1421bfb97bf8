#pragma once
#include <functional>
#include <map>
#include <set>
#include <unordered_set>
#include <vector>

#include "access/join_index.h"
#include "repair/write_group.h"
#include "watch/evidence.h"
#include "watch/unit_ledger.h"

namespace prejoin {

// What every part of the engine works with. All of it must outlive them.
struct WatchContext {
  const Dataset* data;
  Store* store;
  WatchMeters* meters;
  WatchSink sink;
  bool dry_run = false;
  RuleSet watched = rules_to_watch(data->rules());
};

// Stands for a finding on one item, but for the value that the sources give: that may move on between two looks.
using Sighting = std::size_t;

// Takes holders through the executor with nobody there to review it: holds back what a typing slip, an index that is
// behind or an application between two writes could cause, keeps one bad item from failing the rest, and reports each
// outcome once. One thread at a time.
class HolderRepairer : private JoinIndex {
 public:
  // What has happened before to each subject: a holder by its key, or one that may be missing by its reference.
  struct History {
    std::function<bool(const Value& subject)> is_last_try;
    // Whether an earlier look found the same, and both --settle and the index have since gone past that look.
    std::function<bool(const Value& subject, Sighting)> confirms;
  };
  // Neither repaired nor reported.
  struct Unconfirmed {
    std::vector<Sighting> sightings{};
    bool reshapes = false;  // one of them would create, delete or move the item, or take out an element
  };
  struct Unfinished {
    std::vector<Value> contended{};  // they kept changing; on their last try they are reported instead
    std::map<Value, Unconfirmed> unconfirmed{};
  };

  // `index` may be null. `has_source` tells whether a real source is known to have, or have had, a reference.
  HolderRepairer(WatchContext context, const WatchedRules& rules, JoinIndex* index, UnitLedger& ledger,
                 std::set<std::string> proven_rules, std::function<bool(const Finding&)> has_source);

  [[nodiscard]] Evidence& evidence() { return evidence_; }

  // For each image, whether it needs a closer look. Reads only sources.
  [[nodiscard]] std::vector<bool> screen(const RuledTable& table, const RuleSet& rules,
                                         std::span<const ItemView> images, const Job& job);

  [[nodiscard]] Unfinished repair(const RuledTable& table, const RuleSet& rules, std::span<const Candidate> holders,
                                  const History& history, const Job& job);

  // Creates the holders that these references of a rule lack.
  [[nodiscard]] Unfinished create_missing(const Rule& rule, std::span<const Ref> refs, const History& history,
                                          const Job& job);

  // Unless it has been reported lately.
  void report(const WatchEvent& event);

 private:
  class Unreviewed;
  struct Batch {
    const RuleSet* rules;
    const History* history;
    std::vector<ItemTask> tasks{};
    // For each task.
    std::vector<Value> subjects{};
    std::vector<Unconfirmed> unconfirmed{};
  };

  std::optional<std::vector<Key>> keys(const Rule& rule, Side side, std::span<const Ref> refs) override;
  std::optional<Summary> summary(const Rule& rule, const Ref& ref) override;

  void begin_batch();
  [[nodiscard]] bool reshapes(const Finding& finding) const;
  [[nodiscard]] bool rests_on_the_index(const Finding& finding) const;
  [[nodiscard]] bool rests_on_earlier_count(const Finding& finding) const;
  bool has_evidence(const Finding& finding, ItemView holder, const Job& job);
  void run(Batch& batch, Unfinished& unfinished, const Job& job);
  void execute_part(Batch& batch, std::span<ItemTask> tasks, const Job& job);
  void conclude(Batch& batch, std::size_t at, Unfinished& unfinished);
  void report_left(const ItemTask& task, const Finding& finding, bool unconfirmed);

  WatchContext context_;
  const WatchedRules* rules_;
  JoinIndex* index_;
  UnitLedger* ledger_;
  Dataset data_;  // whose joins are answered here first
  Evidence evidence_;
  std::function<bool(const Finding&)> has_source_;
  // The counts behind the writes of the batch in hand. Step 4 does not count again, since each write comes back as a
  // record, which does.
  std::map<RuleRef, Summary> earlier_counts_;
  std::set<RuleRef> just_created_;  // by that batch. Step 4 reads their sources, since the index is a little behind
  std::shared_ptr<SiblingAttributes> siblings_ = std::make_shared<SiblingAttributes>();
  std::unordered_set<std::size_t> reported_;
};

}  // namespace prejoin
