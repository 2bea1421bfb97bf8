#pragma once
#include <span>

#include "base/error.h"
#include "expr/expr.h"

namespace prejoin {

// What the names in an expression mean.
struct Scope {
  ValueView subject;                   // the item, or the element under `each`
  std::span<const Field> captures{};   // S values from the entity's key patterns, and what `source_each` names
  ItemView item{};                     // $item; absent when it is the subject
  ValueView element_key{};             // $key
  std::span<const ValueView> terms{};  // Op::term
  std::span<const Field> fields{};     // the subject's, if they have been listed, which makes them quicker to search

  [[nodiscard, gnu::always_inline]] ValueView subject_at(const Path& path) const {
    return path.is_attribute() ? attribute(path.root()) : value_at(subject, path);
  }
  [[nodiscard, gnu::always_inline]] ValueView attribute(std::string_view name) const {
    return fields.empty() ? subject[name] : value_named(fields, name);
  }

  // What a path, $item path, $key, term or literal stands for, without a copy; absent for any other expression.
  [[nodiscard, gnu::always_inline]] ValueView look_up(const Expr& leaf) const {
    if (leaf.op != Op::path || !leaf.path.is_attribute()) return look_up_other(leaf);
    const ValueView stored = attribute(leaf.path.root());
    return stored ? stored : value_named(captures, leaf.path.root());
  }
  // For look_up().
  [[nodiscard]] ValueView look_up_other(const Expr& leaf) const;
};

// Absent when an input is. Throws Error when the value cannot be computed, such as a sum over text.
[[nodiscard]] Value evaluate(const Expr& expr, const Scope& scope);
// With DynamoDB's semantics.
[[nodiscard]] bool holds(const Expr& condition, const Scope& scope);

// "sum needs numbers, not ..."
[[nodiscard]] Error wrong_operand(Op op, std::string_view wanted, ValueView value);

// The item after an UpdateExpression. Throws Error where DynamoDB would refuse it.
[[nodiscard]] Item apply_actions(ItemView item, std::span<const Action> actions);
// The same for the scope's subject, where the values may name its captures and terms too.
[[nodiscard]] Item apply_actions_in(const Scope& scope, std::span<const Action> actions);

}  // namespace prejoin
