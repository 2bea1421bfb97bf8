#include "expr/fold.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "value/number.h"
#include "value/packer.h"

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

ValueView borrowed_or_computed(const Expr& expr, const Scope& scope, Value& room) {
  return expr.is_leaf() ? scope.look_up(expr) : (room = evaluate(expr, scope)).view();
}

// Short enough that the sum of two fits.
bool read_small_integer(std::string_view plain, std::int64_t& integer) {
  constexpr std::size_t most_digits = 18;
  return plain.size() <= most_digits && std::from_chars(plain.begin(), plain.end(), integer).ptr == plain.end();
}

ValueView sum_in(std::string& room, ValueView a, ValueView b) {
  std::int64_t x = 0;
  std::int64_t y = 0;
  room.assign(1, static_cast<char>(Type::number));
  if (read_small_integer(a.text(), x) && read_small_integer(b.text(), y)) {
    const fmt::format_int sum(x + y);
    room.append(sum.data(), sum.size());
  } else {
    room += decimal::add(a.text(), b.text());
  }
  return ValueView::from_bytes(room);
}

}  // namespace

Fold Fold::of(const Expr& aggregate, const Scope& row, ValueView tie, Room& room) {
  const ValueView one = ValueView::from_bytes("N1");
  try {
    if (aggregate.args.empty()) return {.value = one};
    const ValueView measure = borrowed_or_computed(aggregate.args.back(), row, room.rank);
    if (measure.absent_or_null()) return {};
    if (aggregate.op == Op::count) return {.value = one};
    if (!measure.is(Type::number)) {
      if (aggregate.op == Op::sum) throw wrong_operand(Op::sum, "numbers", measure);
      if (compare(measure, measure) != 0) throw wrong_operand(aggregate.op, "text, numbers or binary", measure);
    }
    if (aggregate.op != Op::latest) return {.value = measure};
    return {.value = borrowed_or_computed(aggregate.args.front(), row, room.value), .rank = measure, .tie = tie};
  } catch (const Error& error) {
    return {.fault = room.text = error.cause()};
  }
}

Fold Fold::of_value(const Expr& expr, const Scope& scope, Room& room) {
  try {
    return {.value = borrowed_or_computed(expr, scope, room.value)};
  } catch (const Error& error) {
    return {.fault = room.text = error.cause()};
  }
}

Fold Fold::merged(Op op, const Fold& other, Room& room) const {
  if (!fault.empty() || !other.fault.empty()) return {.fault = std::max(fault, other.fault)};
  const ValueView mine = op == Op::latest ? rank : value;
  const ValueView theirs = op == Op::latest ? other.rank : other.value;
  if (!mine || !theirs) return theirs ? other : *this;
  if (op == Op::count || op == Op::sum) return {.value = sum_in(room.text, mine, theirs)};
  const auto order = compare(theirs, mine);
  if (order == std::partial_ordering::unordered) {
    return {.fault = room.text = fmt::format("{} cannot order values of different types", spelling(op))};
  }
  const bool theirs_wins = op == Op::min ? order < 0 : order > 0 || (order == 0 && breaks_tie(other.tie, tie));
  return theirs_wins ? other : *this;
}

Value Fold::result(Op op) const {
  if (!fault.empty()) throw bad_input(std::string(fault), "Correct the data, or the rule.");
  if (op != Op::count && op != Op::sum) return Value(value);
  return value ? Value::number(value.text()) : Value::integer(0);
}

void Fold::append_to(std::string& out) const {
  const std::array parts{value.bytes(), rank.bytes(), tie.bytes(), fault};
  std::size_t most = 0;
  for (const std::string_view part : parts) most += packing::most_bytes(part.size());
  packing::Packer::into(out, out.size(), most, [&](packing::Packer& packer) {
    for (const std::string_view part : parts) packer.pack(part);
  });
}

}  // namespace prejoin
