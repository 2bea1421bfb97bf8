#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "expr/evaluate.h"
#include "expr/parser.h"

namespace prejoin {
namespace {

Error refused_action(const Action& action, std::string_view why) {
  return bad_input(fmt::format("Cannot update {}: {}.", action.path.text(), why), "Correct the statement.");
}

Value changed_set(const Action& action, ValueView stored, ValueView operand) {
  if (!operand.is_set() || (stored && stored.type() != operand.type())) {
    throw refused_action(action, action.kind == Action::Kind::add ? "ADD takes a number or a set, of the stored type"
                                                                  : "DELETE takes a set of the stored type");
  }
  std::vector<Value> given;
  for (const ValueView member : operand.elements()) given.emplace_back(member);
  std::ranges::sort(given);
  std::vector<Value> members = action.kind == Action::Kind::add ? given : std::vector<Value>();
  for (const ValueView member : stored.elements()) {
    if (!std::ranges::binary_search(given, Value(member))) members.emplace_back(member);
  }
  return members.empty() ? Value() : Value::set(std::move(members));
}

Error valueless(const Action& action, const Scope& scope) {
  const ItemView item = scope.subject;
  const Path* lacked = nullptr;
  action.value.walk([&](const Expr& node) {
    if (node.op == Op::term && !node.path.empty() && !scope.look_up(node)) {
      throw bad_input(
          fmt::format("Cannot update {}: {} is NULL.", action.path.text(), node.path.text()),
          fmt::format("To pass over such rows, add {0} IS NOT NULL to the WHERE. To give them a value, write "
                      "coalesce({0}, x).",
                      node.path.text()));
    }
    if (lacked == nullptr && node.op == Op::path && !scope.look_up(node)) lacked = &node.path;
  });
  if (lacked == nullptr) return refused_action(action, "its new value is worked out from a NULL, or has none");
  std::string next_step = fmt::format(
      "To allow for that, write if_not_exists({}, x), or leave such items out with the WHERE.", lacked->text());
  if (action.value.op == Op::path) next_step = "If that is meant as text, put it in 'single quotes'.";
  std::vector<std::string> names;
  for (const Field field : item.fields()) names.emplace_back(field.name);
  if (const std::string near = item[lacked->root()] ? "" : near_name(lacked->root(), names); !near.empty())
    next_step = fmt::format("Did you mean {}? {}", near, next_step);
  const auto is_stored = [&](const Path& path) { return static_cast<bool>(value_at(item, path)); };
  if (const auto difference = as_subtraction(*lacked, is_stored)) {
    next_step = fmt::format("A name can hold a dash. To subtract, add spaces: {}.", *difference);
  }
  return bad_input(fmt::format("Cannot update {}: the item has no attribute {}.", action.path.text(), lacked->text()),
                   next_step);
}

Value new_value(const Action& action, const Scope& scope) {
  if (action.kind == Action::Kind::remove) return {};
  Value operand = evaluate(action.value, scope);
  if (!operand) throw valueless(action, scope);
  if (action.kind == Action::Kind::set) return operand;
  const ValueView stored = value_at(scope.subject, action.path);
  if (action.kind == Action::Kind::delete_members || !operand->is(Type::number)) {
    return changed_set(action, stored, operand);
  }
  if (stored && !stored.is(Type::number)) throw refused_action(action, "ADD of a number needs a stored number");
  return stored ? evaluate(Expr::call(Op::add, Expr::of(Value(stored)), Expr::of(operand)), {}) : operand;
}

}  // namespace

Item apply_actions(ItemView item, std::span<const Action> actions) {
  return apply_actions_in({.subject = item}, actions);
}

Item apply_actions_in(const Scope& scope, std::span<const Action> actions) {
  const ItemView item = scope.subject;
  struct Assignment {
    const Action* action;
    Value value;
  };
  std::vector<Assignment> assignments;
  for (const Action& action : actions) assignments.push_back({&action, new_value(action, scope)});
  std::ranges::sort(assignments, {}, [](const Assignment& each) -> const Path& { return each.action->path; });
  for (std::size_t i = 1; i < assignments.size(); ++i) {
    if (const Path& earlier = assignments[i - 1].action->path; earlier.overlaps(assignments[i].action->path)) {
      throw refused_action(*assignments[i].action, "it overlaps " + earlier.text());
    }
  }

  Item updated(item);
  const auto assign = [&](const Assignment& assignment) {
    updated = with_value_at(updated, assignment.action->path, assignment.value);
    if (!updated) throw refused_action(*assignment.action, "its parent is missing, or of another type");
  };
  for (const Assignment& assignment : assignments) {
    if (assignment.value) assign(assignment);
  }
  // Every index means a place in the old list, so removals come last and from the end.
  for (std::size_t i = assignments.size(); i-- > 0;) {
    const Path& path = assignments[i].action->path;
    const bool past_the_end = path.steps.back().kind == Step::Kind::index && !value_at(item, path) &&
                              value_at(item, path.parent()).is(Type::list);
    if (!assignments[i].value && !past_the_end) assign(assignments[i]);
  }
  return updated;
}

}  // namespace prejoin
