#include "app/item_edit.h"

#include <algorithm>

#include "app/statement_form.h"
#include "base/error.h"
#include "expr/print.h"
#include "value/json.h"

namespace prejoin {
namespace {

void add_differences(const Path& path, ValueView before, ValueView after, std::vector<Action>& actions) {
  if (before == after) return;
  if (!before.is(Type::map) || !after.is(Type::map)) {
    actions.push_back(Action::assign(path, after));
    return;
  }
  for (const Field field : after.fields()) {
    add_differences(path / Path::attribute(field.name), before[field.name], field.value, actions);
  }
  for (const Field field : before.fields()) {
    if (!after[field.name]) actions.push_back(Action::assign(path / Path::attribute(field.name), {}));
  }
}

}  // namespace

std::string item_fields_json(const TableSchema& table, ItemView item) {
  std::string out;
  JsonWriter json(out);
  json.begin_array();
  if (!item) {
    for (const KeyAttribute& key : table.key.attributes()) {
      json.begin_object().field("name", key.name).key("value").begin_object();
      json.field("type", key.type == Type::absent ? "S" : type_name(key.type)).field("text", "");
      json.end_object().end_object();
    }
  } else {
    const Statement insert{.kind = Statement::Kind::insert, .target = table.alias, .item = Item(item)};
    const Value form = parse_plain_json(form_of_statements(statement_text(insert)));
    std::vector<ValueView> fields;
    for (const ValueView field : form["statements"].at(0)["item"].elements()) fields.push_back(field);
    const std::vector<std::string> key = table.key.names();
    std::ranges::stable_sort(fields, {}, [&](ValueView field) { return std::ranges::find(key, field["name"].text()); });
    for (const ValueView field : fields) write_plain(json, field);
  }
  json.end_array();
  return out;
}

Item item_of_fields(const std::string& fields_json) {
  const std::string form = R"({"statements":[{"kind":"INSERT","target":"item","item":)" + fields_json + "}]}";
  return parse_statements(statements_of_form(form)).at(0).item;
}

Expr key_condition(ItemView key) {
  std::vector<Expr> tests;
  for (const Field field : key.fields()) tests.push_back(Expr::holds(Path::attribute(field.name), field.value));
  return Expr::all_of(std::move(tests));
}

std::string edit_statement(const TableSchema& table, ItemView before, ItemView after) {
  if (before == after) throw bad_input("Nothing has changed.", "Change an attribute, or cancel.");
  if (!before) return statement_text({.kind = Statement::Kind::insert, .target = table.alias, .item = Item(after)});

  // With no key the WHERE would be empty, and fit every item.
  const Key key = table.key.key_of(before);
  if (key->count() == 0) throw bad_input("The item has no key.", "Declare the table's key in the rules file.");
  Statement statement{.kind = Statement::Kind::remove, .target = table.alias, .where = key_condition(key)};
  if (after) {
    if (table.key.key_of(after) != key) {
      throw bad_input("An item's key cannot change.", "Add an item with the new key, and delete this one.");
    }
    statement.kind = Statement::Kind::update;
    add_differences({}, before, after, statement.actions);
  }
  return statement_text(statement);
}

}  // namespace prejoin
