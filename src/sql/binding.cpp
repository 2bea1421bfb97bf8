#include "sql/binding.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "expr/statement.h"
#include "sql/item_calls.h"
#include "sql/mixed.h"
#include "value/json.h"

namespace prejoin::sql {
namespace {

QueryError wrong_case(const Mention& mention, const std::string& attribute) {
  return {bad_input(fmt::format("The attribute is spelled `{}`, not `{}`: letter case matters in DynamoDB.", attribute,
                                mention.column),
                    fmt::format("Write {}. To mean an attribute that some other item spells your way, write {}.",
                                attribute, quoted_name(mention.column))),
          mention.column_position};
}

// The name among these that differs by letter case alone; empty if there is none, or if the name itself is there.
std::string other_spelling(const std::string& name, const std::vector<std::string>& names) {
  const auto other = std::ranges::find(names, folded(name), folded);
  return other == names.end() || std::ranges::contains(names, name) ? "" : *other;
}

std::string name_mark(std::size_t number) { return fmt::format("␟{}␟", number); }

bool may_be_alias(const Outline& outline, const Mention& mention) {
  const std::string name = folded(mention.column);
  return !mention.reference && (outline.defined_names.contains(name) || outline.table_aliases.contains(name));
}

// As a rule or an edit would read a name there: with its dashes.
std::string word_around(std::string_view query, std::size_t position) {
  while (position > 0 && is_name_character(query[position - 1])) --position;
  const std::string_view rest = query.substr(position);
  return {rest.begin(), std::ranges::find_if_not(rest, is_name_character)};
}

// What stands in double quotes in the first line of one of DuckDB's messages.
std::vector<std::string> names_in_message(std::string_view message) {
  std::vector<std::string> names;
  message = message.substr(0, message.find('\n'));
  for (std::size_t open = message.find('"'); open != std::string_view::npos;) {
    const std::size_t close = message.find('"', open + 1);
    if (close == std::string_view::npos) break;
    names.emplace_back(message.substr(open + 1, close - open - 1));
    open = message.find('"', close + 1);
  }
  return names;
}

}  // namespace

void check_key_slips(const Outline& outline, const std::vector<Token>& tokens) {
  for (const Mention& mention : outline.mentions) {
    const QueryScope& scope = outline.scopes[mention.scope];
    const bool certain =
        !mention.qualified && scope.references.size() == 1 && scope.only_references() && !scope.sees_outer_tables;
    if (may_be_alias(outline, mention) || (!mention.reference && !certain)) continue;
    const Source& source = outline.references[mention.reference ? *mention.reference : scope.references.front()].source;
    if (mention.quoted) {
      const std::size_t at = token_at(tokens, mention.position);
      if (certain && tokens[at - 1].is("=") && source.key_type(tokens[at - 2].name()) != Type::absent &&
          source.key_type(mention.column) == Type::absent) {
        throw QueryError(bad_input(fmt::format("In SQL, {} is the name of an attribute.", quoted_name(mention.column)),
                                   fmt::format("For text, write {}. For the attribute, put the table's name before it.",
                                               quoted_text(mention.column))),
                         mention.position);
      }
      continue;
    }
    std::vector<std::string> keys;
    keys.reserve(source.fixed_columns.size());
    for (const KeyAttribute& key : source.fixed_columns) keys.push_back(key.name);
    const std::string key = other_spelling(mention.column, keys);
    // A query that uses both spellings means two attributes.
    if (!key.empty() && !std::ranges::contains(outline.mentions, key, &Mention::column)) throw wrong_case(mention, key);
  }
}

Binding::Binding(std::string_view query, const std::vector<Token>& tokens, const Outline& outline, Reads& reads)
    : query_(query), tokens_(&tokens), outline_(&outline), reads_(&reads), uses_(outline.uses) {
  // UNION pairs columns by position, so each SELECT * of one source must have the same ones.
  const std::vector<Reference>& references = outline.references;
  for (std::size_t a = 0; a < references.size() && outline.has_set_operation; ++a) {
    for (std::size_t b = 0; b < references.size(); ++b) {
      if (a != b && references[a].source.name == references[b].source.name && !references[a].selection.attributes &&
          !references[b].selection.attributes) {
        relation(a).merge_shapes(relation(b));
      }
    }
  }
  for (const Mention& mention : outline.mentions) check_spelling(mention);
  for (const ItemCall& call : outline.calls) {
    const Mention& mention = outline.mentions[call.mention];
    if (relation(call.reference).has(mention.column)) continue;
    if (may_be_alias(outline, mention)) throw not_an_attribute(call);
    supply(mention);
  }
}

// The references that the name could be an attribute of, the nearest first.
std::vector<std::size_t> Binding::candidates(const Mention& mention) const {
  if (mention.reference) return {*mention.reference};
  std::vector<std::size_t> found;
  bool through_subquery = mention.qualified;
  for (std::size_t at = mention.scope; at != 0 && !mention.qualified; at = outline_->scopes[at].parent) {
    found.append_range(outline_->scopes[at].references);
    through_subquery |= outline_->scopes[at].has_subquery;
  }
  for (std::size_t index = 0; through_subquery && index < outline_->references.size(); ++index) {
    if (!outline_->references[index].selection.attributes && !std::ranges::contains(found, index))
      found.push_back(index);
  }
  return found;
}

void Binding::check_spelling(const Mention& mention) {
  const std::vector<std::size_t> references = candidates(mention);
  if (may_be_alias(*outline_, mention) || (!mention.reference && outline_->scopes[mention.scope].has_foreign) ||
      std::ranges::any_of(references, [&](std::size_t index) { return relation(index).has(mention.column); })) {
    return;
  }
  // DuckDB would answer with the name of its own user.
  if (mention.column == "user") supply(mention);
  for (const std::size_t index : references) {
    const std::string attribute = other_spelling(mention.column, relation(index).column_names());
    if (attribute.empty()) continue;
    if (!mention.quoted && !std::ranges::contains(outline_->mentions, attribute, &Mention::column)) {
      throw wrong_case(mention, attribute);
    }
    relation(index).give_column(mention.column);
    supplied_.emplace_back(&mention, index);
    return;
  }
}

bool Binding::supply(const Mention& mention) {
  for (const std::size_t index : candidates(mention)) {
    if (relation(index).has(mention.column)) continue;
    relation(index).give_column(mention.column);
    supplied_.emplace_back(&mention, index);
    return true;
  }
  return false;
}

bool Binding::supply_missing(const Failure& failure) {
  const std::string message = restored(failure.cause());
  const std::vector<std::string> names = names_in_message(message);
  if (failure.type() != "Binder" || names.empty()) return false;
  if (message.starts_with("Could not find key")) return uses_.fields.insert(names.front()).second;
  if (message.starts_with("Cannot extract field")) return !std::exchange(uses_.subscripts_nothing, true);

  constexpr std::string_view signs[] = {"not found", "does not have a column", "does not exist",
                                        "before it is defined"};
  if (std::ranges::none_of(signs, [&](std::string_view sign) { return message.contains(sign); })) return false;
  const std::optional<std::size_t> position =
      failure.position().transform([&](std::size_t at) { return rewrite_.original_position(at); });
  return std::ranges::any_of(outline_->mentions, [&](const Mention& mention) {
    return (position ? mention.position == *position : std::ranges::contains(names, mention.column)) && supply(mention);
  });
}

// A mistyped alias would be a map that no row has, and a query for stale copies would find none.
void Binding::check_table_name(const Mention& mention) const {
  if (mention.qualified || mention.field.empty()) return;
  const std::vector<std::size_t> references = candidates(mention);
  if (std::ranges::any_of(references, [&](std::size_t index) { return relation(index).saw(mention.column); })) return;
  std::vector<std::string> attributes;
  for (const std::size_t index : references) {
    attributes.append_range(reads_->sample_attributes(index));
    for (const KeyAttribute& fixed : outline_->references[index].source.fixed_columns) attributes.push_back(fixed.name);
  }
  std::vector<std::string> tables;
  for (std::size_t at = mention.scope; at != 0; at = outline_->scopes[at].parent) {
    for (const std::size_t index : outline_->scopes[at].references) tables.push_back(outline_->references[index].alias);
    tables.append_range(outline_->scopes[at].other_tables);
  }
  std::erase(tables, "");
  if (tables.empty() || !reads_as_table_name(mention.column, std::ranges::contains(attributes, mention.field))) return;
  for (const std::size_t index : references) attributes.append_range(reads_->sample_whole_source(index));
  if (std::ranges::contains(attributes, mention.column)) return;
  throw QueryError(
      bad_input(fmt::format("`{}` is neither a table in this query nor an attribute of any item seen.", mention.column),
                fmt::format("The query's tables go by {}. For a map that few items have, write {}.{}.{}.",
                            listed_names(tables), tables.front(), mention.column, mention.field)),
      mention.position);
}

std::vector<std::string> Binding::notes() const {
  std::vector<std::string> notes;
  std::map<std::size_t, std::vector<std::string>> samples;
  for (const auto& [mention, given] : supplied_) {
    check_table_name(*mention);
    std::vector<std::string> names;
    for (const std::size_t index : candidates(*mention)) {
      if (!relation(index).never_saw(mention->column)) continue;
      if (!samples.contains(index)) samples[index] = reads_->sample_attributes(index);
      names.append_range(samples[index]);
    }
    if (!relation(given).never_saw(mention->column) || std::ranges::contains(names, mention->column)) continue;
    const std::string attribute = other_spelling(mention->column, names);
    if (!attribute.empty() && !mention->quoted &&
        !std::ranges::contains(outline_->mentions, attribute, &Mention::column)) {
      throw wrong_case(*mention, attribute);
    }
    if (const std::string word = word_around(query_, mention->column_position); std::ranges::contains(names, word)) {
      throw QueryError(
          bad_input(fmt::format("SQL reads {} as a subtraction, and it is the name of an attribute.", word),
                    fmt::format("Write {}.", quoted_name(word))),
          mention->column_position);
    }
    const std::string nearest = near_name(mention->column, names);
    std::string note = fmt::format("None of the rows read has the attribute `{}`, so it is NULL.", mention->column);
    if (!nearest.empty()) note += fmt::format(" The nearest name is `{}`.", nearest);
    if (mention->quoted && !mention->qualified) note += " Text goes in single quotes.";
    if (!std::ranges::contains(notes, note)) notes.push_back(std::move(note));
  }
  for (const std::string& field : uses_.fields) {
    notes.push_back(fmt::format("A map in the rows read never has the key `{}`, so it is NULL there.", field));
  }
  if (outline_->picks_by_position) {
    notes.emplace_back("SQL counts a list from 1, so its [1] is the [0] of a finding, a rule or an UPDATE.");
  }
  return notes;
}

void Binding::choose_names() {
  std::map<std::string, std::set<std::string>> spellings;
  for (const std::unique_ptr<Relation>& each : reads_->relations()) {
    for (const auto& [name, shape] : each->shapes()) spellings[folded(name)].insert(name);
  }
  renamed_.clear();
  for (const auto& [name, all] : spellings) {
    for (const std::string& spelling : all) {
      // The last is the nearest to lower case, and so the likeliest to be a keyword as well.
      if (spelling == *all.rbegin() && !name.empty() && !name.contains('\0')) continue;
      renamed_[spelling] = spelling.substr(0, spelling.find('\0')) + name_mark(renamed_.size());
    }
  }
}

std::string Binding::sql_name(const std::string& attribute) const {
  const auto renamed = renamed_.find(attribute);
  return renamed == renamed_.end() ? attribute : renamed->second;
}

std::string Binding::sql() {
  choose_names();
  rewrite_ = {};
  rewrite_item_calls(*outline_, *tokens_, rewrite_);
  for (std::size_t index = 0; index < outline_->references.size(); ++index) {
    std::vector<RowTable::Column> columns;
    for (const std::string& name : relation(index).column_names()) {
      columns.push_back({sql_name(name), type_for_query(index, name)});
    }
    if (columns.empty()) columns.push_back({std::string(raw_item_column), {}});  // SQL has no table without one
    for (ColumnType& type : relation(index).computed_types()) columns.push_back({type.name, std::move(type)});
    relation(index).table().columns = std::move(columns);
    if (outline_->parsed) rewrite_reference(index);
  }
  rewrite_names();
  rewrite_comparisons();
  // DuckDB would head the column (a[1])."b".
  for (const auto& [begin, end] : outline_->printed_paths) {
    rewrite_.replace(end, end, " AS " + quoted_name(query_.substr(begin, end - begin)) + " ");
  }
  return rewrite_.applied_to(query_);
}

std::string Binding::sql_without_files(const Database& database) const {
  Rewrite rewrite = rewrite_;
  for (const FileMention& file : outline_->files) {
    const std::string table = quoted_name(name_mark(file.begin));
    database.ask(
        fmt::format("CREATE TABLE {} AS FROM {} LIMIT 0", table, query_.substr(file.begin, file.end - file.begin)));
    rewrite.replace(file.begin, file.end,
                    file.implied_alias.empty() ? table : table + " AS " + quoted_name(file.implied_alias));
  }
  return rewrite.applied_to(query_);
}

ColumnType Binding::type_for_query(std::size_t index, const std::string& name) const {
  ColumnType type = relation(index).column_type(name, uses_);
  const Reference& reference = outline_->references[index];
  const bool only_passed_on = outline_->feeds_edit && reference.outermost && reference.narrowable &&
                              !reference.taken_as_row && !uses_.opens_everything &&
                              !uses_.opened.contains(folded(name)) && !outline_->compared_unnamed.contains("") &&
                              !outline_->compared_unnamed.contains(folded(name));
  const bool survives = type.children.empty() && type.kind != ColumnType::Kind::json &&
                        !relation(index).shapes().find(name)->second.may_hold_null();
  return only_passed_on && !survives ? ColumnType{.name = name, .kind = ColumnType::Kind::stored} : type;
}

void Binding::rewrite_reference(std::size_t index) {
  const Reference& reference = outline_->references[index];
  std::string call = table_call(index);
  if (!reference.aliased) call += " AS " + quoted_name(reference.alias);
  const Token& before = (*tokens_)[token_at(*tokens_, reference.begin) - 1];
  if (before.is("TABLE")) rewrite_.replace(before.begin, before.end(), "FROM");
  if (before.is("DESCRIBE") || before.is("DESC") || before.is("SUMMARIZE") || before.is("SHOW")) call = "FROM " + call;
  rewrite_.replace(reference.begin, reference.end, call);
}

// Every use of a spelling gets the same new name, so aliases and USING lists go on matching.
void Binding::rewrite_names() {
  const std::vector<Token>& tokens = *tokens_;
  const auto is_table = [&](std::size_t at) { return outline_->table_aliases.contains(folded(tokens[at].name())); };
  for (std::size_t at = 0; at < tokens.size() && !renamed_.empty(); ++at) {
    if (!tokens[at].is_name() || !renamed_.contains(tokens[at].name())) continue;
    const bool last = at + 1 == tokens.size();
    const bool is_field = at >= 2 && tokens[at - 1].is(".") && !is_table(at - 2);
    if (is_field || (!last && (tokens[at + 1].is("(") || (tokens[at + 1].is(".") && is_table(at))))) continue;
    rewrite_.replace(tokens[at].begin, tokens[at].end(), quoted_name(sql_name(tokens[at].name())));
  }
}

// How many steps of the path it takes to reach JSON; nothing if they never do.
std::optional<std::size_t> Binding::steps_to_json(const Mention& mention, const Path& path) const {
  const std::vector<std::size_t> references = candidates(mention);
  const auto owner =
      std::ranges::find_if(references, [&](std::size_t index) { return relation(index).has(mention.column); });
  if (owner == references.end() || path.empty()) return std::nullopt;
  const ColumnType column = relation(*owner).column_type(mention.column, uses_);
  const ColumnType* type = &column;
  for (std::size_t steps = 1;; ++steps) {
    if (type->kind == ColumnType::Kind::json) return steps;
    if (steps == path.steps.size()) return std::nullopt;
    const auto child = std::ranges::find_if(type->children, [&](const ColumnType& each) {
      return type->kind != ColumnType::Kind::structure || folded(each.name) == folded(path.steps[steps].name);
    });
    if (child == type->children.end()) return std::nullopt;
    type = &*child;
  }
}

// A value of mixed types equals a literal where it has that type and value. DuckDB would cast, and fail. It would also
// take a NULL inside JSON for a value.
void Binding::rewrite_comparisons() {
  for (const Mention& mention : outline_->mentions) {
    const std::optional<std::size_t> steps = steps_to_json(mention, mention.compared);
    if (!steps) continue;
    if (*steps < mention.compared.steps.size()) {
      const std::size_t end = (*tokens_)[end_of_path(*tokens_, token_at(*tokens_, mention.position))].end();
      rewrite_.replace(
          mention.position, end,
          fmt::format(" nullif({}, 'null'::JSON) ", query_.substr(mention.position, end - mention.position)));
    }
    for (const auto& [position, literal] : mention.equals) {
      std::size_t last = token_at(*tokens_, position);
      if (tokens_->at(last).is("-")) ++last;
      rewrite_.replace(position, tokens_->at(last).end(),
                       fmt::format("CAST({} AS JSON)", quoted_text(plain_json(literal))));
    }
  }
}

std::vector<std::string> Binding::marks() const {
  std::vector<std::string> marks(renamed_.size());
  for (std::size_t number = 0; number < marks.size(); ++number) marks[number] = name_mark(number);
  return marks;
}

std::string Binding::restored(std::string text) const {
  for (const ItemCall& call : outline_->calls) replace_all(text, call.column, call.written);
  for (const auto& [attribute, name] : renamed_) replace_all(text, name, attribute);
  for (std::size_t index = 0; index < outline_->references.size(); ++index) {
    replace_all(text, table_call(index), outline_->references[index].source.name);
  }
  return text;
}

void Binding::report(const Failure& failure) const {
  std::string next_step = failure.next_step();
  const auto mixed = std::ranges::find_if(outline_->mentions, [&](const Mention& mention) {
    return uses_.opened.contains(folded(mention.column)) && steps_to_json(mention, Path::attribute(mention.column));
  });
  if (mixed != outline_->mentions.end() && (failure.type() == "Conversion" || failure.cause().contains("JSON"))) {
    next_step = cast_advice(mixed->column);
  }
  const Error error(failure.code(), restored(failure.cause()), next_step);
  if (!failure.position() || failure.type() == "Parser") throw Error(error);
  throw QueryError(error, std::min(rewrite_.original_position(*failure.position()), query_.size()));
}

}  // namespace prejoin::sql
