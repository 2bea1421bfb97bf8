#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

#include "advise/discover/key_shapes.h"
#include "advise/discover/structure.h"
#include "base/text.h"
#include "expr/parser.h"
#include "rules/member.h"

namespace prejoin::discover {
namespace {

constexpr std::size_t most_entities_in_a_table = 200;

// The label that says what the value at `position` is.
std::string label_before(const std::vector<KeyToken>& tokens, std::size_t position) {
  if (!tokens[position].literal.empty()) return tokens[position].literal;
  return position > 0 && !tokens[position - 1].captures ? tokens[position - 1].literal : "";
}

// POST#1 / COMMENT#2 is a comment, USER#1 / PROFILE a user, and USER#1 / SETTINGS userSettings.
std::string entity_name(const KeyShape& shape, const std::string& table, const KeyShapes& found) {
  const bool shares_type = std::ranges::count(found.shapes, shape.type, &KeyShape::type) > 1;
  if (!words_of(shape.type).empty() && !is_marker_type(shape.type)) {
    const std::string name = name_for_entity(shape.type);
    return shares_type && shape.versions.size() == 1 ? name + "V" + shape.versions.front() : name;
  }
  Words words;
  for (const std::vector<KeyToken>& tokens : shape.tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Words label = words_of(tokens[at].literal);
      if (label.empty() || has_any(label, {"meta", "metadata", "profile", "info", "detail", "root", "v"})) continue;
      if (at + 1 < tokens.size() && tokens[at + 1].captures && !has_any(words, {"unique"})) words.clear();
      if (share_in(label, words) < 1) words.append_range(label);
    }
  }
  if (words.empty()) words = words_of(shape.type.empty() ? table : shape.type);
  return words.empty() ? "item" : camel_case(words);
}

// Turns shapes into patterns whose captures have telling names.
class PatternWriter {
 public:
  PatternWriter(const TableSample& table, const KeyShapes& found, const std::vector<std::string>& names)
      : found_(&found), key_(table.schema.key.names()) {
    for (std::size_t at = 0; at < names.size(); ++at) {
      for (const std::vector<KeyToken>& tokens : found.shapes[at].tokens) {
        for (const KeyToken& token : tokens) {
          const std::string label = camel_case(words_of(token.literal));
          if (label.empty() || !names[at].starts_with(label)) continue;
          std::string& spelled = spelled_out_[label];
          if (spelled.empty() || names[at].size() < spelled.size()) spelled = names[at];
        }
      }
    }
  }

  TextPairs patterns(const KeyShape& shape) {
    const auto sample = std::span(shape.rows).first(std::min<std::size_t>(shape.rows.size(), 2000));
    std::set<std::string> taken;
    for (const Row& row : sample) {
      for (const Field field : row.item.fields()) taken.emplace(field.name);
    }
    TextPairs match;
    std::vector<Captured> earlier;
    for (std::size_t attribute = 0; attribute < key_.size(); ++attribute) {
      const std::vector<KeyToken>& tokens = shape.tokens[attribute];
      // An attribute with a name of its own and no label is one value, even with a colon or a dash in it.
      const bool composite =
          std::string_view("#|").contains(found_->separators[attribute]) || names_a_key(words_of(key_[attribute]));
      const bool unlabelled =
          std::ranges::all_of(tokens, [](const KeyToken& token) { return token.captures && token.literal.empty(); });
      if (unlabelled && (tokens.size() == 1 || !composite)) continue;
      std::vector<std::string> names(tokens.size());
      for (std::size_t at = 0; at < tokens.size(); ++at) names[at] = fmt::format("c{}", at);
      const Pattern draft(pattern_text(attribute, tokens, names));
      for (std::size_t at = 0, capture = 0; at < tokens.size(); ++at) {
        if (!tokens[at].captures) continue;
        Captured captured{.pattern = draft, .attribute = key_[attribute], .position = capture++};
        captured.label = label_before(tokens, at);
        names[at] = captured.name =
            tokens[at].is_version ? std::string(version_attribute) : capture_name(captured, earlier, shape, taken);
        earlier.push_back(std::move(captured));
      }
      match.emplace_back(key_[attribute], pattern_text(attribute, tokens, names));
    }
    if (!shape.type.empty()) match.emplace_back(found_->type_attribute, shape.type);
    if (!shape.versions.empty())
      match.emplace_back(version_attribute, shape.versions.size() == 1 ? shape.versions.front() : "${__edb_v__}");
    return match;
  }

 private:
  struct Captured {
    Pattern pattern;
    std::string attribute;
    std::size_t position;
    std::string label{};
    std::string name{};

    [[nodiscard]] std::string_view in(const Row& row) const {
      std::array<std::string_view, max_captures> captures;
      return pattern.match(row.item[attribute].text(), captures.data()) ? captures[position] : "";
    }
  };

  [[nodiscard]] std::string pattern_text(std::size_t attribute, const std::vector<KeyToken>& tokens,
                                         const std::vector<std::string>& names) const {
    std::string text;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (at > 0) text += found_->separators[attribute];
      text += tokens[at].literal + (tokens[at].captures ? "${" + names[at] + "}" : "");
    }
    return text;
  }

  std::string capture_name(const Captured& captured, const std::vector<Captured>& earlier, const KeyShape& shape,
                           std::set<std::string>& taken) {
    const bool plenty = shape.rows.size() >= few_cases;
    for (const Captured& other : earlier) {
      const auto same = [&](const Row& row) { return other.in(row) == captured.in(row); };
      if ((plenty || other.label == captured.label) && std::ranges::all_of(shape.rows, same)) return other.name;
    }
    std::string stem = camel_case(words_of(captured.label));
    if (spelled_out_.contains(stem)) stem = spelled_out_[stem];
    // ElectroDB's label is the attribute's name, in small letters.
    const auto is_labelled = [&](const std::string& name) { return lower_case(name) + "_" == captured.label; };
    const auto attribute = std::ranges::find_if(taken, is_labelled);
    const bool is_a_value = has_any(
        {stem}, {"email", "name", "username", "handle", "slug", "tag", "label", "day", "date", "month", "status"});
    Words words = words_of(attribute != taken.end() ? *attribute
                           : stem.empty()           ? captured.attribute + "_part"
                           : is_a_value             ? stem
                                                    : stem + "Id");
    if (taken.contains(camel_case(words))) words.insert(words.begin(), "key");
    return unused_name(camel_case(words), taken);
  }

  const KeyShapes* found_;
  std::vector<std::string> key_;
  std::map<std::string, std::string> spelled_out_;  // the label c is short for the entity customer
};

bool would_take(const Entity& entity, const Row& row) { return Member().test(entity, row.item) != Fit::no; }

// A capture takes any text, so POST#${id} also fits POST#1#LIKE#2. Finds a condition that shuts out the other kind.
std::string exclusion(const EntityData& data, const EntityData& other, const KeyShapes& found) {
  std::vector<std::string> conditions;
  for (const Match& theirs : other.entity.match) {
    const std::string& start = theirs.pattern.prefix();
    if (!start.empty() && !start.contains('\'')) {
      conditions.push_back(fmt::format("NOT begins_with({}, '{}')", theirs.path.text(), start));
    }
  }
  const std::vector<std::string> key = data.table->schema.key.names();
  for (std::size_t attribute = 0; attribute < key.size(); ++attribute) {
    const char separator = found.separators[attribute];
    if (separator == 0) continue;
    const Path path = Path::attribute(key[attribute]);
    const auto ours = std::ranges::find(data.entity.match, path, &Match::path);
    if (ours == data.entity.match.end()) {
      conditions.push_back(fmt::format("NOT contains({}, '{}')", path.text(), separator));
    } else {
      const auto parts = std::ranges::count(ours->pattern.text(), separator) + 1;
      conditions.push_back(fmt::format("split_part({}, '{}', {}) = ''", path.text(), separator, parts + 1));
    }
  }
  Entity trial = data.entity;
  const auto fits = [&](const Row& row) { return would_take(trial, row); };
  for (const std::string& condition : conditions) {
    trial.where = parse_condition(condition);
    const auto ours = std::span(data.rows).first(std::min<std::size_t>(data.rows.size(), 200));
    if (!fits(other.rows.front()) && std::ranges::all_of(ours, fits)) return condition;
  }
  return "";
}

// With this, a reference still leads to a key for each version.
std::string among_versions(const std::vector<std::string>& versions) {
  std::vector<std::string> literals;
  literals.reserve(versions.size());
  for (const std::string& version : versions) literals.push_back(between_quotes(version, '\''));
  return fmt::format("{} IN ({})", version_attribute, fmt::join(literals, ", "));
}

void keep_apart(EntityData& data, std::span<EntityData* const> others, const KeyShapes& found) {
  for (const EntityData* other : others) {
    if (other == &data || !would_take(data.entity, other->rows.front())) continue;
    const std::string condition = exclusion(data, *other, found);
    if (condition.empty()) continue;
    data.proposal.where += (data.proposal.where.empty() ? "" : " AND ") + condition;
    data.entity.where = parse_condition(data.proposal.where);
  }
}

}  // namespace

void add_entities(TableSample& table, std::deque<EntityData>& entities, std::set<std::string>& taken_names) {
  KeyShapes found = find_key_shapes(table);
  std::ranges::stable_sort(found.shapes, std::greater(), [](const KeyShape& shape) { return shape.rows.size(); });
  found.shapes.resize(std::min(found.shapes.size(), most_entities_in_a_table));
  std::vector<std::string> names;
  for (KeyShape& shape : found.shapes) {
    bring_sample_forward(shape.rows, 2000);
    names.push_back(unused_name(entity_name(shape, table.schema.alias, found), taken_names));
  }

  PatternWriter writer(table, found, names);
  std::vector<EntityData*> added;
  for (std::size_t at = 0; at < names.size(); ++at) {
    KeyShape& shape = found.shapes[at];
    EntityData& data = entities.emplace_back(EntityData{{.name = names[at], .table = table.schema.alias}, &table});
    data.set_match(writer.patterns(shape));
    if (shape.versions.size() > 1) data.proposal.where = among_versions(shape.versions);
    data.rows = std::move(shape.rows);
    data.proposal.items = data.rows.size();
    added.push_back(&data);
  }
  for (EntityData* data : added) keep_apart(*data, added, found);
}

}  // namespace prejoin::discover
