#include "repair/closing_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "access/live_sources.h"
#include "repair/indexes.h"

namespace prejoin {
namespace {

constexpr std::size_t stale_copies_listed = 20;
constexpr std::size_t items_read_at_once = 2048;
constexpr std::size_t most_sources_remembered = 10'000;

// Some items of one table, each with the rules to check on it.
struct Suspects {
  const RuledTable* table = nullptr;
  std::vector<Candidate> holders{};
  std::vector<RuleSet> rules{};  // one for each, or one for all
};

// An aggregate can be an orphan for one copy, and right in the others.
bool is_about_every_copy(const Finding& finding) {
  const Rule& rule = *finding.rule;
  if (finding.kind == Kind::orphan) return rule.source != nullptr && !rule.aggregates && finding.ref;
  if (finding.kind == Kind::ambiguous) return finding.path == finding.element;
  return finding.kind == Kind::invalid && rule.each.empty() && !std::ranges::contains(rule.writes, finding.path);
}

class ClosingCheck {
 public:
  explicit ClosingCheck(PlanRun& run) : run_(&run), data_(&run.data), refs_(data_->rules().rules().size()) {}

  void run() {
    for (const Rule& rule : data_->rules().rules()) refs_[rule.index].insert_range(run_->journal.fan_out(rule));
    check_written({.edits_only = true});
    if (const std::vector<std::string> feeding = rules_that_write_sources(); !feeding.empty())
      check_written({.rules = feeding});
    RuleSet done;
    for (const Rule& rule : data_->rules().rules()) {
      if (!rule.repair || refs_[rule.index].empty() || done.has(rule)) continue;
      const RuleSet together = swept_with(rule);
      sweep(rule, together);
      done.add(together);
      if (rule.create) look_for_missing(rule);
    }
    check_unseen();
    if (recounts_.empty()) return;
    run_->wait(run_->settle, "to count again");
    for (Suspects& suspects : std::exchange(recounts_, {})) confirm(std::move(suspects));
  }

 private:
  [[nodiscard]] std::vector<std::string> rules_that_write_sources() const {
    std::vector<std::string> names;
    for (const Rule& rule : data_->rules().rules()) {
      if (std::ranges::any_of(data_->rules().rules(), [&](const Rule& later) { return feeds_source(rule, later); }))
        names.push_back(rule.name);
    }
    return names;
  }

  [[nodiscard]] RuleSet with_related(RuleSet rules) const {
    run_->reach.add_fed(rules);
    if (run_->plan.info().knows_prior_drift) run_->reach.add_cheap(rules);
    return rules;
  }

  // By key. An item's references today may not be those that the plan fanned out to.
  void check_written(ChangeFilter filter) {
    if (data_->rules().rules().empty()) return;
    filter.states = run_->direction == Direction::apply ? std::vector{State::applied, State::already_right}
                                                        : std::vector{State::undone};
    Suspects written;
    std::vector<std::vector<Path>> paths;
    std::vector<std::vector<Value>> replaced;  // one for each path
    const auto check = [&] {
      if (written.holders.empty()) return;
      read_unknown(written);
      for (std::size_t i = 0; i < paths.size(); ++i) {
        RuleSet& rules = written.rules.emplace_back();
        RuleReach::add_concerned(rules, *written.table, paths[i]);
        rules = with_related(std::move(rules));
        note_references(*written.table, written.holders[i].item, paths[i], replaced[i]);
      }
      paths.clear();
      replaced.clear();
      // The others are read for their references alone.
      if (filter.rules.empty()) judge(written);
      written = {};
    };
    std::int64_t last_item = 0;
    run_->plan.changes(filter, [&](const Change& change) {
      const RuledTable& table = data_->table(change.table);
      const bool deleted = change.finding.path.empty() &&
                           !(run_->direction == Direction::apply ? change.finding.expected : change.finding.found);
      if (deleted ||
          std::ranges::none_of(table.entities, [&](const Entity* entity) { return may_belong(*entity, change.key); }))
        return;
      if (std::exchange(last_item, change.item_id) != change.item_id) {
        if (written.table != &table || written.holders.size() == items_read_at_once) check();
        written.table = &table;
        written.holders.push_back({change.key});
        paths.emplace_back();
        replaced.emplace_back();
      }
      replaced.back().push_back(run_->direction == Direction::apply ? change.finding.found : change.finding.expected);
      const Path& path = paths.back().emplace_back(change.finding.path);
      if (run_->direction == Direction::apply && !path.empty() && table.schema->key.has(path.root()))
        written.holders.back().key = with_value_at(written.holders.back().key, path, change.finding.expected);
    });
    check();
  }

  // Those that the item has as a source, and those that it would have without our write.
  void note_references(const RuledTable& table, const Item& item, const std::vector<Path>& paths,
                       std::span<const Value> replaced) {
    if (!item || table.source_rules.empty()) return;
    Item unwritten = item;
    for (const auto [path, value] : std::views::zip(paths, replaced)) {
      if (Item next = with_value_at(unwritten, path, value)) unwritten = std::move(next);
    }
    for (const ItemView version : {item.view(), unwritten.view()}) {
      for (auto& [rule, ref] : refs_reading(table, version, paths)) refs_[rule->index].insert(std::move(ref));
    }
  }

  static std::size_t hash_of(std::string_view table, ItemView key) {
    return std::hash<std::string_view>{}(key.bytes()) + std::hash<std::string_view>{}(table);
  }

  // No sweep comes to an item that has taken another reference since, or whose copies follow no written source.
  void check_unseen() {
    const std::vector<std::int64_t> unseen =
        run_->journal.items_where(run_->direction, [&](std::string_view table, ItemView key) {
          return !data_->table(std::string(table)).holder_rules.empty() && !seen_.contains(hash_of(table, key));
        });
    for (const auto some : unseen | std::views::chunk(items_read_at_once))
      check_written({.item_ids = {std::from_range, some}});
  }

  // The rule, and those that would read the very same holders.
  [[nodiscard]] RuleSet swept_with(const Rule& rule) const {
    RuleSet rules = RuleSet::only(rule);
    if (!run_->plan.info().knows_prior_drift) return rules;
    for (const Rule* other : data_->table_of(*rule.holder).holder_rules) {
      if (other->repair && find_the_same_holders(rule, *other) && refs_[other->index] == refs_[rule.index])
        rules.add(*other);
    }
    return rules;
  }

  void sweep(const Rule& rule, const RuleSet& together) {
    if (uses_global_index(*data_, rule, Side::holder)) run_->wait_for_indexes("for the index to list any new copies");
    const bool scans = join_route(*data_, rule, Side::holder).kind == Route::Kind::scan;
    run_->job.progress().begin(
        scans ? fmt::format("Scanning {} for stale copies", rule.holder->table) : "Checking the copies", 0);
    const RuleSet rules = with_related(together);
    const std::vector<Ref> refs(std::from_range, refs_[rule.index]);
    swept_ = &rule;
    held_.clear();
    const auto check = [&](std::vector<Candidate> holders) {
      run_->job.progress().advance(holders.size());
      Suspects batch{&data_->table_of(*rule.holder), std::move(holders), {rules}};
      read_unknown(batch);
      for (const Candidate& holder : batch.holders) {
        if (rule.create && holder.consistent) held_.insert_range(holder_refs(rule, holder.item));
      }
      judge(batch);
      return true;
    };
    find_holders(*data_, rule, refs, check, run_->job);
    swept_ = nullptr;
  }

  void look_for_missing(const Rule& rule) {
    const RuledTable& table = data_->table_of(*rule.holder);
    const RuleSet only = RuleSet::only(rule);
    if (reads_global_index(*data_, only)) run_->wait_for_indexes("for the index to catch up");
    std::vector<RuleRef> references;
    for (const Ref& ref : refs_[rule.index]) {
      if (!held_.contains(ref)) references.push_back({&rule, ref});
    }
    for (const auto some : references | std::views::chunk(items_read_at_once)) {
      LiveSources fresh(*data_, {}, run_->job);
      const auto options = [&](std::size_t /*reference*/) {
        return DecideOptions{.now = run_->job.clock().now(), .enabled = only};
      };
      for (const Verdict& verdict : fresh.decide_missing(table, some, options)) {
        for_each_reported(verdict, [&](const Finding& finding) {
          if (is_news(table, verdict.key, finding)) report(table, verdict.key, finding);
        });
      }
    }
  }

  void read_unknown(Suspects& suspects) const {
    std::vector<Key> keys;
    for (const Candidate& holder : suspects.holders) {
      if (!holder.item) keys.push_back(holder.key);
    }
    if (keys.empty()) return;
    std::vector<Item> items =
        run_->store.get(*suspects.table->schema, keys, {suspects.table->projection, true}, run_->job);
    auto next = items.begin();
    for (Candidate& holder : suspects.holders) {
      if (!holder.item) holder = {std::move(holder.key), std::move(*next++), true};
    }
  }

  // The findings on each item that are news.
  std::vector<std::vector<Finding>> new_findings(const Suspects& suspects, LiveSources& sources) const {
    std::vector<ItemView> items;
    items.reserve(suspects.holders.size());
    for (const Candidate& holder : suspects.holders) items.push_back(holder.item);
    std::vector<Verdict> verdicts = sources.decide(*suspects.table, items, [&](std::size_t i) {
      return DecideOptions{.enabled = rules_for(suspects, i), .permit = [](const Finding&) { return false; }};
    });
    std::vector<std::vector<Finding>> findings;
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::erase_if(verdicts[i].findings, [&](const Finding& finding) {
        return !is_news(*suspects.table, suspects.holders[i].key, finding);
      });
      findings.push_back(std::move(verdicts[i].findings));
    }
    return findings;
  }

  static const RuleSet& rules_for(const Suspects& suspects, std::size_t item) {
    return suspects.rules[suspects.rules.size() == 1 ? 0 : item];
  }

  [[nodiscard]] bool is_news(const RuledTable& table, const Key& key, const Finding& finding) const {
    if (!finding.rule->repair) return false;
    const bool unrelated = swept_ != nullptr && (finding.rule != swept_ || !refs_[swept_->index].contains(finding.ref));
    if (unrelated && !run_->plan.info().knows_prior_drift) return false;
    const std::optional<State> state = run_->journal.state_at(table.schema->alias, key, finding);
    // A change that is left is reported as such, and a rejected one is meant.
    if (run_->direction == Direction::apply && state) return state == State::applied || state == State::already_right;
    if (state && std::ranges::contains(states_to_undo, *state)) return false;
    // The plan had mended that, whatever it was before.
    if (run_->direction == Direction::apply && is_about_every_copy(finding) &&
        run_->journal.wrote_for(table.schema->alias, key, finding))
      return true;
    return !run_->journal.was_prior_drift(table.schema->alias, key, finding);
  }

  // Sources that were read for an earlier batch, and index entries, can raise a suspicion but not confirm it.
  void judge(const Suspects& batch) {
    for (const Candidate& holder : batch.holders) seen_.insert(hash_of(batch.table->schema->alias, holder.key));
    RuleSet any;
    for (const RuleSet& rules : batch.rules) any.add(rules);
    if (any != std::exchange(waited_for_, any) && reads_global_index(*data_, any))
      run_->wait_for_indexes("for the index to catch up");
    if (!sources_ || sources_->known().size() > most_sources_remembered)
      sources_.emplace(*data_, LiveSources::Options(), run_->job);
    const std::vector<std::vector<Finding>> findings = new_findings(batch, *sources_);
    Suspects copies{batch.table};
    Suspects counts{batch.table};
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].empty()) continue;
      // The application may be between a child and its parent's count, or the index behind.
      const bool counted =
          std::ranges::any_of(findings[i], [](const Finding& finding) { return finding.rule->aggregates; });
      Suspects& suspects = counted ? counts : copies;
      suspects.holders.push_back({batch.holders[i].key});
      suspects.rules.push_back(rules_for(batch, i));
    }
    if (!counts.holders.empty()) recounts_.push_back(std::move(counts));
    if (!copies.holders.empty()) confirm(std::move(copies));
  }

  void confirm(Suspects suspects) {
    read_unknown(suspects);
    LiveSources fresh(*data_, {}, run_->job);
    std::vector<std::vector<Finding>> findings = new_findings(suspects, fresh);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      for (Finding& finding : findings[i]) report(*suspects.table, suspects.holders[i].key, std::move(finding));
    }
  }

  void report(const RuledTable& table, const Key& key, Finding finding) {
    const std::string& alias = table.schema->alias;
    const std::string place = fmt::format("{} {} {} {}", alias, finding.rule->index, finding.path.text(), key.bytes());
    if (!reported_.insert(std::hash<std::string>{}(place)).second) return;
    if (++run_->result.unplanned_count <= stale_copies_listed)
      run_->result.unplanned.push_back({alias, key, std::move(finding)});
  }

  PlanRun* run_;
  const Dataset* data_;
  std::vector<std::set<Ref>> refs_;  // by Rule::index: those of the sources that were written
  const Rule* swept_ = nullptr;
  std::set<Ref> held_;  // those for which the last sweep has found a holder, if its rule creates them
  RuleSet waited_for_;
  std::optional<LiveSources> sources_;
  std::vector<Suspects> recounts_;
  boost::unordered_flat_set<std::size_t> seen_;  // hashes of the items that have been judged
  boost::unordered_flat_set<std::size_t> reported_;
};

}  // namespace

void run_closing_check(PlanRun& run) { ClosingCheck(run).run(); }

}  // namespace prejoin
