#include "audit/slips.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "audit/empty_entity.h"
#include "audit/name_search.h"
#include "base/text.h"
#include "expr/print.h"
#include "value/json.h"

namespace prejoin {
namespace {

// The scan kept only the attributes that the rules name, so hints come from a second look at the first few items.
// This is what it shows of one pattern of an entity.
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
    if (++seen_ < Candidates::most / 2 || equal_ignoring_case(text.substr(0, 2), match.pattern.text().substr(0, 2))) {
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
  const auto observe = [&](ItemView item) {
    for (std::size_t i = 0; i < evidence.size(); ++i) evidence[i].observe(entity.match[i], item);
    if (!nearly && member.fits_patterns(entity, item)) nearly = Item(item);
    return !nearly;
  };
  sample_table(*pairing.scope().data, table.schema(), {}, observe, job);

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
             "Correct its `match` or `where`. If there really are no such items yet, give it `may_be_empty: true`.")
      .at(entity.place);
}

// Whether the path stands where text would, as in `status = booked`.
bool may_be_unquoted_text(const Census::Unseen& unseen) {
  bool found = false;
  const auto look = [&](const Expr& test) {
    const bool compares =
        (test.op >= Op::equal && test.op <= Op::in) || test.op == Op::begins_with || test.op == Op::contains;
    for (std::size_t i = 1; compares && i < test.args.size(); ++i) {
      const Expr& operand = test.args[i];
      found = found || (operand.op == Op::path && operand.path.is_attribute() &&
                        operand.path.root() == unseen.path.steps.back().name);
    }
  };
  if (unseen.rule == nullptr) {
    unseen.entity->where.walk(look);
  } else {
    unseen.rule->where.walk(look);
    unseen.rule->source_where.walk(look);
    for (const Copy& copy : unseen.rule->copies) copy.value.walk(look);
  }
  return found;
}

Error unseen_path(const Dataset& data, const Census::Unseen& unseen, std::uint64_t members, const Job& job) {
  NameSearch search(*unseen.entity, unseen.path);
  search.add_captures();
  search_sample(data, {&search, 1}, job);
  const bool unquoted = may_be_unquoted_text(unseen);
  const std::string nearest = unquoted ? search.near_miss() : search.nearest();
  const std::string next_step =
      unquoted ? fmt::format(
                     "If it is text, put it in single quotes: '{}'. If it is an attribute that may be on no "
                     "item, list it under `optional`.",
                     unseen.path.steps.back().name)
               : "Correct the name or, if it may really be on no item, list it under `optional`.";
  const std::string reader = unseen.rule != nullptr ? "Rule " + unseen.rule->name : "Entity " + unseen.entity->name;
  return bad_input(
             fmt::format("{} reads {}, which no {} has ({} read).{}", reader, unseen.path.text(), unseen.entity->name,
                         with_commas(members), nearest.empty() ? "" : fmt::format(" The nearest name is {}.", nearest)),
             next_step)
      .at(unseen.rule != nullptr ? unseen.rule->place : unseen.entity->place);
}

void refuse_unseen_names(const Pairing& pairing, const Census& census, const Job& job) {
  const AuditScope& scope = pairing.scope();
  for (const AuditedTable& table : scope.tables) {
    for (const Entity* entity : table.entities) {
      const auto creates_it = [&](const Rule& rule) { return rule.makes_holders() && rule.holder == entity; };
      if (census.members(*entity) == 0 && !entity->may_be_empty && pairing.items_read(table) > 0 &&
          std::ranges::none_of(scope.data->rules().rules(), creates_it)) {
        throw EmptyEntity(unmatched_entity(pairing, table, *entity, job), entity->name);
      }
    }
  }
  for (const Census::Unseen& unseen : census.unseen()) {
    const std::uint64_t members = census.members(*unseen.entity);
    if (members > 0 && (unseen.rule == nullptr || scope.enabled.has(*unseen.rule))) {
      throw unseen_path(*scope.data, unseen, members, job);
    }
  }
}

// Decides holders only until each of the rules has counted one, which as a rule is within the first few.
std::vector<RuleTally> tally_until(Pairing& pairing, const AuditedTable& table, const std::vector<const Rule*>& rules,
                                   std::uint64_t RuleTally::* count, const Job& job) {
  WorkerTallies tallies(pairing.scope().data->rules());
  pairing.members(table).replay(
      [&](std::span<const Spool::Entry> entries, std::size_t worker) {
        const std::span<RuleTally> own = tallies.of(worker);
        for (const Spool::Entry& entry : entries) {
          static_cast<void>(pairing.decide(table, entry, worker, own));
          if (std::ranges::all_of(rules, [&](const Rule* rule) { return own[rule->index].*count > 0; })) return false;
        }
        return true;
      },
      job);
  return tallies.total();
}

void refuse_unpaired_rules(Pairing& pairing, const AuditedTable& table, const Job& job) {
  std::vector<const Rule*> joins = table.holder_rules;
  std::erase_if(joins, [&](const Rule* rule) { return pairing.sources(*rule).count == 0; });
  if (joins.empty()) return;
  const std::vector<RuleTally> total = tally_until(pairing, table, joins, &RuleTally::paired, job);
  for (const Rule* rule : joins) {
    const RuleTally& tally = total[rule->index];
    if (tally.references == 0 || tally.paired > 0 || !pairing.unpaired_example(*rule)) continue;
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

Error filter_of_everything(const Rule& rule, std::uint64_t sources, ItemView example) {
  return bad_input(
             fmt::format("Rule {} would {}, because its `source_where`, {}, holds of no {} ({} read), "
                         "such as {:.300}.",
                         rule.name, rule.deletes_holders() ? "delete its holders" : "clear its copies",
                         expr_text(rule.source_where), rule.source->name, with_commas(sources), plain_json(example)),
             rule.deletes_holders()
                 ? "Correct the condition. If it is right, delete them with `prejoin plan` and a DELETE."
                 : "Correct the condition. If it is right, clear the copies with `prejoin plan` and an UPDATE.")
      .at(rule.place);
}

// A `source_where` may well hold of nothing just now, so it is a slip only if a copy would be removed or zeroed for it.
void refuse_erasing_filters(Pairing& pairing, const Census& census, const AuditedTable& table, const Job& job) {
  std::vector<const Rule*> filters = table.holder_rules;
  std::erase_if(filters, [&](const Rule* rule) {
    const Pairing::Seen sources = pairing.sources(*rule);
    return rule->source_where.always() || sources.count > 0 || !sources.passed_over;
  });
  if (filters.empty()) return;
  std::atomic<const Rule*> eraser = nullptr;
  pairing.members(table).replay(
      [&](std::span<const Spool::Entry> entries, std::size_t worker) {
        for (const Spool::Entry& entry : entries) {
          const Verdict verdict = pairing.decide(table, entry, worker, {});
          for (const Finding& finding : verdict.findings) {
            const bool erases = finding.repairable && finding.found && finding.ref;
            if (erases && std::ranges::contains(filters, finding.rule)) eraser = finding.rule;
          }
        }
        return eraser == nullptr;
      },
      job);
  if (const Rule* rule = eraser) {
    throw filter_of_everything(*rule, census.members(*rule->source), pairing.sources(*rule).passed_over);
  }
}

// Visits a stored path, which may have wildcards, in each item of the entity until `visit` returns false. Returns
// whether it went through them all.
bool visit_stored(const Pairing& pairing, const AuditedTable& table, const Entity& entity, const Path& path,
                  const std::function<bool(ValueView)>& visit, const Job& job) {
  bool going = true;
  Member member;
  const std::function<void(const Path&, ValueView)> take = [&](const Path&, ValueView value) {
    going = going && visit(value);
  };
  pairing.members(table).replay_in_turn(
      [&](std::span<const Spool::Entry> entries, std::size_t /*worker*/) {
        for (const auto& [item, note] : entries) {
          if (going && member.fits_patterns(entity, item)) for_each_at(item, path, take);
        }
        return going;
      },
      job);
  return going;
}

void refuse_misspelt_value(const Pairing& pairing, const AuditedTable& table, const Rule& rule, const Expr& attribute,
                           ValueView literal, const Job& job) {
  const Path path = attribute.op == Op::path ? rule.each / attribute.path : attribute.path;
  if (std::ranges::contains(rule.optional, attribute.path) || std::ranges::contains(rule.holder->optional, path))
    return;
  Value near;
  const auto differs = [&](ValueView stored) {
    if (!near && stored.is(Type::string) && is_near_miss(literal.text(), stored.text())) near = Value(stored);
    return stored != literal;
  };
  if (!visit_stored(pairing, table, *rule.holder, path, differs, job) || !near) return;
  throw bad_input(
      fmt::format("Rule {} checks nothing, because no {} has the {} {}. The nearest value is {}.", rule.name,
                  rule.holder->name, path.text(), expr_text(Expr::of(Value(literal))), expr_text(Expr::of(near))),
      fmt::format("Correct its `where`. If the value is right, list {} under `optional`.", attribute.path.text()))
      .at(rule.place);
}

// A `where` may well hold of nothing just now, so it is a slip only if it asks for nearly a value that is stored.
void check_idle_rules(Pairing& pairing, const Census& census, const AuditedTable& table, const Job& job) {
  std::vector<const Rule*> filters = table.holder_rules;
  std::erase_if(filters, [&](const Rule* rule) { return rule->where.always() || census.members(*rule->holder) == 0; });
  if (filters.empty()) return;
  const std::vector<RuleTally> total = tally_until(pairing, table, filters, &RuleTally::holders, job);
  for (const Rule* rule : filters) {
    if (total[rule->index].holders > 0) continue;
    rule->where.walk([&](const Expr& test) {
      if (test.op != Op::equal && test.op != Op::in) return;
      const bool mirrored = test.op == Op::equal && test.args.front().op == Op::literal;
      const Expr& attribute = mirrored ? test.args.back() : test.args.front();
      if (attribute.op != Op::path && attribute.op != Op::item_path) return;
      for (const Expr& operand : test.args) {
        if (operand.literal->is(Type::string))
          refuse_misspelt_value(pairing, table, *rule, attribute, operand.literal, job);
      }
    });
    job.progress().note(fmt::format("Rule {} checked nothing: its `where`, {}, holds of no {} ({} read).", rule->name,
                                    expr_text(rule->where), rule->holder->name,
                                    with_commas(census.members(*rule->holder))));
  }
}

std::vector<NameSearch> unwritten_paths(const Pairing& pairing, const AuditedTable& table, const Job& job) {
  std::vector<NameSearch> paths;
  const auto add = [&](const Entity* entity, const Path& path) {
    const auto same = [&](const NameSearch& each) { return &each.entity() == entity && each.path() == path; };
    if (std::ranges::none_of(paths, same) && !std::ranges::contains(entity->optional, path))
      paths.emplace_back(*entity, path);
  };
  const Census census = pairing.census();
  for (const Rule* rule : table.holder_rules) {
    if (census.members(*rule->holder) == 0) continue;
    for (const Path& path : rule->writes) add(rule->holder, path);
    for (const Touch& touch : rule->holder->touch) add(rule->holder, touch.path);
  }
  std::erase_if(paths, [&](const NameSearch& each) {
    return !visit_stored(pairing, table, each.entity(), each.path(), [](ValueView) { return false; }, job);
  });
  return paths;
}

void refuse_misspelt_writes(const Pairing& pairing, const Job& job) {
  for (const AuditedTable& table : pairing.scope().tables) {
    std::vector<NameSearch> paths = unwritten_paths(pairing, table, job);
    search_sample(*pairing.scope().data, paths, job);
    for (const NameSearch& each : paths) {
      const std::string nearest = each.near_miss();
      if (!nearest.empty()) throw misspelt_write(each.entity(), each.path(), nearest);
    }
  }
}

}  // namespace

void refuse_slips(Pairing& pairing, const Job& job) {
  const Census census = pairing.census();
  refuse_unseen_names(pairing, census, job);
  for (const AuditedTable& table : pairing.scope().tables) {
    check_idle_rules(pairing, census, table, job);
    refuse_unpaired_rules(pairing, table, job);
    refuse_erasing_filters(pairing, census, table, job);
  }
  refuse_misspelt_writes(pairing, job);
}

}  // namespace prejoin
