#include "expr/statement.h"

#include "expr/compile.h"
#include "expr/evaluate.h"
#include "expr/print.h"
#include "target.h"
#include "value/json.h"

// What is printed of a statement must read back as the same statement.
void fuzz(std::string_view input) {
  using namespace prejoin;
  static const Item item = parse_plain_json(R"({"a":"x","b":1.5,"c":[1,{"d":2}],"e":null,"f":{"g":true}})");
  const Dialect dialect = input.starts_with('?') ? Dialect::request : Dialect::edit;
  if (dialect == Dialect::request) input.remove_prefix(1);
  const std::vector<Statement> statements = parse_statements(input, dialect);
  const std::string printed = statements_text(statements);
  require_accepted([&] { return statements_text(parse_statements(printed, dialect)) == printed; });
  for (const Statement& statement : statements) {
    if (!statement.feeds.empty()) continue;
    static_cast<void>(holds(statement.where, {.subject = item}));
    static_cast<void>(apply_actions(item, statement.actions));
    ExpressionCompiler compiler;
    compiler.condition(statement.where);
    compiler.update(statement.actions);
  }
}
