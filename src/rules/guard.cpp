#include "rules/guard.h"

#include <algorithm>

namespace prejoin {
namespace {

bool is_within(const Path& inner, const Path& outer) {
  return inner.steps.size() >= outer.steps.size() && inner.overlaps(outer);
}

void sort_distinct(std::vector<Path>& paths) {
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
}

}  // namespace

void Guard::add(const Path& path) {
  const auto wildcard = std::ranges::find_if(path.steps, &Step::is_wildcard);
  if (wildcard == path.steps.end()) {
    if (!path.empty()) {
      if (!table_->key.has(path.root())) values_.push_back(path);
      return;
    }
    for (const Field field : item_.fields()) add(Path::attribute(field.name));
    return;
  }
  const Path elements = path.prefix(wildcard - path.steps.begin() + 1);
  const Path container = elements.parent();
  if (!value_at(item_, container).is(wildcard->kind == Step::Kind::any_index ? Type::list : Type::map)) {
    add(container);
    return;
  }
  sizes_.push_back(container);
  const Path rest{{wildcard + 1, path.steps.end()}};
  for_each_at(item_, elements, [&](const Path& element, ValueView) {
    if (wildcard->kind == Step::Kind::any_name) types_.push_back(element);
    add(element / rest);
  });
}

void Guard::add(const Mutation& change) {
  add(change.path);
  for (const Path& path : paths_read(change)) add(path);
  if (change.rule != nullptr) {
    for (const Path& path : change.rule->holder->reads) add(path);
  }
  // Otherwise a parent that has gone would fail the write as invalid, not as out of date.
  if (!change.found && change.path.steps.size() > 1) types_.push_back(change.path.parent());
}

void Guard::add_holder_side(const Rule& rule) {
  if (!may_belong(*rule.holder, table_->key.key_of(item_))) return;
  for (const auto* paths : {&rule.holder->reads, &rule.holder_reads, &rule.writes}) {
    for (const Path& path : *paths) add(path);
  }
}

void Guard::add_source_side(const Rule& rule) {
  if (!may_belong(*rule.source, table_->key.key_of(item_))) return;
  for (const auto* paths : {&rule.source->reads, &rule.source_reads}) {
    for (const Path& path : *paths) add(path);
  }
}

void Guard::coarsen(std::size_t depth) {
  for (auto* paths : {&sizes_, &types_}) {
    std::erase_if(*paths, [&](const Path& path) {
      if (path.steps.size() >= depth) values_.push_back(path);
      return path.steps.size() >= depth;
    });
    sort_distinct(*paths);
  }
  for (Path& path : values_) path = path.prefix(depth);
  keep_outermost(values_);
}

bool Guard::may_fit() {
  constexpr std::size_t most_tests = 4096 / std::string_view("a=b AND ").size();
  if (values_.size() > most_tests) keep_outermost(values_);
  return values_.size() <= most_tests;
}

std::size_t Guard::depth() const {
  std::size_t deepest = 1;
  for (const Path& path : values_) deepest = std::max(deepest, path.steps.size());
  return deepest;
}

Expr Guard::condition() {
  Expr key = Expr::at(Path::attribute(table_->key.partition.front().name));
  if (!item_) return Expr::call(Op::attribute_not_exists, std::move(key));
  std::vector<Expr> tests;
  tests.reserve(values_.size() + 1);
  tests.push_back(Expr::call(Op::attribute_exists, std::move(key)));
  keep_outermost(values_);
  sort_distinct(sizes_);
  sort_distinct(types_);
  for (const Path& path : values_) tests.push_back(Expr::holds(path, value_at(item_, path)));
  for (const Path& path : sizes_) tests.push_back(has_size(path, value_at(item_, path)));
  for (const Path& path : types_) {
    const ValueView value = value_at(item_, path);
    bool implied = !value;
    for (auto inner = std::ranges::lower_bound(values_, path); inner != values_.end() && is_within(*inner, path);
         ++inner) {
      implied = implied || value_at(item_, *inner);
    }
    if (!implied) tests.push_back(has_type(path, value));
  }
  return Expr::all_of(std::move(tests));
}

Expr has_size(const Path& path, ValueView container) {
  const Value count = Value::integer(static_cast<std::int64_t>(container.count()));
  return Expr::call(Op::equal, Expr::call(Op::size, Expr::at(path)), Expr::of(count));
}

Expr has_type(const Path& path, ValueView value) {
  return Expr::call(Op::attribute_type, Expr::at(path), Expr::of(Value::string(type_name(value.type()))));
}

void keep_outermost(std::vector<Path>& paths) {
  std::ranges::sort(paths);
  std::size_t kept = 0;
  for (Path& path : paths) {
    if (kept == 0 || !is_within(path, paths[kept - 1])) std::swap(paths[kept++], path);
  }
  paths.resize(kept);
}

}  // namespace prejoin
