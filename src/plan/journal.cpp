#include "plan/journal.h"

#include <fmt/format.h>

#include <algorithm>

#include "plan/format.h"

namespace prejoin {
namespace {

const Path& path_of_entry(const Entry& entry) { return entry.finding.path; }

// An open read keeps the file's lock, which would otherwise be taken anew for each small query.
sqlite::Statement hold_read_lock(const sqlite::Database& database) {
  sqlite::Statement reading = database.prepare("SELECT 1 FROM about");
  reading.next();
  return reading;
}

}  // namespace

Entry* PlannedWrite::entry_at(const Path& path) {
  const auto found = std::ranges::lower_bound(entries, path, {}, path_of_entry);
  return found != entries.end() && found->finding.path == path ? &*found : nullptr;
}

Journal::Journal(Plan& plan, const Destination& destination) : plan_(&plan), lock_(lock_plan(plan.path())) {
  sqlite::Database& database = plan.database_;
  // EXTRA also syncs the folder, without which a power cut could roll a committed intent back.
  database.execute("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32768");
  database
      .prepare(
          "INSERT INTO destinations VALUES (NULL, ?, (SELECT coalesce(max(last_used), 0) + 1 FROM destinations)) "
          "ON CONFLICT DO UPDATE SET last_used = excluded.last_used")
      .with(destination.json())
      .run();
  id_ = journal_id(database, destination);
  plan.view(destination);
}

std::vector<std::int64_t> Journal::waves() const {
  std::vector<std::int64_t> waves;
  for (sqlite::Statement row = plan_->database_.prepare("SELECT DISTINCT wave FROM writes ORDER BY 1"); row.next();) {
    waves.push_back(row.integer(0));
  }
  return waves;
}

std::vector<PlannedWrite> Journal::next(Cursor& cursor, Direction direction, std::size_t most) const {
  constexpr std::size_t most_bytes = 32 << 20;
  const bool undo = direction == Direction::undo;
  sqlite::Statement write = plan_->database_.prepare(
      "SELECT w.batch_key, w.first_change, w.last_change, w.table_units + w.index_units, i.first_change, "
      "i.last_change, "
      "i.table_alias, i.key, i.reviewed FROM writes w JOIN items i ON i.id = w.item "
      "WHERE w.wave = ?1 AND w.batch_key = ?2 AND w.first_change > ?3 ORDER BY w.first_change");
  sqlite::Statement next_key = plan_->database_.prepare(
      "SELECT batch_key FROM writes WHERE wave = ? AND batch_key > ? ORDER BY batch_key LIMIT 1");
  sqlite::Statement earlier =
      plan_->database_.prepare("SELECT 1 FROM writes WHERE first_change >= ? AND first_change < ?");
  sqlite::Statement change =
      plan_->database_.prepare(fmt::format("SELECT c.id, {}, j.sent, {} FROM {} AND c.id BETWEEN ? AND ?", state_column,
                                           finding_columns, plan_->selection({})));
  const std::span<const State> wanted = undo ? std::span<const State>(states_to_undo) : states_to_write;

  const sqlite::Statement reading = hold_read_lock(plan_->database_);
  std::vector<PlannedWrite> writes;
  std::size_t bytes = 0;
  while (true) {
    for (write.with(cursor.wave, sqlite::Blob{cursor.batch_key}, cursor.first_change); write.next();) {
      if (!writes.empty() && (writes.size() >= most || bytes > most_bytes || write.bytes(6) != writes.front().table))
        return writes;
      cursor.first_change = write.integer(1);
      const bool first =
          write.integer(1) == write.integer(4) || !earlier.with(write.integer(4), write.integer(1)).next();
      if (undo && !first) continue;
      std::vector<Entry> entries;
      for (change.with(write.integer(undo ? 4 : 1), write.integer(undo ? 5 : 2)); change.next();) {
        const auto state = static_cast<State>(change.integer(1));
        if (!std::ranges::contains(wanted, state)) continue;
        Entry& entry = entries.emplace_back(change.integer(0), read_finding(change, 3, *plan_->rules()), state);
        for (const ValueView sent : Children<ValueView>(change.bytes(2))) entry.sent.emplace_back(sent);
        bytes += entry.finding.found.bytes().size() + entry.finding.expected.bytes().size();
      }
      if (entries.empty()) continue;
      std::ranges::sort(entries, {}, path_of_entry);
      bytes += write.bytes(8).size();
      writes.push_back({std::string(write.bytes(6)), value_in(write, 7), value_in(write, 8), first, write.real(3),
                        std::move(entries)});
    }
    if (!next_key.with(cursor.wave, sqlite::Blob{cursor.batch_key}).next()) return writes;
    cursor = {.wave = cursor.wave, .batch_key = std::string(next_key.bytes(0))};
  }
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

std::vector<Ref> Journal::fan_out(const Rule& rule) const {
  std::vector<Ref> refs;
  sqlite::Statement row = plan_->database_.prepare("SELECT ref FROM fan_out WHERE rule = ?");
  for (row.with(rule.name); row.next();) refs.push_back(value_in(row, 0));
  return refs;
}

std::vector<char> Journal::has_items(const std::string& table, std::span<const Key> keys) {
  const sqlite::Statement reading = hold_read_lock(plan_->database_);
  sqlite::Statement row = plan_->database_.prepare("SELECT 1 FROM items WHERE table_alias = ? AND key = ?");
  std::vector<char> staged;
  staged.reserve(keys.size());
  for (const Key& key : keys) staged.push_back(static_cast<char>(row.with(table, sqlite::Blob{key.bytes()}).next()));
  return staged;
}

}  // namespace prejoin
