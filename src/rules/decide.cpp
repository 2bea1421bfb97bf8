#include "rules/decide.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rules/blocked.h"
#include "rules/whole_items.h"
#include "value/replacements.h"

namespace prejoin {
namespace {

// What an aggregate gives for no rows, and a holder may therefore leave out.
bool is_zero_or_empty(ValueView value) { return value.bytes() == "N0" || value.bytes() == "L"; }

// Whether the expression aggregates lists of the holder's own, and they are all empty.
bool runs_over_nothing(const Expr& expr, const Scope& scope) {
  bool aggregates = false;
  bool has_elements = false;
  expr.walk([&](const Expr& node) {
    const auto wildcard = std::ranges::find_if(node.path.steps, &Step::is_wildcard);
    if (wildcard == node.path.steps.end()) return;
    aggregates = true;
    const Expr list{.op = node.op, .path = node.path.prefix(wildcard - node.path.steps.begin())};
    has_elements = has_elements || scope.look_up(list).count() > 0;
  });
  return aggregates && !has_elements;
}

// What one rule would have at a path that another rule may write too.
struct Want {
  const Rule* rule;
  Path path;
  Value value;
  const Rule* opponent = nullptr;
};

bool contradicts(const Want& outer, const Want& inner) {
  const auto depth = std::ssize(outer.path.steps);
  if (outer.rule == inner.rule || depth > std::ssize(inner.path.steps) || !outer.path.overlaps(inner.path))
    return false;
  return value_at(outer.value, {{inner.path.steps.begin() + depth, inner.path.steps.end()}}) != inner.value.view();
}

}  // namespace

class Decider::Work {
 public:
  explicit Work(const RuledTable& table) : table_(&table) {}

  Verdict decide(ItemView item, SourceLookup& sources, const DecideOptions& options) {
    sources_ = &sources;
    options_ = &options;
    contested_.clear();
    tallies_ = options.tallies;
    run_rules(item);
    if (find_contested()) {
      tallies_ = {};
      run_rules(item);
    }
    return std::move(verdict_);
  }

  WholeItems whole_items(SourceLookup& sources, const DecideOptions& options) {
    return {*table_, sources, options,
            [this, &sources](ItemView item, const DecideOptions& again) { return decide(item, sources, again); }};
  }

 private:
  // One rule on one item or element.
  struct Subject {
    const Rule& rule;
    const Path& element;
    Scope scope;
    std::string_view summary{};
    std::uint64_t sources = 0;
    // A faulty source that may be behind the reference, and then would change what the holder should have.
    std::optional<SourceFault> doubt{};
  };

  [[nodiscard]] bool enabled(const Rule& rule) const { return options_->enabled.has(rule); }

  void run_rules(ItemView stored) {
    verdict_ = {};
    wants_.clear();
    repaired_elements_.clear();
    load(stored);
    for (const Rule* rule : table_->holder_rules) {
      if (rule->stage >= options_->below_stage) continue;
      if (!enabled(*rule) && std::ranges::none_of(rule->rivals, [&](const Rule* rival) { return enabled(*rival); }))
        continue;
      if (changed_) {
        snapshot_ = verdict_.repaired;
        load(snapshot_);
      }
      if (fit_of_holder(*rule) == Fit::no) continue;
      const std::size_t earlier_findings = verdict_.findings.size();
      run_rule(*rule);
      // It ran only to say what it wants, so that its rival writes nothing that it would write back.
      if (!enabled(*rule)) verdict_.findings.resize(earlier_findings);
    }
  }

  void load(ItemView item) {
    item_ = item;
    member_.load(item);
    tried_ = nullptr;
    changed_ = false;
  }

  // Leaves member_ with the holder's captures or, if the rule uses none, with no other entity's.
  Fit fit_of_holder(const Rule& rule) {
    if (tried_ == rule.holder) return fit_;
    if (options_->sole_entity != nullptr && !verdict_.repaired && enabled(rule)) {
      if (rule.holder != options_->sole_entity) return Fit::no;
      if (tried_ == nullptr && rule.holder_captures.empty()) return Fit::yes;
    }
    tried_ = rule.holder;
    return fit_ = member_.test(*rule.holder);
  }

  void run_rule(const Rule& rule) {
    if (const std::optional<Fault>& fault = member_.fault()) [[unlikely]] {
      ref_ = {};
      // Under `each`, a finding's path begins with an element.
      report({rule, Path(), {}}, Kind::invalid, fault->reason).path = rule.each.empty() ? fault->path : Path();
      return;
    }
    const auto shifts = [](const Copy& copy) { return copy.path.steps.back().kind == Step::Kind::index; };
    gathering_ = !rule.each.empty() && std::ranges::none_of(rule.copies, shifts);
    const std::size_t findings_before = verdict_.findings.size();
    const std::size_t wants_before = wants_.size();
    judge_each_element(rule);
    if (repaired_elements_.empty() || put_in_repaired_elements()) return;
    // Together they are too much for an item, so each is tried by itself.
    verdict_.findings.resize(findings_before);
    wants_.resize(wants_before);
    gathering_ = false;
    const std::span<RuleTally> tallies = std::exchange(tallies_, {});
    judge_each_element(rule);
    tallies_ = tallies;
  }

  bool put_in_repaired_elements() {
    Item after = with_replacements(item_, repaired_elements_);
    repaired_elements_.clear();
    if (!why_unstorable(*table_->schema, item_, after).empty()) return false;
    verdict_.repaired = std::move(after);
    changed_ = true;
    return true;
  }

  void judge_each_element(const Rule& rule) {
    member_.for_each_element(rule, [&](const Path& element, const Scope& scope) {
      ref_ = {};
      Subject subject{rule, element, scope};
      if (rule.where.always() || passes_where(subject)) judge(subject);
    });
  }

  bool passes_where(const Subject& subject) {
    try {
      return holds(subject.rule.where, subject.scope);
    } catch (const Error& error) {
      report(subject, Kind::invalid, fault_in("where", subject.rule.where, subject.scope, error.cause()).reason);
      return false;
    }
  }

  void judge(Subject& subject) {
    const Rule& rule = subject.rule;
    RuleTally unused;
    RuleTally& tally = tallies_.empty() || !enabled(rule) ? unused : tallies_[rule.index];
    ++tally.holders;
    if (rule.source != nullptr && !pair(subject, tally)) return;
    read_terms(rule, subject.summary, terms_, faults_);
    subject.scope.terms = terms_;
    bool orphaned = false;
    for (const Copy& copy : rule.copies) orphaned = !check_copy(subject, copy) || orphaned;
    if (orphaned) report_orphan(subject, rule.source == nullptr ? "the list is empty" : "");
  }

  // Finds the sources. False if that leaves nothing to compare the copies with.
  bool pair(Subject& subject, RuleTally& tally) {
    const Rule& rule = subject.rule;
    const bool deletes = rule.orphans == Rule::Orphans::delete_holder;
    try {
      ref_ = borrow_ref(rule, Side::holder, subject.scope, ref_room_);
    } catch (const Error&) {
      std::optional<Fault> fault;
      static_cast<void>(possible_ref(rule, Side::holder, subject.scope, fault));
      report(subject, Kind::invalid, fault.value_or(Fault()).reason);
      return false;
    }
    if (ref_) {
      const std::optional<std::string_view> summary = sources_->find(rule, ref_);
      if (!summary) return verdict_.complete = false;
      subject.summary = *summary;
      subject.sources = source_count(*summary);
      ++tally.references;
      if (const std::optional<SourceFault> fault = source_fault(*summary)) [[unlikely]] {
        // One whose reference is unknown takes nothing from a holder that has found its only source.
        if (!fault->partial || rule.aggregates || subject.sources == 0) subject.doubt = fault;
        if (!fault->partial) {
          ++tally.paired;
          report_dependant(subject, std::string(fault->reason));
          return false;
        }
      }
      tally.paired += subject.sources > 0 ? 1 : 0;
      if (subject.sources == 1 || (rule.aggregates && (subject.sources > 0 || !deletes))) return true;
    }
    if (subject.sources > 1) {
      report(subject, Kind::ambiguous, fmt::format("{} {} items fit", subject.sources, rule.source->name));
      return false;
    }
    if (deletes) {
      report_orphan(subject, ref_ ? "" : "it has no reference");
      return false;
    }
    bool orphaned = ref_ && (rule.orphans != Rule::Orphans::remove || rule.copies.empty());
    for (const Copy& copy : rule.copies) orphaned = !drop_unbacked(subject, copy) || orphaned;
    if (orphaned) report_orphan(subject, ref_ ? "" : "it holds a copy but no reference");
    return false;
  }

  // False if the copy is there with no source behind it, and stays.
  bool drop_unbacked(const Subject& subject, const Copy& copy) {
    const ValueView found = subject.scope.subject_at(copy.path);
    if (subject.rule.orphans != Rule::Orphans::remove) return !found;
    compare_copy(subject, copy, found, {});
    return true;
  }

  bool check_copy(const Subject& subject, const Copy& copy) {
    const ValueView found = subject.scope.subject_at(copy.path);
    Value computed;
    ValueView expected;
    if (const std::string_view fault = term_fault(copy.from_terms); !fault.empty()) {
      report_invalid_copy(subject, copy, std::string(fault));
      return true;
    }
    try {
      if (!copy.from_terms.is_leaf()) computed = evaluate(copy.from_terms, subject.scope);
      expected = copy.from_terms.is_leaf() ? subject.scope.look_up(copy.from_terms) : computed.view();
    } catch (const Error& error) {
      report_invalid_copy(subject, copy,
                          fault_in("copy", copy.from_terms, subject.scope, error.cause(), subject.rule.terms).reason);
      return true;
    }
    const bool unusable_as_key = expected.is(Type::null) ||
                                 ((expected.is(Type::string) || expected.is(Type::binary)) && expected.text().empty());
    if (unusable_as_key && subject.element.empty() && is_index_key(*table_->schema, copy.path)) expected = {};
    // DynamoDB has no empty set, so an absent one is as much a result as a count of 0.
    if (found != expected && (expected ? !found && is_zero_or_empty(expected) : copy.value.op != Op::set)) {
      const bool no_sources =
          subject.rule.aggregates ? subject.sources == 0 : runs_over_nothing(copy.from_terms, subject.scope);
      if (no_sources) return drop_unbacked(subject, copy);
    }
    compare_copy(subject, copy, found, expected);
    return true;
  }

  [[nodiscard]] std::string_view term_fault(const Expr& expr) const {
    if (expr.op == Op::term) return faults_[expr.position];
    for (const Expr& arg : expr.args) {
      if (const std::string_view fault = term_fault(arg); !fault.empty()) return fault;
    }
    return {};
  }

  void compare_copy(const Subject& subject, const Copy& copy, ValueView found, ValueView expected) {
    if (subject.doubt) [[unlikely]] {
      if (found != expected) report_invalid_copy(subject, copy, std::string(subject.doubt->reason));
      return;
    }
    if (!subject.rule.rivals.empty() && !uncontested(subject, subject.element / copy.path, found, expected)) return;
    if (found == expected || !enabled(subject.rule)) return;
    Finding& finding = report(subject, !found ? Kind::missing : !expected ? Kind::extra : Kind::stale, "");
    finding.path = subject.element / copy.path;
    finding.found = Value(found);
    finding.expected = Value(expected);
    if (!subject.rule.repair) {
      finding.reason = "the rule has repair: false";
      return;
    }
    const ItemView before = verdict_.repaired ? verdict_.repaired.view() : item_;
    const bool again = gathering_ && !repaired_elements_.empty() && repaired_elements_.back().path == subject.element;
    // While gathering, this is the element alone.
    Item after = gathering_ ? with_value_at(again ? repaired_elements_.back().value.view() : subject.scope.subject,
                                            copy.path, expected)
                            : with_value_at(before, finding.path, expected);
    if (!gathering_ || !after)
      finding.reason = why_blocked(*table_->schema, before, finding.path, expected, after, options_->now);
    if (finding.reason.empty()) finding.reason = why_untouchable(*subject.rule.holder, before);
    if (finding.reason.empty()) finding.reason = why_unproven(finding, *options_);
    finding.repairable = finding.reason.empty();
    if (finding.repairable && options_->permit) finding.repairable = options_->permit(finding);
    if (!finding.repairable) return;
    if (again) repaired_elements_.pop_back();
    if (gathering_) {
      repaired_elements_.push_back({subject.element, std::move(after)});
    } else {
      verdict_.repaired = std::move(after);
      changed_ = true;
    }
  }

  // Of two rules that disagree, the first reports it and neither writes.
  bool uncontested(const Subject& subject, Path path, ValueView found, ValueView expected) {
    const auto contest = std::ranges::find_if(
        contested_, [&](const Want& want) { return want.rule == &subject.rule && want.path == path; });
    if (contest == contested_.end()) {
      wants_.push_back({&subject.rule, std::move(path), Value(expected)});
      return true;
    }
    if (subject.rule.index < contest->opponent->index || !enabled(*contest->opponent)) {
      Finding& finding =
          report(subject, Kind::ambiguous, fmt::format("rule {} wants another value", contest->opponent->name));
      finding.path = std::move(path);
      finding.found = Value(found);
    }
    return false;
  }

  bool find_contested() {
    for (const Want& want : wants_) {
      const auto other = std::ranges::find_if(
          wants_, [&](const Want& each) { return contradicts(want, each) || contradicts(each, want); });
      if (other != wants_.end()) contested_.push_back({want.rule, want.path, {}, other->rule});
    }
    return !contested_.empty();
  }

  void report_orphan(const Subject& subject, std::string_view reason) {
    if (subject.rule.orphans == Rule::Orphans::keep) return;
    if (subject.doubt) {
      report(subject, Kind::invalid, std::string(subject.doubt->reason));
      return;
    }
    report(subject, Kind::orphan, reason.empty() ? why_orphaned(subject.rule, 0) : std::string(reason));
  }

  void report_invalid_copy(const Subject& subject, const Copy& copy, std::string reason) {
    Finding& finding = report(subject, Kind::invalid, std::move(reason));
    finding.path = subject.element / copy.path;
    finding.found = Value(subject.scope.subject_at(copy.path));
  }

  void report_dependant(const Subject& subject, const std::string& reason) {
    if (subject.rule.copies.empty()) report(subject, Kind::invalid, reason);
    for (const Copy& copy : subject.rule.copies) report_invalid_copy(subject, copy, reason);
  }

  Finding& report(const Subject& subject, Kind kind, std::string reason) {
    const ItemView lone_source = subject.sources == 1 ? source_key(subject.summary) : ItemView();
    return verdict_.findings.emplace_back(Finding{
        .rule = &subject.rule,
        .kind = kind,
        .path = subject.element,
        .element = subject.element,
        .ref = Ref(ref_),
        .source = Key(subject.doubt ? subject.doubt->source : lone_source),
        .sources = subject.sources,
        .reason = std::move(reason),
    });
  }

  const RuledTable* table_;
  SourceLookup* sources_ = nullptr;
  const DecideOptions* options_ = nullptr;
  std::span<RuleTally> tallies_;
  Verdict verdict_;
  ItemView item_;  // as the current rule sees it
  Item snapshot_;  // behind item_ once an earlier rule has changed something
  bool changed_ = false;
  // Under `each`, the item is rebuilt once for all its repaired elements, and not once for each.
  bool gathering_ = false;
  std::vector<Replacement> repaired_elements_;
  Member member_;
  const Entity* tried_ = nullptr;  // the last that item_ was matched with
  Fit fit_ = Fit::no;
  ValueView ref_;
  std::string ref_room_;
  std::vector<ValueView> terms_;
  std::vector<std::string_view> faults_;
  std::vector<Want> wants_;
  std::vector<Want> contested_;
};

std::string why_unproven(const Finding& finding, const DecideOptions& options) {
  if (!options.sourceless.has(*finding.rule) || finding.sources > 0 || !finding.ref ||
      (!finding.found && finding.kind != Kind::orphan))
    return "";
  return fmt::format("there is no {} at all, which is how a wrong table looks", finding.rule->source->name);
}

void for_each_reported(const Verdict& verdict, const std::function<void(const Finding&)>& visit) {
  if (verdict.created()) {
    Finding whole = verdict.findings.front();
    whole.expected = verdict.repaired;
    visit(whole);
    return;
  }
  for (const Finding& finding : verdict.findings) {
    if (finding.kind != Kind::orphan) {
      visit(finding);
      continue;
    }
    Finding orphan = finding;
    // The item may have been read in part only.
    if (orphan.path.empty()) orphan.found = {};
    if (orphan.reason.empty()) orphan.reason = why_orphaned(*orphan.rule, orphan.sources);
    visit(orphan);
  }
}

Decider::Decider(const RuledTable& table) : work_(std::make_unique<Work>(table)) {}
Decider::Decider(Decider&&) noexcept = default;
Decider::~Decider() = default;

Verdict Decider::decide(ItemView item, SourceLookup& sources, const DecideOptions& options) {
  Verdict verdict = work_->decide(item, sources, options);
  const auto may_reshape = [](const Finding& finding) { return finding.rule->reshapes(); };
  if (!verdict.complete || std::ranges::none_of(verdict.findings, may_reshape)) [[likely]]
    return verdict;
  return work_->whole_items(sources, options).revise(item, std::move(verdict));
}

Verdict Decider::decide_missing(const Rule& rule, ValueView ref, SourceLookup& sources, const DecideOptions& options) {
  return work_->whole_items(sources, options).decide_missing(rule, ref);
}

}  // namespace prejoin
