#include "sql/json_order.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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

ValueView first_ordered_json(ValueView node) {
  for (const ValueView expression : ordered_by(node)) {
    if (gives_json(expression)) return expression;
  }
  for (const Field field : node.fields()) {
    if (const ValueView found = first_ordered_json(field.value)) return found;
  }
  for (const ValueView element : node.elements()) {
    if (const ValueView found = first_ordered_json(element)) return found;
  }
  return {};
}

Error ordered_as_text(const std::vector<std::string>& suspects) {
  return bad_input(fmt::format("The query needs `{}` in order, and JSON is ordered as text, with 9 after 100.",
                               fmt::join(suspects, "` or `")),
                   cast_advice(suspects.front()));
}

}  // namespace

std::vector<std::string> mixed_columns(const Relations& relations) {
  std::vector<std::string> names;
  for (const std::unique_ptr<Relation>& relation : relations) {
    for (const Relation::Column& column : relation->columns()) add_mixed_columns(column.type, column.type.name, names);
  }
  return names;
}

std::string cast_advice(const std::string& column) {
  return fmt::format(
      "No one SQL type holds every value of `{0}`, so it is JSON. Write {0} ->> '$' for its text, or "
      "TRY_CAST({0} AS DECIMAL(38, 9)) for its numbers.",
      column);
}

std::optional<Error> json_order_error(ValueView plan, const std::vector<std::string>& mixed) {
  const ValueView expression = first_ordered_json(plan);
  if (!expression) return std::nullopt;
  std::vector<std::string> suspects = mixed;
  std::erase_if(suspects, [&](const std::string& name) {
    return !has_alias_within(expression, std::string_view(name).substr(0, name.find('.')));
  });
  // Under another name, it could be any of them.
  return ordered_as_text(suspects.empty() ? mixed : suspects);
}

std::optional<Error> json_order_error(const std::vector<Token>& tokens, const std::vector<std::string>& mixed) {
  bool orders = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].is_name()) continue;
    const std::string name = tokens[at].name();
    const std::string next = at + 1 < tokens.size() ? folded(tokens[at + 1].spelling) : "";
    const bool cast = next == "as" || next.starts_with('-') || next.starts_with(':');
    for (const std::string& column : mixed) {
      if (orders && !cast && column.substr(column.rfind('.') + 1) == name) return ordered_as_text({column});
    }
    const std::string word = folded(name);
    orders = orders || word == "order" || std::ranges::contains(functions_of_order, word) ||
             std::ranges::contains(functions_by_order, word);
  }
  return std::nullopt;
}

}  // namespace prejoin::sql
