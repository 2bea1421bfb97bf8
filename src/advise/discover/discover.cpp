#include "advise/discover/discover.h"

#include <fmt/format.h>

#include "advise/discover/copies.h"
#include "advise/discover/corpus.h"
#include "advise/discover/indexes.h"
#include "advise/discover/proposals.h"
#include "advise/discover/references.h"
#include "advise/discover/structure.h"
#include "base/error.h"
#include "base/parallel.h"
#include "rules/load.h"

namespace prejoin {
namespace {

using namespace discover;

// Evidence is counted on this many items of each entity: fewer where each may cost a read.
constexpr std::size_t probes_of_whole_table = 2000;
constexpr std::size_t probes_of_sample = 400;
constexpr std::size_t parents_to_fetch_for = 100;
constexpr std::uint64_t bytes_for_reading = 32 << 20;

class Discoverer {
 public:
  Discoverer(Catalog& catalog, const Job& job) : catalog_(&catalog), job_(&job) {}

  Discovery run(const DiscoverOptions& options) {
    // The other half is for indexes, and for what following references adds.
    std::uint64_t room = (options.memory_bytes - std::min(bytes_for_reading, options.memory_bytes / 2)) / 2;
    for (std::size_t at = 0; at < options.tables.size(); ++at) {
      const std::uint64_t for_others = room / 4 * (options.tables.size() - at - 1) / options.tables.size();
      room -= std::min(room, add_table(options.tables[at], options, room - for_others));
    }
    job_->progress().begin("Looking for copies", 0);
    each_in_parallel(entities_, [&](EntityData& entity) {
      add_levels(entity, found_.sampled ? probes_of_sample : probes_of_whole_table);
      std::vector<Explanation> own;
      for (Level& level : entity.levels) own.append_range(find_derived(level));
      own.append_range(find_list_aggregates(entity));
      return own;
    });
    if (found_.sampled) fetch_sources();
    references_ = find_references(entities_);
    each_in_parallel(references_, find_copies);
    add_aggregates();

    for (const EntityData& entity : entities_) found_.entities.push_back(entity.proposal);
    std::ranges::sort(found_.entities, {}, [](const ProposedEntity& each) { return std::tie(each.table, each.name); });
    keep_rules_that_load(propose_rules(std::move(candidates_), references_));
    propose_indexes(found_, entities_, catalog_->reader(), *job_);
    job_->progress().begin("", 0);
    return std::move(found_);
  }

 private:
  // Returns the bytes that it holds.
  std::uint64_t add_table(const std::string& alias, const DiscoverOptions& options, std::uint64_t room) {
    Reader& reader = catalog_->reader();
    TableData& table =
        tables_.emplace_back(load_table(reader, catalog_->table(alias, *job_), options.sample, room, *job_));
    found_.items_read += table.rows.size();
    found_.sampled = found_.sampled || !table.complete;

    const bool key_inferred = table.schema.key.empty();
    if (key_inferred) table.schema.key = infer_key(table, options.tables);
    if (table.rows.empty() || table.schema.key.empty()) {
      found_.notes.push_back(fmt::format("Table {} is left out: {}.", alias,
                                         table.rows.empty()
                                             ? "it has no items"
                                             : "no attribute, or pair of them, tells its items apart as a key must"));
      return table.bytes_held;
    }
    ProposedTable& proposal = found_.tables.emplace_back(alias);
    if (catalog_->deployed_name(alias) != alias) proposal.name = catalog_->deployed_name(alias);
    proposal.key = table.schema.key.names();
    proposal.key_inferred = key_inferred;
    add_entities(table, entities_, entity_names_);
    return table.bytes_held;
  }

  // Gathers the candidates in the order of `things`, so that results do not depend on timing.
  template <typename Things, typename Search>
  void each_in_parallel(Things& things, Search search) {
    std::vector<std::vector<Explanation>> found(things.size());
    run_in_parallel(things.size(), [&](std::size_t at, std::size_t /*worker*/) {
      job_->check_stop();
      found[at] = search(things[at]);
    });
    for (const std::vector<Explanation>& some : found) candidates_.append_range(some);
  }

  void fetch_sources() {
    const std::deque<Reference> guesses = guess_references(entities_);
    std::vector<Wanted> wanted;
    wanted.reserve(guesses.size());
    for (const Reference& guess : guesses) wanted.push_back({&guess, false, guess.holder->probes});
    found_.items_read += fetch(catalog_->reader(), wanted, *job_);
  }

  void add_aggregates() {
    std::vector<Wanted> families;
    for (const Reference& reference : references_) {
      if (!reference.holder->each.empty()) continue;
      std::vector<Subject> parents = reference.source->top().probes;
      if (!reference.holder->entity->table->complete) {
        const bool confirmed = std::ranges::contains(candidates_, &reference, &Explanation::reference);
        if (!confirmed && !is_evident(reference)) continue;
        parents.resize(std::min(parents.size(), parents_to_fetch_for));
      }
      families.push_back({&reference, true, std::move(parents)});
    }
    found_.items_read += fetch(catalog_->reader(), families, *job_);
    each_in_parallel(families, [](const Wanted& each) { return find_aggregates(*each.reference, each.subjects); });
  }

  // Copies that form no cycle can still stand in rules that do, and the loader has the last word on that.
  void keep_rules_that_load(std::vector<ProposedRule> rules) {
    const auto refusal = [&]() -> std::string {
      try {
        std::vector<AcceptedRule> repairing;
        repairing.reserve(found_.rules.size());
        for (const ProposedRule& rule : found_.rules) repairing.push_back({rule.name, true});
        static_cast<void>(parse_rules(rules_yaml(found_, repairing), "the proposal"));
        return "";
      } catch (const Error& error) {
        return error.cause();
      }
    };
    found_.rules = rules;
    if (rules.empty() || refusal().empty()) return;
    found_.rules.clear();
    for (ProposedRule& rule : rules) {
      found_.rules.push_back(std::move(rule));
      if (const std::string cause = refusal(); !cause.empty()) {
        found_.notes.push_back(fmt::format("Rule {} is left out: {}", found_.rules.back().name, cause));
        found_.rules.pop_back();
      }
    }
  }

  Catalog* catalog_;
  const Job* job_;
  Discovery found_;
  std::deque<TableData> tables_;
  std::deque<EntityData> entities_;
  std::set<std::string> entity_names_;
  std::deque<Reference> references_;
  std::vector<Explanation> candidates_;
};

}  // namespace

Discovery discover_rules(Catalog& catalog, const DiscoverOptions& options, const Job& job) {
  return Discoverer(catalog, job).run(options);
}

}  // namespace prejoin
