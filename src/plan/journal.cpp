#include "plan/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "plan/format.h"

namespace prejoin {
namespace {

const Path& path_of_entry(const Entry& entry) { return entry.mutation.path; }

// An open read keeps the file's lock, which would otherwise be taken anew for each small query.
sqlite::Statement hold_read_lock(const sqlite::Database& database) {
  sqlite::Statement reading = database.prepare("SELECT 1 FROM about");
  reading.next();
  return reading;
}

std::vector<std::int64_t> integers_from(const sqlite::Database& database, const std::string& query) {
  std::vector<std::int64_t> integers;
  for (sqlite::Statement row = database.prepare(query); row.next();) integers.push_back(row.integer(0));
  return integers;
}

}  // namespace

void Entry::clear(State to, std::string why) {
  state = to;
  sent.clear();
  note = std::move(why);
}

const Mutation* PlannedWrite::first_edit() const {
  const auto edit = std::ranges::find_if(entries, [](const Entry& entry) { return entry.mutation.is_edit(); });
  return edit == entries.end() ? nullptr : &edit->mutation;
}

Entry* PlannedWrite::entry_at(const Path& path) {
  const auto found = std::ranges::lower_bound(entries, path, {}, path_of_entry);
  return found != entries.end() && found->mutation.path == path ? &*found : nullptr;
}

Journal::Journal(Plan& plan, const Destination& destination)
    : plan_(&plan),
      lock_(plan.lock()),
      by_source_(destination.target.kind != Target::Kind::local || plan.info().has_bonds) {
  sqlite::Database& database = plan.database_;
  // A commit then overwrites SQLite's own journal and syncs it, which is quicker than to remove it and sync the folder.
  database.execute("PRAGMA journal_mode = PERSIST; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32768");
  database.transaction([&] {
    if (by_source_) database.execute("CREATE INDEX IF NOT EXISTS writes_in_order ON writes (wave, batch_key)");
    database
        .prepare(
            "INSERT INTO destinations VALUES (NULL, ?, (SELECT coalesce(max(last_used), 0) + 1 FROM destinations)) "
            "ON CONFLICT DO UPDATE SET last_used = excluded.last_used")
        .with(destination.json())
        .run();
  });
  id_ = journal_id(database, destination);
  plan.view(destination);
}

Journal::~Journal() {
  try {
    plan_->database_.execute("PRAGMA journal_mode = DELETE");
  } catch (const Error&) {
    return;  // the file that stays behind is harmless
  }
}

std::vector<std::int64_t> Journal::waves() const {
  return integers_from(plan_->database_, "SELECT DISTINCT wave FROM writes ORDER BY 1");
}

std::vector<std::int64_t> Journal::waves_of(std::vector<std::string> rules) const {
  if (rules.empty()) return {};
  const ChangeFilter left{.rules = std::move(rules), .states = {std::from_range, states_to_write}};
  return integers_from(plan_->database_, fmt::format("SELECT DISTINCT w.wave FROM writes w NOT INDEXED CROSS JOIN {} "
                                                     "AND c.id BETWEEN w.first_change AND w.last_change",
                                                     plan_->selection(left)));
}

// One row for each change that has something to do, write by write. For undo, the item's others come too.
std::string Journal::changes_after_cursor(Direction direction) const {
  constexpr std::string_view is_first =
      "(w.first_change = i.first_change OR NOT EXISTS "
      "(SELECT 1 FROM writes WHERE first_change >= i.first_change AND first_change < w.first_change))";
  const bool undo = direction == Direction::undo;
  ChangeFilter wanted{.states = {std::from_range, states_taken_up(direction)}};
  if (undo) wanted.states.push_back(State::already_right);
  return fmt::format(
      "SELECT w.first_change, i.table_alias, i.key, i.id, {0}, w.table_units + w.index_units, c.id, {1}, j.sent, "
      "w.last_change, {2} FROM writes w {3} CROSS JOIN items i CROSS JOIN {4} AND i.id = w.item "
      "AND c.id BETWEEN {5}.first_change AND {5}.last_change "
      "AND w.wave = ?1 AND {6} AND w.first_change > ?3 ORDER BY w.first_change",
      is_first, state_column, mutation_columns, by_source_ ? "INDEXED BY writes_in_order" : "NOT INDEXED",
      plan_->selection(wanted), undo ? "i" : "w", by_source_ ? "w.batch_key = ?2" : "1");
}

std::vector<PlannedWrite> Journal::next(Cursor& cursor, Direction direction, std::size_t most) const {
  constexpr std::size_t most_bytes = 32 << 20;
  sqlite::Statement row = plan_->database_.prepare(changes_after_cursor(direction));
  sqlite::Statement next_key = plan_->database_.prepare(
      "SELECT batch_key FROM writes WHERE wave = ? AND batch_key > ? ORDER BY batch_key LIMIT 1");
  // By itself, since it can be large and have thousands of changes.
  sqlite::Statement reviewed = plan_->database_.prepare("SELECT reviewed FROM items WHERE id = ?");
  const sqlite::Statement reading = hold_read_lock(plan_->database_);
  std::vector<PlannedWrite> writes;
  std::size_t bytes = 0;
  const auto drop_idle_write = [&] {
    if (!writes.empty() && writes.back().entries.empty()) writes.pop_back();
  };
  // False once the batch is full.
  const auto take_row = [&] {
    if (row.integer(0) != cursor.first_change) {
      drop_idle_write();
      std::string bond = is_bond(cursor.batch_key) ? cursor.batch_key : "";
      const bool may_end = !writes.empty() && (bond.empty() || bond != writes.back().bond);
      if (may_end &&
          (writes.size() >= most || bytes > most_bytes || (bond.empty() && row.bytes(1) != writes.front().table)))
        return false;
      cursor.first_change = row.integer(0);
      reviewed.with(row.integer(3)).next();
      writes.emplace_back(std::string(row.bytes(1)), value_in(row, 2), value_in(reviewed, 0), row.integer(4) != 0,
                          row.real(5), std::move(bond));
      bytes += writes.back().reviewed.bytes().size();
    }
    Entry entry{row.integer(6), read_mutation(row, 10, *plan_->rules()), static_cast<State>(row.integer(7))};
    if (entry.mutation.statement > 0) entry.made_by = std::exchange(entry.mutation.rule, nullptr);
    for (const ValueView sent : Children<ValueView>(row.bytes(8))) entry.sent.emplace_back(sent);
    bytes += entry.mutation.found.bytes().size() + entry.mutation.expected.bytes().size();
    const bool own =
        entry.id >= cursor.first_change && entry.id <= row.integer(9) && entry.state != State::already_right;
    (own ? writes.back().entries : writes.back().others).push_back(std::move(entry));
    return true;
  };
  for (bool room = true; room;) {
    for (row.with(cursor.wave, sqlite::Blob{cursor.batch_key}, cursor.first_change); room && row.next();) {
      room = take_row();
    }
    if (!room || !by_source_ || !next_key.with(cursor.wave, sqlite::Blob{cursor.batch_key}).next()) break;
    cursor = {.wave = cursor.wave, .batch_key = std::string(next_key.bytes(0))};
  }
  drop_idle_write();
  for (PlannedWrite& write : writes) std::ranges::sort(write.entries, {}, path_of_entry);
  return writes;
}

void Journal::record(std::span<const Entry* const> entries) {
  if (entries.empty()) return;
  plan_->database_.transaction([&] {
    sqlite::Statement row = plan_->database_.prepare("INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?)");
    std::string sent;
    for (const Entry* entry : entries) {
      sent.clear();
      for (const Value& value : entry->sent) packing::append(sent, value.bytes());
      row.with(id_, entry->id, static_cast<int>(entry->state), sqlite::Blob{sent}, entry->note).run();
    }
  });
}

std::uint64_t Journal::edited_items() const {
  return integers_from(plan_->database_,
                       "SELECT count(DISTINCT item) FROM changes WHERE (rule = '' OR statement > 0) AND state = 0")
      .front();
}

std::set<std::uint32_t> Journal::statements_left(Direction direction, bool deleting) const {
  ChangeFilter left{.states = {std::from_range, states_taken_up(direction)}, .edits_only = true};
  if (!deleting) left.states.push_back(State::unknown);
  const std::string query =
      fmt::format("SELECT DISTINCT c.statement FROM {} AND ({} = {} OR (c.path = '' AND length(c.{}) = 0) = {})",
                  plan_->selection(left), state_column, static_cast<int>(State::unknown),
                  direction == Direction::apply ? "expected" : "found", deleting ? 1 : 0);
  return {std::from_range, integers_from(plan_->database_, query)};
}

std::vector<Ref> Journal::fan_out(const Rule& rule) const {
  std::vector<Ref> refs;
  sqlite::Statement row = plan_->database_.prepare("SELECT ref FROM fan_out WHERE rule = ? ORDER BY ref");
  for (row.with(rule.name); row.next();) refs.push_back(value_in(row, 0));
  return refs;
}

bool Journal::fans_out_to(const Rule& rule, ValueView ref) const {
  return plan_->database_.prepare("SELECT 1 FROM fan_out WHERE rule = ? AND ref = ?")
      .with(rule.name, sqlite::Blob{ref.bytes()})
      .next();
}

bool Journal::was_prior_drift(const std::string& table, ItemView key, const Finding& finding) const {
  return plan_->database_.prepare("SELECT 1 FROM prior_drift WHERE digest = ?")
      .with(drift_digest(table, key, finding))
      .next();
}

sqlite::Statement Journal::by_key(const std::string& query) const {
  if (!std::exchange(indexed_by_key_, true)) index_items_by_key(plan_->database_);
  return plan_->database_.prepare(query);
}

std::optional<State> Journal::state_at(const std::string& table, ItemView key, const Finding& finding) const {
  sqlite::Statement row =
      by_key(fmt::format("SELECT {} FROM items i CROSS JOIN {} AND i.table_alias = ? AND i.key = ? "
                         "AND c.id BETWEEN i.first_change AND i.last_change AND c.rule = ? AND c.path = ?",
                         state_column, plan_->selection({})));
  if (!row.with(table, sqlite::Blob{key.bytes()}, finding.rule->name, finding.path.text()).next()) return std::nullopt;
  return static_cast<State>(row.integer(0));
}

bool Journal::wrote_for(const std::string& table, ItemView key, const Finding& finding) const {
  return by_key(fmt::format("SELECT 1 FROM items i CROSS JOIN {} AND i.table_alias = ?1 AND i.key = ?2 "
                            "AND c.id BETWEEN i.first_change AND i.last_change AND c.rule = ?3 AND (c.ref = ?4 OR {})",
                            plan_->selection({.states = {State::applied, State::already_right}}), finding.ref ? 0 : 1))
      .with(table, sqlite::Blob{key.bytes()}, finding.rule->name, sqlite::Blob{finding.ref.bytes()})
      .next();
}

std::vector<std::int64_t> Journal::items_where(Direction direction,
                                               const std::function<bool(std::string_view, ItemView)>& test) const {
  std::vector<std::int64_t> ids;
  sqlite::Statement item = plan_->database_.prepare("SELECT id, table_alias, key, first_change FROM items");
  sqlite::Statement deletes =
      plan_->database_.prepare(fmt::format("SELECT 1 FROM changes WHERE id = ? AND path = '' AND length({}) = 0",
                                           direction == Direction::apply ? "expected" : "found"));
  while (item.next()) {
    if (test(item.bytes(1), ItemView::from_bytes(item.bytes(2))) && !deletes.with(item.integer(3)).next())
      ids.push_back(item.integer(0));
  }
  return ids;
}

Key Journal::key_after_edits(const TableSchema& table, const Key& key) const {
  sqlite::Statement row =
      by_key(fmt::format("SELECT {} FROM items i CROSS JOIN {} AND i.table_alias = ? AND i.key = ? "
                         "AND c.id BETWEEN i.first_change AND i.last_change",
                         mutation_columns, plan_->selection({.states = {State::applied}, .edits_only = true})));
  Key moved = key;
  for (row.with(table.alias, sqlite::Blob{key.bytes()}); row.next();) {
    const Mutation edit = read_mutation(row, 0, *plan_->rules());
    if (edit.moves(table.key)) moved = with_value_at(moved, edit.path, edit.expected);
  }
  return moved;
}

std::size_t Journal::copies_staged(const std::string& table, ItemView key) const {
  sqlite::Statement row = by_key(
      "SELECT count(*) FROM items i CROSS JOIN changes c WHERE i.table_alias = ? AND i.key = ? "
      "AND c.id BETWEEN i.first_change AND i.last_change AND c.rule <> ''");
  row.with(table, sqlite::Blob{key.bytes()}).next();
  return row.integer(0);
}

}  // namespace prejoin
