#include "plan/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "expr/parser.h"
#include "plan/format.h"
#include "rules/finding_noun.h"
#include "rules/load.h"
#include "value/json.h"
#include "value/json_type.h"

namespace prejoin {
namespace {

constexpr std::array<std::string_view, 10> state_names{"pending",       "blocked", "rejected", "sending", "applied",
                                                       "already_right", "skipped", "undoing",  "undone",  "unknown"};

std::string sql_text(std::string_view text) {
  return fmt::format("CAST(x'{:02x}' AS TEXT)", fmt::join(std::as_bytes(std::span(text)), ""));
}

// The path itself, or one inside it. A wildcard stands for any index or key.
std::string attribute_test(const std::string& attribute) {
  std::string glob;
  for (const char character : parse_path(attribute).text()) {
    glob += character == '[' ? "[[]" : character == '?' ? "[?]" : std::string(1, character);
  }
  return fmt::format("c.path GLOB {} OR c.path GLOB {}", sql_text(glob), sql_text(glob + "[[.]*"));
}

// Format 1 does not say. A semicolon inside a text then makes two of one, which only takes more care.
std::uint32_t statement_count(ValueView facts, std::string_view statements) {
  if (facts["statements"]) return static_cast<std::uint32_t>(facts["statements"].to_double());
  if (statements.empty()) return 0;
  return 1 + std::ranges::count(statements.substr(0, statements.find_last_not_of("; \t\r\n")), ';');
}

}  // namespace

std::string_view state_name(State state) { return state_names.at(static_cast<std::size_t>(state)); }

std::optional<State> state_named(std::string_view name) {
  const auto* found = std::ranges::find(state_names, name);
  return found == state_names.end() ? std::nullopt : std::optional(static_cast<State>(found - state_names.begin()));
}

std::uint64_t count_all(const std::map<State, std::uint64_t>& states) {
  return std::ranges::fold_left(std::views::values(states), std::uint64_t{0}, std::plus());
}

std::uint64_t count_in(const std::map<State, std::uint64_t>& states, std::span<const State> wanted) {
  std::uint64_t total = 0;
  for (const auto& [state, count] : states) total += std::ranges::contains(wanted, state) ? count : 0;
  return total;
}

Plan::Plan(const std::string& path) : path_(path), database_(path, plan_format, sqlite::Database::Open::existing) {
  // SQLite would take an index of its own on a rule's name for better than a range of ids, at quadratic cost.
  database_.execute("PRAGMA automatic_index = OFF");
  std::map<std::string, std::string> about;
  for (sqlite::Statement row = database_.prepare("SELECT name, value FROM about"); row.next();) {
    about.emplace(row.bytes(0), row.bytes(1));
  }
  if (!about.contains("hash")) throw bad_input(path + " is a plan that was never finished.", "Make the plan again.");
  rules_ = parse_stored_rules(about["rules"], path + " (its rules)");
  hash_ = about["hash"];
  const Value facts = parse_plain_json(about["facts"]);
  read_units_ = facts["read_units"].to_double();
  info_ = {.made_for = Destination::from_json(about["made_for"]),
           .created = facts["created"].to_double(),
           .statements = about["statements"],
           .statement_count = statement_count(facts, about["statements"]),
           .knows_prior_drift = facts["knows_prior_drift"].is_true(),
           .scans_unpriced = facts["scans_unpriced"].is_true(),
           .infrequent_access = facts["infrequent_access"].is_true(),
           .has_bonds = facts["has_bonds"].is_true(),
           .replication = std::max(1.0, facts["replication"].to_double())};
  for (const Field scan : facts["scans"].fields()) info_.scans.emplace(scan.name, scan.value.to_double());
  for (const Field each : facts["effects"].fields()) {
    const auto count = [&](std::size_t position) {
      return static_cast<std::uint64_t>(each.value.at(position).to_double());
    };
    effects_as_made_.push_back({std::string(each.name), count(0), count(1), count(2), count(3)});
  }
  const auto count = [&](std::string_view name) { return static_cast<std::uint64_t>(facts[name].to_double()); };
  if (facts["edited_items"]) edited_ = {count("edited_items"), count("edited_groups")};
  if (facts["writes"]) {
    as_made_ = {.states = {{State::pending, count("pending")}, {State::blocked, count("blocked")}},
                .writes = count("writes"),
                .table_write_units = facts["table_write_units"].to_double(),
                .index_write_units = facts["index_write_units"].to_double()};
  }

  const std::vector<Destination> used = journals();
  view(info_.made_for.target.kind == Target::Kind::files && !used.empty() ? used.back() : info_.made_for);
}

void Plan::verify() const {
  if (!is_current_format(database_) || checksum_of(database_) == hash_) return;
  throw Error(ErrorCode::refused, path_ + " is damaged: its contents do not match its hash. Nothing was written.",
              "Copy it again from where it was made, or make the plan again.");
}

FileLock Plan::lock() {
  FileLock lock = lock_plan(path_);
  // Opened afresh, so that a file that has been replaced shows.
  if (Plan(path_).hash_ != hash_) {
    throw Error(ErrorCode::refused, path_ + " has changed since it was reviewed. Nothing was written.",
                "Review it again.");
  }
  verify();
  if (!is_current_format(database_)) hash_ = migrate(database_);
  return lock;
}

std::optional<Plan::Retry> Plan::retry() const {
  sqlite::Statement row = database_.prepare("SELECT value FROM about WHERE name = 'retry ' || ?");
  if (!row.with(viewed_.json()).next()) return std::nullopt;
  const Value retry = parse_plain_json(row.bytes(0));
  return Retry{std::string(retry["path"].text()), retry["created"].to_double()};
}

bool Plan::has_rejections() const { return database_.prepare("SELECT 1 FROM changes WHERE state = 2").next(); }

std::vector<Destination> Plan::journals() const {
  std::vector<Destination> destinations;
  for (sqlite::Statement row = database_.prepare("SELECT description FROM destinations ORDER BY last_used");
       row.next();) {
    destinations.push_back(Destination::from_json(row.bytes(0)));
  }
  return destinations;
}

// FROM and WHERE.
std::string Plan::selection(const ChangeFilter& filter) const {
  std::string sql = fmt::format("changes c LEFT JOIN journal j ON j.destination = {} AND j.change = c.id WHERE 1",
                                journal_id(database_, viewed_));
  const auto any_of = [&](const auto& choices, const auto& test) {
    std::vector<std::string> tests;
    tests.reserve(choices.size());
    for (const auto& choice : choices) tests.push_back(test(choice));
    if (!tests.empty()) sql += fmt::format(" AND ({})", fmt::join(tests, " OR "));
  };
  if (!filter.ids.empty()) sql += fmt::format(" AND c.id IN ({})", fmt::join(filter.ids, ","));
  if (!filter.groups.empty()) sql += fmt::format(" AND c.group_id IN ({})", fmt::join(filter.groups, ","));
  if (!filter.item_ids.empty()) {
    sql += fmt::format(
        " AND c.id IN (SELECT x.id FROM items i JOIN changes x ON x.id BETWEEN i.first_change AND i.last_change WHERE "
        "i.id IN ({}))",
        fmt::join(filter.item_ids, ","));
  }
  any_of(filter.rules, [&](const std::string& name) {
    return "c.rule = " + sql_text(name == "edit" && rules_->find_rule(name) == nullptr ? "" : rules_->rule(name).name);
  });
  if (filter.edits_only) sql += " AND c.rule = ''";
  any_of(filter.attributes, attribute_test);
  any_of(filter.states, [](State state) { return fmt::format("{} = {}", state_column, static_cast<int>(state)); });
  return sql;
}

bool Plan::writes_to(const std::string& alias) const {
  return database_.prepare("SELECT 1 FROM writes w JOIN items i ON i.id = w.item WHERE i.table_alias = ?")
      .with(alias)
      .next();
}

// Where it can, from the journal alone, which is a small part of the file.
std::map<State, std::uint64_t> Plan::states() const {
  const bool by_journal = as_made_ && !has_rejections();
  std::map<State, std::uint64_t> counts = by_journal ? as_made_->states : std::map<State, std::uint64_t>();
  sqlite::Statement row = database_.prepare(
      by_journal ? fmt::format("SELECT state FROM journal WHERE destination = {}", journal_id(database_, viewed_))
                 : fmt::format("SELECT {} FROM {}", state_column, selection({})));
  std::uint64_t rows = 0;
  for (; row.next(); ++rows) ++counts[static_cast<State>(row.integer(0))];
  if (by_journal) counts[State::pending] -= rows;
  std::erase_if(counts, [](const auto& count) { return count.second == 0; });
  return counts;
}

PlanTotals Plan::totals(Direction direction) const {
  const std::span<const State> priced = states_taken_up(direction);
  PlanTotals totals{.states = states()};
  const std::uint64_t changes = count_in(totals.states, priced);
  if (changes == 0) return totals;
  const double read_units = direction == Direction::apply || !info_.statements.empty() ? read_units_ : 0;
  if (as_made_ && changes == as_made_->states.at(State::pending)) {
    return {totals.states, as_made_->writes, as_made_->table_write_units, as_made_->index_write_units, read_units};
  }
  sqlite::Statement row = database_.prepare(fmt::format(
      "SELECT count(*), total(table_units), total(index_units), (SELECT count(*) FROM writes) FROM writes w "
      "WHERE EXISTS (SELECT 1 FROM {} AND c.id BETWEEN w.first_change AND w.last_change)",
      selection({.states = {priced.begin(), priced.end()}})));
  row.next();
  totals.writes = row.integer(0);
  totals.table_write_units = row.real(1);
  totals.index_write_units = row.real(2);
  totals.read_units = totals.writes == 0 ? 0 : read_units * row.real(0) / row.real(3);
  return totals;
}

std::vector<EntityEffects> Plan::effects(Direction direction) const {
  const std::span<const State> taken_up = states_taken_up(direction);
  const std::uint64_t changes = count_in(states(), taken_up);
  if (changes == 0) return {};
  const bool all = as_made_ && !effects_as_made_.empty() && changes == as_made_->states.at(State::pending);
  std::vector<EntityEffects> effects = all ? effects_as_made_ : count_effects({.states = {std::from_range, taken_up}});
  return direction == Direction::undo ? reversed(std::move(effects)) : effects;
}

std::vector<EntityEffects> Plan::count_effects(const ChangeFilter& filter) const {
  EffectCounter counter(*rules_);
  sqlite::Statement item = database_.prepare("SELECT table_alias, key, reviewed FROM items WHERE id = ?");
  sqlite::Statement row = database_.prepare(
      fmt::format("SELECT c.item, c.rule, c.path, c.expected FROM {} ORDER BY c.id", selection(filter)));
  for (std::int64_t last = 0; row.next();) {
    if (std::exchange(last, row.integer(0)) != row.integer(0)) {
      counter.end_item();
      item.with(last).next();
      counter.begin_item(item.bytes(0), ItemView::from_bytes(item.bytes(1)), ItemView::from_bytes(item.bytes(2)));
    }
    counter.add_change(rules_->find_rule(row.bytes(1)), row.bytes(2), ValueView::from_bytes(row.bytes(3)));
  }
  counter.end_item();
  return counter.counts();
}

void Plan::changes(const ChangeFilter& filter, const std::function<void(const Change&)>& visit) const {
  // A page at a time, so that a slow reader never holds the lock that the journal needs.
  constexpr std::uint64_t page_size = 1000;
  sqlite::Statement row = database_.prepare(
      fmt::format("SELECT c.id, c.item, c.group_id, {}, iif(c.state = 2, c.note, coalesce(j.note, '')), {} FROM {} "
                  "AND c.id > ? ORDER BY c.id LIMIT ? OFFSET ?",
                  state_column, finding_columns, selection(filter)));
  sqlite::Statement item = database_.prepare("SELECT table_alias, key FROM items WHERE id = ?");
  std::uint64_t wanted = filter.limit.value_or(UINT64_MAX);
  std::uint64_t offset = filter.offset;
  // Ids run from 1 with no gaps.
  for (auto after = static_cast<std::int64_t>(filter.selects() ? 0 : std::exchange(offset, 0)); wanted > 0;
       offset = 0) {
    std::vector<Change> page;
    for (row.with(after, std::min(wanted, page_size), offset); row.next();) {
      item.with(row.integer(1)).next();
      page.push_back({.id = row.integer(0),
                      .item_id = row.integer(1),
                      .group = row.integer(2),
                      .table = std::string(item.bytes(0)),
                      .key = value_in(item, 1),
                      .finding = read_finding(row, 5, *rules_),
                      .state = static_cast<State>(row.integer(3)),
                      .note = std::string(row.bytes(4))});
    }
    item.reset();
    for (const Change& change : page) visit(change);
    if (page.size() < page_size) return;
    after = page.back().id;
    wanted -= page.size();
  }
}

std::uint64_t Plan::count(const ChangeFilter& filter) const {
  sqlite::Statement row =
      database_.prepare(filter.selects() ? "SELECT count(*) FROM " + selection(filter) : "SELECT max(id) FROM changes");
  row.next();
  return row.integer(0);
}

std::vector<ChangeGroup> Plan::groups(std::uint64_t offset, std::uint64_t limit) const {
  std::vector<ChangeGroup> groups;
  // A group's changes are all of one rule, or all edits.
  sqlite::Statement row = database_.prepare(
      "SELECT id, changes FROM change_groups g WHERE ? OR (SELECT rule = '' FROM changes WHERE group_id = g.id) = ? "
      "ORDER BY changes DESC, id LIMIT ? OFFSET ?");
  sqlite::Statement states =
      database_.prepare(fmt::format("SELECT {}, c.id FROM {} AND c.group_id = ?", state_column, selection({})));
  // A group's changes start in one state.
  const bool untouched = journal_id(database_, viewed_) == 0 && !has_rejections();
  ChangeFilter firsts;
  std::map<std::int64_t, std::size_t> positions;
  const auto take_group = [&] {
    positions[row.integer(0)] = groups.size();
    ChangeGroup& group =
        groups.emplace_back(ChangeGroup{.id = row.integer(0), .changes = static_cast<std::uint64_t>(row.integer(1))});
    for (states.with(group.id); states.next();) {
      if (group.states.empty()) firsts.ids.push_back(states.integer(1));
      group.states[static_cast<State>(states.integer(0))] += untouched ? group.changes : 1;
      if (untouched) break;
    }
  };
  const std::uint64_t of_edits = edited().groups;
  const std::uint64_t of_copies = group_count() - of_edits;
  const auto take = [&](bool edits, std::uint64_t count, std::uint64_t skipped) {
    const std::uint64_t wanted = std::min(limit - groups.size(), count - std::min(count, skipped));
    for (row.with(of_edits == 0 || of_copies == 0 ? 1 : 0, edits ? 1 : 0, wanted, skipped); row.next();) take_group();
  };
  take(true, of_edits, offset);
  take(false, of_copies, offset - std::min(offset, of_edits));
  states.reset();
  if (groups.empty()) return groups;
  changes(firsts, [&](const Change& change) {
    ChangeGroup& group = groups[positions[change.group]];
    group.first = change;
    group.noun = finding_noun(change.finding, change.key);
    if (group.changes == 1) return;
    group.first.finding.path = path_in_any_element(change.finding);
    if (change.finding.kind == Kind::orphan) group.first.finding.ref = {};  // each has its own
  });
  return groups;
}

std::uint64_t Plan::group_count() const {
  sqlite::Statement row = database_.prepare("SELECT count(*) FROM change_groups");
  row.next();
  return row.integer(0);
}

Plan::Edited Plan::edited() const {
  if (info_.statements.empty()) return {};
  if (edited_) return *edited_;
  sqlite::Statement row =
      database_.prepare("SELECT count(DISTINCT item), count(DISTINCT group_id) FROM changes WHERE rule = ''");
  row.next();
  return {static_cast<std::uint64_t>(row.integer(0)), static_cast<std::uint64_t>(row.integer(1))};
}

void declare(JsonEnum<State>& json) { json.named("State").values(state_name, State::unknown); }

void declare(JsonOutput<Change>& json) {
  json.field("id", &Change::id)
      .field("state", &Change::state)
      .fields_of([](auto& change) { return PlacedFinding{change.table, change.key, change.finding}; })
      .optional("note", &Change::note);
}

}  // namespace prejoin
