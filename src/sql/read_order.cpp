// In what order, and by what route, Reads takes a query's references. The reading itself is in reads.cpp.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "sql/cells.h"
#include "sql/reads.h"

namespace prejoin::sql {
namespace {

// A look-up costs at least what scanning 4 KB does.
std::size_t most_lookup_keys(const TableSchema& table) {
  return table.size_bytes == 0 ? 1000 : std::clamp<std::size_t>(table.size_bytes / 4096, 100, 100'000);
}

// The values in the answer's only column that a link's attribute could have; nothing if they are of no key's type.
std::optional<std::vector<Value>> key_values(Answer& answer, const std::string& prefix) {
  const LogicalType type = answer.type(0);
  if (!is_readable(type.get())) return std::nullopt;
  const duckdb_type id = duck().get_type_id(type.get());
  const ColumnType::Kind kind = column_type_of(type.get()).kind;
  const bool is_exact = kind == ColumnType::Kind::number_text && id != DUCKDB_TYPE_FLOAT && id != DUCKDB_TYPE_DOUBLE;
  const bool is_key = kind == ColumnType::Kind::text || (prefix.empty() && (is_exact || id == DUCKDB_TYPE_BLOB));
  std::optional<std::vector<Value>> values(std::in_place);
  answer.each_row([&](std::span<const ValueView> row) {
    std::string text;
    if (!row[0] || !values) return;
    if (!is_key) {
      values.reset();
    } else if (append_text_form(text, row[0]) && text.starts_with(prefix)) {
      if (Value value = from_text_form(text.substr(prefix.size()), row[0].type())) values->push_back(std::move(value));
    }
  });
  return values;
}

Test any_key_test(const Source& source, const Link& link) {
  return {link.attribute, Op::equal, {from_text_form("1234", source.key_type(link.attribute))}};
}

}  // namespace

// PK = 'USER#' || 12
void Reads::test_constants(Reference& reference) {
  for (const Link& link : reference.links) {
    if (!link.sources.empty() || !link.rivals.empty()) continue;
    try {
      Answer answer = database_->ask("SELECT " + link.formula.sql);
      std::optional<std::vector<Value>> values = key_values(answer, link.prefix);
      if (values && !values->empty() && values->front()->is(reference.source.key_type(link.attribute))) {
        reference.selection.tests.push_back(Test::one_of(link.attribute, std::move(*values)));
      }
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the query itself reports it, with its place
    }
  }
  std::erase_if(reference.links, [](const Link& link) { return link.sources.empty(); });
}

void Reads::start(std::size_t index) {
  const Reference& named = reference(index);
  const bool by_key = named.narrowable && named.source.table != nullptr && sources_->reader().capabilities().query;
  states_[index] = {.links = by_key ? named.links : std::vector<Link>{}, .must_scan = !by_key};
  relations_[index].reset();
}

std::vector<ReadStep> Reads::plan() {
  planning_ = true;
  for (std::size_t index = 0; index < states_.size(); ++index) start(index);
  read_pending();
  planning_ = false;
  return std::exchange(steps_, {});
}

void Reads::read() {
  if (settings_.approve && states_.size() > 1) settings_.approve(plan());
  for (std::size_t index = 0; index < states_.size(); ++index) start(index);
  do {
    read_pending();
  } while (widen_outward_looks());
}

void Reads::read_pending() {
  for (;;) {
    std::vector<std::size_t> pending;
    for (std::size_t index = 0; index < states_.size(); ++index) {
      if (!states_[index].done) pending.push_back(index);
    }
    if (pending.empty()) return;
    job_->check_stop();
    // The smallest first: its rows may give the keys that spare a larger table its scan.
    std::ranges::stable_sort(pending, {}, [&](std::size_t index) {
      const Reference& named = reference(index);
      return std::pair(named.source.table == nullptr ? 0 : named.source.table->size_bytes,
                       named.selection.tests.empty());
    });
    const auto is_scanned = [&](std::size_t index) { return std::ranges::contains(scan_group(index), index); };
    if (std::ranges::any_of(pending, [&](std::size_t index) { return !is_scanned(index) && look_up(index); })) continue;
    if (const auto first = std::ranges::find_if(pending, is_scanned); first != pending.end()) {
      scan(scan_group(*first));
    } else {
      states_[pending.front()].must_scan = true;  // each waits for another's rows
    }
  }
}

// In a subquery, a name that the rows read by key happen to lack would turn into a column of the enclosing query.
// Only the whole table can tell which it is.
bool Reads::widen_outward_looks() {
  const auto scopes_offer = [&](std::size_t from, std::size_t until, const std::string& column, bool or_might) {
    for (std::size_t scope = from; scope != until; scope = outline_->scopes[scope].parent) {
      if (or_might && !outline_->scopes[scope].only_references()) return true;
      for (const std::size_t index : outline_->scopes[scope].references) {
        if (relations_[index]->has(column)) return true;
      }
    }
    return false;
  };
  for (std::size_t index = 0; index < states_.size(); ++index) {
    Reference& named = outline_->references[index];
    if (!named.looks_outward || states_[index].route.kind == Route::Kind::scan) continue;
    const bool surely_empty = relations_[index]->rows() == 0 && !states_[index].looked_up &&
                              std::ranges::all_of(named.selection.tests, [&](const Test& test) {
                                return named.source.has_fixed(test.attribute);
                              });
    const std::size_t outside = outline_->scopes[named.scope].parent;
    const bool escapes = std::ranges::any_of(outline_->mentions, [&](const Mention& mention) {
      return !mention.qualified && outline_->within(mention.scope, named.scope) &&
             !scopes_offer(mention.scope, outside, mention.column, false) &&
             scopes_offer(outside, 0, mention.column, true);
    });
    if (surely_empty || !escapes) continue;
    named.narrowable = false;
    for (std::size_t again = 0; again < states_.size(); ++again) {
      if (again == index || states_[again].looked_up) start(again);
    }
    return true;
  }
  return false;
}

Route Reads::route_of(std::size_t index, std::span<const Test> more) const {
  const Reference& named = reference(index);
  std::vector<Expr> conditions;
  for (const std::span<const Test> tests : {std::span(named.selection.tests), more}) {
    for (const Test& test : tests) {
      const auto finds = [&](ValueView value) { return named.source.finds_by_key(test.attribute, value); };
      if (named.source.key_type(test.attribute) != Type::absent && std::ranges::all_of(test.values, finds))
        conditions.push_back(test.condition());
    }
  }
  return choose_route(*named.source.table, Expr::all_of(std::move(conditions)),
                      {.entity = named.source.entity,
                       .index = named.source.index == nullptr ? "" : named.source.index->name,
                       .needed = settings_.feeding != nullptr ? std::vector<std::string>() : attributes_needed(named),
                       .global_indexes = !settings_.consistent || settings_.feeding != nullptr});
}

bool Reads::needs_scan(std::size_t index) const {
  if (states_[index].must_scan) return true;
  std::vector<Test> hoped_for;
  for (const Link& link : states_[index].links) {
    if (!std::ranges::contains(hoped_for, link.attribute, &Test::attribute)) {
      hoped_for.push_back(any_key_test(reference(index).source, link));
    }
  }
  // Stand-in values could contradict the tests, so those alone are tried first.
  return route_of(index, {}).kind == Route::Kind::scan && route_of(index, hoped_for).kind == Route::Kind::scan;
}

// The references that one scan would serve, of the table that this one names; none if no scan is certain.
std::vector<std::size_t> Reads::scan_group(std::size_t index) const {
  std::vector<std::size_t> same_table;
  std::vector<std::size_t> scanning;
  bool to_the_end = false;
  for (std::size_t other = 0; other < states_.size(); ++other) {
    const Source& source = reference(other).source;
    if (states_[other].done || source.table != reference(index).source.table ||
        source.index != reference(index).source.index ||
        (source.table == nullptr && source.name != reference(index).source.name)) {
      continue;
    }
    same_table.push_back(other);
    if (!needs_scan(other)) continue;
    scanning.push_back(other);
    to_the_end |= !selection_for(other, {}).limit;
  }
  return to_the_end ? same_table : scanning;
}

// The reference whose rows give a link its values, once that is known.
std::optional<std::size_t> Reads::source_for(const Link& link) const {
  const auto is_ruled_out = [&](std::size_t rival) {
    return states_[rival].done && (planning_ || !relations_[rival]->has(link.attribute));
  };
  if (!std::ranges::all_of(link.rivals, is_ruled_out)) return std::nullopt;
  for (const std::size_t source : link.sources) {
    if (!states_[source].done) continue;
    const auto has = [&](const std::string& column) { return relations_[source]->has(column); };
    if (link.source_is_certain || planning_ || std::ranges::all_of(link.formula.columns, has)) return source;
  }
  return std::nullopt;
}

// Reads the reference by key, or gives up some of its links. False if it has to wait for other rows.
bool Reads::look_up(std::size_t index) {
  if (Route route = route_of(index, {}); route.kind != Route::Kind::scan) {
    read_by_key(index, std::move(route), "");
    return true;
  }
  State& state = states_[index];
  const Source& source = reference(index).source;
  std::vector<Test> tests;
  std::vector<std::string> origins;
  std::size_t room = most_lookup_keys(*source.table);
  for (auto link = state.links.begin(); link != state.links.end(); ++link) {
    const std::optional<std::size_t> from = source_for(*link);
    if (!from || std::ranges::contains(tests, link->attribute, &Test::attribute)) continue;
    std::optional<std::vector<Value>> values =
        planning_ ? any_key_test(source, *link).values : values_of(*link, *from, room);
    if (!values || (!values->empty() && !values->front()->is(source.key_type(link->attribute)))) {
      state.links.erase(link);
      return true;
    }
    origins.push_back(fmt::format("{} from {}", link->attribute, reference(*from).alias));
    room /= std::max<std::size_t>(values->size(), 1);
    tests.push_back(Test::one_of(link->attribute, std::move(*values)));
    if (tests.back().values.empty()) break;
  }
  if (tests.empty()) return false;
  Route route = tests.back().values.empty() ? Route{.kind = Route::Kind::get} : route_of(index, tests);
  if (route.kind == Route::Kind::scan) return false;
  state.looked_up = true;
  std::string detail = fmt::format("{}", fmt::join(origins, ", "));
  if (planning_)
    detail = fmt::format("for each {}; a Scan past {} keys", detail, with_commas(most_lookup_keys(*source.table)));
  read_by_key(index, std::move(route), detail);
  return true;
}

std::optional<std::vector<Value>> Reads::values_of(const Link& link, std::size_t source, std::size_t most) {
  std::vector<RowTable::Column> columns;
  columns.reserve(link.formula.columns.size());
  for (const std::string& column : link.formula.columns) {
    columns.push_back(
        {"c" + std::to_string(columns.size()), relations_[source]->column_type(column, {.opens_everything = true})});
  }
  relations_[source]->table().columns = std::move(columns);
  try {
    // An outer join adds a row of NULLs, for which coalesce() and concat() still have a value.
    Answer answer =
        database_->ask(fmt::format("SELECT DISTINCT {} FROM (FROM {} UNION ALL BY NAME SELECT NULL AS c0) LIMIT {}",
                                   link.formula.sql, table_call(source), most + 2));
    if (answer.row_count() > most + 1) return std::nullopt;
    return key_values(answer, link.prefix);
  } catch (const Failure&) {
    return std::nullopt;  // perhaps on a row that the query would have left out first
  }
}

}  // namespace prejoin::sql
