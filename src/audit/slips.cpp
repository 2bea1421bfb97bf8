#include "audit/slips.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "base/text.h"
#include "expr/print.h"
#include "value/json.h"

namespace prejoin {
namespace {

// The scan kept only the attributes that the rules name, so a hint takes a second look at the first few items.
constexpr std::uint64_t billed_hint_items = 2'000;
constexpr std::uint64_t free_hint_items = 100'000;
constexpr std::size_t most_hint_candidates = 2'000;
constexpr std::size_t longest_hint_bytes = 200;

void look_again(const Dataset& data, const TableSchema& table, const std::function<void(ItemView)>& visit,
                const Job& job) {
  const bool billed = data.reader().target().kind == Target::Kind::dynamodb;
  const std::uint64_t wanted = billed ? billed_hint_items : free_hint_items;
  std::mutex mutex;
  std::uint64_t seen = 0;
  const auto take_page = [&](const Page& page) {
    const std::scoped_lock lock(mutex);
    std::ranges::for_each(page.items, visit);
    return (seen += page.items.size()) < wanted;
  };
  try {
    data.reader().scan(table, {.wanted_items = wanted}, take_page, job);
  } catch (const Error&) {
    // The slip is still the thing to report, with whatever hint there is.
    job.check_stop();
  }
}

class Candidates {
 public:
  void add(std::string text) {
    if (texts_.size() < most_hint_candidates && text.size() <= longest_hint_bytes) texts_.insert(std::move(text));
  }

  // The paths in `value` that go no deeper than `like`, with wildcards where that has them.
  void add_paths(ValueView value, const Path& like, const Path& so_far = {}) {
    if (!so_far.empty()) add(so_far.text());
    const std::size_t depth = so_far.steps.size();
    if (depth == like.steps.size()) return;
    const bool any_name = like.steps[depth].kind == Step::Kind::any_name;
    for (const Field field : value.fields()) {
      add_paths(field.value, like, so_far / (any_name ? Path{{like.steps[depth]}} : Path::attribute(field.name)));
    }
    if (!value.is(Type::list)) return;
    const Step step = like.steps[depth].kind == Step::Kind::index ? Step{.kind = Step::Kind::index}
                                                                  : Step{.kind = Step::Kind::any_index};
    for (const ValueView element : value.elements()) add_paths(element, like, so_far / Path{{step}});
  }

  [[nodiscard]] std::string nearest(std::string_view text) const {
    return nearest_name(text, std::vector<std::string>(texts_.begin(), texts_.end()));
  }

 private:
  std::set<std::string> texts_;
};

// What a second look shows of one pattern of an entity.
struct PatternEvidence {
  Candidates names;
  Candidates values;
  bool fitted = false;

  void observe(const Match& match, ItemView item) {
    names.add_paths(item, match.path);
    std::string text;
    if (!append_text_form(text, value_at(item, match.path))) return;
    std::vector<std::string_view> captured(match.pattern.captures().size());
    fitted = fitted || match.pattern.match(text, captured.data());
    // Those that start alike are worth the room, even in a table that begins with other entities.
    if (++seen_ < most_hint_candidates / 2 ||
        equal_ignoring_case(text.substr(0, 2), match.pattern.text().substr(0, 2))) {
      values.add(std::move(text));
    }
  }

  [[nodiscard]] std::string complaint(const Match& match) const {
    const std::string path = match.path.text();
    if (const std::string value = values.nearest(match.pattern.text()); !value.empty()) {
      return fmt::format(" Its {} is to fit {}, and the nearest value seen is {}.", path, match.pattern.text(), value);
    }
    const std::string name = names.nearest(path);
    return name.empty() ? "" : fmt::format(" No item seen has {}; the nearest name is {}.", path, name);
  }

 private:
  std::size_t seen_ = 0;
};

Error unmatched_entity(const Pairing& pairing, const AuditedTable& table, const Entity& entity, const Job& job) {
  std::vector<PatternEvidence> evidence(entity.match.size());
  Member member;
  Item nearly;
  look_again(
      *pairing.scope().data, table.schema(),
      [&](ItemView item) {
        for (std::size_t i = 0; i < evidence.size(); ++i) evidence[i].observe(entity.match[i], item);
        if (!nearly && member.fits_patterns(entity, item)) nearly = Item(item);
      },
      job);

  std::string detail;
  for (std::size_t i = 0; i < evidence.size(); ++i) {
    if (!evidence[i].fitted) detail += evidence[i].complaint(entity.match[i]);
  }
  if (nearly) {
    detail =
        fmt::format(" Its `where`, {}, holds of none, such as {:.300}.", expr_text(entity.where), plain_json(nearly));
  } else if (detail.empty() && evidence.size() > 1) {
    detail = " Each of its patterns fits some item, but no item fits them all.";
  }
  return bad_input(
             fmt::format("Entity {} matches none of the {} in table {}.{}", entity.name,
                         count_of(pairing.items_read(table), "item"), table.schema().alias, detail),
             "Correct its `match` or `where`. If there really are no such items yet, leave its rules out with --rule.")
      .at(entity.place);
}

Error unseen_path(const Dataset& data, const Census::Unseen& unseen, std::uint64_t members, const Job& job) {
  Candidates names;
  for (const std::string& capture : unseen.entity->captures) names.add(capture);
  Member member;
  look_again(
      data, *data.table_of(*unseen.entity).schema,
      [&](ItemView item) {
        if (member.fits_patterns(*unseen.entity, item)) names.add_paths(item, unseen.path);
      },
      job);
  const std::string nearest = names.nearest(unseen.path.text());
  const std::string reader = unseen.rule != nullptr ? "Rule " + unseen.rule->name : "Entity " + unseen.entity->name;
  return bad_input(
             fmt::format("{} reads {}, which no {} has ({} read).{}", reader, unseen.path.text(), unseen.entity->name,
                         with_commas(members), nearest.empty() ? "" : fmt::format(" The nearest name is {}.", nearest)),
             "Correct the name or, if it may really be on no item, list it under `optional`.")
      .at(unseen.rule != nullptr ? unseen.rule->place : unseen.entity->place);
}

void refuse_unseen_names(const Pairing& pairing, const Census& census, const Job& job) {
  const AuditScope& scope = pairing.scope();
  for (const AuditedTable& table : scope.tables) {
    for (const Entity* entity : table.entities) {
      if (census.members(*entity) == 0 && pairing.items_read(table) > 0) {
        throw unmatched_entity(pairing, table, *entity, job);
      }
    }
  }
  for (const Census::Unseen& unseen : census.unseen()) {
    const std::uint64_t members = census.members(*unseen.entity);
    if (members > 0 && (unseen.rule == nullptr || scope.enabled[unseen.rule->index] != 0)) {
      throw unseen_path(*scope.data, unseen, members, job);
    }
  }
}

// Decides holders only until each rule has paired one, which as a rule is within the first few.
void refuse_unpaired_rules(Pairing& pairing, const AuditedTable& table, const Job& job) {
  std::vector<const Rule*> joins = table.holder_rules;
  std::erase_if(joins, [&](const Rule* rule) { return pairing.sources(*rule).count == 0; });
  if (joins.empty()) return;

  WorkerTallies tallies(pairing.scope().data->rules());
  pairing.members(table).replay(
      [&](Children<ItemView> items, std::size_t worker) {
        const std::span<RuleTally> own = tallies.of(worker);
        for (const ItemView item : items) {
          static_cast<void>(pairing.decide(table, item, worker, own));
          if (std::ranges::all_of(joins, [&](const Rule* rule) { return own[rule->index].paired > 0; })) return false;
        }
        return true;
      },
      job);

  const std::vector<RuleTally> total = tallies.total();
  for (const Rule* rule : joins) {
    const RuleTally& tally = total[rule->index];
    if (tally.references == 0 || tally.paired > 0) continue;
    const Pairing::Seen sources = pairing.sources(*rule);
    throw bad_input(
        fmt::format("Rule {} pairs none of its {} with any of its {}. One {} has {:.200}, and one {} has {:.200}.",
                    rule->name, count_of(tally.references, "reference"), count_of(sources.count, "source"),
                    rule->holder->name, plain_json(pairing.unpaired_example(*rule)), rule->source->name,
                    plain_json(sources.example)),
        "Correct its `join`, so that both sides give the same text.")
        .at(rule->place);
  }
}

Error filter_of_everything(const Pairing& pairing, const Rule& rule, std::uint64_t sources, const Job& job) {
  const std::vector<AuditedTable>& tables = pairing.scope().tables;
  const auto is_of_sources = [&](const AuditedTable& table) { return table.schema().alias == rule.source->table; };
  std::string example;
  const auto find_example = [&](Children<ItemView> items, std::size_t /*worker*/) {
    for (Member member; const ItemView item : items) {
      if (example.empty() && member.fits(*rule.source, item)) example = plain_json(item);
    }
    return example.empty();
  };
  pairing.members(*std::ranges::find_if(tables, is_of_sources)).replay_in_turn(find_example, job);
  return bad_input(
             fmt::format("Rule {} would clear its copies, because its `source_where`, {}, holds of no {} ({} read), "
                         "such as {:.300}.",
                         rule.name, expr_text(rule.source_where), rule.source->name, with_commas(sources), example),
             "Correct the condition. If it is right, clear the copies with `prejoin plan` and an UPDATE.")
      .at(rule.place);
}

// A `source_where` may well hold of nothing just now, so it is a slip only if a copy would be removed or zeroed for it.
void refuse_erasing_filters(Pairing& pairing, const Census& census, const AuditedTable& table, const Job& job) {
  std::vector<const Rule*> filters = table.holder_rules;
  std::erase_if(filters, [&](const Rule* rule) {
    return rule->source_where.always() || census.members(*rule->source) == 0 || pairing.sources(*rule).count > 0;
  });
  if (filters.empty()) return;
  std::atomic<const Rule*> eraser = nullptr;
  pairing.members(table).replay(
      [&](Children<ItemView> items, std::size_t worker) {
        for (const ItemView item : items) {
          const Verdict verdict = pairing.decide(table, item, worker, {});
          for (const Finding& finding : verdict.findings) {
            const bool erases = finding.repairable && finding.found && finding.ref;
            if (erases && std::ranges::contains(filters, finding.rule)) eraser = finding.rule;
          }
        }
        return eraser == nullptr;
      },
      job);
  if (const Rule* rule = eraser) throw filter_of_everything(pairing, *rule, census.members(*rule->source), job);
}

}  // namespace

void refuse_slips(Pairing& pairing, const Job& job) {
  const Census census = pairing.census();
  refuse_unseen_names(pairing, census, job);
  for (const AuditedTable& table : pairing.scope().tables) {
    refuse_unpaired_rules(pairing, table, job);
    refuse_erasing_filters(pairing, census, table, job);
  }
}

}  // namespace prejoin
