#include "sql/filter.h"

#include <algorithm>

namespace prejoin::sql {
namespace {

bool passes_test(const Test& test, ValueView value) {
  const ValueView first = test.values.front();
  switch (test.op) {
    case Op::equal:
      return value == first;
    case Op::not_equal:
      return value != first;
    case Op::less:
      return std::is_lt(compare(value, first));
    case Op::less_equal:
      return std::is_lteq(compare(value, first));
    case Op::greater:
      return std::is_gt(compare(value, first));
    case Op::greater_equal:
      return std::is_gteq(compare(value, first));
    case Op::between:
      return std::is_gteq(compare(value, first)) && std::is_lteq(compare(value, test.values.back()));
    case Op::begins_with:
      return value.text().starts_with(first.text());
    case Op::contains:
      return value.text().contains(first.text());
    default:
      return std::ranges::binary_search(test.values, value.bytes(), {},
                                        [](const Value& member) { return std::string_view(member.bytes()); });
  }
}

}  // namespace

Test Test::one_of(std::string attribute, std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return {std::move(attribute), values.size() == 1 ? Op::equal : Op::in, std::move(values)};
}

Test::Outcome Test::outcome(ValueView value) const {
  if (value.absent_or_null()) return Outcome::fails;
  if (op == Op::attribute_exists) return Outcome::passes;
  if (value.type() != values.front()->type()) return Outcome::unsure;
  return passes_test(*this, value) ? Outcome::passes : Outcome::fails;
}

Expr Test::condition() const {
  Expr expr = Expr::call(op, Expr::at(Path::attribute(attribute)));
  for (const Value& value : values) expr.args.push_back(Expr::of(value));
  return expr;
}

}  // namespace prejoin::sql
