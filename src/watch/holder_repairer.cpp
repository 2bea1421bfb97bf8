#include "watch/holder_repairer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "repair/executor.h"
#include "repair/inspect.h"

namespace prejoin {
namespace {

// Past this, a report may be repeated.
constexpr std::size_t most_remembered_reports = 100'000;

Sighting sighting_of(const Key& holder, const Finding& finding) {
  // Both looks must agree on which elements go, and on where an item moves to. A busy count need not stand still.
  const bool outcome_matters = finding.kind == Kind::orphan || (!finding.path.empty() && holder[finding.path.root()]);
  return std::hash<std::string>{}(fmt::format("{} {} {} {} {} {}", holder.bytes(), finding.rule->index,
                                              finding.path.text(), finding.ref.bytes(), finding.found.bytes(),
                                              outcome_matters ? finding.expected.bytes() : ""));
}

// The decision gives a reason whenever it is what stands in the way.
bool lacks_consent(const Finding& finding) {
  return (finding.kind <= Kind::extra || finding.kind == Kind::missing_item) && !finding.repairable &&
         finding.reason.empty();
}

}  // namespace

HolderRepairer::HolderRepairer(WatchContext context, const WatchedRules& rules, JoinIndex* index, UnitLedger& ledger,
                               std::set<std::string> proven_rules, std::function<bool(const Finding&)> has_source)
    : context_(std::move(context)),
      rules_(&rules),
      index_(index),
      ledger_(&ledger),
      data_(context_.data->answered_by(*this)),
      evidence_(data_, std::move(proven_rules)),
      has_source_(std::move(has_source)) {}

std::optional<std::vector<Key>> HolderRepairer::keys(const Rule& rule, Side side, std::span<const Ref> refs) {
  // An aggregate's sources are asked for only to check the index, so it names them only where that saves a Scan.
  const bool has_a_route = side == Side::source && rule.aggregates && !(*rules_)[rule].scans_for_sources;
  return index_ == nullptr || has_a_route ? std::nullopt : index_->keys(rule, side, refs);
}

std::optional<Summary> HolderRepairer::summary(const Rule& rule, const Ref& ref) {
  if (just_created_.contains({&rule, ref})) return std::nullopt;
  if (const auto count = earlier_counts_.find({&rule, ref}); count != earlier_counts_.end()) return count->second;
  std::optional<Summary> indexed = index_ == nullptr ? std::nullopt : index_->summary(rule, ref);
  // Step 4 must see a source that has just come back, to undo a deletion. Finding none costs little.
  const bool may_delete = rule.orphans == Rule::Orphans::delete_holder && indexed && !has_source(*indexed);
  return may_delete && !(*rules_)[rule].scans_for_sources ? std::nullopt : indexed;
}

void HolderRepairer::begin_batch() {
  earlier_counts_.clear();
  just_created_.clear();
}

std::vector<bool> HolderRepairer::screen(const RuledTable& table, const RuleSet& rules,
                                         std::span<const ItemView> images, const Job& job) {
  const UnitLedger::Charge charge(*ledger_, rules);
  begin_batch();
  std::vector<bool> suspect(images.size(), true);
  LiveSources sources(data_, {.observe = std::bind_front(&Evidence::observe, &evidence_)}, job);
  try {
    DecideOptions options{.now = job.clock().now(), .enabled = rules};
    const std::vector<Verdict> verdicts = sources.decide(table, images, [&](std::size_t) { return options; });
    for (std::size_t at = 0; at < images.size(); ++at) suspect[at] = !verdicts[at].findings.empty();
  } catch (const Error& error) {
    // repair() finds out which of them is to blame.
    if (error.code() != ErrorCode::bad_input) throw;
  }
  evidence_.observe_pairs(sources);
  return suspect;
}

// Applications write such pairs of items in two steps, in either order.
bool HolderRepairer::reshapes(const Finding& finding) const {
  return finding.reshapes(data_.table_of(*finding.rule->holder).schema->key);
}

// The holder may be right, and the index behind: an application can keep a count itself, or write a holder just after
// its source. A source that the index names has been read from the table.
bool HolderRepairer::rests_on_the_index(const Finding& finding) const {
  const Rule& rule = *finding.rule;
  return finding.ref && (*rules_)[rule].sources_indexed && (rule.aggregates || finding.sources == 0);
}

// It is older than the holder's last read, so it can show that the holder is right, but never that it is wrong.
bool HolderRepairer::rests_on_earlier_count(const Finding& finding) const {
  return earlier_counts_.contains({finding.rule, finding.ref});
}

bool HolderRepairer::has_evidence(const Finding& finding, ItemView holder, const Job& job) {
  if (finding.ref && has_source_(finding)) evidence_.observe_pair(*finding.rule);
  evidence_.look_into(finding, holder, job);
  return evidence_.doubt(finding).empty();
}

class HolderRepairer::Unreviewed : public Mandate {
 public:
  Unreviewed(HolderRepairer& repairer, Batch& batch, const Job& job)
      : repairer_(&repairer), batch_(&batch), job_(&job) {
    siblings = repairer.siblings_;
  }

  [[nodiscard]] const RuleSet& rules() const override { return *batch_->rules; }

  // The executor could wait for a second read itself, but all other work would wait with it.
  Consent consent(const ItemTask& task, const Finding& finding) override {
    if (repairer_->rests_on_earlier_count(finding)) return Consent::no;
    const auto at = static_cast<std::size_t>(&task - batch_->tasks.data());
    const bool reshapes = repairer_->reshapes(finding);
    // The copies of a new item stand or fall with it.
    const bool needs_two_looks = reshapes || (task.holder.item && repairer_->rests_on_the_index(finding));
    const Sighting sighting = needs_two_looks ? sighting_of(task.holder.key, finding) : 0;
    if (needs_two_looks && !batch_->history->confirms(batch_->subjects[at], sighting)) {
      if (!task.holder.consistent) return Consent::no;
      batch_->unconfirmed[at].sightings.push_back(sighting);
      batch_->unconfirmed[at].reshapes |= reshapes;
      return Consent::no;
    }
    return repairer_->has_evidence(finding, task.holder.item, *job_) ? Consent::yes : Consent::no;
  }

  void observe(const RuledTable& table, ItemView item) override { repairer_->evidence_.observe(table, item); }

  void observe_references(const LiveSources& sources) override {
    repairer_->evidence_.observe_pairs(sources);
    for (const auto& [reference, summary] : sources.known()) {
      if ((*repairer_->rules_)[*reference.rule].recounts) counts_[reference] = summary;
    }
  }

  void before_send(std::span<ItemTask* const> tasks) override {
    std::map<RuleRef, Summary>& earlier = repairer_->earlier_counts_;
    earlier.merge(counts_);
    // No later record could put a deleted item back, or take a new one away.
    for (const ItemTask* task : tasks) {
      for (const Mutation& mutation : task->proposed) {
        if (mutation.puts()) earlier.erase(*repairer_->just_created_.insert({mutation.rule, mutation.ref}).first);
        if (!mutation.deletes() && !mutation.removes_elements()) continue;
        for (Ref& ref : holder_refs(*mutation.rule, task->holder.item)) earlier.erase({mutation.rule, std::move(ref)});
      }
    }
  }

 private:
  HolderRepairer* repairer_;
  Batch* batch_;
  const Job* job_;
  std::map<RuleRef, Summary> counts_;
};

void HolderRepairer::execute_part(Batch& batch, std::span<ItemTask> tasks, const Job& job) {
  Unreviewed mandate(*this, batch, job);
  std::vector<WriteGroup> groups = one_group_each(tasks);
  try {
    if (!context_.dry_run) {
      execute(data_, *context_.store, groups, mandate, job);
      return;
    }
    inspect(data_, groups, mandate, job);
    for (ItemTask& task : tasks) task.finished = true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
    for (ItemTask& task : tasks) task = {.table = task.table, .holder = {task.holder.key}, .wanted = task.wanted};
    if (tasks.size() == 1) {
      tasks[0].obstacle = error.cause();
      tasks[0].finished = true;
      return;
    }
    execute_part(batch, tasks.first(tasks.size() / 2), job);
    execute_part(batch, tasks.subspan(tasks.size() / 2), job);
  }
}

void HolderRepairer::run(Batch& batch, Unfinished& unfinished, const Job& job) {
  batch.unconfirmed.resize(batch.tasks.size());
  execute_part(batch, batch.tasks, job);
  for (std::size_t at = 0; at < batch.tasks.size(); ++at) conclude(batch, at, unfinished);
  job.check_stop();
}

HolderRepairer::Unfinished HolderRepairer::repair(const RuledTable& table, const RuleSet& rules,
                                                  std::span<const Candidate> holders, const History& history,
                                                  const Job& job) {
  const UnitLedger::Charge charge(*ledger_, rules);
  begin_batch();
  // With no write to fail its guard, nothing would show that an index entry is out of date. And one that looks right is
  // read and decided again, which would count twice.
  const bool reads_first = context_.dry_run || rules_->any(rules, &WatchedRules::Facts::recounts);
  Batch batch{&rules, &history};
  for (const Candidate& holder : holders) {
    batch.subjects.push_back(holder.key);
    batch.tasks.push_back({.table = &data_.table(table.schema->alias),
                           .holder = reads_first && !holder.consistent ? Candidate{holder.key} : holder,
                           .vouched_rules = rules});
  }
  Unfinished unfinished;
  run(batch, unfinished, job);
  return unfinished;
}

HolderRepairer::Unfinished HolderRepairer::create_missing(const Rule& rule, std::span<const Ref> refs,
                                                          const History& history, const Job& job) {
  const UnitLedger::Charge charge(*ledger_, (*rules_)[rule].with_dependents);
  begin_batch();
  const RuledTable& table = data_.table_of(*rule.holder);
  std::vector<RuleRef> references;
  references.reserve(refs.size());
  for (const Ref& ref : refs) references.push_back({&rule, ref});
  LiveSources sources(data_, {.observe = std::bind_front(&Evidence::observe, &evidence_)}, job);
  DecideOptions options{.now = job.clock().now(), .enabled = context_.watched};
  const std::vector<Verdict> verdicts = sources.decide_missing(table, references, [&](std::size_t) { return options; });

  Unfinished unfinished;
  Batch batch{&context_.watched, &history};
  std::set<Key> keys;
  for (std::size_t at = 0; at < refs.size(); ++at) {
    const Verdict& verdict = verdicts[at];
    if (verdict.findings.empty()) continue;
    const Finding& finding = verdict.findings.front();
    const Sighting sighting = sighting_of(verdict.key, finding);
    const bool confirmed = history.confirms(refs[at], sighting);
    if (!confirmed && !history.is_last_try(refs[at])) {
      unfinished.unconfirmed[refs[at]] = {{sighting}, true};
    } else if (!confirmed || !verdict.created()) {
      report_left({.table = &table, .holder = {verdict.key}}, finding, !confirmed);
    } else if (keys.insert(verdict.key).second) {
      batch.subjects.push_back(refs[at]);
      batch.tasks.push_back({.table = &table, .holder = {verdict.key, {}, true}, .wanted = references[at]});
    } else if (!history.is_last_try(refs[at])) {
      unfinished.contended.push_back(refs[at]);  // it will find its key taken
    }
  }
  run(batch, unfinished, job);
  return unfinished;
}

void HolderRepairer::conclude(Batch& batch, std::size_t at, Unfinished& unfinished) {
  const ItemTask& task = batch.tasks[at];
  const Value& subject = batch.subjects[at];
  const std::string& alias = task.table->schema->alias;
  const Key& key = task.holder.key;
  context_.meters->conflicts += task.conflicts;
  context_.meters->repairs += task.written.size();
  for (const Mutation& mutation : task.written) {
    const Finding finding = report_of(mutation);
    context_.sink({WatchEvent::Kind::repaired, alias, key, &finding});
  }
  if (!task.finished) return;
  const bool last_try = batch.history->is_last_try(subject);
  const bool outran_count = std::ranges::any_of(
      task.left, [&](const Finding& finding) { return lacks_consent(finding) && rests_on_earlier_count(finding); });
  const bool kept_changing = !task.obstacle.empty() && task.conflicts + task.writes > 0;
  if ((outran_count || kept_changing) && !last_try) {
    unfinished.contended.push_back(subject);
    return;
  }
  Unconfirmed& unconfirmed = batch.unconfirmed[at];
  for (const Finding& finding : task.left) {
    const bool is_report = !lacks_consent(finding) && !reshapes(finding) && rests_on_the_index(finding);
    if (const Sighting sighting = is_report ? sighting_of(key, finding) : 0;
        is_report && !batch.history->confirms(subject, sighting))
      unconfirmed.sightings.push_back(sighting);
  }
  const bool waits = !unconfirmed.sightings.empty() && !task.left.empty();
  if (waits && !(unconfirmed.reshapes && last_try)) {
    unfinished.unconfirmed[subject] = std::move(unconfirmed);
  } else {
    for (const Finding& finding : task.left) report_left(task, finding, waits);
  }
  for (const Mutation& mutation : task.proposed) report_left(task, report_of(mutation), false);
  if (task.left.empty() && task.proposed.empty() && !task.obstacle.empty()) {
    report({WatchEvent::Kind::unrepaired, alias, key, nullptr, task.obstacle});
  }
}

void HolderRepairer::report_left(const ItemTask& task, const Finding& finding, bool unconfirmed) {
  WatchEvent event{WatchEvent::Kind::unrepaired, task.table->schema->alias, task.holder.key, &finding, finding.reason};
  // An orphan has a reason either way.
  const bool was_refused =
      lacks_consent(finding) || (!finding.repairable && finding.kind == Kind::orphan && reshapes(finding));
  const std::string doubt = was_refused ? evidence_.doubt(finding) : "";
  if (unconfirmed || (was_refused && rests_on_earlier_count(finding))) {
    event.reason = "the item or its sources kept changing";
  } else if (!doubt.empty()) {
    event.reason = doubt;
  } else if (lacks_consent(finding)) {
    event.reason = "held back until a later item showed the rule to be right";
  } else if (finding.repairable && context_.dry_run) {
    event.kind = WatchEvent::Kind::would_repair;
  } else if (finding.repairable) {
    event.reason = task.obstacle;
  }
  report(event);
}

void HolderRepairer::report(const WatchEvent& event) {
  std::string identity = fmt::format("{} {} {}", event.table, event.key.bytes(), event.reason);
  if (const Finding* finding = event.finding) {
    identity += fmt::format(" {} {} {} {} {}", finding->rule->index, finding->path.text(), finding->ref.bytes(),
                            finding->found.bytes(), finding->expected.bytes());
  }
  if (reported_.size() == most_remembered_reports) reported_.clear();
  if (!reported_.insert(std::hash<std::string>{}(identity)).second) return;
  ++(event.kind == WatchEvent::Kind::would_repair ? context_.meters->repairs : context_.meters->unrepaired);
  context_.sink(event);
}

}  // namespace prejoin
