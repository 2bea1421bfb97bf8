#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/simulation/statements.h"

namespace prejoin::sim {
namespace {

std::vector<std::string> field_literals(const Record& fields) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields) {
    if (!name.contains('.')) parts.push_back(fmt::format("'{}': {}", name, value));
  }
  return parts;
}

std::string map_literal(const std::vector<std::string>& fields) {
  return fmt::format("{{{}}}", fmt::join(fields, ", "));
}

std::string item_literal(const EntityModel& entity, const Record& record) {
  std::vector<std::string> fields = field_literals(record);
  Record info;
  for (const auto& [path, value] : part_within(record, "info")) info[path.substr(path.find('.') + 1)] = value;
  fields.push_back("'info': " + map_literal(field_literals(info)));
  std::vector<std::string> lines;
  for (const Record& line : lines_of(record)) lines.push_back(map_literal(field_literals(line)));
  if (!entity.line_columns.empty()) fields.push_back(fmt::format("'lines': [{}]", fmt::join(lines, ", ")));
  return map_literal(fields);
}

std::string assignments_text(const std::vector<Assignment>& assignments) {
  std::vector<std::string> sets;
  std::vector<std::string> removals;
  for (const auto& [kind, path, operand, line] : assignments) {
    using enum Assignment::Kind;
    if (kind == remove || kind == remove_first_line) {
      removals.push_back(kind == remove ? path : "lines[0]");
    } else if (kind == append_line) {
      sets.push_back(fmt::format("lines = list_append(lines, [{}])", map_literal(field_literals(line))));
    } else if (kind == plus) {
      sets.push_back(fmt::format("{0} = {0} {1} {2}", path, operand.front(), operand.substr(1)));
    } else {
      sets.push_back(fmt::format("{} = {}", path, operand));
    }
  }
  return fmt::format("{}{}{}{}", sets.empty() ? "" : " SET ", fmt::join(sets, ", "), removals.empty() ? "" : " REMOVE ",
                     fmt::join(removals, ", "));
}

std::string where_text(const std::vector<Comparison>& where) {
  std::string text;
  for (const auto& [kind, path, value] : where) {
    text += text.empty() ? " WHERE " : " AND ";
    text += kind == Comparison::Kind::exists
                ? fmt::format("attribute_exists({})", path)
                : fmt::format("{} {} {}", path, kind == Comparison::Kind::equals ? "=" : ">=", value);
  }
  return text;
}

using FedColumns = std::vector<std::pair<std::string, std::string>>;

// The values that a query or a file can give become its columns.
FedColumns take_columns(std::vector<Assignment>& assignments, bool constants_only) {
  FedColumns columns;
  for (auto& [kind, path, operand, line] : assignments) {
    using enum Assignment::Kind;
    if (kind != constant && (constants_only || (kind != plus && kind != from_path))) continue;
    const std::string name = fmt::format("v{}", columns.size());
    columns.emplace_back(name, (kind == plus ? path + " " : "") + operand);
    kind = constant;
    operand = "s." + name;
  }
  return columns;
}

std::string query_fed_text(const Model& model, const StatementModel& statement) {
  const std::string_view name = entity_names[statement.entity];
  if (statement.kind == StatementModel::Kind::insert) {
    return fmt::format("INSERT INTO {0} SELECT * {1}REPLACE ({2} AS id) FROM {0} WHERE id = {3}", name,
                       model.entities[statement.entity].own_table ? "" : "EXCLUDE (PK, SK) ",
                       get(statement.inserted, "id"), statement.original);
  }
  const std::string rest = fmt::format("FROM {}{}", name, where_text(statement.where));
  if (statement.kind == StatementModel::Kind::remove)
    return fmt::format("DELETE FROM {} WHERE id IN (SELECT id {})", name, rest);
  std::vector<Assignment> assignments = statement.assignments;
  std::string selected = "id";
  for (const auto& [column, value] : take_columns(assignments, false))
    selected += fmt::format(", {} AS {}", value, column);
  return fmt::format("UPDATE {}{} FROM (SELECT {} {}) AS s WHERE id = s.id", name, assignments_text(assignments),
                     selected, rest);
}

// With a second row, which matches no item.
std::string file_content(FedColumns columns, const Scalar& id, bool csv) {
  columns.emplace_back("id", id);
  std::vector<std::string> cells;
  for (const auto& [name, value] : columns) cells.push_back(name);
  std::string content = csv ? fmt::format("{}\n", fmt::join(cells, ",")) : "";
  for (const Scalar& row_id : {id, text_scalar("999")}) {
    columns.back().second = row_id;
    cells.clear();
    for (auto [name, value] : columns) {
      std::ranges::replace(value, '\'', '"');
      cells.push_back(csv ? value : fmt::format("\"{}\": {}", name, value));
    }
    content += fmt::format("{}{}{}\n", csv ? "" : "{", fmt::join(cells, ","), csv ? "" : "}");
  }
  return content;
}

// The file takes the place of the WHERE's first comparison, which is of the id.
std::string file_fed_text(const StatementModel& statement, std::size_t number, const SaveFile& save) {
  const std::string_view name = entity_names[statement.entity];
  const bool csv = statement.feed == StatementModel::Feed::csv;
  std::vector<Assignment> assignments = statement.assignments;
  std::vector<Comparison> where = statement.where;
  const std::string path = save(fmt::format("{}.{}", number, csv ? "csv" : "jsonl"),
                                file_content(take_columns(assignments, true), where.front().value, csv));
  where.front().value = "s.id";
  if (statement.kind == StatementModel::Kind::remove)
    return fmt::format("DELETE FROM {} USING '{}' AS s{}", name, path, where_text(where));
  return fmt::format("UPDATE {}{} FROM '{}' AS s{}", name, assignments_text(assignments), path, where_text(where));
}

std::string plain_text(const Model& model, const StatementModel& statement) {
  const std::string_view name = entity_names[statement.entity];
  if (statement.kind == StatementModel::Kind::insert)
    return fmt::format("INSERT INTO {} VALUE {}", name,
                       item_literal(model.entities[statement.entity], statement.inserted));
  return fmt::format("{} {}{}{}", statement.kind == StatementModel::Kind::remove ? "DELETE FROM" : "UPDATE", name,
                     assignments_text(statement.assignments), where_text(statement.where));
}

}  // namespace

std::string statements_text(const Model& model, const Statements& statements, const SaveFile& save) {
  std::vector<std::string> texts;
  for (const StatementModel& statement : statements) {
    texts.push_back(statement.feed == StatementModel::Feed::none    ? plain_text(model, statement)
                    : statement.feed == StatementModel::Feed::query ? query_fed_text(model, statement)
                                                                    : file_fed_text(statement, texts.size(), save));
  }
  return fmt::format("{}", fmt::join(texts, ";\n"));
}

}  // namespace prejoin::sim
