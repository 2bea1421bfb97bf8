#include "advise/discover/references.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>
#include <unordered_map>

#include "base/parallel.h"
#include "base/text.h"

namespace prejoin::discover {
namespace {

constexpr double least_resolved = 0.5;
constexpr std::size_t most_choices_for_a_part = 3;
constexpr std::size_t most_guesses_for_a_level = 24;

// The columns that tell an entity's items apart.
struct Identity {
  EntityData* entity;
  std::vector<const Column*> columns;
  bool by_key;
};

bool nearly_unique(const Column& column) { return 100 * column.distinct >= 98 * column.present; }

std::vector<Identity> identities_of(EntityData& entity) {
  std::vector<Identity> identities;
  Identity whole{&entity, {}, true};
  const Level& level = entity.top();
  for (const Column& column : level.columns) {
    if (!column.scalar() || column.derived || column.whole_key) continue;
    if (column.in_key) whole.columns.push_back(&column);
    const bool usable = column.in_key || (column.present >= few_cases && 2 * column.present > level.probes.size());
    if (usable && nearly_unique(column)) identities.push_back({&entity, {&column}, column.in_key});
  }
  if (whole.columns.size() > 1 && whole.columns.size() <= 4) identities.push_back(std::move(whole));
  return identities;
}

double affinity_of(const Column& from, const Column& to, const EntityData& source, bool whole_identity) {
  Words said = telling_words(from.words);
  const Words entity = words_of(source.proposal.name);
  const Words named = telling_words(to.words);
  const bool same_label = !from.label.empty() && equal_ignoring_case(from.label, to.label);
  // An order's id identifies its only invoice too, but does not name it.
  const bool own_id = named.empty() || share_in(named, entity) == 1 || !to.in_key;
  if (same_label && (own_id || !whole_identity)) return 1;
  said.append_range(words_of(from.label));
  const double fit = std::max(share_in(entity, said), share_in(named, said) * (own_id || !whole_identity ? 1 : 0.5));
  Words known = entity;
  known.append_range(named);
  return fit * (0.75 + 0.25 * share_in(said, known));
}

// Each way in which a column of the level could hold the values of `to`.
std::vector<JoinPart> parts_for(const Level& level, const Column& to, bool whole_identity) {
  std::vector<JoinPart> parts;
  for (const Column& from : level.columns) {
    const bool inherited = !level.each.empty() && from.from == Column::From::capture;
    if (!from.scalar() || from.derived || from.whole_key) continue;
    if (whole_identity && (inherited || &from == &to)) continue;
    parts.push_back({&from, &to});
    if (from.from != Column::From::capture && !from.label.empty()) parts.push_back({&from, &to, true});
  }
  return parts;
}

using Hashes = boost::unordered_flat_set<std::size_t>;

// Of every value that a probe could join on.
Hashes probed_values(const std::deque<EntityData>& entities) {
  Hashes hashes;
  const Column any;
  for (const EntityData& entity : entities) {
    for (const Level& level : entity.levels) {
      for (const JoinPart& part : parts_for(level, any, false)) {
        const Reference alone{&level, nullptr, {part}};
        for (const Subject& probe : level.probes) hashes.insert(alone.holder_hash(probe));
      }
    }
  }
  return hashes;
}

// An entity's rows by the hash of some of their columns: all of them, or those with these hashes.
class SourceIndex {
 public:
  SourceIndex(EntityData& entity, const std::vector<const Column*>& columns, const Hashes* only = nullptr) {
    Reference own{nullptr, &entity, {}};
    for (const Column* column : columns) own.parts.push_back({column, column});
    if (only == nullptr) rows_.reserve(entity.rows.size());
    for (const Row& row : fetched_ahead(entity.rows)) {
      const std::size_t hash = own.source_hash({row.item});
      if (hash == 0 || (only != nullptr && !only->contains(hash))) continue;
      if (!rows_.emplace(hash, &row).second) ++repeats_;
    }
  }

  [[nodiscard]] bool unique() const { return 100 * repeats_ <= rows_.size() + repeats_; }

  // Fills in the pairs, giving up early on a reference that plainly does not resolve.
  bool resolves(Reference& reference) const {
    for (const Subject& probe : reference.holder->probes) {
      const std::size_t hash = reference.holder_hash(probe);
      if (hash == 0) continue;
      if (++reference.references == 50 && reference.pairs.size() < 10) return false;
      if (const auto found = rows_.find(hash); found != rows_.end()) {
        reference.pairs.push_back({probe, {found->second->item}});
      }
    }
    const auto to_itself = std::ranges::count_if(reference.pairs, [](const auto& pair) {
      return pair.first.item.bytes().data() == pair.second.item.bytes().data();
    });
    return reference.resolved() >= least_resolved && 2 * static_cast<std::size_t>(to_itself) < reference.pairs.size();
  }

 private:
  boost::unordered_flat_map<std::size_t, const Row*> rows_;
  std::size_t repeats_ = 0;
};

// Every reference from the level to the identity whose parts each pass `plausible`.
template <typename Plausible>
std::vector<Reference> combinations(const Level& level, const Identity& identity, Plausible plausible) {
  const bool single = identity.columns.size() == 1;
  const auto affinity = [&](const JoinPart& part) {
    return affinity_of(*part.from, *part.to, *identity.entity, single);
  };
  std::vector<Reference> references{{.holder = &level, .source = identity.entity, .by_key = identity.by_key}};
  for (const Column* to : identity.columns) {
    std::vector<JoinPart> parts = parts_for(level, *to, single);
    std::erase_if(parts, [&](const JoinPart& part) { return !plausible(part, affinity(part)); });
    std::ranges::stable_sort(parts, std::greater(), affinity);
    if (!single) parts.resize(std::min(parts.size(), most_choices_for_a_part));
    std::vector<Reference> longer;
    for (const Reference& reference : references) {
      for (const JoinPart& part : parts) {
        if (std::ranges::contains(reference.parts, part.from, &JoinPart::from)) continue;
        longer.push_back(reference);
        longer.back().parts.push_back(part);
        longer.back().affinity += affinity(part) / static_cast<double>(identity.columns.size());
      }
    }
    references = std::move(longer);
  }
  return references;
}

// Most identities, such as a title, are pointed at by nothing, which an index of the probed values alone can show.
std::vector<Reference> references_to(const Identity& identity, const std::deque<EntityData>& entities,
                                     const Hashes& probed) {
  std::unordered_map<const Column*, SourceIndex> by_part;
  const auto part_index = [&](const Column* column) -> const SourceIndex& {
    return by_part.try_emplace(column, *identity.entity, std::vector{column}, &probed).first->second;
  };
  std::optional<SourceIndex> whole;
  const auto whole_index = [&]() -> const SourceIndex& {
    return whole ? *whole : whole.emplace(*identity.entity, identity.columns);
  };
  const bool single = identity.columns.size() == 1;
  std::vector<Reference> found;
  for (const EntityData& holder : entities) {
    for (const Level& level : holder.levels) {
      const auto holds_its_values = [&](const JoinPart& part, double /*affinity*/) {
        if (single || part.from == part.to) return true;
        Reference alone{&level, identity.entity, {part}};
        part_index(part.to).resolves(alone);
        return alone.resolved() >= least_resolved;
      };
      for (Reference& reference : combinations(level, identity, holds_its_values)) {
        if (!(single ? part_index(identity.columns.front()) : whole_index()).resolves(reference)) continue;
        if (reference.pairs.size() >= few_cases || reference.affinity > 0.7) found.push_back(std::move(reference));
      }
    }
  }
  if (!found.empty() && !whole_index().unique()) found.clear();
  return found;
}

// Digits, letters and the rest, with runs collapsed: a date, a UUID and a counter all differ.
std::string look_of_value(std::string_view text) {
  std::string look;
  for (const char c : text) {
    const bool word = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    if (!word || !look.ends_with('w')) look += word ? 'w' : c;
  }
  return look + (text.find_first_not_of("0123456789") == std::string_view::npos ? "9" : text.size() < 8 ? "s" : "l");
}

}  // namespace

std::deque<Reference> guess_references(std::deque<EntityData>& entities) {
  std::deque<Reference> guesses;
  for (const EntityData& holder : entities) {
    for (const Level& level : holder.levels) {
      std::vector<Reference> found;
      for (EntityData& source : entities) {
        const auto plausible = [&](const JoinPart& part, double affinity) {
          const auto example =
              std::ranges::find_if(level.probes, [&](const Subject& s) { return !part.wanted(s).empty(); });
          if (example == level.probes.end() || part.from->distinct < 2) return affinity > 0.7;
          const bool id =
              part.strips_label || part.from->in_key || has_any(part.from->words, {"id", "by", "key", "ref"});
          const std::string look = look_of_value(part.wanted(*example));
          const bool alike = look == look_of_value(part.to->read(source.top().probes.front()).text);
          return affinity > 0.7 || (id && (alike || look.size() == 2)) ||
                 (alike && !look.ends_with('9') && !look.contains(' '));
        };
        for (const Identity& identity : identities_of(source)) {
          if (!source.table->complete && identity.by_key) found.append_range(combinations(level, identity, plausible));
        }
      }
      std::ranges::stable_sort(found, std::greater(), &Reference::affinity);
      guesses.append_range(std::span(found).first(std::min(found.size(), most_guesses_for_a_level)));
    }
  }
  return guesses;
}

std::deque<Reference> find_references(std::deque<EntityData>& entities) {
  std::vector<Identity> identities;
  for (EntityData& entity : entities) identities.append_range(identities_of(entity));
  const Hashes probed = probed_values(entities);
  std::vector<std::vector<Reference>> found(identities.size());
  run_in_parallel(identities.size(), [&](std::size_t at, std::size_t /*worker*/) {
    found[at] = references_to(identities[at], entities, probed);
  });
  std::deque<Reference> references;
  for (std::vector<Reference>& some : found) std::ranges::move(some, std::back_inserter(references));
  return references;
}

bool is_evident(const Reference& reference) {
  if (reference.resolved() < 0.8) return false;
  if (reference.affinity > 0.7) return true;
  // Counters fall within each other's range by chance; long ids do not.
  const JoinPart& part = reference.parts.front();
  const std::string_view example = part.wanted(reference.pairs.front().first);
  return reference.by_key && reference.parts.size() == 1 && part.from->distinct >= few_cases && example.size() >= 8 &&
         example.find_first_not_of("0123456789-:.TZ") != std::string_view::npos;
}

}  // namespace prejoin::discover
