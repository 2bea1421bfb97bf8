#include "watch/index_keeper.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "base/text.h"
#include "cost/units.h"
#include "watch/index_rows.h"

namespace prejoin {
namespace {

// Between our clock and the stream's.
constexpr Seconds retention_margin = 900;
// As a share of the retention: more than a clock that is set to the wrong time zone is off by.
constexpr double age_left_to_the_first_read = 0.75;

std::string rows_of_table(IndexRow row, std::string_view alias) { return with_part(row_key(row), alias); }

// A summary's bytes may differ between versions.
std::string identity_of_index(const Dataset& data, std::span<const IndexedSide> sides) {
  std::string text = fmt::format("{} {}", PREJOIN_VERSION, data.rules().text());
  for (const IndexedSide& side : sides) {
    text += fmt::format(" {} {} {}", side.rule->index, std::to_underlying(side.side),
                        table_identity(data, side.entity().table));
  }
  return sha256_hex(text);
}

std::string cursor_bytes(const ScanCursor& cursor) {
  return Value::map({{"segment", Value::integer(static_cast<std::int64_t>(cursor.segment))},
                     {"segments", Value::integer(static_cast<std::int64_t>(cursor.segments))},
                     {"after", cursor.after},
                     {"finished", Value::boolean(cursor.finished)}})
      .bytes();
}

}  // namespace

IndexKeeper::IndexKeeper(const std::string& path, const Dataset& data, std::vector<IndexedSide> sides,
                         const Checkpoint& start, Seconds retention, const IndexLimits& limits, std::string discard,
                         Clock& clock)
    : data_(&data), retention_(retention), clock_(&clock), ready_at_(clock.steady()) {
  for (const IndexedSide& side : sides) tables_.insert(side.entity().table);
  const std::string identity = identity_of_index(data, sides);
  try {
    if (discard.empty()) {
      file_ = std::make_unique<IndexFile>(path, limits.cache_bytes);
      discard = why_unfit(identity, start);
    }
  } catch (const IndexFailure& failure) {
    if (!failure.unusable) throw;
    discard = failure.error.cause();
  }
  reason_ = discard.empty() ? "An earlier run began the index." : discard;
  if (!discard.empty()) {
    file_.reset();
    IndexFile::remove(path);
    file_ = std::make_unique<IndexFile>(path, limits.cache_bytes);
    set_fact("identity", identity);
    applied_up_to_ = applies_from_ = clock.now() - retention * age_left_to_the_first_read;
    set_fact("applies from", fmt::to_string(applies_from_));
  }
  // The records that called for it are read again from the checkpoint.
  file_->erase_all(row_key(IndexRow::deferred));
  index_.emplace(*file_, std::move(sides), limits.leaf_rows, limits.tree_bytes);
  for (const std::string& alias : tables_) {
    if (fact("read " + alias).empty()) unread_.insert(alias);
  }
  if (!filled()) index_->begin_first_read();
}

std::string IndexKeeper::fact(std::string_view name) const {
  return file_->get(row_key(IndexRow::fact, name)).value_or("");
}

void IndexKeeper::set_fact(std::string_view name, std::string_view value) {
  file_->put(row_key(IndexRow::fact, name), value);
}

std::string IndexKeeper::why_unfit(const std::string& identity, const Checkpoint& start) {
  if (fact("identity").empty()) return "There is no index yet.";
  if (fact("identity") != identity) return "The index was made for other rules or tables, or by another version.";
  const std::string marks = fingerprint(start);
  if (marks.empty() || (marks != fact("checkpoint") && marks != fact("checkpoint before")))
    return "The index was not saved with these checkpoints.";
  applies_from_ = std::strtod(fact("applies from").c_str(), nullptr);
  applied_up_to_ = std::strtod(fact("applied up to").c_str(), nullptr);
  return may_have_missed_records() ? "The index is older than the stream." : "";
}

// Empty if a table has no checkpoint.
std::string IndexKeeper::fingerprint(const Checkpoint& checkpoint) const {
  std::string text;
  for (const std::string& alias : tables_) {
    const auto stream = checkpoint.streams.find(alias);
    if (stream == checkpoint.streams.end()) return "";
    text += fmt::format("{}\n", stream->second.stream_arn);
    for (const auto& [id, mark] : stream->second.shards)
      text += fmt::format("{} {} {}\n", id, mark.after, mark.finished);
  }
  return sha256_hex(text);
}

// The service cannot tell of a trim in a shard that has not given us a record yet.
bool IndexKeeper::may_have_missed_records() const {
  return std::isfinite(retention_) && clock_->now() - applied_up_to_ > retention_ - retention_margin;
}

std::vector<ScanCursor> IndexKeeper::cursors(const std::string& alias) const {
  std::vector<ScanCursor> saved;
  const ByteRange rows = ByteRange::starting_with(rows_of_table(IndexRow::cursor, alias));
  file_->scan(rows, [&](std::string_view, std::string_view bytes) {
    const ValueView cursor = ValueView::from_bytes(bytes);
    saved.push_back({.segment = static_cast<std::size_t>(cursor["segment"].to_double()),
                     .segments = static_cast<std::size_t>(cursor["segments"].to_double()),
                     .after = Key(cursor["after"]),
                     .finished = cursor["finished"].is_true()});
    return true;
  });
  return saved;
}

FirstRead IndexKeeper::first_read() const {
  FirstRead read{.reason = reason_};
  for (const std::string& alias : unread_) {
    const TableSchema& table = *data_->table(alias).schema;
    const std::uint64_t done = std::strtoull(fact("items of " + alias).c_str(), nullptr, 10);
    const std::uint64_t items = table.item_count - std::min(done, table.item_count);
    const std::uint64_t bytes = table.item_count == 0 ? table.size_bytes : items * table.typical_item_bytes();
    read.tables.push_back({&table, items, read_units(bytes, true)});
  }
  return read;
}

void IndexKeeper::fill(const std::function<void(const RuledTable&, std::span<const ItemView>)>& after_page,
                       const Job& job) {
  while (!filled()) {
    const std::string alias = *unread_.begin();
    const RuledTable& table = data_->table(alias);
    std::uint64_t items = std::strtoull(fact("items of " + alias).c_str(), nullptr, 10);
    std::mutex mutex;
    bool failed = false;
    const PageSink take = [&](const Page& page) {
      const std::scoped_lock lock(mutex);
      if (std::exchange(failed, true)) return false;
      for (const ItemView item : page.items) index_->add_read(table, item);
      std::string place = rows_of_table(IndexRow::cursor, alias);
      append_ordered(place, static_cast<std::uint32_t>(page.cursor.segment));
      file_->put(place, cursor_bytes(page.cursor));
      set_fact("items of " + alias, std::to_string(items += page.items.size()));
      after_page(table, page.items);
      failed = false;
      return true;
    };
    // An older copy of an item could lack a change that comes before the checkpoint.
    const ReadOptions options{.projection = table.projection, .consistent = true};
    data_->reader().scan(*table.schema, {.read = options, .resume = cursors(alias)}, take, job);
    job.check_stop();
    set_fact("read " + alias, "all");
    unread_.erase(alias);
  }
  index_->end_first_read();
  ready_at_ = clock_->steady();
}

void IndexKeeper::apply(const RuledTable& table, const ShardRead& read) {
  const std::vector<StreamRecord>& records = read.page->records;
  if (records.empty() && read.page->state == ShardPage::State::open) return;
  const std::string positions = rows_of_table(IndexRow::position, table.schema->alias);
  const std::string place = positions + std::string(read.shard);
  std::string position = file_->get(place).value_or("");
  if (read.after.empty() && !position.empty() && (records.empty() || sequence_precedes(position, records[0].sequence)))
    throw unusable_index(fmt::format("The stream of {} no longer reaches back to the index.", table.schema->name));

  // Records that are about to age out may lose their successors before those are read, and the first read has all that
  // they did. A time that no stream could still hold says nothing of a record's age.
  const bool has_begun = !position.empty() || file_->get(positions + std::string(read.parent));
  const auto is_old = [&](const StreamRecord& record) {
    return !has_begun && position.empty() && record.created < applies_from_ &&
           record.created > applies_from_ - retention_;
  };
  // Even the last of a shard must not come twice, since it would undo what its children have done.
  const std::string applied(position.empty() ? read.after : position);
  for (const StreamRecord& record : records) {
    const bool is_repeat = (!applied.empty() && !sequence_precedes(applied, record.sequence)) ||
                           sequence_precedes(record.sequence, position);
    if (is_repeat || is_old(record)) continue;
    index_->apply(table, record.before, record.after);
    position = record.sequence;
  }
  if (!position.empty()) file_->put(place, position);
}

void IndexKeeper::set_complete_up_to(Seconds time) {
  if (may_have_missed_records()) throw unusable_index("The index has fallen behind the oldest record of the stream.");
  applied_up_to_ = std::max(applied_up_to_, clock_->now() - (clock_->steady() - time));
  index_->set_complete_up_to(time);
  // Before that, a row may be as an old record left it.
  if (!filled() || time < ready_at_ || index_->ready()) return;
  index_->set_ready();
  // Every record from now on is new, whatever our clock makes of its time.
  set_fact("applies from", fmt::to_string(applies_from_ = 0));
}

void IndexKeeper::commit(const Checkpoint& saved, const Checkpoint& next) {
  for (const auto& [alias, stream] : next.streams) {
    const std::string positions = rows_of_table(IndexRow::position, alias);
    std::vector<std::string> gone;
    file_->scan(ByteRange::starting_with(positions), [&](std::string_view place, std::string_view) {
      if (!stream.shards.contains(std::string(place.substr(positions.size())))) gone.emplace_back(place);
      return true;
    });
    for (const std::string& place : gone) file_->erase(place);
  }
  set_fact("checkpoint before", fingerprint(saved));
  set_fact("checkpoint", fingerprint(next));
  set_fact("applied up to", fmt::to_string(applied_up_to_));
  file_->commit();
}

}  // namespace prejoin
