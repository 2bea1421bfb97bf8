#include "repair/guarded_write.h"

#include <algorithm>
#include <utility>

#include "expr/compile.h"
#include "rules/touch.h"

namespace prejoin {
namespace {

bool fits_one_request(const Write& write) {
  std::size_t steps = 0;
  write.condition.walk([&](const Expr& node) { steps += node.path.steps.size(); });
  for (const Action& action : write.actions) steps += action.path.steps.size();
  // No step takes more of an expression than this, or less than a few bytes.
  constexpr std::size_t most_bytes_a_step = 40;
  if (steps * most_bytes_a_step <= max_compiled_expression_bytes) return true;
  if (steps > max_compiled_expression_bytes || write.actions.size() > max_update_operators ||
      write.condition.args.size() * 2 > max_update_operators) {
    return false;
  }
  ExpressionCompiler compiler;
  return compiler.condition(write.condition).size() <= max_compiled_expression_bytes &&
         compiler.update(write.actions).size() <= max_compiled_expression_bytes;
}

// Tests that together hold exactly when the path has this value. False if they would be too many.
bool add_leaf_tests(const Path& path, ValueView value, std::vector<Expr>& tests) {
  if (tests.size() * 2 > max_update_operators) return false;
  if (!value.is(Type::list) && !value.is(Type::map)) {
    tests.push_back(Expr::holds(path, value));
    return true;
  }
  tests.push_back(has_size(path, value));
  if (value.count() == 0) tests.push_back(has_type(path, value));
  for (const Field field : value.fields()) {
    if (field.name.empty() || !add_leaf_tests(path / Path::attribute(field.name), field.value, tests)) return false;
  }
  std::size_t index = 0;
  for (const ValueView element : value.elements()) {
    if (!add_leaf_tests(path / Path{{{.kind = Step::Kind::index, .index = index++}}}, element, tests)) return false;
  }
  return true;
}

// As strong a guard as comparing lists and maps whole, which not every server can do.
void compare_leaves_if_they_fit(Write& write) {
  const auto compares_container = [](const Expr& test) {
    return test.op == Op::equal && (test.args[1].literal->is(Type::list) || test.args[1].literal->is(Type::map));
  };
  if (std::ranges::none_of(write.condition.args, compares_container)) return;
  std::vector<Expr> tests;
  for (const Expr& test : write.condition.args) {
    if (!compares_container(test)) {
      tests.push_back(test);
    } else if (!add_leaf_tests(test.args[0].path, test.args[1].literal, tests)) {
      return;
    }
  }
  Expr whole = std::exchange(write.condition, Expr::all_of(std::move(tests)));
  if (!fits_one_request(write)) write.condition = std::move(whole);
}

}  // namespace

GuardedWrite guarded_write(const RuledTable& table, ItemView before, ItemView settled, std::span<const Finding> changes,
                           Guard guard, Seconds now) {
  std::vector<Path> written;
  for (const Finding& change : changes) {
    guard.add(change);
    written.push_back(change.path);
  }
  const std::vector<Action> touches =
      settled && !changes.empty() ? touch_actions(table, before, settled, changes, now) : std::vector<Action>();
  GuardedWrite result;
  result.write.key = table.schema->key.key_of(before ? before : settled);
  result.after = touches.empty() ? Item(settled) : apply_actions(settled, touches);
  Write& write = result.write;
  write.kind = !before           ? Write::Kind::put
               : !settled        ? Write::Kind::remove
               : changes.empty() ? Write::Kind::check
                                 : Write::Kind::update;
  if (write.kind == Write::Kind::put) write.item = result.after;
  if (write.kind != Write::Kind::update) written.clear();

  for (std::size_t depth = max_value_depth;; --depth) {
    keep_outermost(written);
    write.condition = guard.condition();
    write.actions.clear();
    for (const Path& path : written) write.actions.push_back(Action::assign(path, value_at(result.after, path)));
    for (const Action& touch : touches) {
      const auto covers = [&](const Path& path) { return path.overlaps(touch.path); };
      if (!written.empty() && std::ranges::none_of(written, covers)) write.actions.push_back(touch);
    }
    if (depth == 0 || fits_one_request(write)) break;
    depth = std::min(depth, guard.depth());
    for (Path& path : written) path = path.prefix(depth);
    guard.coarsen(depth);
  }
  compare_leaves_if_they_fit(write);
  return result;
}

}  // namespace prejoin
