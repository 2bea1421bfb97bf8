#include "plan/edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "access/join_route.h"
#include "access/live_sources.h"
#include "plan/edit_slips.h"
#include "plan/plan_writer.h"
#include "plan/statement_edits.h"
#include "rules/census.h"
#include "value/json.h"

namespace prejoin {
namespace {

// Follows edits to their copies, link by link, and stages what follows from them: never drift that was there before
// and lies elsewhere.
class FanOut {
 public:
  FanOut(const Dataset& data, const Edits& edits, PlanWriter& writer, const Job& job)
      : data_(&data),
        edits_(&edits),
        writer_(&writer),
        job_(&job),
        census_(data.rules()),
        disturbed_(data.rules().rules().size()) {}

  void run() {
    for (const auto& [alias, items] : *edits_) {
      for (const auto& [key, edit] : items) start_from(data_->table(alias), key, edit);
    }
    refuse_misspelt_reads(*data_, *edits_, census_, *job_);
    for (const auto& [alias, items] : *edits_) visit_edited(data_->table(alias), nullptr);
    for (const Rule& rule : data_->rules().rules()) {
      if (disturbed_[rule.index].empty()) continue;
      const RuledTable& table = data_->table_of(*rule.holder);
      const std::vector<Ref> refs(disturbed_[rule.index].begin(), disturbed_[rule.index].end());
      for (const Ref& ref : refs) writer_->add_fan_out({&rule, ref});
      job_->progress().begin(fmt::format("Finding the copies of {}", rule.name), 0);
      find_holders(
          *data_, rule, refs,
          [&](std::vector<Candidate> holders) {
            job_->progress().advance(holders.size());
            std::erase_if(holders, [&](const Candidate& holder) { return edit_of(table, holder.key) != nullptr; });
            visit(table, &rule, std::move(holders));
            return true;
          },
          *job_);
      visit_edited(table, &rule);
    }
    added_.refuse_slips(*data_, *job_);
  }

 private:
  // Setting a source to the value it has still checks its copies.
  void start_from(const RuledTable& table, const Key& key, const ItemEdit& edit) {
    Member member;
    for (const Rule* rule : table.source_rules) {
      if (std::ranges::none_of(edit.paths, [&](const Path& path) { return reads_on_source(*rule, path); })) continue;
      for (const Item* item : {&edit.before, &edit.after}) {
        if (!member.fits(*rule->source, *item)) continue;
        if (Ref ref = source_ref(*rule, member.scope())) disturbed_[rule->index].insert(std::move(ref));
      }
    }
    for (const Item* item : {&edit.before, &edit.after}) census_.observe(table, *item);
    overlay_[table.schema->alias][key] = edit.after;
  }

  [[nodiscard]] const ItemEdit* edit_of(const RuledTable& table, const Key& key) const {
    const auto items = edits_->find(table.schema->alias);
    if (items == edits_->end()) return nullptr;
    const auto edit = items->second.find(key);
    return edit == items->second.end() ? nullptr : &edit->second;
  }

  // No index lists them as they will be.
  void visit_edited(const RuledTable& table, const Rule* rule) {
    if (!edits_->contains(table.schema->alias)) return;
    std::vector<Candidate> holders;
    for (const auto& [key, edit] : edits_->at(table.schema->alias)) {
      if (rule == nullptr || may_belong(*rule->holder, key)) holders.push_back({key, edit.after, true});
    }
    visit(table, rule, std::move(holders));
  }

  [[nodiscard]] static bool concerns(const Rule& rule, const Path& path) {
    return reads_on_holder(rule, path) ||
           std::ranges::any_of(rule.writes, [&](const Path& copy) { return copy.overlaps(path); });
  }

  // The rules up to `last` that have been disturbed or read an edited path, and those that they feed on the same item.
  [[nodiscard]] std::vector<char> rules_in_play(const RuledTable& table, const Rule* last, const ItemEdit* edit) const {
    std::vector<char> enabled(disturbed_.size());
    for (const Rule* rule : table.holder_rules) {
      const auto feeds_it = [&](const Rule* earlier) {
        return enabled[earlier->index] != 0 && feeds_holder(*earlier, *rule);
      };
      enabled[rule->index] = static_cast<char>(
          (last != nullptr && rule->index <= last->index && !disturbed_[rule->index].empty()) ||
          (edit != nullptr &&
           std::ranges::any_of(edit->paths, [&](const Path& path) { return concerns(*rule, path); })) ||
          std::ranges::any_of(table.holder_rules, feeds_it));
    }
    return enabled;
  }

  [[nodiscard]] bool is_disturbed(const Finding& finding) const {
    return disturbed_[finding.rule->index].contains(finding.ref);
  }

  [[nodiscard]] bool follows(const Finding& finding, const ItemEdit* edit,
                             const std::set<const Rule*>& changed_by) const {
    return is_disturbed(finding) ||
           (edit != nullptr &&
            std::ranges::any_of(edit->paths, [&](const Path& path) { return concerns(*finding.rule, path); })) ||
           std::ranges::any_of(changed_by, [&](const Rule* earlier) { return feeds_holder(*earlier, *finding.rule); });
  }

  // A rule's batches share what has been read of their sources, which none of that rule's changes can alter.
  LiveSources& sources_for(const Rule* rule) {
    constexpr std::size_t most_remembered = 10'000;
    if (rule == nullptr || rule != std::exchange(sources_rule_, rule) || sources_->known().size() > most_remembered) {
      const auto observe = [this](const RuledTable& table, ItemView item) { census_.observe(table, item); };
      sources_.emplace(*data_, LiveSources::Options{.overlay = &overlay_, .observe = observe}, *job_);
    }
    return *sources_;
  }

  void visit(const RuledTable& table, const Rule* rule, std::vector<Candidate> holders) {
    LiveSources& sources = sources_for(rule);
    const std::vector<char> unedited_rules = rules_in_play(table, rule, nullptr);
    if (rule != nullptr && !holders.empty()) census_.observe_pair(*rule);
    while (!holders.empty()) {
      read_unknown(table, holders);
      std::vector<ItemView> items;
      for (const Candidate& holder : holders) {
        census_.observe(table, holder.item);
        items.push_back(holder.item);
      }
      std::vector<std::set<const Rule*>> changed_by(holders.size());
      std::vector<char> edited_rules;
      const Seconds now = job_->clock().now();
      std::vector<Verdict> verdicts = sources.decide(table, items, [&](std::size_t i) {
        const ItemEdit* edit = edit_of(table, holders[i].key);
        if (edit != nullptr) edited_rules = rules_in_play(table, rule, edit);
        changed_by[i].clear();
        const auto permit = [this, edit, &changed = changed_by[i]](const Finding& finding) {
          if (!follows(finding, edit, changed) || !census_.vouches_for(finding)) return false;
          changed.insert(finding.rule);
          return true;
        };
        return DecideOptions{.now = now, .enabled = edit != nullptr ? edited_rules : unedited_rules, .permit = permit};
      });
      std::vector<Candidate> unsure;
      for (std::size_t i = 0; i < holders.size(); ++i) {
        if (holders[i].consistent || changes_every_copy(*rule, verdicts[i])) {
          stage(table, holders[i], std::move(verdicts[i]), changed_by[i]);
        } else {
          unsure.push_back({.key = std::move(holders[i].key)});
        }
      }
      holders = std::move(unsure);
    }
  }

  // An index entry may be old, so it cannot show that a copy is right.
  static bool changes_every_copy(const Rule& rule, const Verdict& verdict) {
    const auto repairs = std::ranges::count_if(
        verdict.findings, [&](const Finding& finding) { return finding.rule == &rule && finding.repairable; });
    return rule.each.empty() && repairs > 0 && repairs == std::ssize(rule.copies);
  }

  void read_unknown(const RuledTable& table, std::vector<Candidate>& holders) const {
    std::vector<Key> keys;
    for (const Candidate& holder : holders) {
      if (!holder.item && !holder.consistent) keys.push_back(holder.key);
    }
    if (keys.empty()) return;
    std::vector<Item> items = data_->reader().get(*table.schema, keys, {.consistent = true}, *job_);
    auto next = items.begin();
    for (Candidate& holder : holders) {
      if (!holder.item && !holder.consistent) holder = {std::move(holder.key), std::move(*next++), true};
    }
  }

  void stage(const RuledTable& table, const Candidate& holder, Verdict verdict,
             const std::set<const Rule*>& changed_by) {
    const ItemEdit* edit = edit_of(table, holder.key);
    std::erase_if(verdict.findings,
                  [&](const Finding& finding) { return !finding.repairable && !follows(finding, edit, changed_by); });
    for (Finding& finding : verdict.findings) {
      added_.observe(finding, holder.item);
      if (!finding.repairable && finding.reason.empty()) {
        finding.reason = "a path that the rule reads is on none of the items read; run audit to check its spelling";
      }
    }
    const ItemView before = edit != nullptr ? edit->before : holder.item;
    if (edit != nullptr) {
      const std::vector<Finding> edited = edit->changes();
      refuse_edited_copies(holder.key, edited, verdict);
      verdict.findings.insert(verdict.findings.begin(), edited.begin(), edited.end());
      if (!verdict.settled) verdict.settled = edit->after;
    }
    writer_->replace({&table, before, &verdict}, holder.key,
                     [&](const Finding& finding) { return is_disturbed(finding); });

    std::map<Key, Item>& overlay = overlay_[table.schema->alias];
    const ItemView after = verdict.settled ? verdict.settled : holder.item;
    const std::vector<RuleRef> onward = disturbed_refs(table, before, after);
    if (!onward.empty() || overlay.contains(holder.key)) overlay[holder.key] = Item(after);
    for (const RuleRef& reference : onward) disturbed_[reference.rule->index].insert(reference.ref);
  }

  static void refuse_edited_copies(const Key& key, const std::vector<Finding>& edited, const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
      for (const Finding& edit : edited) {
        if (!finding.repairable || edit.path.steps.size() < finding.path.steps.size() ||
            !edit.path.overlaps(finding.path))
          continue;
        throw Error(ErrorCode::refused,
                    fmt::format("{} on {} is a copy, and rule {} would set it to {:.80}.", finding.path.text(),
                                key_text(key), finding.rule->name, plain_json(finding.expected)),
                    "Edit what it is copied from, and the copies will follow.");
      }
    }
  }

  const Dataset* data_;
  const Edits* edits_;
  PlanWriter* writer_;
  const Job* job_;
  Census census_;
  AddedCopies added_;
  std::vector<std::set<Ref>> disturbed_;  // by Rule::index
  LiveSources::Overlay overlay_;
  std::optional<LiveSources> sources_;
  const Rule* sources_rule_ = nullptr;
};

}  // namespace

void plan_edits(const std::string& path, Dataset data, const std::string& statements, const Job& job) {
  const Edits edits = edits_of(data, statements, job);
  PlanWriter writer(path, data, statements, job);
  FanOut(data, edits, writer, job).run();
  writer.finish();
}

}  // namespace prejoin
