#include <map>
#include <unordered_set>

#include "advise/discover/structure.h"
#include "base/text.h"

namespace prejoin::discover {
namespace {

constexpr std::size_t deepest_path = 4;
constexpr std::size_t deepest_wildcards = 2;
constexpr std::size_t most_columns = 200;
constexpr std::size_t elements_of_each_probe = 20;

struct Profile {
  std::size_t count = 0;
  std::map<Type, std::size_t> types{};
  std::vector<ValueView> maps{};

  [[nodiscard]] Type usual_type() const {
    return std::ranges::max_element(types, {}, [](const auto& entry) { return entry.second; })->first;
  }
};

// Whether the keys of these maps are data, such as user ids, and not the names of fields.
bool keyed_by_data(const std::vector<ValueView>& maps) {
  std::unordered_set<std::string_view> names;
  std::size_t fields = 0;
  for (const ValueView map : maps) {
    for (const Field field : map.fields()) names.insert(field.name), ++fields;
  }
  return names.size() >= few_cases && names.size() * maps.size() > 4 * fields;
}

// "USER#" if that starts nearly every value, and something follows it.
std::string common_label(const Column& column, const std::vector<Subject>& probes) {
  std::map<std::string_view, std::size_t> starts;
  for (const Subject& probe : probes) {
    const Cell cell = column.read(probe);
    const std::size_t end = cell.type == Type::string ? cell.text.substr(0, 24).find_first_of("#|:_-") : cell.text.npos;
    if (end != std::string_view::npos && end + 1 < cell.text.size()) ++starts[cell.text.substr(0, end + 1)];
  }
  for (const auto& [start, count] : starts) {
    if (10 * count >= 9 * column.present && !words_of(start).empty() && !start.contains("${"))
      return std::string(start);
  }
  return "";
}

void measure(Column& column, const std::vector<Subject>& probes) {
  std::unordered_set<std::string_view> values;
  for (const Subject& probe : probes) {
    const Cell cell = column.read(probe);
    if (cell.known()) values.insert(cell.text), ++column.present;
  }
  column.distinct = values.size();
  if (column.from != Column::From::capture) column.label = common_label(column, probes);
}

void add_captures(Level& level) {
  for (const Match& match : level.entity->entity.match) {
    const std::vector<Pattern::Capture>& captures = match.pattern.captures();
    for (std::size_t at = 0; at < captures.size(); ++at) {
      if (std::ranges::contains(level.columns, captures[at].name, &Column::text)) continue;
      Column& column =
          level.columns.emplace_back(Column::From::capture, captures[at].name, words_of(captures[at].name));
      column.path = match.path;
      column.pattern = &match.pattern;
      column.capture = at;
      column.label = at == 0 ? match.pattern.prefix() : captures[at - 1].until.substr(1);
      column.in_key = true;
    }
  }
}

// An attribute that always repeats a capture is the same column. Where the key has it in small letters, as ElectroDB
// writes keys, the attribute is the truth, and must never be "repaired" from the key.
void merge_repeated_captures(Level& level) {
  for (Column& capture : level.columns) {
    for (Column& attribute : level.columns) {
      if (capture.from != Column::From::capture || !attribute.may_be_copy() || !attribute.scalar()) continue;
      if (attribute.index_key && names_a_key(attribute.words)) continue;
      std::size_t exact = 0;
      const auto alike = [&](const Subject& probe) {
        const std::string_view in_key = capture.read(probe).text;
        const std::string_view stored = attribute.read(probe).text;
        return in_key == stored ? ++exact > 0 : in_key.size() == stored.size() && equal_ignoring_case(in_key, stored);
      };
      if (!std::ranges::all_of(level.probes, alike)) continue;
      const bool lowered = exact < level.probes.size() || capture.label.ends_with('_');
      attribute.in_key = true;
      (lowered ? attribute : capture).words.append_range(lowered ? capture.words : attribute.words);
      (lowered ? capture : attribute).present = 0;
    }
  }
}

class LevelBuilder {
 public:
  LevelBuilder(EntityData& entity, std::size_t probes) : entity_(&entity), probes_(probes) {}

  void build(Path each, std::vector<Subject> probes, bool sampled, std::size_t wildcards) {
    Level& level = entity_->levels.emplace_back(entity_, std::move(each), std::move(probes), sampled);
    add_captures(level);
    if (!level.each.empty() && level.each.steps.back().kind == Step::Kind::any_name) {
      level.columns.push_back(
          {.from = Column::From::element_key, .text = "$key", .words = words_of(level.each.text())});
    }
    std::vector<ValueView> values;
    values.reserve(level.probes.size());
    for (const Subject& probe : level.probes) values.push_back(probe.value);
    std::vector<Path> collections;
    add_fields(level, {}, values, collections);
    for (Column& column : level.columns) measure(column, level.probes);
    if (level.each.empty()) {
      mark_keys(level);
      merge_repeated_captures(level);
    }
    std::erase_if(level.columns, [](const Column& column) { return column.present == 0; });
    if (wildcards == deepest_wildcards) return;
    for (const Path& collection : collections) {
      bool cut = sampled;
      std::vector<Subject> elements = elements_of(level, collection, cut);
      if (!elements.empty()) build(level.each / collection, std::move(elements), cut, wildcards + 1);
    }
  }

 private:
  void add_fields(Level& level, const Path& parent, const std::vector<ValueView>& maps,
                  std::vector<Path>& collections) {
    std::map<std::string_view, Profile> profiles;
    for (const ValueView map : maps) {
      for (const Field field : map.fields()) {
        if (field.value.is(Type::null)) continue;
        Profile& profile = profiles[field.name];
        ++profile.count;
        ++profile.types[field.value.type()];
        if (field.value.is(Type::map)) profile.maps.push_back(field.value);
      }
    }
    for (const auto& [name, profile] : profiles) {
      if (100 * profile.count < maps.size() || level.columns.size() >= most_columns || name.empty()) continue;
      const Path path = parent / Path::attribute(name);
      if (std::ranges::contains(level.columns, path.text(), &Column::text)) continue;  // a capture of that name
      const Type type = profile.usual_type();
      level.columns.push_back({.text = path.text(), .words = words_of(path.text()), .path = path, .type = type});
      if (type == Type::list) collections.push_back(path / Path{{{.kind = Step::Kind::any_index}}});
      if (type != Type::map) continue;
      if (keyed_by_data(profile.maps)) {
        collections.push_back(path / Path{{{.kind = Step::Kind::any_name}}});
      } else if (path.steps.size() < deepest_path) {
        add_fields(level, path, profile.maps, collections);
      }
    }
  }

  void mark_keys(Level& level) const {
    const TableSchema& schema = entity_->table->schema;
    for (Column& column : level.columns) {
      if (column.from != Column::From::path || !column.path.is_attribute()) continue;
      const std::string& name = column.path.root();
      column.whole_key = std::ranges::contains(entity_->entity.match, column.path, &Match::path);
      column.in_key = column.whole_key || schema.key.has(name);
      column.index_key =
          names_a_key(column.words) ||
          std::ranges::any_of(schema.indexes, [&](const IndexSchema& index) { return index.key.has(name); });
    }
  }

  // Those that are maps, and only so many of each probe, lest one long list stand for all.
  [[nodiscard]] std::vector<Subject> elements_of(const Level& level, const Path& collection, bool& cut) const {
    std::vector<Subject> elements;
    for (const Subject& probe : level.probes) {
      const ValueView container = value_at(probe.value, collection.parent());
      const std::size_t limit = std::min(probes_, elements.size() + elements_of_each_probe);
      const auto add = [&](ValueView element, std::string_view key) {
        if (!element.is(Type::map)) return;
        cut = cut || elements.size() == limit;
        if (elements.size() < limit) elements.push_back({probe.item, element, key});
      };
      for (const Field field : container.fields()) add(field.value, field.name);
      for (const ValueView element : container.elements()) add(element, "");
    }
    return elements;
  }

  EntityData* entity_;
  std::size_t probes_;
};

}  // namespace

void add_levels(EntityData& entity, std::size_t probes) {
  std::vector<Subject> sample;
  for (const Row& row : std::span(entity.rows).first(std::min(entity.rows.size(), probes)))
    sample.push_back({row.item});
  LevelBuilder(entity, probes).build({}, std::move(sample), !entity.table->complete || entity.rows.size() > probes, 0);
}

}  // namespace prejoin::discover
