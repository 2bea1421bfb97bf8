#include "plan/format.h"

#include "expr/parser.h"

namespace prejoin {

const sqlite::Format plan_format{.name = "plan", .application_id = 0x504a504c, .version = 1, .schema = R"(
  CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE items (
    id INTEGER PRIMARY KEY, table_alias TEXT NOT NULL, key BLOB NOT NULL, reviewed BLOB NOT NULL,
    first_change INTEGER NOT NULL, last_change INTEGER NOT NULL);
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, group_id INTEGER NOT NULL, rule TEXT NOT NULL,
    kind INTEGER NOT NULL, path TEXT NOT NULL, element_steps INTEGER NOT NULL, found BLOB NOT NULL,
    expected BLOB NOT NULL, ref BLOB NOT NULL, source BLOB NOT NULL, reads BLOB NOT NULL, reason TEXT NOT NULL,
    state INTEGER NOT NULL, note TEXT NOT NULL DEFAULT '');
  CREATE TABLE writes (
    first_change INTEGER PRIMARY KEY, last_change INTEGER NOT NULL, item INTEGER NOT NULL, wave INTEGER NOT NULL,
    batch_key BLOB NOT NULL, table_units REAL NOT NULL, index_units REAL NOT NULL);
  CREATE TABLE change_groups (id INTEGER PRIMARY KEY, changes INTEGER NOT NULL);
  CREATE TABLE fan_out (rule TEXT, ref BLOB, PRIMARY KEY (rule, ref)) WITHOUT ROWID;
  CREATE TABLE destinations (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE, last_used INTEGER NOT NULL);
  CREATE TABLE journal (
    destination INTEGER, change INTEGER, state INTEGER NOT NULL, sent BLOB NOT NULL, note TEXT NOT NULL,
    PRIMARY KEY (destination, change)) WITHOUT ROWID;
)"};

Finding read_finding(const sqlite::Statement& row, int first_column, const Rules& rules) {
  int column = first_column;
  const auto path_of = [](std::string_view text) { return text.empty() ? Path() : parse_path(text); };
  Finding finding;
  if (const std::string_view name = row.bytes(column++); !name.empty()) finding.rule = &rules.rule(name);
  finding.kind = static_cast<Kind>(row.integer(column++));
  finding.path = path_of(row.bytes(column++));
  finding.element = finding.path.prefix(row.integer(column++));
  for (Value* value : {&finding.found, &finding.expected, &finding.ref, &finding.source})
    *value = value_in(row, column++);
  for (std::string_view reads = row.bytes(column++); !reads.empty();)
    finding.reads.push_back(path_of(packing::take(reads)));
  finding.reason = row.bytes(column++);
  finding.repairable = static_cast<State>(row.integer(column)) != State::blocked && finding.reason.empty();
  return finding;
}

std::int64_t journal_id(const sqlite::Database& database, const Destination& destination) {
  sqlite::Statement row = database.prepare("SELECT id FROM destinations WHERE description = ?");
  return row.with(destination.json()).next() ? row.integer(0) : 0;
}

FileLock lock_plan(const std::string& path) {
  return {path, Error(ErrorCode::refused, path + " is being applied or undone by another process.",
                      "Wait for that to finish, or stop it.")};
}

}  // namespace prejoin
