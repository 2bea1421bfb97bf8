#include "expr/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "expr/fold.h"
#include "expr/functions.h"
#include "value/json.h"

namespace prejoin {
namespace {

// A value that is borrowed where it can be.
class Operand {
 public:
  Operand(const Expr& expr, const Scope& scope)
      : computed_(expr.is_leaf() ? Value() : evaluate(expr, scope)),
        view_(expr.is_leaf() ? scope.look_up(expr) : computed_.view()) {}
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ValueView operator*() const { return view_; }
  const ValueView* operator->() const { return &view_; }

 private:
  Value computed_;
  ValueView view_;
};

Value concat(const Expr& expr, const Scope& scope) {
  std::string bytes(1, static_cast<char>(Type::string));
  for (const Expr& arg : expr.args) {
    const Operand part(arg, scope);
    if (part->absent_or_null()) return {};
    append_text_operand(bytes, expr.op, *part);
  }
  return Value::from_bytes(std::move(bytes));
}

Value strict_function(const Expr& expr, const Scope& scope) {
  std::array<std::optional<Operand>, max_strict_arguments> operands;
  std::array<ValueView, max_strict_arguments> arguments;
  for (std::size_t at = 0; at < expr.args.size(); ++at) {
    arguments.at(at) = *operands.at(at).emplace(expr.args[at], scope);
    if (arguments.at(at).absent_or_null()) return {};
  }
  return apply_strict(expr.op, std::span(arguments).first(expr.args.size()));
}

// An absent member is left out.
Value collection(const Expr& expr, const Scope& scope) {
  std::vector<Value> values;
  values.reserve(expr.args.size());
  for (const Expr& arg : expr.args) values.push_back(evaluate(arg, scope));
  if (expr.op == Op::list) {
    std::erase(values, Value());
    return Value::list(values);
  }
  std::vector<Field> fields;
  for (std::size_t at = 0; at < values.size(); at += 2) fields.push_back({values[at]->text(), values[at + 1]});
  return Value::map(std::move(fields));
}

// Of the arguments that have a value.
Value least_or_greatest(const Expr& expr, const Scope& scope) {
  Value best;
  for (const Expr& arg : expr.args) {
    Value value = evaluate(arg, scope);
    if (value->absent_or_null()) continue;
    const std::partial_ordering order = compare(value, best ? best : value);
    if (order == std::partial_ordering::unordered) throw wrong_operand(expr.op, "all numbers or all text", value);
    if (!best || (expr.op == Op::least ? order < 0 : order > 0)) best = std::move(value);
  }
  return best;
}

// Rewrites each path that goes through `list` as a term.
void bind_to_elements(Expr& expr, const Expr& list, std::vector<Path>& tails) {
  for (Expr& arg : expr.args) bind_to_elements(arg, list, tails);
  if (!expr.path.has_wildcard()) return;
  const std::size_t length = list.path.steps.size();
  if (expr.op != list.op || expr.path.prefix(length) != list.path) {
    throw bad_input(fmt::format("{} and {} are different lists.", list.path.text(), expr.path.text()),
                    "Aggregate one list at a time.");
  }
  tails.push_back({{expr.path.steps.begin() + static_cast<std::ptrdiff_t>(length), expr.path.steps.end()}});
  expr = Expr::term(tails.size() - 1);
}

// sum(lines[*].price * lines[*].quantity)
Value aggregate_own_list(const Expr& expr, const Scope& scope) {
  Expr list = Expr::at({});
  expr.walk([&](const Expr& node) {
    const auto last = std::find_if(node.path.steps.rbegin(), node.path.steps.rend(), std::mem_fn(&Step::is_wildcard));
    const auto length = static_cast<std::size_t>(node.path.steps.rend() - last);
    if (length > list.path.steps.size()) list = {.op = node.op, .path = node.path.prefix(length)};
  });
  if (list.path.empty()) {
    throw bad_input(fmt::format("{}() has nothing to run over.", spelling(expr.op)),
                    "Give the rule a source, or name a list, as in sum(lines[*].amount).");
  }
  Expr bound = expr;
  std::vector<Path> tails(scope.terms.size());  // those keep their places
  bind_to_elements(bound, list, tails);
  std::vector<ValueView> terms(std::from_range, scope.terms);
  terms.resize(tails.size());
  Scope element_scope = scope;
  element_scope.terms = terms;
  std::string total;
  std::int64_t position = 0;
  for_each_at(
      list.op == Op::item_path && scope.item ? scope.item : scope.subject, list.path,
      [&](const Path&, ValueView element) {
        for (std::size_t i = scope.terms.size(); i < tails.size(); ++i) terms[i] = value_at(element, tails[i]);
        const std::string before = std::exchange(total, {});
        std::string_view so_far = before;
        const Value tie = Value::integer(position++);
        Fold::Room for_row;
        Fold::Room for_total;
        Fold::take(so_far).merged(expr, Fold::of(bound, element_scope, tie, for_row), for_total).append_to(total);
      });
  std::string_view folded = total;
  return Fold::take(folded).result(expr);
}

bool contains(ValueView whole, ValueView part) {
  if (whole.is(Type::string) || whole.is(Type::binary)) {
    return whole.type() == part.type() && whole.text().contains(part.text());
  }
  for (const ValueView element : whole.elements()) {
    if (element == part) return true;
  }
  return false;
}

bool test(const Expr& condition, const Scope& scope) {
  const Operand a(condition.args.front(), scope);
  if (condition.op == Op::is_null) return a->is(Type::null);
  if (condition.args.size() == 1) return static_cast<bool>(*a) == (condition.op == Op::attribute_exists);
  const auto equals = [&](const Expr& other) { return *a && *a == *Operand(other, scope); };
  if (condition.op == Op::not_equal) return !equals(condition.args[1]);
  if (condition.op == Op::equal || condition.op == Op::in) {
    return std::any_of(condition.args.begin() + 1, condition.args.end(), equals);
  }
  const Operand b(condition.args[1], scope);
  switch (condition.op) {
    case Op::less:
      return compare(*a, *b) < 0;
    case Op::less_equal:
      return compare(*a, *b) <= 0;
    case Op::greater:
      return compare(*a, *b) > 0;
    case Op::greater_equal:
      return compare(*a, *b) >= 0;
    case Op::between:
      return compare(*a, *b) >= 0 && compare(*a, *Operand(condition.args[2], scope)) <= 0;
    case Op::attribute_type:
      return *a && b->is(Type::string) && type_name(a->type()) == b->text();
    case Op::begins_with:
      return (a->is(Type::string) || a->is(Type::binary)) && *b && a->bytes().starts_with(b->bytes());
    default:
      return contains(*a, *b);
  }
}

}  // namespace

Error wrong_operand(Op op, std::string_view wanted, ValueView value) {
  return bad_input(fmt::format("{} needs {}, not {:.60}", spelling(op), wanted, value ? typed_json(value) : "nothing"),
                   op == Op::add && value.is(Type::string)
                       ? "To join text, write ||. To add it, convert it with number()."
                       : "Correct the value, or convert it with number() or text().");
}

ValueView Scope::look_up_other(const Expr& leaf) const {
  switch (leaf.op) {
    case Op::literal:
      return leaf.literal;
    case Op::element_key:
      return element_key;
    case Op::element:
      return value_at(subject, leaf.path);
    case Op::term:
      return terms[leaf.position];
    case Op::path:
    case Op::item_path: {
      // Inside an element, a bare name is the element's own attribute first.
      const ValueView stored = item && leaf.op == Op::item_path ? value_at(item, leaf.path) : subject_at(leaf.path);
      if (stored || leaf.path.empty()) return stored;
      const ValueView captured = value_named(captures, leaf.path.root());
      if (!captured || leaf.path.is_attribute()) return captured;
      return value_at(captured, {{leaf.path.steps.begin() + 1, leaf.path.steps.end()}});
    }
    default:
      return {};
  }
}

Value evaluate(const Expr& expr, const Scope& scope) {
  if (expr.is_leaf()) return Value(scope.look_up(expr));
  if (expr.is_condition()) return Value::boolean(holds(expr, scope));
  if (expr.is_aggregate()) return aggregate_own_list(expr, scope);
  switch (expr.op) {
    case Op::concat:
      return concat(expr, scope);
    case Op::when:
      if (holds(expr.args[0], scope)) return evaluate(expr.args[1], scope);
      return expr.args.size() > 2 ? evaluate(expr.args[2], scope) : Value();
    case Op::list:
    case Op::map:
      return collection(expr, scope);
    case Op::least:
    case Op::greatest:
      return least_or_greatest(expr, scope);
    case Op::coalesce:
    case Op::if_not_exists:
      for (const Expr& arg : expr.args) {
        Value value = evaluate(arg, scope);
        if (expr.op == Op::coalesce ? !value->absent_or_null() : static_cast<bool>(value)) return value;
      }
      return {};
    default:
      return strict_function(expr, scope);
  }
}

bool holds(const Expr& condition, const Scope& scope) {
  const auto part_holds = [&](const Expr& part) { return holds(part, scope); };
  if (condition.op == Op::all) return std::ranges::all_of(condition.args, part_holds);
  if (condition.op == Op::any) return std::ranges::any_of(condition.args, part_holds);
  if (condition.op == Op::negate) return !part_holds(condition.args.front());
  return condition.is_condition() ? test(condition, scope) : Operand(condition, scope)->is_true();
}

}  // namespace prejoin
