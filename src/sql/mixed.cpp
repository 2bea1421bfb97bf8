#include "sql/mixed.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sql/syntax.h"

namespace prejoin::sql {
namespace {

// clang-format off
constexpr std::string_view functions_of_order[] = {
    "min", "max", "least", "greatest", "median", "quantile", "quantile_disc", "quantile_cont", "list_sort",
    "array_sort", "list_reverse_sort", "array_reverse_sort", "list_grade_up", "array_grade_up", "grade_up"};
// These order by their second argument.
constexpr std::string_view functions_by_order[] = {
    "arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by", "arg_min_null", "arg_max_null",
    "arg_min_nulls_last", "arg_max_nulls_last"};
// clang-format on
constexpr std::string_view extracting_functions[] = {"struct_extract", "array_extract", "list_extract",
                                                     "map_extract_value"};

void add_mixed_columns(const ColumnType& type, const std::string& name, std::vector<std::string>& names) {
  if (type.mixed && !std::ranges::contains(names, name)) names.push_back(name);
  for (const ColumnType& child : type.children) {
    add_mixed_columns(child, child.name.empty() ? name : fmt::format("{}.{}", name, child.name), names);
  }
}

bool has_alias_within(ValueView node, std::string_view alias) {
  if (node["alias"].text() == alias) return true;
  for (const Field field : node.fields()) {
    if (has_alias_within(field.value, alias)) return true;
  }
  for (const ValueView element : node.elements()) {
    if (has_alias_within(element, alias)) return true;
  }
  return false;
}

bool gives_json(ValueView expression) {
  return has_alias_within(expression["return_type"] ? expression["return_type"] : expression["value"]["type"], "JSON");
}

// The expressions whose order this node of the plan depends on.
std::vector<ValueView> ordered_by(ValueView node) {
  if (node["null_order"]) return {node["expression"]};
  const std::string_view type = (node["comparison"] ? node["comparison"] : node["type"]).text();
  if (type.starts_with("COMPARE_LESS") || type.starts_with("COMPARE_GREATER")) return {node["left"], node["right"]};
  if (type.ends_with("_BETWEEN")) return {node["input"]};
  const std::string_view function = node["expression_class"] ? node["name"].text() : "";
  const bool by_second = std::ranges::contains(functions_by_order, function);
  if (!by_second && !std::ranges::contains(functions_of_order, function)) return {};
  std::vector<ValueView> arguments;
  for (const ValueView argument : node["children"].elements()) {
    // Some of them cast JSON to text by themselves.
    const bool to_text = argument["child"] && argument["return_type"]["id"].text() == "VARCHAR";
    arguments.push_back(to_text && gives_json(argument["child"]) ? argument["child"] : argument);
  }
  if (by_second && !arguments.empty()) arguments.erase(arguments.begin());
  return arguments;
}

// A column of JSON, or a part of one, as opposed to what the query's own JSON functions made.
bool is_stored_json(ValueView expression) {
  if (expression["return_type"]["type_info"]["alias"].text() != "JSON") return false;
  if (std::ranges::contains(extracting_functions, expression["name"].text())) return true;
  return expression["expression_class"].text().ends_with("_REF") && expression["alias"].text() != raw_item_column;
}

bool is_plain_text(ValueView expression) {
  const ValueView type = expression["return_type"] ? expression["return_type"] : expression["value"]["type"];
  return type["id"].text() == "VARCHAR" && !gives_json(expression);
}

class MixedUses {
 public:
  MixedUses(const std::vector<Token>& tokens, const std::vector<std::string>& mixed)
      : tokens_(&tokens), mixed_(&mixed) {}

  void check(ValueView node) const {
    for (const ValueView expression : ordered_by(node)) {
      if (gives_json(expression)) throw misuse(expression, "in order, and JSON is ordered as text, with 9 after 100");
    }
    if (const ValueView expression = taken_for_text(node)) {
      throw misuse(expression, "as text, and text in JSON has quotes around it");
    }
    for (const Field field : node.fields()) check(field.value);
    for (const ValueView element : node.elements()) check(element);
  }

 private:
  // What DuckDB casts without being asked to; absent for any other expression.
  [[nodiscard]] ValueView implicitly_cast(ValueView expression) const {
    if (!has_type(expression, "OPERATOR_CAST")) return {};
    const std::size_t at = token_at(*tokens_, position_of(expression).value_or(std::string::npos));
    const bool written =
        at < tokens_->size() && ((*tokens_)[at].is(":") || (*tokens_)[at].is("CAST") || (*tokens_)[at].is("TRY_CAST"));
    return written ? ValueView() : expression["child"];
  }

  // The JSON that this node gives to a function of text, or tests for equality with text.
  [[nodiscard]] ValueView taken_for_text(ValueView node) const {
    std::vector<ValueView> operands = elements_of(node["children"]);
    if (node["name"]) {
      const auto cast = std::ranges::find_if(operands, [&](ValueView operand) {
        return is_plain_text(operand) && is_stored_json(implicitly_cast(operand));
      });
      return cast == operands.end() ? ValueView() : *cast;
    }
    if (!(node["comparison"] ? node["comparison"] : node["type"]).text().starts_with("COMPARE_")) return {};
    operands.insert(operands.end(), {node["left"], node["right"]});
    const auto json = std::ranges::find_if(operands, is_stored_json);
    const bool with_text =
        std::ranges::any_of(operands, [&](ValueView operand) { return is_plain_text(implicitly_cast(operand)); });
    return json != operands.end() && with_text ? *json : ValueView();
  }

  [[nodiscard]] Error misuse(ValueView expression, std::string_view need) const {
    std::vector<std::string> suspects = *mixed_;
    std::erase_if(suspects, [&](const std::string& name) {
      return !has_alias_within(expression, std::string_view(name).substr(0, name.find('.')));
    });
    if (suspects.empty()) suspects = *mixed_;  // under another name, it could be any of them
    return bad_input(fmt::format("The query needs `{}` {}.", fmt::join(suspects, "` or `"), need),
                     cast_advice(suspects.front()));
  }

  const std::vector<Token>* tokens_;
  const std::vector<std::string>* mixed_;
};

}  // namespace

std::vector<std::string> mixed_columns(const Relations& relations, bool only_those_read) {
  std::vector<std::string> names;
  for (const std::unique_ptr<Relation>& relation : relations) {
    for (const RowTable::Column& column : relation->table().columns) {
      if (column.read || !only_those_read) add_mixed_columns(column.type, column.type.name, names);
    }
  }
  return names;
}

std::string cast_advice(const std::string& column) {
  return fmt::format(
      "No one SQL type holds every value of `{0}`, so it is JSON. Write {0} ->> '$' for its text, or "
      "TRY_CAST({0} AS DECIMAL(38, 9)) for its numbers.",
      column);
}

void check_mixed_uses(ValueView plan, const std::vector<Token>& tokens, const std::vector<std::string>& mixed) {
  MixedUses(tokens, mixed).check(plan);
}

void check_mixed_unread(const Relations& relations) {
  const std::vector<std::string> mixed = mixed_columns(relations, true);
  if (mixed.empty()) return;
  throw bad_input(fmt::format("`{}` holds several types, and nothing shows that this query keeps them apart.",
                              fmt::join(mixed, "` or `")),
                  "Give each PIVOT its values, as in ON status IN ('draft', 'live'), or leave the attribute out.");
}

}  // namespace prejoin::sql
