#include "advise/discover/proposals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "advise/discover/references.h"

namespace prejoin::discover {
namespace {

std::vector<const Column*> columns_read(const Explanation& candidate) {
  std::vector<const Column*> columns = candidate.inputs;
  if (candidate.reference == nullptr) return columns;
  for (const JoinPart& part : candidate.reference->parts) columns.insert(columns.end(), {part.from, part.to});
  return columns;
}

// A copy of a copy agrees nearly as well as a copy of the truth, and a join on a copied name resolves nearly as well
// as one on the id: `copies` are the columns that look like copies themselves.
double merit_of(const Explanation& candidate, const std::set<const Column*>& copies) {
  const double merit = candidate.rate() + candidate.preference;
  const Reference* reference = candidate.reference;
  if (reference == nullptr) return merit;
  const auto is_copy = [&](const Column* column) { return copies.contains(column); };
  return merit - 0.5 * (1 - reference->resolved()) + (reference->by_key ? 0.08 : 0) + 0.03 * reference->affinity -
         0.005 * static_cast<double>(reference->parts.size()) -
         (std::ranges::any_of(columns_read(candidate), is_copy) ? 0.02 : 0);
}

// A line's price may single out a product too, but its sku is the reference if that finds more of them.
void drop_inverted(std::vector<Explanation>& candidates) {
  std::map<std::pair<const Column*, const EntityData*>, double> best_resolved;
  for (const Explanation& each : candidates) {
    if (each.reference == nullptr || each.reversed || each.reference->parts.size() > 1) continue;
    double& best = best_resolved[{each.reference->parts.front().from, each.reference->source}];
    best = std::max(best, each.reference->resolved());
  }
  std::erase_if(candidates, [&](const Explanation& each) {
    if (each.reference == nullptr || each.reversed || each.reference->by_key) return false;
    return best_resolved[{each.target, each.reference->source}] > each.reference->resolved();
  });
}

class Choice {
 public:
  bool take(const Explanation& candidate) {
    const Path written = candidate.holder->each / candidate.target->path;
    std::vector<Path>& taken = written_[candidate.holder->entity];
    if (std::ranges::any_of(taken, [&](const Path& path) { return path.overlaps(written); })) return false;
    std::vector<const Column*> read = columns_read(candidate);
    if (std::ranges::any_of(read, [&](const Column* column) { return depends(column, candidate.target); }))
      return false;
    taken.push_back(written);
    reads_[candidate.target] = std::move(read);
    return true;
  }

 private:
  bool depends(const Column* column, const Column* on) const {
    const auto reads = reads_.find(column);
    return column == on || (reads != reads_.end() &&
                            std::ranges::any_of(reads->second, [&](const Column* next) { return depends(next, on); }));
  }

  std::map<const EntityData*, std::vector<Path>> written_;
  std::map<const Column*, std::vector<const Column*>> reads_;
};

std::vector<Explanation> choose(std::vector<Explanation> candidates, const std::set<const Column*>& copies) {
  std::ranges::stable_sort(candidates, std::greater(), [&](const Explanation& each) { return merit_of(each, copies); });
  Choice choice;
  std::vector<Explanation> chosen;
  for (Explanation& candidate : candidates) {
    if (choice.take(candidate)) chosen.push_back(std::move(candidate));
  }
  return chosen;
}

ProposedRule rule_for(const Level& holder, const Reference* reference, bool reversed) {
  ProposedRule rule{.holder = holder.entity->proposal.name, .each = holder.each.empty() ? "" : holder.each.text()};
  rule.sampled = holder.sampled || (reference != nullptr && reference->holder->sampled);
  if (reference == nullptr) return rule;
  rule.source = (reversed ? reference->holder->entity : reference->source)->proposal.name;
  for (const JoinPart& part : reference->parts) {
    std::string to = part.strips_label ? fmt::format("{}${{{}}}", part.from->label, part.to->text) : part.to->text;
    rule.joins.push_back(reversed ? std::pair(to, part.from->text) : std::pair(part.from->text, to));
  }
  rule.references = reference->references;
  rule.resolved = reference->pairs.size();
  return rule;
}

// "post-author" where the post has authorId, and otherwise after the source, or the value.
std::string rule_name(const ProposedRule& rule, const Reference* reference, bool reversed) {
  Words words = words_of(rule.holder);
  words.append_range(words_of(rule.each));
  Words about = words_of(rule.source);
  if (reference == nullptr || reversed) {
    const Words value = words_of(rule.copies.front().path);
    if (reference == nullptr) about = names_a_key(value) ? Words{"keys"} : value;
    if (reversed) about.emplace_back("summary");
  } else if (const Column& from = *reference->parts.back().from; from.from == Column::From::path) {
    if (const Words said = telling_words(from.words); !said.empty() && reference->parts.size() == 1) about = said;
  }
  words.append_range(about);
  if (!rule.snapshot.empty()) words.emplace_back("snapshot");
  return fmt::format("{}", fmt::join(words, "-"));
}

// Copies share a rule unless one reads another.
bool belong_together(const Explanation& a, const Explanation& b) {
  return std::tie(a.holder, a.reference, a.reversed, a.where, a.source_where, a.snapshot) ==
             std::tie(b.holder, b.reference, b.reversed, b.where, b.source_where, b.snapshot) &&
         (a.reference != nullptr || (a.target->index_key && b.target->index_key)) &&
         !std::ranges::contains(a.inputs, b.target) && !std::ranges::contains(b.inputs, a.target);
}

std::vector<const Reference*> bare_references(const std::deque<Reference>& references,
                                              const std::vector<Explanation>& chosen) {
  std::set<const Column*> used;
  for (const Explanation& candidate : chosen) {
    used.insert(candidate.target);
    if (candidate.reference != nullptr && !candidate.reversed) used.insert(candidate.reference->parts.back().from);
  }
  std::vector<const Reference*> evident;
  for (const Reference& reference : references) {
    // An item's own id also names the things that belong to it, and it need not have any.
    const Column& from = *reference.parts.back().from;
    const bool own_id = from.in_key && reference.parts.size() == 1 && from.distinct == from.present &&
                        share_in(words_of(reference.source->proposal.name), from.words) < 1;
    const bool own_name = !from.in_key && !reference.by_key && from.distinct == from.present;
    if (!own_id && !own_name && is_evident(reference)) evident.push_back(&reference);
  }
  std::ranges::stable_sort(evident, std::greater(),
                           [](const Reference* each) { return each->affinity + each->resolved(); });
  std::vector<const Reference*> bare;
  for (const Reference* reference : evident) {
    if (used.insert(reference->parts.back().from).second) bare.push_back(reference);
  }
  return bare;
}

}  // namespace

std::vector<ProposedRule> propose_rules(std::vector<Explanation> candidates, const std::deque<Reference>& references) {
  drop_inverted(candidates);
  std::set<const Column*> copies;
  for (const Explanation& candidate : choose(candidates, {})) copies.insert(candidate.target);
  std::vector<Explanation> chosen = choose(std::move(candidates), copies);
  std::ranges::stable_sort(chosen, {}, [](const Explanation& each) {
    return std::tie(each.holder->entity->proposal.name, each.target->text);
  });

  std::vector<std::vector<const Explanation*>> groups;
  for (const Explanation& candidate : chosen) {
    const auto group = std::ranges::find_if(groups, [&](const auto& members) {
      return std::ranges::all_of(members,
                                 [&](const Explanation* member) { return belong_together(*member, candidate); });
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(&candidate);
  }

  std::vector<ProposedRule> rules;
  std::set<std::string> names;
  for (const auto& members : groups) {
    const Explanation& first = *members.front();
    ProposedRule& rule = rules.emplace_back(rule_for(*first.holder, first.reference, first.reversed));
    rule.where = first.where;
    rule.source_where = first.source_where;
    rule.snapshot = first.snapshot;
    rule.sampled = rule.sampled || first.sampled;
    for (const Explanation* each : members)
      rule.copies.push_back({each->target->text, each->value, each->agree, each->compared});
    rule.name = unused_name(rule_name(rule, first.reference, first.reversed), names);
  }
  for (const Reference* reference : bare_references(references, chosen)) {
    ProposedRule& rule = rules.emplace_back(rule_for(*reference->holder, reference, false));
    rule.name = unused_name(rule_name(rule, reference, false) + "-exists", names);
  }
  return rules;
}

}  // namespace prejoin::discover
