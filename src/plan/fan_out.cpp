#include "plan/fan_out.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "access/join_route.h"
#include "access/live_sources.h"
#include "base/assert.h"
#include "plan/edit_slips.h"
#include "plan/old_references.h"
#include "plan/planned_items.h"
#include "plan/rule_reach.h"
#include "plan/sample_members.h"
#include "plan/unique_keys.h"
#include "rules/census.h"
#include "rules/creation.h"
#include "value/json.h"

namespace prejoin {
namespace {

constexpr std::size_t holders_tried_for_a_pair = 100;
constexpr std::size_t missing_decided_at_once = 2048;
constexpr std::size_t edited_visited_at_once = 32'768;

class FanOut {
 public:
  FanOut(const Dataset& data, const Edits& edits, PlanWriter& writer, const Job& job)
      : data_(&data),
        edits_(&edits),
        writer_(&writer),
        job_(&job),
        reach_(data),
        census_(data.rules()),
        disturbed_(data.rules().rules().size()) {}

  void run(std::span<const RuleRef> also) {
    disturb(also);
    for (const auto& [alias, items] : *edits_) {
      for (const auto& [key, edit] : items) start_from(data_->table(alias), key, edit);
    }
    refuse_misspelt_reads(*data_, *edits_, census_, *job_);
    for (const auto& [alias, items] : *edits_) visit_unlisted(data_->table(alias), nullptr);
    for (const Rule& rule : data_->rules().rules()) {
      if (disturbed_[rule.index].empty()) continue;
      for (const Ref& ref : disturbed_[rule.index]) writer_->add_fan_out({&rule, ref});
      if (leave_to_later_rule(rule)) continue;
      if (rule.unique && rule.repair) note_claims(rule);
      visit_holders(rule);
      visit_missing(rule);
    }
    refuse_edited_orphans();
    old_references_.report(*job_);
    for (auto& bond : unique_.bonds()) writer_->add_bond(std::move(bond));
    added_.refuse_slips(*data_, *job_);
  }

 private:
  void disturb(std::span<const RuleRef> references) {
    for (const auto& [rule, ref] : references) disturbed_[rule->index].insert(ref);
  }

  // Setting a source to the value it has still checks its copies.
  void start_from(const RuledTable& table, const Key& key, const ItemEdit& edit) {
    for (const Item* item : {&edit.before, &edit.after}) {
      disturb(refs_reading(table, *item, edit.paths));
      census_.observe(table, *item);
    }
    planned_.set(*table.schema, key, edit.after);
    const Key new_key = new_key_of(*table.schema, key, edit.after);
    if (new_key) old_references_.note_move(table, edit.before, edit.after);
    for (const Rule* rule : table.holder_rules) {
      if (!rule->reshapes() || !(may_belong(*rule->holder, key) || (new_key && may_belong(*rule->holder, new_key))))
        continue;
      planned_.set_holder(*table.schema, key, edit.after);
      // Its source may be left without a holder.
      const Ref had = rule->create ? reference_of(*rule, edit.before) : Ref();
      if (had && had != reference_of(*rule, edit.after)) disturbed_[rule->index].insert(had);
    }
  }

  void note_claims(const Rule& rule) {
    const auto edited = edits_->find(rule.source->table);
    if (edited == edits_->end()) return;
    for (const auto& [key, edit] : edited->second) {
      if (edit.before != edit.after)
        unique_.note_edit(rule, key, edit.before, planned_.at(rule.source->table, key), edit.statements.back());
    }
  }

  // The holders that the rule's disturbed references lack, and again any new item on which it has a copy.
  void visit_missing(const Rule& rule) {
    std::vector<RuleRef> references;
    for (const RuleRef& earlier : created_) {
      if (may_overlap(*earlier.rule->holder, *rule.holder)) references.push_back(earlier);
    }
    for (const Ref& ref : disturbed_[rule.index]) {
      if ((rule.create && !held_.contains(ref)) || unique_.claim_on(rule, ref) != nullptr)
        references.push_back({&rule, ref});
    }
    const RuledTable& table = data_->table_of(*rule.holder);
    const auto as_stored = [&](std::size_t /*reference*/) {
      return DecideOptions{.now = job_->clock().now(), .permit = [](const Finding&) { return false; }};
    };
    for (const auto some : references | std::views::chunk(missing_decided_at_once)) {
      LiveSources& sources = sources_for(&rule);
      for (const Verdict& prior : sources.decide_missing_as_stored(table, some, as_stored))
        add_prior_drift(table, prior.key, prior);
      std::vector<Verdict> verdicts =
          sources.decide_missing(table, some, [&](std::size_t) { return DecideOptions{.now = job_->clock().now()}; });
      for (auto [reference, verdict] : std::views::zip(some, verdicts))
        stage_missing(table, reference, std::move(verdict), sources);
    }
  }

  void stage_missing(const RuledTable& table, const RuleRef& reference, Verdict verdict, const LiveSources& sources) {
    const UniqueKeys::Claim* claim = unique_.claim_on(*reference.rule, reference.ref);
    if (claim != nullptr && claim->taker) {
      if (source_count(sources.known().at(reference)) > 1)
        throw key_is_taken(*claim, fmt::format("another {} has it", reference.rule->source->name));
      if (!verdict.findings.empty() && !verdict.created()) throw key_is_taken(*claim, verdict.findings.front().reason);
      // It has been taken since the holders were listed.
      if (verdict.findings.empty() && verdict.key && !held_.contains(reference.ref))
        throw key_is_taken(*claim, key_text(verdict.key) + " exists");
    }
    if (verdict.findings.empty()) return;
    const Key key = verdict.key;
    if (verdict.created() && edit_of(table, key) != nullptr) {
      throw Error(ErrorCode::refused,
                  fmt::format("Rule {} would create {} again, for its {}.", reference.rule->name, key_text(key),
                              reference.rule->source->name),
                  "Edit or delete what it is made from, and it will follow.");
    }
    if (verdict.created() && created_.insert(reference).second) take_key(table, key, reference.ref);
    stage(table, {.key = key, .consistent = true}, std::move(verdict), {}, claim);
  }

  // `owner` tells a second claim from the same one again.
  void take_key(const RuledTable& table, const Key& key, const Value& owner) {
    if (taken_keys_.try_emplace({table.schema->alias, key}, owner).first->second == owner) return;
    throw Error(ErrorCode::refused,
                fmt::format("After these edits, the rules would want two items under the key {}.", key_text(key)),
                "Give them values that differ, or make the key tell them apart.");
  }

  void refuse_edited_orphans() const {
    if (edited_orphans_.empty()) return;
    const auto& [item, rule] = *edited_orphans_.begin();
    throw Error(ErrorCode::refused,
                fmt::format("After these edits no {} would fit {}, so rule {} would delete it.", rule->source->name,
                            key_text(item.second), rule->name),
                fmt::format("Refer to a {} that exists, or leave the item out of the statement.", rule->source->name));
  }

  [[nodiscard]] const ItemEdit* edit_of(const RuledTable& table, const Key& key) const {
    const auto items = edits_->find(table.schema->alias);
    if (items == edits_->end()) return nullptr;
    const auto edit = items->second.find(key);
    return edit == items->second.end() ? nullptr : &edit->second;
  }

  // A visit runs every earlier rule again, so of many rules with the same holders only the last need make one.
  bool leave_to_later_rule(const Rule& rule) {
    const auto later = std::span(data_->rules().rules()).subspan(rule.index + 1);
    const auto takes_over = std::ranges::find_if(later, [&](const Rule& other) {
      return find_the_same_holders(rule, other) &&
             std::ranges::includes(disturbed_[other.index], disturbed_[rule.index]);
    });
    const auto is_fed = [&](const Rule& other) { return feeds_holder(rule, other) || feeds_source(rule, other); };
    if (takes_over == later.end() || std::ranges::any_of(later, is_fed)) return false;
    std::vector<const Rule*>& left = left_to_[&*takes_over];
    left.append_range(std::exchange(left_to_[&rule], {}));
    left.push_back(&rule);
    return true;
  }

  void visit_holders(const Rule& rule) {
    const RuledTable& table = data_->table_of(*rule.holder);
    const std::vector<Ref> refs(disturbed_[rule.index].begin(), disturbed_[rule.index].end());
    held_.clear();
    job_->progress().begin(fmt::format("Finding the copies of {}", rule.name), 0);
    const std::map<Key, Candidate>& reassigned = reassigned_[&table];
    find_holders(
        *data_, rule, refs,
        [&](std::vector<Candidate> holders) {
          job_->progress().advance(holders.size());
          std::erase_if(holders, [&](const Candidate& holder) {
            return edit_of(table, holder.key) != nullptr || reassigned.contains(holder.key);
          });
          visit(table, &rule, std::move(holders));
          return true;
        },
        *job_);
    visit_unlisted(table, &rule);
  }

  // No index lists these as they will be: the edited items, and those whose reference is a copy that changes.
  void visit_unlisted(const RuledTable& table, const Rule* rule) {
    std::vector<Candidate> holders;
    const auto may_hold = [&](const Key& key) { return rule == nullptr || may_belong(*rule->holder, key); };
    if (const auto edited = edits_->find(table.schema->alias); edited != edits_->end()) {
      for (const auto& [key, edit] : edited->second) {
        if (may_hold(key) || (edit.after && may_hold(edit.after))) holders.push_back({key, edit.after, true});
        if (holders.size() == edited_visited_at_once) visit(table, rule, std::exchange(holders, {}));
      }
    }
    for (const auto& [key, holder] : reassigned_[&table]) {
      if (may_hold(key)) holders.push_back(holder);
    }
    visit(table, rule, std::move(holders));
  }

  // The rules up to `last` that have been disturbed or read an edited path, and those that they feed on the same item.
  [[nodiscard]] RuleSet rules_in_play(const RuledTable& table, const Rule* last, const ItemEdit* edit) const {
    RuleSet rules;
    for (std::size_t rule = 0; last != nullptr && rule <= last->index; ++rule)
      rules.set(data_->rules().rules()[rule], !disturbed_[rule].empty());
    if (edit != nullptr) RuleReach::add_concerned(rules, table, edit->paths);
    reach_.add_fed(rules);
    return rules;
  }

  [[nodiscard]] bool is_disturbed(const Rule& rule, const Ref& ref) const {
    return disturbed_[rule.index].contains(ref);
  }

  static bool is_fed_by(const Rule& rule, const std::set<const Rule*>& others) {
    return std::ranges::any_of(rule.holder_feeders, [&](const Rule* earlier) { return others.contains(earlier); });
  }

  [[nodiscard]] bool follows(const Finding& finding, const ItemEdit* edit,
                             const std::set<const Rule*>& changed_by) const {
    return is_disturbed(*finding.rule, finding.ref) ||
           (edit != nullptr &&
            std::ranges::any_of(edit->paths, [&](const Path& path) { return concerns(*finding.rule, path); })) ||
           is_fed_by(*finding.rule, changed_by);
  }

  [[nodiscard]] LiveSources::Options observing(LiveSources::Options options) {
    options.observe = [this](const RuledTable& table, ItemView item) { census_.observe(table, item); };
    return options;
  }

  // A rule's batches share what has been read of their sources, which none of that rule's changes can alter.
  LiveSources& sources_for(const Rule* rule) {
    constexpr std::size_t most_remembered = 10'000;
    const bool is_another = rule != std::exchange(sources_rule_, rule);
    if (is_another) planned_.forget_rules();
    if (rule == nullptr || is_another || sources_->known().size() > most_remembered) {
      sources_.emplace(*data_, observing(planned_.overlaid()), *job_);
    }
    return *sources_;
  }

  // The verdicts on items as they are, which also show the rules that pair them with a source.
  std::vector<Verdict> judge_stored(const RuledTable& table, std::span<const ItemView> items, LiveSources& sources,
                                    const std::function<RuleSet(std::size_t)>& rules_for) {
    std::vector<RuleTally> tallies(disturbed_.size());
    std::vector<Verdict> verdicts = sources.decide_as_stored(table, items, [&](std::size_t i) {
      return DecideOptions{.enabled = rules_for(i), .permit = [](const Finding&) { return false; }, .tallies = tallies};
    });
    for (const Rule* rule : table.holder_rules) {
      if (tallies[rule->index].paired > 0) census_.observe_pair(*rule);
    }
    return verdicts;
  }

  // An edit reads few items. Before a removal is held back as a possible typing slip, some more get their say.
  bool is_no_slip(const Finding& finding) {
    const Rule& rule = *finding.rule;
    if (census_.vouches_for(finding) || sampled_.has(rule)) return census_.vouches_for(finding);
    sampled_.add(rule);
    const RuledTable& table = data_->table_of(*rule.holder);
    const std::vector<Item> holders = sample_members(*data_, *rule.holder, holders_tried_for_a_pair, *job_);
    for (const Item& holder : holders) census_.observe(table, holder);

    LiveSources sources(*data_, observing({}), *job_);
    judge_stored(table, std::vector<ItemView>(holders.begin(), holders.end()), sources,
                 [&](std::size_t) { return RuleSet::only(rule); });
    return census_.vouches_for(finding);
  }

  void visit(const RuledTable& table, const Rule* rule, std::vector<Candidate> holders) {
    LiveSources& sources = sources_for(rule);
    const RuleSet unedited_rules = rules_in_play(table, rule, nullptr);
    if (rule != nullptr && !holders.empty()) census_.observe_pair(*rule);
    while (!holders.empty()) {
      read_unknown(table, holders);
      std::vector<ItemView> items;
      for (const Candidate& holder : holders) {
        census_.observe(table, holder.item);
        items.push_back(holder.item);
      }
      const std::vector<Verdict> prior = prior_drift(table, rule, holders, sources);
      std::vector<std::set<const Rule*>> changed_by(holders.size());
      const Seconds now = job_->clock().now();
      std::vector<Verdict> verdicts = sources.decide(table, items, [&](std::size_t i) {
        const ItemEdit* edit = edit_of(table, holders[i].key);
        changed_by[i].clear();
        const auto permit = [this, edit, &changed = changed_by[i]](const Finding& finding) {
          if (!follows(finding, edit, changed) || !is_no_slip(finding)) return false;
          changed.insert(finding.rule);
          return true;
        };
        return DecideOptions{.now = now,
                             .enabled = edit != nullptr ? rules_in_play(table, rule, edit) : unedited_rules,
                             .permit = permit};
      });
      std::vector<Candidate> unsure;
      for (std::size_t i = 0; i < holders.size(); ++i) {
        const auto is_sure = [&](const Rule* each) { return changes_every_copy(*each, verdicts[i]); };
        if (holders[i].consistent || (is_sure(rule) && std::ranges::all_of(left_to_[rule], is_sure))) {
          add_prior_drift(table, holders[i].key, prior[i]);
          if (const Key moved = new_key_of(*table.schema, holders[i].key, verdicts[i].repaired))
            add_prior_drift(table, moved, prior[i]);
          if (rule != nullptr && rule->create) held_.insert(reference_of(*rule, verdicts[i].after(holders[i].item)));
          const UniqueKeys::Claim* claim = meet_claim(table, holders[i], verdicts[i], sources);
          stage(table, holders[i], std::move(verdicts[i]), changed_by[i], claim);
        } else {
          unsure.push_back({.key = std::move(holders[i].key)});
        }
      }
      holders = std::move(unsure);
    }
  }

  // The claim on a holder that is there, if it has one. One that is given up is deleted, whatever `orphans` says.
  const UniqueKeys::Claim* meet_claim(const RuledTable& table, const Candidate& holder, Verdict& verdict,
                                      LiveSources& sources) {
    const ItemEdit* edit = edit_of(table, holder.key);
    const UniqueKeys::Claim* claim =
        unique_.claim_on_holder(table, edit != nullptr && !holder.item ? edit->before : holder.item);
    if (claim == nullptr) return nullptr;
    if (claim->taker && !claim->given_up && (edit == nullptr || edit->before))
      throw key_is_taken(*claim, key_text(holder.key) + " exists");
    const RuleRef reference{claim->rule, claim->ref};
    sources.read({&reference, 1});
    if (edit == nullptr && !verdict.deleted && !has_source(sources.known().at(reference))) {
      verdict = {.findings = {{.rule = claim->rule,
                               .kind = Kind::orphan,
                               .found = holder.item,
                               .ref = claim->ref,
                               .repairable = true}},
                 .deleted = true};
    }
    return claim;
  }

  // So that the closing check and undo can tell it from what has gone wrong since.
  void add_prior_drift(const RuledTable& table, const Key& key, const Verdict& prior) {
    for (const Finding& finding : prior.findings) writer_->add_prior_drift(table, key, finding);
  }

  std::vector<Verdict> prior_drift(const RuledTable& table, const Rule* rule, const std::vector<Candidate>& holders,
                                   LiveSources& sources) {
    std::vector<ItemView> stored;
    for (const Candidate& holder : holders) {
      const ItemEdit* edit = edit_of(table, holder.key);
      stored.push_back(edit != nullptr ? edit->before : holder.item);
    }
    const auto checked = [&](const ItemEdit* edit) {
      RuleSet rules = rules_in_play(table, rule, edit);
      reach_.add_cheap(rules);
      return rules;
    };
    const RuleSet unedited_rules = checked(nullptr);
    return judge_stored(table, stored, sources, [&](std::size_t i) {
      const ItemEdit* edit = edit_of(table, holders[i].key);
      return edit != nullptr ? checked(edit) : unedited_rules;
    });
  }

  // An index entry may be old, so it cannot show that a copy is right.
  static bool changes_every_copy(const Rule& rule, const Verdict& verdict) {
    const auto repairs = std::ranges::count_if(
        verdict.findings, [&](const Finding& finding) { return finding.rule == &rule && finding.repairable; });
    return verdict.deleted || (rule.each.empty() && !rule.unique && repairs > 0 && repairs == std::ssize(rule.copies));
  }

  void read_unknown(const RuledTable& table, std::vector<Candidate>& holders) const {
    std::vector<Key> keys;
    for (const Candidate& holder : holders) {
      if (!holder.item && !holder.consistent) keys.push_back(holder.key);
    }
    if (keys.empty()) return;
    std::vector<Item> items = data_->reader().get(*table.schema, keys, {.consistent = true}, *job_);
    PREJOIN_ASSERT(items.size() == keys.size());
    auto next = items.begin();
    for (Candidate& holder : holders) {
      if (!holder.item && !holder.consistent) holder = {std::move(holder.key), std::move(*next++), true};
    }
  }

  void stage(const RuledTable& table, const Candidate& holder, Verdict verdict, const std::set<const Rule*>& changed_by,
             const UniqueKeys::Claim* claim) {
    const ItemEdit* edit = verdict.key ? nullptr : edit_of(table, holder.key);
    if (edit != nullptr && verdict.deleted && edit->before == edit->after) edit = nullptr;
    if (edit != nullptr) edited_orphans_.erase({table.schema->alias, holder.key});
    // A later link may yet create its source.
    if (edit != nullptr && verdict.deleted)
      edited_orphans_[{table.schema->alias, holder.key}] = std::exchange(verdict, {}).findings.front().rule;
    std::erase_if(verdict.findings,
                  [&](const Finding& finding) { return !finding.repairable && !follows(finding, edit, changed_by); });
    old_references_.note_holder(table, holder.key, verdict);
    std::vector<Path> copied;
    for (Finding& finding : verdict.findings) {
      if (holder.item) added_.observe(finding, holder.item);
      if (finding.repairable) {
        copied.push_back(finding.path);
      } else if (finding.reason.empty()) {
        finding.reason = "a path that the rule reads is on none of the items read; run audit to check its spelling";
      }
    }
    const ItemView before = edit != nullptr ? edit->before : holder.item;
    std::vector<Mutation> edited = edit != nullptr ? edit->mutations() : std::vector<Mutation>();
    guard_unique_keys(table, edited);
    if (edit != nullptr && edit->replaced) leave_copies_to_rules(edited, verdict);
    refuse_edited_copies(holder.key, edited, verdict);
    if (edit != nullptr && !verdict.repaired) verdict.repaired = edit->after;
    if (claim != nullptr) unique_.bind(*claim, holder.key);
    if (claim != nullptr && edit == nullptr) edited = as_edits(*claim, verdict);
    // An undo goes back to the old reference, so that one's source must be written first too.
    const auto waits = [&](const Finding& finding) {
      const auto disturbed = [&](const Ref& ref) { return is_disturbed(*finding.rule, ref); };
      return disturbed(finding.ref) || (finding.rule->source != nullptr &&
                                        std::ranges::any_of(refs_on(*finding.rule, Side::holder, before), disturbed));
    };
    writer_->replace({&table, before, &verdict}, holder.key, edited, waits);

    const ItemView after = verdict.after(holder.item);
    std::vector<RuleRef> onward = refs_reading(table, before, copied);
    onward.append_range(refs_reading(table, after, std::move(copied)));
    if (const Key new_key = new_key_of(*table.schema, holder.key, after)) take_key(table, new_key, holder.key);
    if ((before || after) && (!onward.empty() || planned_.has(table.schema->alias, holder.key)))
      planned_.set(*table.schema, holder.key, after);
    disturb(onward);
    if (edit == nullptr && before && after && changes_a_reference(table, changed_by, before, after))
      reassigned_[&table].insert_or_assign(holder.key, holder);
  }

  static bool changes_a_reference(const RuledTable& table, const std::set<const Rule*>& changed_by, ItemView before,
                                  ItemView after) {
    return std::ranges::any_of(table.holder_rules, [&](const Rule* rule) {
      return rule->source != nullptr && is_fed_by(*rule, changed_by) &&
             refs_on(*rule, Side::holder, before) != refs_on(*rule, Side::holder, after);
    });
  }

  // An INSERT need not give its copies, nor give them right, and that holds where it replaces an item too.
  static void leave_copies_to_rules(std::vector<Mutation>& edited, Verdict& verdict) {
    for (Finding& finding : verdict.findings) {
      const auto given = std::ranges::find(edited, finding.path, &Mutation::path);
      if (!finding.repairable || given == edited.end()) continue;
      finding.kind = !given->found ? Kind::missing : !finding.expected ? Kind::extra : Kind::stale;
      finding.found = given->found;
      edited.erase(given);
    }
    std::erase_if(verdict.findings,
                  [](const Finding& finding) { return finding.repairable && finding.found == finding.expected; });
  }

  static void refuse_edited_copies(const Key& key, const std::vector<Mutation>& edited, const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
      for (const Mutation& edit : edited) {
        if (!finding.repairable || edit.path.steps.size() < finding.path.steps.size() ||
            !edit.path.overlaps(finding.path))
          continue;
        throw Error(ErrorCode::refused,
                    fmt::format("{} on {} is a copy, and rule {} would set it to {:.80}.", finding.path.text(),
                                key_text(key), finding.rule->name, plain_json(finding.expected)),
                    finding.rule->source == nullptr
                        ? "Edit what it is derived from. To give it another form, change the rule and plan its repair."
                        : "Edit what it is copied from, and the copies will follow.");
      }
    }
  }

  const Dataset* data_;
  const Edits* edits_;
  PlanWriter* writer_;
  const Job* job_;
  RuleReach reach_;
  Census census_;
  RuleSet sampled_;
  AddedCopies added_;
  std::vector<std::set<Ref>> disturbed_;  // by Rule::index
  std::map<const RuledTable*, std::map<Key, Candidate>> reassigned_;
  PlannedItems planned_;
  UniqueKeys unique_;
  OldReferences old_references_;
  std::map<const Rule*, std::vector<const Rule*>> left_to_;
  std::set<Ref> held_;  // under the rule in hand, if it creates: those that are known to have a holder
  std::set<RuleRef> created_;
  std::map<UniqueKeys::ItemName, Value> taken_keys_;
  std::map<UniqueKeys::ItemName, const Rule*> edited_orphans_;
  std::optional<LiveSources> sources_;
  const Rule* sources_rule_ = nullptr;
};

}  // namespace

void stage_with_copies(PlanWriter& writer, const Dataset& data, const Edits& edits, std::span<const RuleRef> also,
                       const Job& job) {
  FanOut(data, edits, writer, job).run(also);
}

}  // namespace prejoin
