#include "advise/discover/corpus.h"

#include <map>
#include <mutex>
#include <unordered_map>

#include "access/route.h"
#include "rules/member.h"

namespace prejoin::discover {
namespace {

// A source with more holders than this is left out of the evidence, which bounds what following it costs.
constexpr std::size_t most_holders_fetched = 500;
constexpr std::size_t most_items_fetched = 20'000;

std::size_t rank_of(ItemView item) { return std::hash<std::string_view>{}(item.bytes()); }

// Keeps the items of rank up to `highest_rank` while they fit. Returns the share of the table that would fit.
double keep_items(Reader& reader, TableData& table, std::size_t highest_rank, std::optional<std::uint64_t> max_items,
                  std::uint64_t max_bytes, const Job& job) {
  // Anywhere else, reading on costs nothing, and shows how thin an even sample must be.
  const bool paid = reader.target().kind == Target::Kind::dynamodb;
  job.progress().begin("Reading " + table.schema.alias, paid && max_items ? *max_items : table.schema.item_count);
  std::mutex mutex;
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  const auto sink = [&](const Page& page) {
    std::vector<Row> rows;
    std::size_t size = 0;
    for (const ItemView item : page.items) {
      if (const std::size_t rank = rank_of(item); rank <= highest_rank) {
        rows.push_back({item, rank});
        size += item.bytes().size();
      }
    }
    std::string kept;
    kept.reserve(std::max(size, sizeof(std::string)));  // on the heap, so that views of it survive a move
    for (Row& row : rows) {
      const std::size_t start = kept.size();
      row.item = ValueView::from_bytes(std::string_view(kept.append(row.item.bytes())).substr(start));
    }
    job.progress().advance(page.items.size());
    const std::scoped_lock lock(mutex);
    items += rows.size();
    bytes += kept.size() + rows.size() * 4 * sizeof(Row);
    const bool fits = bytes <= max_bytes && items <= max_items.value_or(items);
    if (fits || paid || highest_rank < SIZE_MAX) {
      rows.resize(std::min<std::uint64_t>(rows.size(), max_items.value_or(UINT64_MAX) - table.rows.size()));
      table.rows.append_range(rows);
      table.storage.push_back(std::move(kept));
    }
    return fits || !paid;
  };
  reader.scan(table.schema, {.wanted_items = paid ? max_items : UINT64_MAX}, sink, job);
  const auto share = [](std::uint64_t limit, std::uint64_t total) {
    return total <= limit ? 1 : static_cast<double>(limit) / static_cast<double>(total);
  };
  const double by_memory = share(max_bytes, bytes);
  return std::min(share(max_items.value_or(items), items), by_memory < 1 ? by_memory / 2 : 1);
}

// One Wanted while its items come in.
class Fetch {
 public:
  explicit Fetch(Wanted& wanted)
      : wanted_(&wanted), entity_(wanted.holders ? wanted.reference->holder->entity : wanted.reference->source) {
    for (const Subject& subject : wanted.subjects) found_[hash_of(subject, !wanted.holders)];
    found_.erase(0);
  }

  [[nodiscard]] TableData& table() const { return *entity_->table; }

  void offer(ItemView item, Member& member, std::mutex& mutex) {
    const auto group = found_.find(hash_of({item}, wanted_->holders));
    if (group == found_.end() || !member.fits(entity_->entity, item)) return;
    const std::scoped_lock lock(mutex);
    if (group->second.size() <= most_holders_fetched) group->second.emplace_back(item);
  }

  void read_by_key(Reader& reader, const Job& job) {
    std::unordered_set<std::size_t> asked;
    std::vector<Key> keys;
    std::mutex mutex;
    std::size_t read = 0;
    const auto sink = [&](const Page& page) {
      Member member;
      for (const ItemView item : page.items) offer(item, member, mutex);
      return true;
    };
    std::vector<Query> queries;
    std::vector<std::size_t> query_groups;
    for (const Subject& subject : wanted_->subjects) {
      const std::size_t group = hash_of(subject, !wanted_->holders);
      if (group == 0 || !asked.insert(group).second) continue;
      Route route = choose_route(table().schema, condition_for(subject), {.entity = &entity_->entity});
      if (route.kind == Route::Kind::scan) found_.erase(group);
      keys.append_range(route.keys);
      queries.append_range(route.queries);
      query_groups.resize(queries.size(), group);
    }
    read_keys(reader, table().schema, keys, {}, sink, job);
    // A few at a time, so that the limit stops the spending early.
    constexpr std::size_t queries_at_once = 25;
    for (std::size_t first = 0; first < queries.size(); first += queries_at_once) {
      const auto some = std::span(queries).subspan(first, std::min(queries_at_once, queries.size() - first));
      const auto counted = [&](std::size_t /*query*/, std::span<const ItemView> items) {
        return sink({.items = items}) && (read += items.size()) < most_items_fetched;
      };
      if (read < most_items_fetched) reader.query(table().schema, some, {}, counted, job);
      for (std::size_t at = 0; read >= most_items_fetched && at < some.size(); ++at)
        found_.erase(query_groups[first + at]);
    }
  }

  std::uint64_t finish(std::unordered_set<Key>& held) {
    std::erase_if(found_, [](const auto& group) { return group.second.size() > most_holders_fetched; });
    std::erase_if(wanted_->subjects, [&](const Subject& s) { return !found_.contains(hash_of(s, !wanted_->holders)); });
    const std::size_t before = entity_->rows.size();
    for (const auto& [hash, items] : found_) {
      for (const Item& item : items) {
        if (!held.insert(table().schema.key.key_of(item)).second) continue;
        entity_->rows.push_back({ValueView::from_bytes(table().storage.emplace_back(item.bytes())), rank_of(item)});
      }
    }
    return entity_->rows.size() - before;
  }

 private:
  [[nodiscard]] std::size_t hash_of(const Subject& subject, bool holder) const {
    return holder ? wanted_->reference->holder_hash(subject) : wanted_->reference->source_hash(subject);
  }

  [[nodiscard]] Expr condition_for(const Subject& other_end) const {
    std::vector<Expr> conditions;
    for (const JoinPart& part : wanted_->reference->parts) {
      const Column& column = wanted_->holders ? *part.from : *part.to;
      std::string text(wanted_->holders ? part.to->read(other_end).text : part.wanted(other_end));
      if (wanted_->holders && part.strips_label) text.insert(0, column.label);
      const Value value = from_text_form(text, column.type);
      const Path path = column.from == Column::From::capture ? Path::attribute(column.text) : column.path;
      conditions.push_back(Expr::holds(path, value ? value : Value::string(text)));
    }
    return Expr::all_of(std::move(conditions));
  }

  Wanted* wanted_;
  EntityData* entity_;
  std::unordered_map<std::size_t, std::vector<Item>> found_;  // by the hash of the joined values
};

}  // namespace

TableData load_table(Reader& reader, const TableSchema& schema, std::optional<std::uint64_t> max_items,
                     std::uint64_t max_bytes, const Job& job) {
  TableData table{.schema = schema};
  const double share = keep_items(reader, table, SIZE_MAX, max_items, max_bytes, job);
  table.complete = share >= 1;
  if (!table.complete && reader.target().kind != Target::Kind::dynamodb) {
    table = {.schema = schema, .complete = false};
    keep_items(reader, table, static_cast<std::size_t>(share * 0x1p63) * 2, {}, UINT64_MAX, job);
  }
  bring_sample_forward(table.rows, 10'000);
  return table;
}

std::uint64_t fetch(Reader& reader, std::span<Wanted> wanted, const Job& job) {
  std::map<TableData*, std::vector<Fetch>> by_table;
  for (Wanted& each : wanted) {
    Fetch one(each);
    if (!one.table().complete) by_table[&one.table()].push_back(std::move(one));
  }
  std::uint64_t added = 0;
  for (auto& [table, fetches] : by_table) {
    job.progress().begin("Following references in " + table->schema.alias, 0);
    if (reader.target().kind == Target::Kind::dynamodb) {
      for (Fetch& one : fetches) one.read_by_key(reader, job);
    } else {
      std::mutex mutex;
      const auto sink = [&](const Page& page) {
        Member member;
        for (Fetch& one : fetches) {
          for (const ItemView item : page.items) one.offer(item, member, mutex);
        }
        job.progress().advance(page.items.size());
        return true;
      };
      reader.scan(table->schema, {.wanted_items = UINT64_MAX}, sink, job);
    }
    std::unordered_set<Key> held;
    std::unordered_set<const EntityData*> seen;
    for (const Wanted& each : wanted) {
      const EntityData* entity = each.holders ? each.reference->holder->entity : each.reference->source;
      if (entity->table != table || !seen.insert(entity).second) continue;
      for (const Row& row : entity->rows) held.insert(table->schema.key.key_of(row.item));
    }
    for (Fetch& one : fetches) added += one.finish(held);
  }
  return added;
}

}  // namespace prejoin::discover
