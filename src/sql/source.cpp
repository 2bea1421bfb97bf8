#include "sql/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <set>

#include "base/text.h"
#include "rules/member.h"
#include "sql/findings.h"

namespace prejoin::sql {
namespace {

Source table_source(const std::string& name, const TableSchema& table, const Entity* entity) {
  Source source{.name = name, .table = &table, .entity = entity};
  for (const KeyAttribute& key : table.key.attributes()) {
    if (!source.is_capture(key.name)) source.fixed_columns.push_back(key);
  }
  if (entity != nullptr) {
    for (const std::string& capture : entity->captures) source.fixed_columns.push_back({capture, Type::string});
  }
  return source;
}

Source through_index(Source source, const IndexSchema& index) {
  source.index = &index;
  for (const KeyAttribute& key : index.key.attributes()) {
    if (!source.has_fixed(key.name)) source.fixed_columns.push_back(key);
  }
  return source;
}

Type declared_type(const Source& source, std::string_view column) {
  if (source.table == nullptr) return Type::absent;
  const auto type_among = [&](const std::vector<KeyAttribute>& keys) {
    const auto found = std::ranges::find(keys, column, &KeyAttribute::name);
    return found == keys.end() ? Type::absent : found->type;
  };
  Type type = type_among(source.fixed_columns);
  for (const IndexSchema& index : source.table->indexes) {
    if (type == Type::absent) type = type_among(index.key.attributes());
  }
  return type;
}

bool is_cased_into_key(const Entity& entity, std::string_view column) {
  const Expr attribute = Expr::at(Path::attribute(column));
  return std::ranges::any_of(entity.match, [&](const Match& match) {
    return std::ranges::any_of(match.pattern.captures(), [&](const Pattern::Capture& capture) {
      return (capture.value.op == Op::lower || capture.value.op == Op::upper) && capture.value.args[0] == attribute;
    });
  });
}

// Whether SQL might cast the text to a number or a boolean that a key would spell in another way.
bool is_respelling(std::string_view text) {
  if (text.size() <= 15 && text.find_first_not_of("0123456789") == std::string_view::npos)
    return text.size() > 1 && text.front() == '0';
  std::string bare = lower_case(text);
  std::erase_if(bare, [](unsigned char byte) { return byte <= ' ' || byte == '_'; });
  char* end = nullptr;
  std::strtod(bare.c_str(), &end);
  const bool is_binary = bare.starts_with("0b") && bare.find_first_not_of("01", 2) == std::string::npos;
  constexpr std::array<std::string_view, 8> booleans{"t", "f", "y", "n", "yes", "no", "true", "false"};
  return *end == '\0' || is_binary || std::ranges::contains(booleans, bare);
}

// The name itself, or the only one that differs from it by letter case alone; empty if there is neither.
std::string spelled_among(const std::string& name, std::vector<std::string> names) {
  if (std::ranges::contains(names, name)) return name;
  std::erase_if(names, [&](const std::string& other) { return !equal_ignoring_case(name, other); });
  return names.size() == 1 ? names.front() : "";
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  const std::string near = near_name(name, known);
  return near.empty() ? "" : fmt::format("Did you mean `{}`? ", near);
}

}  // namespace

std::string_view Source::kind() const {
  if (table == nullptr) return "findings";
  return index != nullptr ? "index" : entity != nullptr ? "entity" : "table";
}

bool Source::has_fixed(std::string_view column) const {
  return std::ranges::contains(fixed_columns, column, &KeyAttribute::name);
}

bool Source::is_capture(std::string_view column) const {
  return entity != nullptr && std::ranges::contains(entity->captures, column);
}

Type Source::key_type(std::string_view column) const {
  const Type declared = declared_type(*this, column);
  return declared == Type::absent && entity != nullptr && is_cased_into_key(*entity, column) ? Type::string : declared;
}

bool Source::finds_by_key(std::string_view column, ValueView value) const {
  return value.is(key_type(column)) && (declared_type(*this, column) != Type::absent || !is_respelling(value.text()));
}

Sources::Sources(std::shared_ptr<const Rules> rules, Openers openers, const Job& job)
    : rules_(std::move(rules)), openers_(std::move(openers)), job_(&job) {}

std::optional<Source> Sources::find_exactly(const std::string& name) const {
  if (const Entity* entity = rules_ ? rules_->find_entity(name) : nullptr) {
    return table_source(name, openers_.catalog().table(entity->table, *job_), entity);
  }
  const bool declared = rules_ && std::ranges::contains(rules_->tables(), name, &TableSettings::alias);
  if (rules_ && !declared && name == findings_name) return findings_source();
  Catalog& catalog = openers_.catalog();
  try {
    return table_source(name, catalog.table(name, *job_), nullptr);
  } catch (const Error& error) {
    // DynamoDB calls a name that no table could have bad input.
    const bool impossible = error.code() == ErrorCode::bad_input && catalog.reader().capabilities().live;
    if (declared || (error.code() != ErrorCode::not_found && !impossible)) throw;
    return std::nullopt;
  }
}

std::vector<std::string> Sources::names() const {
  std::vector<std::string> all_names = openers_.catalog().aliases(*job_);
  if (rules_) {
    for (const Entity& entity : rules_->entities()) all_names.push_back(entity.name);
    all_names.emplace_back(findings_name);
  }
  std::ranges::sort(all_names);
  all_names.erase(std::ranges::unique(all_names).begin(), all_names.end());
  return all_names;
}

std::optional<Source> Sources::find(const std::string& name) const {
  if (std::optional<Source> exact = find_exactly(name)) return exact;
  const std::string spelled = spelled_among(name, names());
  return spelled.empty() ? std::nullopt : find_exactly(spelled);
}

Source Sources::named(const std::string& name, const std::string& index) const {
  const std::optional<Source> source = find(name);
  if (!source && name == findings_name) {
    throw Error(ErrorCode::not_found, "The table `drift` holds the findings of a rules file, and there is none.",
                "Name one with --rules, or draft one with `prejoin discover`.");
  }
  if (!source) {
    const std::vector<std::string> known = names();
    throw Error(ErrorCode::not_found, fmt::format("There is no table or entity `{}`.", name),
                known.empty() ? "There are no tables here: check --from, --local or the region."
                              : suggestion(name, known) + "SHOW TABLES lists them all." +
                                    (index.empty() ? "" : " A file's name goes in 'single quotes'."));
  }
  if (index.empty()) return *source;
  std::vector<std::string> indexes;
  if (source->table != nullptr) {
    for (const IndexSchema& other : source->table->indexes) indexes.push_back(other.name);
  }
  const std::string spelled = spelled_among(index, indexes);
  if (spelled.empty()) {
    throw Error(ErrorCode::not_found, fmt::format("`{}` has no index `{}`.", name, index),
                indexes.empty() ? "It has no indexes: name it alone."
                                : suggestion(index, indexes) + "It has " + listed_names(indexes) + ".");
  }
  return through_index(*source, *source->table->find_index(spelled));
}

std::vector<Source> Sources::all() const {
  std::vector<Source> sources;
  Catalog& catalog = openers_.catalog();
  for (const std::string& alias : catalog.aliases(*job_)) {
    try {
      const Source table = table_source(alias, catalog.table(alias, *job_), nullptr);
      sources.push_back(table);
      for (const IndexSchema& index : table.table->indexes) sources.push_back(through_index(table, index));
    } catch (const Error& error) {
      // An account lists tables that this user may not read.
      if (error.code() != ErrorCode::access_denied && error.code() != ErrorCode::not_found) throw;
    }
  }
  if (!rules_) return sources;
  for (const Entity& entity : rules_->entities()) {
    const auto table = std::ranges::find(sources, entity.table, &Source::name);
    if (table != sources.end()) sources.push_back(table_source(entity.name, *table->table, &entity));
  }
  sources.push_back(findings_source());
  return sources;
}

std::vector<std::string> Sources::sample_attributes(const Source& source, Route route) const {
  if (source.table == nullptr) return {};
  constexpr std::size_t wanted = 100;
  // Files and a local store cost nothing to read, and may keep an entity's items far from the start.
  const bool billed = reader().capabilities().billed;
  const std::size_t most_items = !billed ? 100'000 : source.entity != nullptr ? 10 * wanted : wanted;
  std::mutex mutex;
  std::set<std::string> found;
  std::size_t items = 0;
  std::size_t members = 0;
  Member member;
  const PageSink sink = [&](const Page& page) {
    const std::lock_guard lock(mutex);
    items += page.items.size();
    for (const ItemView item : page.items) {
      if (source.entity != nullptr && !member.fits(*source.entity, item)) continue;
      ++members;
      for (const Field field : item.fields()) found.emplace(field.name);
    }
    return members < wanted && items < most_items;
  };
  if (route.kind == Route::Kind::scan) {
    reader().scan(*source.table, {.index = reader().capabilities().query ? route.index : "", .wanted_items = wanted},
                  sink, *job_);
  } else {
    route.keys.resize(std::min<std::size_t>(route.keys.size(), 3));
    route.queries.resize(std::min<std::size_t>(route.queries.size(), 3));
    for (Query& query : route.queries) query.wanted_items = wanted;
    read_route(reader(), *source.table, route, {}, sink, *job_);
  }
  return {found.begin(), found.end()};
}

}  // namespace prejoin::sql
