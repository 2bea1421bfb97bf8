#include "audit/pairing.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/parallel.h"
#include "value/packer.h"

namespace prejoin {
namespace {

// Unused tallies between those of two workers, so that they share no cache line.
constexpr std::size_t tally_gap = 6;

// An item that fits one entity is spooled with a note: that entity, which saves matching it again, and the lookups that
// deciding it will make.
struct NotedLookup {
  std::uint64_t hash;
  std::uint8_t stage;
} __attribute__((packed));
constexpr std::size_t most_noted_bytes = 64 * sizeof(NotedLookup);

const Entity* entity_noted(const AuditedTable& table, std::string_view note) {
  return note.empty() ? nullptr : &table.ruled->rules->entities()[static_cast<std::uint8_t>(note.front())];
}

// The rest is for the reader's buffers, the suspects in hand and whatever the sink keeps.
std::uint64_t bytes_for_indexes(const AuditScope& scope) { return scope.memory_bytes / 5 * 2; }

std::uint64_t bytes_for_holders(const AuditScope& scope) {
  const auto places = [](const AuditedTable& table) { return !table.placing_rules.empty(); };
  return std::ranges::any_of(scope.tables, places) ? bytes_for_indexes(scope) / 4 : 0;
}

}  // namespace

class alignas(64) Pairing::Worker : public SourceLookup {
 public:
  Worker(const Pairing& pairing, std::size_t worker)
      : number(worker),
        options{.now = pairing.now_, .enabled = pairing.scope().enabled, .sourceless = pairing.sourceless_},
        census(pairing.scope().data->rules()),
        items_read(pairing.scope().tables.size()),
        sources(pairing.scope().rule_count()),
        unpaired(pairing.scope().rule_count()),
        gaps(pairing.scope().rule_count()),
        indexes_(&pairing.indexes_),
        holders_(&pairing.holders_),
        all_gaps_(pairing.gaps_) {
    for (const AuditedTable& table : pairing.scope().tables) deciders.emplace_back(*table.ruled);
  }

  std::optional<std::string_view> find(const Rule& rule, ValueView ref) override {
    std::string_view found = (*indexes_)[rule.stage].find(rule, ref, buffer_);
    if (!all_gaps_[rule.index].empty()) found = with_partial_refs(rule, ref, found);
    if (found.empty() && !unpaired[rule.index]) unpaired[rule.index] = Ref(ref);
    return found;
  }

  std::optional<Occupant> occupant(const Rule& rule, ItemView key) override {
    return holders_->occupant(rule, key, buffer_);
  }
  std::optional<Key> first_holder(const Rule& rule, ValueView wanted) override {
    return holders_->first_holder(rule, wanted, buffer_);
  }

  std::size_t number;
  DecideOptions options;
  Census census;
  Member member;
  std::string ref;
  Contribution given;
  std::vector<Decider> deciders;          // by table
  std::vector<std::uint64_t> items_read;  // by table
  std::vector<Seen> sources;              // by rule
  std::vector<Ref> unpaired;              // by rule
  std::vector<RefGaps> gaps;              // by rule
  std::string note;

 private:
  std::string_view with_partial_refs(const Rule& rule, ValueView ref, std::string_view found) {
    merged_ = found;
    for (const Ref& partial : all_gaps_[rule.index].covering(ref)) {
      merge_summary(rule, merged_, (*indexes_)[rule.stage].find(rule, partial, buffer_));
    }
    return merged_;
  }

  const std::deque<ReferenceIndex>* indexes_;
  const HolderIndex* holders_;
  std::span<const RefGaps> all_gaps_;
  Summary merged_;
  std::string buffer_;
};

Pairing::Pairing(const AuditScope& scope, const Job& job)
    : scope_(&scope),
      job_(&job),
      now_(job.clock().now()),
      gaps_(scope.rule_count()),
      holders_(*scope.data, indexes_, bytes_for_holders(scope)),
      workers_(worker_count()) {
  std::size_t stages = 1;
  for (const AuditedTable& table : scope.tables) {
    spools_.emplace_back(scope.spool_bytes() / scope.tables.size());
    for (const Rule* rule : table.placing_rules) stages = std::max(stages, rule->stage + 1);
    for (const Rule* rule : table.source_rules) stages = std::max(stages, rule->stage + 1);
  }
  const std::uint64_t index_bytes = bytes_for_indexes(scope) - bytes_for_holders(scope);
  while (indexes_.size() < stages) indexes_.emplace_back(scope.data->rules(), merge_summary, index_bytes / stages);
}

Pairing::~Pairing() = default;

// Made by the thread that uses it: made side by side, workers' counters would share cache lines.
Pairing::Worker& Pairing::start(std::size_t worker) {
  if (!workers_[worker]) [[unlikely]]
    workers_[worker] = std::make_unique<Worker>(*this, worker);
  return *workers_[worker];
}

auto Pairing::started() const {
  return workers_ | std::views::filter([](const auto& worker) { return worker != nullptr; });
}

void Pairing::take(const AuditedTable& table, const Page& page, std::string* members) {
  start(page.worker).items_read[table.index] += page.items.size();
  for (const ItemView item : page.items) {
    if (take_item(table, item, page.worker) && members != nullptr) packing::append(*members, item.bytes());
  }
}

void Pairing::take(const SavedPage& page, std::size_t worker) {
  const AuditedTable& table = scope_->tables.at(page.table);
  start(worker).items_read[table.index] += page.items_read;
  for (const ItemView item : Children<ItemView>(page.members)) take_item(table, item, worker);
}

bool Pairing::take_item(const AuditedTable& table, ItemView item, std::size_t worker) {
  Worker& own = start(worker);
  bool concerned = false;
  bool revisited = false;
  bool faulty = false;
  own.note.clear();
  own.member.load(item);
  for (const Entity* entity : table.entities) {
    const Fit fit = own.member.test(*entity);
    if (fit == Fit::no) {
      for (const Rule* rule : table.placing_rules) {
        if (rule->holder == entity) holders_.add_outsider(*rule, item, worker);
      }
      if (entity->where.always() || !own.member.fits_patterns(*entity)) continue;
      concerned = true;
      own.census.observe_outsider(*entity, item);
      continue;
    }
    concerned = true;
    faulty = faulty || fit == Fit::unknown;
    if (std::ranges::contains(table.revisited, entity)) {
      own.note.assign(std::exchange(revisited, true) || entity->index > UINT8_MAX ? 0 : 1,
                      static_cast<char>(entity->index));
      take_holder(table, *entity, own);
    }
    own.census.observe_member(*entity, item);
    for (const Rule* rule : table.source_rules) {
      if (rule->source == entity && rule->stage == 0 && !fold(table, *rule, own)) faulty = true;
    }
  }
  if (revisited || faulty) spools_[table.index].add(item, worker, faulty ? std::string_view() : own.note);
  return concerned;
}

// The holder is the item that the worker's `member` last tested.
void Pairing::take_holder(const AuditedTable& table, const Entity& entity, Worker& worker) {
  for (const Rule* rule : table.holder_rules) {
    if (rule->holder != &entity) continue;
    const auto look_up = [&](const Scope& holder) {
      ValueView ref;
      try {
        ref = borrow_ref(*rule, Side::holder, holder, worker.ref);
      } catch (const Error&) {
        return ValueView();  // the decision reports it
      }
      if (ref && !worker.note.empty() && worker.note.size() < most_noted_bytes) {
        packing::Packer::into(worker.note, worker.note.size(), sizeof(NotedLookup), [&](packing::Packer& packer) {
          packer.plain(NotedLookup{ReferenceIndex::hash_of(*rule, ref), static_cast<std::uint8_t>(rule->stage)});
        });
      }
      return ref;
    };
    if (rule->create || rule->move) {
      holders_.add_member(*rule, worker.member, look_up(worker.member.scope()), worker.number);
    } else if (rule->source != nullptr) {
      worker.member.for_each_element(*rule, [&](const Path& /*element*/, const Scope& holder) { look_up(holder); });
    }
  }
}

// The source is the item that the worker's `member` last tested. False if something fails on it.
bool Pairing::fold(const AuditedTable& table, const Rule& rule, Worker& worker) {
  Contribution& given = worker.given;
  given.read(rule, worker.member);
  for (const ValueView ref : given.refs()) {
    indexes_[rule.stage].fold(rule, ref, given.summary(table.schema().key, ref), worker.number);
    if (!given.certain() && is_partial(ref)) worker.gaps[rule.index].add(ref);
  }
  Seen& seen = worker.sources[rule.index];
  if (given.certain() && !given.refs().empty()) {
    if (seen.count++ == 0) seen.example = Ref(given.refs().front());
  } else if (given.certain() && !seen.passed_over) {
    seen.passed_over = Item(worker.member.scope().subject);
  }
  if (given.fault()) seen.faulty = true;
  return !given.fault();
}

void Pairing::fold_chains() {
  const Census seen = census();
  for (const Rule& rule : scope_->data->rules().rules())
    sourceless_.set(rule, rule.source != nullptr && seen.members(*rule.source) == 0);
  for (const auto& worker : started()) worker->options.sourceless = sourceless_;
  holders_.seal(*job_);
  for (std::size_t stage = 0; stage < indexes_.size(); ++stage) {
    for (const AuditedTable& table : scope_->tables) {
      if (stage > 0) fold_stage(table, stage);
    }
    indexes_[stage].seal(*job_);
    for (const auto& worker : started()) {
      for (std::size_t rule = 0; rule < gaps_.size(); ++rule) gaps_[rule].merge(worker->gaps[rule]);
    }
    for (const AuditedTable& table : scope_->tables) find_contested_keys(table, stage);
  }
}

// Two items that would be created under one key, or moved to it, must both stay as they are.
void Pairing::find_contested_keys(const AuditedTable& table, std::size_t stage) {
  const DecideOptions options{.now = now_, .below_stage = stage + 1, .enabled = scope_->enabled};
  for (const Rule* rule : table.placing_rules) {
    if (rule->stage != stage || !holders_.may_contest(*rule)) continue;
    if (rule->create) {
      for_each_missing({&rule, 1}, stage + 1, [&](const Verdict& verdict, std::size_t /*worker*/) {
        if (verdict.created()) holders_.claim(*rule, verdict.key);
      });
    }
    const auto claim_moves = [&](std::span<const Spool::Entry> entries, std::size_t worker) {
      Worker& own = start(worker);
      for (const auto& [item, note] : entries) {
        const Key moved = table.schema().key.key_of(own.deciders[table.index].decide(item, own, options).repaired);
        if (moved && moved != table.key_of(item)) holders_.claim(*rule, moved);
      }
      return true;
    };
    if (rule->move) members(table).replay(claim_moves, *job_);
    holders_.close_claims();
  }
}

void Pairing::fold_stage(const AuditedTable& table, std::size_t stage) {
  std::vector<const Rule*> rules = table.source_rules;
  std::erase_if(rules, [&](const Rule* rule) { return rule->stage != stage; });
  if (rules.empty()) return;
  // A move keeps an item in its entity, so one whose key does not fit need not be repaired to know that it is no
  // source.
  const bool keys_tell = std::ranges::all_of(
      rules, [&](const Rule* rule) { return has_key_patterns_only(*rule->source, table.schema().key); });
  const DecideOptions options{
      .now = now_, .below_stage = stage, .enabled = scope_->feeding(rules), .sourceless = sourceless_};

  const auto could_be_source = [&](const Spool::Entry& entry, Member& member) {
    const Entity* sole = entity_noted(table, entry.note);
    return !keys_tell || std::ranges::any_of(rules, [&](const Rule* rule) {
      return sole != nullptr && rule->source->where.always() ? rule->source == sole
                                                             : member.fits_patterns(*rule->source, entry.item);
    });
  };
  job_->progress().begin("Following chains in " + table.schema().alias, members(table).size());
  members(table).replay(
      [&](std::span<const Spool::Entry> entries, std::size_t worker) {
        Worker& own = start(worker);
        std::vector<Spool::Entry> sources;
        for (const Spool::Entry& entry : entries) {
          if (could_be_source(entry, own.member)) sources.push_back(entry);
        }
        for_each_prepared(sources, [&](const Spool::Entry& entry) {
          const Verdict verdict = own.deciders[table.index].decide(entry.item, own, options);
          fold_repaired(table, rules, verdict.after(entry.item), own);
        });
        job_->progress().advance(entries.size());
        return true;
      },
      *job_);
  fold_created(table, rules);
}

void Pairing::fold_created(const AuditedTable& table, std::span<const Rule* const> rules) {
  std::vector<const Rule*> creators = table.placing_rules;
  std::erase_if(creators, [&](const Rule* creator) {
    return !creator->create ||
           std::ranges::none_of(rules, [&](const Rule* rule) { return feeds_source(*creator, *rule); });
  });
  for_each_missing(creators, rules.front()->stage, [&](const Verdict& verdict, std::size_t worker) {
    if (verdict.created()) fold_repaired(table, rules, verdict.repaired, start(worker));
  });
}

void Pairing::fold_repaired(const AuditedTable& table, std::span<const Rule* const> rules, ItemView item,
                            Worker& worker) {
  worker.member.load(item);
  for (const Rule* rule : rules) {
    if (worker.member.test(*rule->source) != Fit::no) fold(table, *rule, worker);
  }
}

std::uint64_t Pairing::items_read(const AuditedTable& table) const {
  std::uint64_t items = 0;
  for (const auto& worker : started()) items += worker->items_read[table.index];
  return items;
}

Census Pairing::census() const {
  Census all(scope_->data->rules());
  for (const auto& worker : started()) all.merge(worker->census);
  return all;
}

Pairing::Seen Pairing::sources(const Rule& rule) const {
  Seen all;
  for (const auto& worker : started()) {
    const Seen& seen = worker->sources[rule.index];
    all.count += seen.count;
    all.faulty = all.faulty || seen.faulty;
    if (!all.example) all.example = seen.example;
    if (!all.passed_over) all.passed_over = seen.passed_over;
  }
  return all;
}

Ref Pairing::unpaired_example(const Rule& rule) const {
  for (const auto& worker : started()) {
    if (worker->unpaired[rule.index]) return worker->unpaired[rule.index];
  }
  return {};
}

void Pairing::prepare(std::span<const Spool::Entry> entries) const {
  for (const auto step : {&ReferenceIndex::approach, &ReferenceIndex::draw_near}) {
    for (const auto& [item, note] : entries) {
      for (std::size_t at = 1; at < note.size(); at += sizeof(NotedLookup)) {
        NotedLookup lookup{};
        std::memcpy(&lookup, &note[at], sizeof lookup);
        (indexes_[lookup.stage].*step)(lookup.hash);
      }
    }
  }
}

Verdict Pairing::decide(const AuditedTable& table, const Spool::Entry& entry, std::size_t worker,
                        std::span<RuleTally> tallies) {
  Worker& own = start(worker);
  own.options.tallies = tallies;
  own.options.sole_entity = entity_noted(table, entry.note);
  return own.deciders[table.index].decide(entry.item, own, own.options);
}

Verdict Pairing::decide_missing(const Rule& rule, ValueView ref, std::size_t below_stage, std::size_t worker) {
  Worker& own = start(worker);
  if (holders_.has_holder(rule, ref, own.ref) || is_partial(ref)) return {};
  const auto table = std::ranges::find(scope_->tables, &scope_->data->table_of(*rule.holder), &AuditedTable::ruled);
  return own.deciders[table->index].decide_missing(rule, ref, own,
                                                   {.now = now_, .below_stage = below_stage, .enabled = scope_->read});
}

void Pairing::for_each_missing(std::span<const Rule* const> rules, std::size_t below_stage,
                               const std::function<void(Verdict&&, std::size_t)>& visit) {
  const auto decide_one = [&](const Rule& rule, ValueView ref, std::size_t worker) {
    if (Verdict verdict = decide_missing(rule, ref, below_stage, worker); !verdict.findings.empty())
      visit(std::move(verdict), worker);
  };
  RuleSet wanted;
  for (const Rule* rule : rules) wanted.add(*rule);
  for (std::size_t stage = 0; stage < indexes_.size(); ++stage) {
    if (std::ranges::contains(rules, stage, &Rule::stage)) indexes_[stage].for_each_unmarked(wanted, decide_one, *job_);
  }
}

std::string_view Pairing::summary(const Rule& rule, ValueView ref, std::size_t worker) {
  return *start(worker).find(rule, ref);
}

void add_tally(RuleTally& sum, const RuleTally& more) {
  sum.holders += more.holders;
  sum.references += more.references;
  sum.paired += more.paired;
}

WorkerTallies::WorkerTallies(const Rules& rules)
    : rules_(rules.rules().size()), stride_(rules_ + tally_gap), tallies_(stride_ * worker_count()) {}

std::span<RuleTally> WorkerTallies::of(std::size_t worker) {
  return std::span(tallies_).subspan(worker * stride_, rules_);
}

std::vector<RuleTally> WorkerTallies::total() const {
  std::vector<RuleTally> sums(rules_);
  for (std::size_t start = 0; start < tallies_.size(); start += stride_) {
    for (std::size_t rule = 0; rule < rules_; ++rule) add_tally(sums[rule], tallies_[start + rule]);
  }
  return sums;
}

}  // namespace prejoin
