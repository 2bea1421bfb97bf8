#include "expr/fold.h"

#include <fmt/format.h>

#include "value/number.h"

namespace prejoin {
namespace {

// Lists compare element by element, so that a key is its partition and then its sort value.
bool breaks_tie(ValueView a, ValueView b) {
  if (!a.is(Type::list)) return compare(a, b) > 0;
  for (std::size_t i = 0; i < a.count(); ++i) {
    if (a.at(i) == b.at(i)) continue;
    const auto order = compare(a.at(i), b.at(i));
    return order == std::partial_ordering::unordered ? a.at(i).bytes() > b.at(i).bytes() : order > 0;
  }
  return false;
}

}  // namespace

Fold Fold::of(const Expr& aggregate, const Scope& row, ValueView tie) {
  try {
    if (aggregate.args.empty()) return {.value = Value::integer(1)};
    Value measure = evaluate(aggregate.args.back(), row);
    if (measure->absent_or_null()) return {};
    if (aggregate.op == Op::count) return {.value = Value::integer(1)};
    if (aggregate.op == Op::sum && !measure->is(Type::number)) throw wrong_operand(Op::sum, "numbers", measure);
    if (compare(measure, measure) != 0) throw wrong_operand(aggregate.op, "text, numbers or binary", measure);
    if (aggregate.op != Op::latest) return {.value = std::move(measure)};
    return {.value = evaluate(aggregate.args.front(), row), .rank = std::move(measure), .tie = Value(tie)};
  } catch (const Error& error) {
    return {.fault = error.cause()};
  }
}

Fold Fold::of_value(const Expr& expr, const Scope& scope) {
  try {
    return {.value = evaluate(expr, scope)};
  } catch (const Error& error) {
    return {.fault = error.cause()};
  }
}

void Fold::merge(Op op, const Fold& other) {
  if (!fault.empty() || !other.fault.empty()) {
    *this = {.fault = std::max(fault, other.fault)};
    return;
  }
  const Value& mine = op == Op::latest ? rank : value;
  const Value& theirs = op == Op::latest ? other.rank : other.value;
  if (!theirs) return;
  if (!mine) {
    *this = other;
  } else if (op == Op::count || op == Op::sum) {
    value = Value::from_bytes(static_cast<char>(Type::number) + decimal::add(mine->text(), theirs->text()));
  } else if (const auto order = compare(theirs, mine); order == std::partial_ordering::unordered) {
    *this = {.fault = fmt::format("{} cannot order values of different types", spelling(op))};
  } else if (op == Op::min ? order < 0 : order > 0 || (order == 0 && breaks_tie(other.tie, tie))) {
    *this = other;
  }
}

Value Fold::result(Op op) const {
  if (!fault.empty()) throw bad_input(fault, "Correct the data, or the rule.");
  if (op != Op::count && op != Op::sum) return value;
  return value ? Value::number(value->text()) : Value::integer(0);
}

}  // namespace prejoin
