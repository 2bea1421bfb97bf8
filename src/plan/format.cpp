#include "plan/format.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "expr/parser.h"

namespace prejoin {

const sqlite::Format plan_format{.name = "plan", .application_id = 0x504a504c, .version = 2, .schema = R"(
  CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE items (
    id INTEGER PRIMARY KEY, table_alias TEXT NOT NULL, key BLOB NOT NULL, reviewed BLOB NOT NULL,
    first_change INTEGER NOT NULL, last_change INTEGER NOT NULL);
  CREATE TABLE changes (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, group_id INTEGER NOT NULL, rule TEXT NOT NULL,
    kind INTEGER NOT NULL, path TEXT NOT NULL, element_steps INTEGER NOT NULL, found BLOB NOT NULL,
    expected BLOB NOT NULL, ref BLOB NOT NULL, source BLOB NOT NULL, reads BLOB NOT NULL, reason TEXT NOT NULL,
    state INTEGER NOT NULL, note TEXT NOT NULL DEFAULT '', statement INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE writes (
    first_change INTEGER PRIMARY KEY, last_change INTEGER NOT NULL, item INTEGER NOT NULL, wave INTEGER NOT NULL,
    batch_key BLOB NOT NULL, table_units REAL NOT NULL, index_units REAL NOT NULL);
  CREATE TABLE change_groups (id INTEGER PRIMARY KEY, changes INTEGER NOT NULL);
  CREATE TABLE fan_out (rule TEXT, ref BLOB, PRIMARY KEY (rule, ref)) WITHOUT ROWID;
  CREATE TABLE prior_drift (digest INTEGER PRIMARY KEY);
  CREATE TABLE destinations (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE, last_used INTEGER NOT NULL);
  CREATE TABLE journal (
    destination INTEGER, change INTEGER, state INTEGER NOT NULL, sent BLOB NOT NULL, note TEXT NOT NULL,
    PRIMARY KEY (destination, change)) WITHOUT ROWID;
)"};

namespace {

Path path_in(std::string_view text) { return text.empty() ? Path() : parse_path(text); }

// All but its `reads` and `statement`.
Mutation read_values(const sqlite::Statement& row, int column, const Rules& rules) {
  Mutation mutation;
  if (const std::string_view name = row.bytes(column++); !name.empty()) mutation.rule = &rules.rule(name);
  mutation.path = path_in(row.bytes(column++));
  mutation.element = mutation.path.prefix(row.integer(column++));
  for (Value* value : {&mutation.found, &mutation.expected, &mutation.ref, &mutation.source})
    *value = value_in(row, column++);
  return mutation;
}

constexpr int value_columns = 7;

}  // namespace

Finding read_finding(const sqlite::Statement& row, int first_column, const Rules& rules) {
  Finding finding = report_of(read_values(row, first_column, rules));
  const int column = first_column + value_columns;
  finding.kind = static_cast<Kind>(row.integer(column));
  finding.reason = row.bytes(column + 1);
  finding.repairable = static_cast<State>(row.integer(column + 2)) != State::blocked && finding.reason.empty();
  return finding;
}

Mutation read_mutation(const sqlite::Statement& row, int first_column, const Rules& rules) {
  Mutation mutation = read_values(row, first_column, rules);
  for (std::string_view reads = row.bytes(first_column + value_columns); !reads.empty();)
    mutation.reads.push_back(path_in(packing::take(reads)));
  mutation.statement = row.integer(first_column + value_columns + 1);
  return mutation;
}

std::string checksum_of(const sqlite::Database& database) {
  // Integers are read as such, which saves SQLite printing each.
  struct Rows {
    std::string_view query;
    int integers;
    int others;
  };
  constexpr std::array<Rows, 7> contents{{
      {"SELECT name, value FROM about WHERE name IN ('rules', 'statements', 'made_for') ORDER BY name", 0, 2},
      {"SELECT value ->> 'statements', value ->> 'knows_prior_drift', value ->> 'has_bonds', value ->> 'pending', "
       "value ->> 'blocked' FROM about WHERE name = 'facts'",
       5, 0},
      {"SELECT id, first_change, last_change, table_alias, key, reviewed FROM items ORDER BY id", 3, 3},
      {"SELECT id, item, group_id, kind, element_steps, state, statement, rule, path, found, expected, ref, source, "
       "reads, reason FROM changes ORDER BY id",
       7, 8},
      {"SELECT first_change, last_change, item, wave, batch_key FROM writes ORDER BY first_change", 4, 1},
      {"SELECT rule, ref FROM fan_out ORDER BY rule, ref", 0, 2},
      {"SELECT digest FROM prior_drift ORDER BY digest", 1, 0},
  }};
  constexpr std::size_t hashed_at_once = 64 << 10;
  std::string bytes;
  const auto fold = [&] {
    const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
    bytes = fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
  };
  for (const auto& [query, integers, others] : contents) {
    for (sqlite::Statement row = database.prepare(query); row.next();) {
      int column = 0;
      for (; column < integers; ++column) packing::append_length(bytes, row.integer(column));
      for (; column < integers + others; ++column) packing::append(bytes, row.bytes(column));
      if (bytes.size() > hashed_at_once) fold();
    }
    fold();
  }
  return bytes;
}

std::string seal(sqlite::Database& database) {
  std::string checksum = checksum_of(database);
  database.prepare("INSERT OR REPLACE INTO about VALUES ('hash', ?)").with(checksum).run();
  return checksum;
}

bool is_current_format(const sqlite::Database& database) {
  sqlite::Statement version = database.prepare("PRAGMA user_version");
  return version.next() && version.integer(0) == plan_format.version;
}

std::string migrate(sqlite::Database& database) {
  std::string checksum;
  database.transaction([&] {
    database.execute(
        "ALTER TABLE changes ADD COLUMN statement INTEGER NOT NULL DEFAULT 0; "
        "CREATE TABLE prior_drift (digest INTEGER PRIMARY KEY); PRAGMA user_version = 2");
    checksum = seal(database);
  });
  return checksum;
}

void index_items_by_key(sqlite::Database& database) {
  database.execute("CREATE INDEX IF NOT EXISTS items_by_key ON items (table_alias, key)");
}

std::string bond_key(std::size_t number) { return '\0' + fmt::format("{:010}", number); }

std::int64_t drift_digest(std::string_view table, ItemView key, const Finding& finding) {
  std::string bytes(1, static_cast<char>(finding.kind));
  const std::string path = finding.path.text();
  // An item that is missing, or an orphan, is so whatever it holds.
  const ValueView found = finding.path.empty() ? ValueView() : finding.found.view();
  const ValueView expected = finding.path.empty() ? ValueView() : finding.expected.view();
  for (const std::string_view part : std::initializer_list<std::string_view>{
           table, key.bytes(), finding.rule->name, path, found.bytes(), expected.bytes(), finding.ref.bytes()}) {
    packing::append(bytes, part);
  }
  return static_cast<std::int64_t>(XXH3_64bits(bytes.data(), bytes.size()));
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
