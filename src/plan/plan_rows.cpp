#include "plan/plan_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

namespace prejoin {
namespace {

using sqlite::Blob;

constexpr char change_mark = 'c';
constexpr char write_mark = 'w';

struct ChangeHead {
  GroupNumbers::Digest group;
  std::uint64_t sources;
  std::int32_t rule;  // -1 for an edit
  std::uint32_t statement;
  std::uint16_t element_steps;
  std::uint8_t kind;
  bool repairable;
};
struct WriteHead {
  std::uint64_t wave;
  WriteUnits units;
};

template <typename Plain>
std::string_view raw_bytes(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

template <typename Plain>
Plain take_raw(std::string_view& rest) {
  Plain plain{};
  rest.copy(reinterpret_cast<char*>(&plain), sizeof plain);
  rest.remove_prefix(sizeof plain);
  return plain;
}

sqlite::Statement numbering_statement(sqlite::Database& database) {
  database.execute(
      "PRAGMA temp.cache_size = -32768; "
      "CREATE TEMP TABLE group_ids (digest BLOB PRIMARY KEY, id INTEGER) WITHOUT ROWID");
  return database.prepare("SELECT id FROM group_ids WHERE digest = ?");
}

void append_row(std::string& record, std::string_view table, const Finding& change, std::uint32_t statement,
                std::string_view reads) {
  const std::string path = change.path.text();
  ChangeHead head{.group = {},
                  .sources = change.sources,
                  .rule = change.rule == nullptr ? -1 : static_cast<std::int32_t>(change.rule->index),
                  .statement = statement,
                  .element_steps = static_cast<std::uint16_t>(change.element.steps.size()),
                  .kind = static_cast<std::uint8_t>(change.kind),
                  .repairable = change.repairable};

  // What the group shares is laid out past the record's end for a moment, to be hashed.
  const std::size_t end = record.size();
  record.append(raw_bytes(head.rule)).append(raw_bytes(head.kind)).append(raw_bytes(head.repairable));
  // The items that one rule adds, or deletes, are a group whatever they hold.
  const bool whole = change.rule != nullptr && change.path.empty();
  for (const std::string_view part : std::initializer_list<std::string_view>{
           table, whole ? "" : change.found.bytes(), whole ? "" : change.expected.bytes(), change.reason}) {
    packing::append(record, part);
  }
  record += change.element.empty() ? path : path_in_any_element(change).text();
  const XXH128_hash_t group = XXH3_128bits(&record[end], record.size() - end);
  head.group = {group.low64, group.high64};
  record.resize(end);

  (record += change_mark).append(raw_bytes(head));
  for (const std::string_view part :
       std::initializer_list<std::string_view>{path, change.found.bytes(), change.expected.bytes(), change.ref.bytes(),
                                               change.source.bytes(), reads, change.reason}) {
    packing::append(record, part);
  }
}

}  // namespace

void begin_item(std::string& record, ItemView key, ItemView reviewed) {
  record.clear();
  packing::append(record, key.bytes());
  packing::append(record, reviewed.bytes());
}

void append_change(std::string& record, std::string_view table, const Finding& change) {
  append_row(record, table, change, 0, "");
}

void append_edit(std::string& record, std::string_view table, const Mutation& edit) {
  std::string reads;
  for (const Path& read : edit.reads) packing::append(reads, read.text());
  append_row(record, table, report_of(edit), edit.statement, reads);
}

void append_write(std::string& record, std::size_t wave, WriteUnits units) {
  (record += write_mark).append(raw_bytes(WriteHead{wave, units}));
}

// The LIMIT cuts a last batch short. As a bare parameter, it would have SQLite compile the statement anew each time.
Inserter::Inserter(const sqlite::Database& database, std::string_view table, int columns)
    : insert_(database.prepare(fmt::format(
          "INSERT OR FAIL INTO {} SELECT * FROM (VALUES {}) LIMIT 0 + ?", table,
          fmt::join(std::vector(rows_at_once, fmt::format("({})", fmt::join(std::string(columns, '?'), ","))), ",")))),
      columns_(columns) {}

void Inserter::flush() {
  insert_.bind((columns_ * rows_at_once) + 1, bound_ / columns_);
  insert_.run();
  insert_.reset();
  bound_ = 0;
}

GroupNumbers::GroupNumbers(sqlite::Database& database, std::size_t most_in_memory)
    : most_in_memory_(most_in_memory),
      find_(numbering_statement(database)),
      insert_(database.prepare("INSERT INTO group_ids VALUES (?, ?)")) {}

std::int64_t GroupNumbers::of(const Digest& digest) {
  if (const auto known = known_.find(digest); known != known_.end()) return known->second;
  if (known_.size() < most_in_memory_) return known_[digest] = ++last_;
  if (!find_.with(Blob{raw_bytes(digest)}).next()) {
    insert_.with(Blob{raw_bytes(digest)}, ++last_).run();
    return last_;
  }
  const std::int64_t number = find_.integer(0);
  find_.reset();
  return number;
}

PlanRows::PlanRows(sqlite::Database& database, const Rules& rules)
    : effects(rules),
      staged(rules.rules().size()),
      database_(&database),
      rules_(&rules),
      items_(database, "items", 6),
      changes_(database,
               "changes (id, item, group_id, rule, kind, path, element_steps, found, expected, ref, source, reads, "
               "reason, state, statement)",
               15),
      writes_(database, "writes", 7),
      groups_(database) {
  database.execute("CREATE INDEX rejected ON changes (id) WHERE state = 2");
}

void PlanRows::add(std::string_view table, std::string_view record) {
  const std::string_view key = packing::take(record);
  const std::string_view reviewed = packing::take(record);
  const std::int64_t first_change = last_change_ + 1;
  ++last_item_;
  effects.begin_item(table, ItemView::from_bytes(key), ItemView::from_bytes(reviewed));
  for (std::int64_t first_written = 0; !record.empty();) {
    if (take_raw<char>(record) == change_mark) {
      const std::optional<std::string_view> ref = add_change(record);
      if (!ref || first_written != 0) continue;
      first_written = last_change_;
      // DynamoDB gets the writes in this order, so that a batch has few sources to read.
      (batch_key_.assign(table) += '\0').append(*ref);
      continue;
    }
    const auto [wave, units] = take_raw<WriteHead>(record);
    writes_.add(std::exchange(first_written, 0), last_change_, last_item_, wave, Blob{batch_key_}, units.table,
                units.index);
    ++totals.writes;
    totals.table_write_units += units.table;
    totals.index_write_units += units.index;
  }
  effects.end_item();
  items_.add(last_item_, table, Blob{key}, Blob{reviewed}, first_change, last_change_);
}

std::optional<std::string_view> PlanRows::add_change(std::string_view& record) {
  const auto head = take_raw<ChangeHead>(record);
  std::array<std::string_view, 7> parts;
  for (std::string_view& part : parts) part = packing::take(record);
  const auto& [path, found, expected, ref, source, reads, reason] = parts;
  const State state = head.repairable ? State::pending : State::blocked;
  const std::int64_t group = groups_.of(head.group);
  const bool is_new_group = group > last_group_;
  if (is_new_group) last_group_ = group;
  if (head.rule < 0 && is_new_group) ++edited.groups;
  if (head.rule < 0 && std::exchange(last_edited_item_, last_item_) != last_item_) ++edited.items;
  changes_.add(++last_change_, last_item_, group, head.rule < 0 ? std::string_view() : rules_->rules()[head.rule].name,
               head.kind, path, head.element_steps, Blob{found}, Blob{expected}, Blob{ref}, Blob{source}, Blob{reads},
               reason, static_cast<int>(state), head.statement);
  ++totals.states[state];
  if (!head.repairable) return std::nullopt;
  const Rule* rule = head.rule < 0 ? nullptr : &rules_->rules()[head.rule];
  effects.add_change(rule, path, ValueView::from_bytes(expected));
  if (rule != nullptr && head.statement == 0) staged[head.rule].add(ref, head.sources);
  return ref;
}

void PlanRows::finish() {
  for (Inserter* table : {&items_, &changes_, &writes_}) table->flush();
  database_->execute(
      "CREATE INDEX changes_by_group ON changes (group_id); "
      "INSERT INTO change_groups SELECT group_id, count(*) FROM changes GROUP BY 1; "
      "CREATE INDEX groups_by_size ON change_groups (changes DESC)");
}

}  // namespace prejoin
