#include "repair/guarded_write.h"

#include <algorithm>
#include <set>
#include <utility>

#include "expr/compile.h"
#include "rules/touch.h"
#include "store/limits.h"

namespace prejoin {
namespace {

bool fits_one_request(const Write& write) { return broken_limit(write).empty(); }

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

bool compares_container(const Expr& test) {
  return test.op == Op::equal && (test.args[1].literal->is(Type::list) || test.args[1].literal->is(Type::map));
}

// As strong a guard as comparing lists and maps whole, which not every server can do.
void compare_leaves_if_they_fit(Write& write) {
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

// For a guard on more attributes than a condition can name. The key comes first; then what `touch` advances, since that
// shows any write of an application that keeps it; then what the changes rest on.
void keep_tests_that_fit(Write& write, const RuledTable& table, std::span<const Mutation> changes) {
  const std::vector<Path> touched = touched_paths(table, write.key);
  std::set<std::string> decisive;
  for (const Mutation& change : changes) {
    for (const Path& path : paths_read(change)) decisive.insert(path.root());
  }
  const auto rank = [&](const Expr& test) {
    const std::string& name = test.args.front().path.root();
    if (table.schema->key.has(name)) return 0;
    if (std::ranges::any_of(touched, [&](const Path& path) { return path.root() == name; })) return 1;
    if (decisive.contains(name)) return 2;
    if (test.op == Op::attribute_not_exists) return 5;
    return compares_container(test) ? 4 : 3;
  };
  std::vector<Expr>& tests = write.condition.args;
  std::ranges::stable_sort(tests, {}, rank);
  tests.resize(std::min(tests.size(), max_update_operators));
  while (tests.size() > 2 && !fits_one_request(write)) tests.pop_back();
}

std::vector<Action> actions_for(std::vector<Path>& written, ItemView after, const std::vector<Action>& touches) {
  keep_outermost(written);
  std::vector<Action> actions;
  actions.reserve(written.size() + touches.size());
  for (const Path& path : written) actions.push_back(Action::assign(path, value_at(after, path)));
  for (const Action& touch : touches) {
    const auto covers = [&](const Path& path) { return path.overlaps(touch.path); };
    if (!written.empty() && std::ranges::none_of(written, covers)) actions.push_back(touch);
  }
  return actions;
}

}  // namespace

GuardedWrite guarded_write(const RuledTable& table, ItemView before, ItemView repaired,
                           std::span<const Mutation> changes, Guard guard, Seconds now) {
  std::vector<Path> written;
  for (const Mutation& change : changes) {
    guard.add(change);
    written.push_back(change.path);
  }
  const std::vector<Action> touches =
      repaired && !changes.empty() ? touch_actions(table, before, repaired, changes, now) : std::vector<Action>();
  GuardedWrite result;
  result.write.key = table.schema->key.key_of(before ? before : repaired);
  result.after = touches.empty() ? Item(repaired) : apply_actions(repaired, touches);
  if (const Key key = table.schema->key.key_of(repaired); key && key != result.write.key) {
    result.write = {
        .kind = Write::Kind::put, .key = key, .condition = Guard(*table.schema, {}).condition(), .item = result.after};
    result.vacate = guarded_write(table, before, {}, {{Mutation{.found = Item(before)}}}, std::move(guard), now).write;
    return result;
  }
  Write& write = result.write;
  write.kind = !before           ? Write::Kind::put
               : !repaired       ? Write::Kind::remove
               : changes.empty() ? Write::Kind::check
                                 : Write::Kind::update;
  if (write.kind == Write::Kind::put) write.item = result.after;
  if (write.kind != Write::Kind::update) written.clear();

  const auto compose = [&] {
    write.condition = guard.condition();
    write.actions = actions_for(written, result.after, touches);
    return fits_one_request(write);
  };
  bool fits = guard.may_fit() && compose();
  for (std::size_t depth = guard.depth(); !fits && depth > 0; --depth) {
    for (Path& path : written) path = path.prefix(depth);
    guard.coarsen(depth);
    fits = (depth == 1 || guard.may_fit()) && compose();
  }
  if (!fits) {
    result.partly_guarded = true;
    if (!fits_one_request({.actions = write.actions})) {
      guard.add(Path());
      write = {.kind = Write::Kind::put, .key = write.key, .condition = guard.condition(), .item = result.after};
    }
    keep_tests_that_fit(write, table, changes);
  }
  compare_leaves_if_they_fit(write);
  return result;
}

Write guarded_delete(const RuledTable& table, ItemView item) {
  return guarded_write(table, item, {}, {{Mutation{.found = Item(item)}}}, Guard(*table.schema, item), 0).write;
}

}  // namespace prejoin
