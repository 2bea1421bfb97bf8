#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "plan/format.h"
#include "plan/id_set.h"
#include "rules/guard.h"

namespace prejoin {
namespace {

constexpr std::size_t rejections_listed = 10;

// What the rejections so far have left unwritten.
class Fallout {
 public:
  explicit Fallout(const Rules& rules) : rules_(&rules) {}

  // The reference may be the item's as it is, or as the plan would have left it.
  void add(const std::string& table, const Path& path, ItemView reviewed, ItemView planned) {
    for (const Rule& rule : rules_->rules()) {
      if (!reads_on_source(rule, path) || rule.source->table != table) continue;
      for (const ItemView item : {reviewed, planned}) {
        if (Member member; member.fits(*rule.source, item)) refs_.insert({&rule, source_ref(rule, member.scope())});
      }
    }
  }

  [[nodiscard]] bool reaches(const Finding& change, const std::vector<Path>& rejected_on_item) const {
    if (change.rule == nullptr) return false;
    return (change.ref && refs_.contains({change.rule, change.ref})) ||
           std::ranges::any_of(rejected_on_item, [&](const Path& path) {
             return std::ranges::any_of(paths_read(change), [&](const Path& read) { return read.overlaps(path); }) ||
                    std::ranges::any_of(change.rule->holder->reads,
                                        [&](const Path& read) { return read.overlaps(path); }) ||
                    change.path.overlaps(path);
           });
  }

  [[nodiscard]] std::size_t size() const { return refs_.size(); }

 private:
  const Rules* rules_;
  std::set<RuleRef> refs_;
};

struct Staged {
  std::int64_t id;
  State state;
  Finding finding;
};

bool can_reject(State state) {
  return !std::ranges::contains(states_to_undo, state) && state != State::rejected && state != State::already_right;
}

}  // namespace

Plan::Rejection Plan::reject(const ChangeFilter& filter) {
  const FileLock held = lock();
  Rejection rejection;
  database_.transaction([&] {
    sqlite::Statement mark = database_.prepare("UPDATE changes SET state = 2, note = ? WHERE id = ?");
    sqlite::Statement of_item =
        database_.prepare(fmt::format("SELECT c.id, {}, {} FROM {} AND c.id BETWEEN ? AND ? ORDER BY c.id",
                                      state_column, finding_columns, selection({})));
    sqlite::Statement item =
        database_.prepare("SELECT table_alias, reviewed, first_change, last_change FROM items WHERE id = ?");
    Fallout fallout(*rules_);
    IdSet selected;

    const auto sweep_item = [&](std::int64_t item_id) {
      item.with(item_id).next();
      const Item reviewed = value_in(item, 1);
      Item planned = reviewed;
      std::vector<Staged> changes;
      for (of_item.with(item.integer(2), item.integer(3)); of_item.next();) {
        const Finding& change = changes
                                    .emplace_back(of_item.integer(0), static_cast<State>(of_item.integer(1)),
                                                  read_finding(of_item, 2, *rules_))
                                    .finding;
        if (change.repairable) planned = with_value_at(planned, change.path, change.expected);
      }
      std::vector<Path> rejected;
      for (const auto& [id, state, change] : changes) {
        const bool chosen = selected.contains(id);
        if (!can_reject(state) || !(chosen || fallout.reaches(change, rejected))) continue;
        mark.with(std::string_view(chosen ? "" : "it depends on a rejected change"), id).run();
        ++(chosen ? rejection.selected : rejection.dependents);
        if (rejection.first_ids.size() < rejections_listed) rejection.first_ids.push_back(id);
        if (!change.repairable) continue;
        rejected.push_back(change.path);
        fallout.add(std::string(item.bytes(0)), change.path, reviewed, planned);
      }
    };
    const auto sweep_items = [&](const std::string& from, const auto& wanted) {
      IdSet items;
      for (sqlite::Statement row = database_.prepare(
               fmt::format("SELECT c.id, c.item, {}, {} FROM {}", state_column, finding_columns, from));
           row.next();) {
        if (can_reject(static_cast<State>(row.integer(2))) && wanted(row)) items.insert(row.integer(1));
      }
      for (std::int64_t id = 0; id < items.end(); ++id) {
        if (items.contains(id)) sweep_item(id);
      }
    };

    sweep_items(selection(filter), [&](const sqlite::Statement& row) {
      selected.insert(row.integer(0));
      return true;
    });
    // One more pass for each link of a chain.
    for (std::size_t swept = 0; std::exchange(swept, fallout.size()) != fallout.size();) {
      sweep_items(selection({}),
                  [&](const sqlite::Statement& row) { return fallout.reaches(read_finding(row, 3, *rules_), {}); });
    }
    item.reset();
  });
  hash_ = stored_hash();
  return rejection;
}

}  // namespace prejoin
