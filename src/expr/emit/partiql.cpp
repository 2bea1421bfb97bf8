#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "expr/emit/syntax.h"
#include "expr/printer.h"

namespace prejoin {
namespace {

Error not_in_partiql(std::string_view what, std::string next_step = "Use the request, or another language.") {
  return bad_input(fmt::format("DynamoDB's PartiQL has no {}.", what), std::move(next_step));
}

bool is_plain_text(std::string_view text) {
  return !text.contains('\\') && !text.contains('\n') && printable(text) == text;
}

// Binary has no literal, and PartiQL has no escapes.
bool has_partiql_literal(ValueView value) {
  if (value.is(Type::binary) || (value.is(Type::string) && !is_plain_text(value.text()))) return false;
  for (const ValueView element : value.elements()) {
    if (!has_partiql_literal(element)) return false;
  }
  for (const Field field : value.fields()) {
    if (!is_plain_text(field.name) || !has_partiql_literal(field.value)) return false;
  }
  return true;
}

class PartiqlPrinter : public Printer {
 public:
  std::string request(const Request& request) {
    if (request.upserts) throw not_in_partiql("upsert: its UPDATE never creates an item, nor its INSERT replaces one");
    Statement whole = request.statement;
    whole.limit.reset();
    for (const Field field : whole.item->fields()) name(field.name);  // refuses what cannot be written
    inside_item_ = whole.kind != Statement::Kind::insert;
    std::string text = statement(whole);
    if (request.operation == "ConditionCheck") text = "EXISTS(" + text + ")";
    std::string out;
    if (!parameters_.empty()) out += fmt::format("-- Parameters: [{}]\n", fmt::join(parameters_, ", "));
    if (request.paged()) {
      out += request.statement.limit
                 ? fmt::format("-- Follow NextToken until you have {}.\n", count_of(*request.statement.limit, "item"))
                 : "-- Follow NextToken until there is none.\n";
    }
    for (const Parameter& parameter : request.parameters) {
      if (parameter.name == "ConsistentRead") out += "-- Send it with ConsistentRead.\n";
    }
    return out + text;
  }

  std::string name(std::string_view name) override {
    if (printable(name) != name || name.contains('\n'))
      throw not_in_partiql("way to write the name " + printable(name));
    return between_quotes(name, '"');
  }

  std::string literal(ValueView value) override {
    // An inserted item has to be written out; only its attributes can be parameters.
    if (!std::exchange(inside_item_, true) || has_partiql_literal(value)) return Printer::literal(value);
    parameters_.push_back(render_value(json_syntax, value));
    return "?";
  }

  std::string expr(const Expr& expr) override {
    if (expr.op == Op::attribute_exists) return this->expr(expr.args[0]) + " IS NOT MISSING";
    if (expr.op == Op::attribute_not_exists) return this->expr(expr.args[0]) + " IS MISSING";
    if (expr.op == Op::if_not_exists) throw not_in_partiql("documented if_not_exists");
    if (expr.op != Op::in) return Printer::expr(expr);
    const std::string subject = this->expr(expr.args[0]);
    return subject + " IN [" + comma_separated(std::span(expr.args).subspan(1)) + "]";
  }

  std::string actions(std::span<const Action> actions) override {
    std::string out;
    for (const Action& action : actions) {
      const std::string place = path(action.path);
      if (action.kind == Action::Kind::remove) {
        out += " REMOVE " + place;
      } else if (action.kind == Action::Kind::set) {
        out += fmt::format(" SET {} = {}", place, expr(action.value));
      } else if (action.value.literal->is_set()) {
        out += fmt::format(" SET {0} = {1}({0}, {2})", place,
                           action.kind == Action::Kind::add ? "set_add" : "set_delete", expr(action.value));
      } else {
        throw not_in_partiql("ADD for a number", fmt::format("If it always exists, write SET {0} = {0} + {1}.",
                                                             action.path.text(), action.value.literal->text()));
      }
    }
    return out;
  }

 private:
  std::vector<std::string> parameters_;
  bool inside_item_ = true;
};

}  // namespace

std::string render_partiql(std::span<const Request> requests) {
  const bool transaction = !requests.front().parts.empty();
  std::vector<std::string> statements;
  for (const Request& request : transaction ? std::span(requests.front().parts) : requests) {
    statements.push_back(PartiqlPrinter().request(request));
  }
  return fmt::format("{}{}\n", transaction ? "-- Send these together, with ExecuteTransaction.\n" : "",
                     fmt::join(statements, ";\n"));
}

}  // namespace prejoin
