#include "sql/reads.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "audit/audit.h"
#include "base/text.h"
#include "cost/units.h"
#include "sql/findings.h"
#include "store/files/file_reader.h"
#include "value/item_batch.h"

namespace prejoin::sql {
namespace {

std::string limit_detail(const Selection& selection) {
  return selection.limit ? "stops after " + count_of(*selection.limit, "row") : "";
}

}  // namespace

Reads::Reads(Outline& outline, const Sources& sources, const Database& database, BlockStore& store,
             ReadSettings settings, const Job& job)
    : outline_(&outline),
      sources_(&sources),
      database_(&database),
      store_(&store),
      settings_(std::move(settings)),
      job_(&job),
      states_(outline.references.size()),
      relations_(outline.references.size()) {
  register_tables(database, [this](std::size_t index) {
    return index < relations_.size() && relations_[index] ? &relations_[index]->table() : nullptr;
  });
  for (Reference& reference : outline.references) {
    reference.narrowable &= settings_.pushdown;
    test_constants(reference);
  }
}

Projection Reads::attributes_needed(const Reference& reference) {
  if (!reference.selection.attributes || reference.selection.raw_item) return std::nullopt;
  std::vector<std::string> names = *reference.selection.attributes;
  std::erase_if(names, [&](const std::string& name) { return reference.source.is_capture(name); });
  if (reference.source.entity != nullptr) {
    for (const Path& path : reference.source.entity->reads) names.push_back(path.root());
  }
  return projection_of(std::move(names));
}

Selection Reads::selection_for(std::size_t index, const Route& route) const {
  const Reference& named = reference(index);
  Selection selection = named.selection;
  if (!named.narrowable || named.looks_outward) {
    selection.tests.clear();
    selection.limit.reset();
  } else if (settings_.feeding != nullptr) {
    selection.limit.reset();  // its items come in no order
  } else if (!named.order_by.empty()) {
    const TableSchema* table = named.source.table;
    const bool one_query = route.kind == Route::Kind::query && route.queries.size() == 1;
    const KeySchema* key = !one_query            ? nullptr
                           : route.index.empty() ? &table->key
                                                 : &table->find_index(route.index)->key;
    if (key == nullptr || key->sort.empty() || key->sort.front().name != named.order_by) selection.limit.reset();
  }
  return selection;
}

ReadOptions Reads::options_for(const Source& source, const Route& route, Projection attributes) const {
  const IndexSchema* index = route.index.empty() ? nullptr : source.table->find_index(route.index);
  // An index that was asked for by name gives what it holds.
  if (source.index != nullptr && source.index->projects != IndexSchema::Projects::all) attributes.reset();
  if (attributes && (attributes->empty() || source.index != nullptr)) {
    attributes->append_range(source.table->key.names());
    if (source.index != nullptr) attributes->append_range(source.index->key.names());
    attributes = projection_of(std::move(*attributes));
  }
  return {.projection = std::move(attributes),
          .consistent = settings_.consistent && (index == nullptr || !index->global)};
}

void Reads::read_by_key(std::size_t index, Route route, std::string detail) {
  const Reference& named = reference(index);
  const TableSchema& table = *named.source.table;
  const Selection selection = selection_for(index, route);
  for (Query& query : route.queries) {
    query.wanted_items = selection.limit;
    query.descending = selection.limit && named.descending;
  }
  const ReadOptions options = options_for(named.source, route, attributes_needed(named));
  const std::size_t keys = route.keys.size() + route.queries.size();
  std::vector<std::string> details{route.kind == Route::Kind::get ? count_of(keys, "key") : count_of(keys, "key range"),
                                   std::move(detail), limit_detail(selection)};
  if (planning_ && states_[index].looked_up) details.front().clear();
  std::erase(details, "");
  states_[index].route = route;
  if (begin({.source = named.text(),
             .table = table.alias,
             .route = route.text(),
             .detail = fmt::format("{}", fmt::join(details, "; ")),
             .attributes = options.projection,
             .estimated_units = static_cast<double>(keys) * read_units(table.typical_item_bytes(), options.consistent)},
            0)) {
    if (settings_.feeding != nullptr) {
      read_for_edit({index}, route, options.projection);
    } else {
      read_route(sources_->reader(), table, route, options, sink_for({index}, route), *job_);
    }
  }
  finish({index});
}

void Reads::scan(const std::vector<std::size_t>& group) {
  const Reference& first = reference(group.front());
  if (first.source.table == nullptr) {
    first.source.is_file ? read_file(group) : read_findings(group);
    return;
  }
  const TableSchema& table = *first.source.table;
  const Route route{.index = first.source.index == nullptr ? "" : first.source.index->name};
  std::vector<std::string> names;
  Projection attributes(std::in_place);
  for (const std::size_t index : group) {
    states_[index].route = route;
    names.push_back(reference(index).text());
    const Projection needed = settings_.pushdown ? attributes_needed(reference(index)) : std::nullopt;
    if (!needed) attributes.reset();
    if (attributes) attributes->append_range(*needed);
  }
  if (attributes) attributes = projection_of(std::move(*attributes));

  const bool live = sources_->reader().capabilities().live;
  const Selection selection = group.size() == 1 ? selection_for(group.front(), route) : Selection{};
  const Scan request{.read = options_for(first.source, route, attributes),
                     .index = live ? route.index : "",
                     .wanted_items = live ? selection.limit : std::nullopt};
  std::uint64_t bytes = table.size_bytes;
  if (selection.limit && selection.tests.empty() && first.source.entity == nullptr) {
    bytes = std::min<std::uint64_t>(bytes, std::max<std::uint64_t>(*selection.limit, 1) * table.typical_item_bytes());
  }
  const std::optional<double> units =
      bytes == 0 ? std::nullopt : std::optional(read_units(bytes, request.read.consistent));
  if (begin({.source = fmt::format("{}", fmt::join(names, ", ")),
             .table = table.alias,
             .route = route.text(),
             .detail = limit_detail(selection),
             .attributes = request.read.projection,
             .estimated_units = live ? units : 0},
            table.item_count)) {
    if (settings_.feeding != nullptr) {
      read_for_edit(group, {}, request.read.projection);
    } else {
      sources_->reader().scan(table, request, sink_for(group, route), *job_);
    }
  }
  finish(group);
}

void Reads::read_for_edit(const std::vector<std::size_t>& group, const Route& route, const Projection& attributes) {
  const PageSink sink = sink_for(group, route);
  settings_.feeding->read(*reference(group.front()).source.table, route, attributes,
                          [&](std::span<const ItemView> items) { sink({.items = items}); });
}

void Reads::read_file(const std::vector<std::size_t>& group) {
  const auto column_type = [&](const std::string& column) {
    const auto listed = std::ranges::find(outline_->listed, column, &ListedColumn::column);
    if (listed != outline_->listed.end()) return settings_.feeding->expected_type(listed->position, listed->name);
    return outline_->provenance.lists_star ? settings_.feeding->expected_type(std::nullopt, column) : Type::absent;
  };
  if (!planning_) {
    const TableSchema rows{.name = "rows"};
    const std::string& path = reference(group.front()).source.name;
    const PageSink sink = sink_for(group, {});
    open_files({.from = {rows.name + "=" + path}, .column_type = column_type, .in_order = true})
        ->scan(rows, {}, sink, *job_);
  }
  finish(group);
}

void Reads::read_findings(const std::vector<std::size_t>& group) {
  const Dataset& data = sources_->dataset();
  for (const auto& [alias, table] : data.tables()) {
    const std::uint64_t bytes = table.schema->size_bytes;
    const std::optional<double> units = bytes == 0 ? std::nullopt : std::optional(read_units(bytes, false));
    steps_.push_back({.source = reference(group.front()).text(),
                      .table = alias,
                      .route = Route().text(),
                      .detail = "an audit",
                      .attributes = table.projection,
                      .estimated_units = data.reader().capabilities().live ? units : 0});
  }
  if (!planning_) {
    if (settings_.approve) settings_.approve(steps_);
    const PageSink sink = sink_for(group, {});
    const DriftSink add_rows = [&](const Drifted& drifted) {
      for_each_reported(*drifted.verdict, [&](const Finding& finding) {
        const Item row = finding_row(*drifted.table->schema, drifted.key(), finding);
        const ItemView view = row;
        sink({.items = {&view, 1}});
      });
    };
    items_ = audit(data, {.memory_bytes = settings_.memory_bytes}, add_rows, *job_).items_read;
  }
  finish(group);
}

bool Reads::begin(ReadStep step, std::uint64_t expected_items) {
  steps_.push_back(std::move(step));
  if (planning_) return false;
  if (settings_.approve) settings_.approve(steps_);
  job_->progress().begin("Reading " + steps_.back().table, expected_items);
  return true;
}

PageSink Reads::sink_for(const std::vector<std::size_t>& group, const Route& route) {
  for (const std::size_t index : group) {
    relations_[index] = std::make_unique<Relation>(reference(index).source, selection_for(index, route), *store_);
  }
  const Source& source = reference(group.front()).source;
  const bool imitate_index =
      source.index != nullptr && (settings_.feeding != nullptr || !sources_->reader().capabilities().query);
  return [this, group, &source, imitate_index](const Page& page) {
    std::span<const ItemView> items = page.items;
    ItemBatch entries;
    if (imitate_index) {
      for (const ItemView item : items) {
        if (const Item entry = source.table->index_entry(*source.index, item)) entries.add(entry);
      }
      items = entries.items();
    }
    if (source.table != nullptr) {
      items_ += items.size();
      job_->progress().advance(items.size());
    }
    bool wants_more = false;
    for (const std::size_t index : group) wants_more |= relations_[index]->add(items, page.worker);
    return wants_more;
  };
}

void Reads::finish(const std::vector<std::size_t>& group) {
  for (const std::size_t index : group) {
    states_[index].done = true;
    if (!planning_) relations_[index]->finish();
  }
  if (!steps_.empty()) steps_.back().items += items_.exchange(0);
}

std::vector<std::string> Reads::sample_attributes(std::size_t index) const {
  if (reference(index).source.is_file) {
    std::vector<std::string> names = relations_[index]->column_names();
    std::erase_if(names, [&](const std::string& name) { return !relations_[index]->saw(name); });
    return names;
  }
  return sources_->sample_attributes(reference(index).source, states_[index].route);
}

std::vector<std::string> Reads::sample_whole_source(std::size_t index) const {
  if (states_[index].route.kind == Route::Kind::scan) return {};
  return sources_->sample_attributes(reference(index).source, {});
}

}  // namespace prejoin::sql
