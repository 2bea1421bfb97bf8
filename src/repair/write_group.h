#pragma once
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "access/join_route.h"
#include "access/live_sources.h"
#include "repair/sibling_attributes.h"
#include "rules/mutation.h"

// What apply, undo and watch hand to the executor.
namespace prejoin {

// What is to be done to one item, and what came of it.
struct ItemTask {
  const RuledTable* table = nullptr;
  Candidate holder;  // afterwards, the item as last seen or written; absent if it is gone
  // Decided beforehand. Each is written only while its `found` is still there, and its `reads` are as in `reviewed`.
  // The edits among them are written together or not at all, and nothing else is written without them.
  std::vector<Mutation> given{};
  Item reviewed{};
  std::vector<const Mutation*> planned{};  // repairs that the rules are expected to ask for
  RuleRef wanted{};                        // if the item is not there, the reference that may want it
  std::vector<Mutation> in_doubt{};        // sent before, with no answer
  bool sent_apart = false;                 // from the rest of its group, so its fate tells nothing of theirs
  // By Rule::index. While `holder` may be old, a write is also guarded on all that these rules read and write.
  RuleSet vouched_rules{};
  double estimated_units = 0;  // needed when `holder` is not the whole item

  // As of the last inspection.
  enum class Edits { none, unwritten, written, already_right, unknown };
  Edits edits = Edits::none;
  std::vector<Mutation> proposed{};
  Item repaired{};                    // the item after them
  std::vector<Finding> left{};        // what would still be wrong
  std::map<Path, Value> recounted{};  // what waits for a second read, with the result of the first
  std::map<Path, Value> agreed{};     // what has had it, and waits for those
  Item half_moved{};                  // as we have put it under its new key, while it is still under the old
  bool under_both_keys = false;       // after an unanswered move, the old key and the new have items that differ
  std::string obstacle{};             // why nothing more can be written
  bool read_whole = false;            // `holder` is a consistent read of every attribute

  std::vector<Mutation> written{};  // by path: `found` is what our first write replaced, `expected` our last
  bool taken_back = false;          // a rule's put or delete, or its removal of elements, was written and reversed
  bool finished = false;            // false if a stop request came first
  std::size_t writes = 0;
  std::size_t conflicts = 0;  // guards that failed

  [[nodiscard]] const Mutation* written_at(const Path& path) const;
  void note_written(Mutation mutation);
  // Whether the rules may still change this value because it is ours.
  [[nodiscard]] bool wrote(const Finding& finding) const;
  // The first path at which the item is not what a given mutation was decided from; null if there is none.
  [[nodiscard]] const Path* changed_under(const Mutation& mutation) const;
  // What that path tells a user; empty if there is none.
  [[nodiscard]] std::string why_outdated(const Mutation& mutation) const;
  [[nodiscard]] bool moves() const {
    return holder.item && repaired && table->schema->key.key_of(repaired) != holder.key;
  }
  // The next inspection reads the item again.
  void forget_item();
};

// Items whose first writes stand or fall together. One item is a conditional write; several are a transaction.
struct WriteGroup {
  std::span<ItemTask> items;
  bool checks_sources = false;  // a transaction, with a condition on each source that it read

  struct Source {
    const RuledTable* table;
    Item item;
  };
  std::vector<Source> sources{};  // to check, as of the last inspection
  std::string refusal{};          // why it cannot be a transaction here. Nothing of it was written

  [[nodiscard]] bool is_transaction() const { return items.size() > 1 || checks_sources; }
  // Those that are not finished, and of which nothing is written yet.
  [[nodiscard]] std::vector<ItemTask*> unwritten() const;
};

[[nodiscard]] std::vector<WriteGroup> one_group_each(std::span<ItemTask> tasks);

// A task for each holder that these references lack, or seem to. Those that no rule may create are left out.
[[nodiscard]] std::vector<ItemTask> tasks_for_missing(const Dataset& data, std::span<const RuleRef> references,
                                                      const Job& job);

// The obstacle of a task that is not written because this one is not.
[[nodiscard]] std::string falls_with(const ItemTask& cause);
// Gives it to those that have none of their own.
void abandon(std::span<ItemTask* const> tasks, const ItemTask& cause);

// The last is for an aggregate, and for drift that is repaired by reshaping an item: it is written only if two
// inspections, Mandate::settle() apart, agree on it.
enum class Consent { no, yes, after_recount };

// What those two must agree on: the new value or, for a delete, the item.
[[nodiscard]] inline const Value& must_agree(const Path& path, const Value& found, const Value& expected) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): they are members of a finding or a mutation
  return path.empty() && !expected ? found : expected;
}

// Which of the rules' repairs its owner wants, and what it needs to hear.
class Mandate {
 public:
  virtual ~Mandate() = default;

  // The rules to run, by Rule::index.
  [[nodiscard]] virtual const RuleSet& rules() const = 0;
  // How long an index may lag, and so the time between two counts.
  [[nodiscard]] virtual Seconds settle() const { return 0; }
  // Asked about each repair that could be made, at every inspection.
  [[nodiscard]] virtual Consent consent(const ItemTask& task, const Finding& finding) = 0;
  // Once these are inspected. May give any of them an obstacle.
  virtual void review(std::span<ItemTask* const> /*tasks*/) {}
  // What these propose is about to be sent.
  virtual void before_send(std::span<ItemTask* const> /*tasks*/) {}
  // Every item that is read, and the references that an inspection looked up.
  virtual void observe(const RuledTable& /*table*/, ItemView /*item*/) {}
  virtual void observe_references(const LiveSources& /*sources*/) {}

  // Short-lived mandates should share one.
  std::shared_ptr<SiblingAttributes> siblings = std::make_shared<SiblingAttributes>();
};

// A value in a note.
[[nodiscard]] std::string brief(ValueView value);

}  // namespace prejoin
