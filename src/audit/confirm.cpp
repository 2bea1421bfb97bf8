#include "audit/confirm.h"

#include <algorithm>
#include <utility>

#include "access/join_route.h"
#include "access/live_sources.h"
#include "value/size.h"

namespace prejoin {
namespace {

// Enough to keep every connection busy, and few enough that holders and sources are read close together in time.
constexpr std::size_t usual_confirm_batch = 8'192;
// What an item in hand costs beyond its bytes: its verdict, its references and their summaries.
constexpr std::uint64_t held_bytes_factor = 3;
constexpr std::uint64_t held_item_overhead = 1'024;

// Sources read afresh, with what the scan has shown of where to look.
class FreshSources {
 public:
  FreshSources(const AuditScope& scope, const RuleSet& enabled, Scanned scanned, const Job& job)
      : scope_(&scope), enabled_(enabled), scanned_(scanned), job_(&job) {
    for (const Rule& rule : scope.data->rules().rules()) {
      if (!enabled.has(rule)) continue;
      // An earlier link of a chain can move sources from one reference to another, where no index would find them.
      if (scans_for_sources(*scope.data, rule) || (rule.source != nullptr && rule.stage > 0))
        scanning_rules_.push_back(&rule);
      if (scanned.pairing != nullptr && scanned.pairing->sources(rule).faulty) faulty_rules_.push_back(&rule);
    }
  }

  // If so, each batch pays for one.
  [[nodiscard]] bool may_scan() const { return !scanning_rules_.empty(); }
  [[nodiscard]] DecideOptions options() const {
    return {.now = job_->clock().now(),
            .enabled = enabled_,
            .sourceless = scanned_.pairing == nullptr ? RuleSet() : scanned_.pairing->sourceless()};
  }

  // Forgets what has been read.
  LiveSources& renew() {
    const auto hint_upstream = [this](const RuledTable& table, ItemView source) {
      if (scanned_.census != nullptr) scanned_.census->observe(table, source);
      hint(table, source);
    };
    sources_ = std::make_unique<LiveSources>(*scope_->data,
                                             LiveSources::Options{.as_repaired = true,
                                                                  .enabled = enabled_,
                                                                  .sourceless = options().sourceless,
                                                                  .overlay = scanned_.created,
                                                                  .observe = hint_upstream},
                                             *job_);
    if (scanned_.pairing != nullptr) {
      for (const auto& [rule, key] : scanned_.pairing->holders().contested())
        sources_->holders().assume_taken(*rule, key);
    }
    return *sources_;
  }

  void hint(const RuledTable& table, ItemView holder) {
    for (const Rule* rule : table.holder_rules) {
      if (!wants_hints(*rule)) continue;
      for (const Ref& ref : holder_refs(*rule, holder)) hint(*rule, ref);
    }
  }

  void hint(const Rule& rule, const Ref& ref) {
    if (!wants_hints(rule)) return;
    const std::string_view summary = scanned_.pairing->summary(rule, ref, 0);
    if (const auto fault = source_fault(summary)) sources_->recheck(rule, fault->source);
    // Only a lone source is hinted at: finding one of several by its key would hide the others.
    if (source_count(summary) == 1 && std::ranges::contains(scanning_rules_, &rule))
      sources_->hint({&rule, ref}, source_key(summary));
  }

 private:
  [[nodiscard]] bool wants_hints(const Rule& rule) const {
    return scanned_.pairing != nullptr && (std::ranges::contains(faulty_rules_, &rule) ||
                                           (!rule.aggregates && std::ranges::contains(scanning_rules_, &rule)));
  }

  const AuditScope* scope_;
  RuleSet enabled_;
  Scanned scanned_;
  const Job* job_;
  std::vector<const Rule*> scanning_rules_;
  std::vector<const Rule*> faulty_rules_;  // the scan saw a faulty source
  std::unique_ptr<LiveSources> sources_;
};

class Confirmation {
 public:
  Confirmation(const AuditScope& scope, const AuditedTable& table, const RuleSet& enabled, Scanned scanned,
               const ConfirmedSink& sink, const Job& job)
      : scope_(&scope),
        table_(&table),
        sources_(scope, enabled, scanned, job),
        census_(scanned.census),
        sink_(&sink),
        job_(&job),
        room_bytes_(scope.memory_bytes / 4) {}

  void add(ItemView key) {
    keys_.emplace_back(key);
    if (keys_.size() < next_read_size()) return;
    read_holders();
    if (is_full()) decide();
  }

  void add_read(ItemView item) {
    hold(Item(item));
    if (is_full()) decide();
  }

  void finish() {
    read_holders();
    decide();
  }

 private:
  // Items are of unknown size until read: the first read is one that fits even if all are of the largest.
  [[nodiscard]] std::size_t next_read_size() const {
    const std::uint64_t each = read_items_ == 0 ? max_item_bytes : read_bytes_ / read_items_;
    return std::clamp<std::size_t>(room_bytes_ / 2 / each, 1, usual_confirm_batch);
  }

  void read_holders() {
    if (keys_.empty()) return;
    for (Item& item : scope_->data->reader().get(table_->schema(), keys_, {.consistent = true}, *job_))
      hold(std::move(item));
    keys_.clear();
  }

  void hold(Item item) {
    const std::uint64_t bytes = (item.bytes().size() * held_bytes_factor) + held_item_overhead;
    held_bytes_ += bytes;
    read_bytes_ += bytes;
    ++read_items_;
    holders_.push_back(std::move(item));
  }

  [[nodiscard]] bool is_full() const {
    return held_bytes_ >= room_bytes_ / 2 || (!sources_.may_scan() && holders_.size() >= usual_confirm_batch);
  }

  void block_possible_slips(std::span<const RuleTally> tallies, std::span<Verdict> verdicts) const {
    const std::vector<Rule>& rules = scope_->data->rules().rules();
    for (const Item& holder : holders_) census_->observe(*table_->ruled, holder);
    for (std::size_t at = 0; at < tallies.size(); ++at) {
      if (tallies[at].paired > 0) census_->observe_pair(rules[at % rules.size()]);
    }
    const auto is_doubtful = [&](const Finding& finding) {
      return finding.repairable && !census_->vouches_for(finding);
    };
    for (Verdict& verdict : verdicts) {
      if (std::ranges::none_of(verdict.findings, is_doubtful)) continue;
      // The item's other repairs may rest on that one.
      for (Finding& finding : verdict.findings) {
        if (std::exchange(finding.repairable, false))
          finding.reason = "the items read cannot show that the rule is spelt right; run it without --where";
      }
      verdict = {.findings = std::move(verdict.findings)};
    }
  }

  void decide() {
    if (holders_.empty()) return;
    LiveSources& sources = sources_.renew();
    const std::vector<ItemView> views(holders_.begin(), holders_.end());
    for (const ItemView holder : views) {
      if (holder) sources_.hint(*table_->ruled, holder);
    }

    DecideOptions options = sources_.options();
    const std::size_t rules = scope_->rule_count();
    std::vector<RuleTally> tallies(views.size() * rules);
    const auto tallies_of = [&](std::size_t item) { return std::span(tallies).subspan(item * rules, rules); };
    std::vector<Verdict> verdicts = sources.decide(*table_->ruled, views, [&](std::size_t item) {
      options.tallies = tallies_of(item);
      std::ranges::fill(options.tallies, RuleTally{});
      return options;
    });
    if (census_ != nullptr) block_possible_slips(tallies, verdicts);
    for (std::size_t item = 0; item < views.size(); ++item) {
      if (views[item]) {
        check_as_source(table_->source_rules, *table_, views[item], verdicts[item]);
        scope_->check_routes(*table_, views[item], verdicts[item]);
      }
      (*sink_)(views[item], verdicts[item], tallies_of(item));
    }
    job_->progress().advance(views.size());
    sources_.renew();
    holders_.clear();
    held_bytes_ = 0;
  }

  const AuditScope* scope_;
  const AuditedTable* table_;
  FreshSources sources_;
  Census* census_;
  const ConfirmedSink* sink_;
  const Job* job_;
  std::uint64_t room_bytes_;

  std::vector<Key> keys_;
  std::vector<Item> holders_;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t read_bytes_ = 0;
  std::uint64_t read_items_ = 0;
};

}  // namespace

RuleSet with_linked_rules(const AuditScope& scope, RuleSet rules) {
  const std::vector<Rule>& all = scope.data->rules().rules();
  const auto link = [&](const Rule& from, const Rule& to) {
    if (rules.has(from) && scope.enabled.has(to)) rules.add(to);
  };
  // Rules are in dependency order, so one pass each way reaches the ends of every chain.
  for (std::size_t later = 0; later < all.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (feeds_holder(all[earlier], all[later])) link(all[earlier], all[later]);
    }
  }
  for (std::size_t later = all.size(); later-- > 0;) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (feeds_holder(all[earlier], all[later]) || feeds_source(all[earlier], all[later]))
        link(all[later], all[earlier]);
    }
  }
  return rules;
}

bool scans_for_sources(const Dataset& data, const Rule& rule) {
  return rule.source != nullptr && join_route(data, rule, Side::source).kind == Route::Kind::scan;
}

void confirm(const AuditScope& scope, const AuditedTable& table, const Spool& keys, const RuleSet& enabled,
             Scanned scanned, const ConfirmedSink& sink, const Job& job) {
  Confirmation confirmation(scope, table, enabled, scanned, sink, job);
  keys.replay_in_turn(
      [&](std::span<const Spool::Entry> chunk, std::size_t /*worker*/) {
        for (const Spool::Entry& key : chunk) confirmation.add(key.item);
        return true;
      },
      job);
  confirmation.finish();
}

void confirm_as_read(const AuditScope& scope, const AuditedTable& table, Census& census,
                     const std::function<void(const std::function<void(ItemView)>&)>& read, const ConfirmedSink& sink,
                     const Job& job) {
  Confirmation confirmation(scope, table, scope.enabled, {.census = &census}, sink, job);
  read([&](ItemView item) { confirmation.add_read(item); });
  confirmation.finish();
}

void confirm_missing(const AuditScope& scope, const Rule& rule, const Spool& refs, Scanned scanned,
                     const std::function<void(const Verdict&)>& sink, const Job& job) {
  FreshSources fresh(scope, scope.read, scanned, job);
  const std::size_t room = std::max<std::size_t>(1, scope.memory_bytes / 8 / (held_item_overhead * held_bytes_factor));
  const std::size_t at_once = fresh.may_scan() ? room : std::min(room, usual_confirm_batch);
  std::vector<RuleRef> batch;
  const auto decide = [&] {
    LiveSources& sources = fresh.renew();
    for (const RuleRef& reference : batch) fresh.hint(rule, reference.ref);
    const auto options = [&](std::size_t /*reference*/) { return fresh.options(); };
    for (const Verdict& verdict : sources.decide_missing(scope.data->table_of(*rule.holder), batch, options))
      sink(verdict);
    job.progress().advance(batch.size());
    batch.clear();
  };
  refs.replay_in_turn(
      [&](std::span<const Spool::Entry> chunk, std::size_t /*worker*/) {
        for (const Spool::Entry& ref : chunk) {
          batch.push_back({&rule, Ref(ref.item)});
          if (batch.size() == at_once) decide();
        }
        return true;
      },
      job);
  decide();
}

}  // namespace prejoin
