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
std::string entity_name(const KeyShape& shape, const std::string& table) {
  if (!words_of(shape.type).empty()) return camel_case(words_of(shape.type));
  Words words;
  for (const std::vector<KeyToken>& tokens : shape.tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Words label = words_of(tokens[at].literal);
      if (label.empty() || has_any(label, {"meta", "metadata", "profile", "info", "detail", "root", "v"})) continue;
      if (at + 1 < tokens.size() && tokens[at + 1].captures) words.clear();
      if (words != label) words.append_range(label);
    }
  }
  if (words.empty()) words = words_of(table);
  return words.empty() ? "item" : camel_case(words);
}

// Turns shapes into patterns whose captures have telling names.
class PatternWriter {
 public:
  PatternWriter(const TableData& table, const KeyShapes& found, const std::vector<std::string>& names)
      : table_(&table), found_(&found), key_(table.schema.key.names()) {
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
      if (tokens.size() == 1 && tokens.front().captures && tokens.front().literal.empty()) continue;
      std::vector<std::string> names(tokens.size());
      for (std::size_t at = 0; at < tokens.size(); ++at) names[at] = fmt::format("c{}", at);
      const Pattern draft(pattern_text(attribute, tokens, names));
      for (std::size_t at = 0, capture = 0; at < tokens.size(); ++at) {
        if (!tokens[at].captures) continue;
        Captured captured{.pattern = draft, .attribute = key_[attribute], .position = capture++};
        captured.label = label_before(tokens, at);
        names[at] = captured.name = capture_name(captured, earlier, shape, taken);
        earlier.push_back(std::move(captured));
      }
      match.emplace_back(key_[attribute], pattern_text(attribute, tokens, names));
    }
    if (!shape.type.empty()) match.emplace_back(found_->type_attribute, shape.type);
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
    // A capture may share its name with an attribute only if the two never differ.
    std::string resembled;
    for (const Field field : shape.rows.front().item.fields()) {
      if (!Cell::of(field.value).has_text() || field.value.text() != captured.in(shape.rows.front())) continue;
      const std::string name(field.name);
      const bool plain = Path::attribute(name).text() == name && !std::ranges::contains(key_, name);
      if (!plain || names_a_key(words_of(name)) || std::ranges::contains(earlier, name, &Captured::name)) continue;
      const auto same = [&](const Row& row) {
        return Cell::of(row.item[name]) == Cell{Type::string, captured.in(row)};
      };
      if (table_->complete && std::ranges::all_of(shape.rows, same)) return name;
      resembled = name;
    }
    std::string stem = camel_case(words_of(captured.label));
    if (spelled_out_.contains(stem)) stem = spelled_out_[stem];
    if (captured.label.ends_with('_') && stem.size() > 2 && stem.ends_with("id")) stem.resize(stem.size() - 2);
    Words words = words_of(!stem.empty() ? stem + "Id" : !resembled.empty() ? resembled : captured.attribute + "_part");
    if (taken.contains(camel_case(words))) words.insert(words.begin(), "key");
    return unused_name(camel_case(words), taken);
  }

  const TableData* table_;
  const KeyShapes* found_;
  std::vector<std::string> key_;
  std::map<std::string, std::string> spelled_out_;  // the label c is short for the entity customer
};

void set_patterns(EntityData& data, const TextPairs& match) {
  for (const auto& [attribute, text] : match) {
    const Match& added = data.entity.match.emplace_back(Path::attribute(attribute), Pattern(text));
    data.proposal.match.emplace_back(added.path.text(), text);
    for (const Pattern::Capture& capture : added.pattern.captures()) {
      if (!std::ranges::contains(data.entity.captures, capture.name)) data.entity.captures.push_back(capture.name);
    }
  }
}

bool would_take(const Entity& entity, const Row& row) {
  try {
    return Member().fits(entity, row.item);
  } catch (const Error&) {
    return true;  // It fits, and has an attribute that clashes with a capture.
  }
}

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
    std::string last = Path::attribute(key[attribute]).text();
    for (const Match& ours : data.entity.match) {
      if (ours.path.root() == key[attribute] && !ours.pattern.captures().empty())
        last = ours.pattern.captures().back().name;
    }
    const char separator = found.separators[attribute];
    if (separator != 0) conditions.push_back(fmt::format("NOT contains({}, '{}')", last, separator));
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

void add_entities(TableData& table, std::deque<EntityData>& entities, std::set<std::string>& taken_names) {
  KeyShapes found = find_key_shapes(table);
  std::ranges::stable_sort(found.shapes, std::greater(), [](const KeyShape& shape) { return shape.rows.size(); });
  found.shapes.resize(std::min(found.shapes.size(), most_entities_in_a_table));
  std::vector<std::string> names;
  for (KeyShape& shape : found.shapes) {
    bring_sample_forward(shape.rows, 2000);
    names.push_back(unused_name(entity_name(shape, table.schema.alias), taken_names));
  }

  PatternWriter writer(table, found, names);
  std::vector<EntityData*> added;
  for (std::size_t at = 0; at < names.size(); ++at) {
    KeyShape& shape = found.shapes[at];
    EntityData& data = entities.emplace_back(ProposedEntity{.name = names[at], .table = table.schema.alias}, &table);
    set_patterns(data, writer.patterns(shape));
    data.rows = std::move(shape.rows);
    data.proposal.items = data.rows.size();
    added.push_back(&data);
  }
  for (EntityData* data : added) keep_apart(*data, added, found);
}

}  // namespace prejoin::discover
