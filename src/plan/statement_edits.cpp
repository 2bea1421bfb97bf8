#include "plan/statement_edits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "access/route.h"
#include "audit/hints.h"
#include "base/text.h"
#include "expr/statement.h"
#include "rules/guard.h"
#include "rules/new_member.h"
#include "value/json.h"

namespace prejoin {
namespace {

constexpr std::size_t most_examples = 20;

// The table and, if the statement names one, the entity.
struct EditTarget {
  const TableSchema* table;
  Entity entity;
};

EditTarget find_target(Dataset& data, const std::string& name, const Job& job) {
  const Rules& rules = data.rules();
  const Entity* entity = rules.find_entity(name);
  const auto deployed = std::ranges::find_if(rules.tables(), [&](const TableSettings& table) {
    return table.alias == name || data.catalog().deployed_name(table.alias) == name;
  });
  const std::string alias = entity != nullptr                  ? entity->table
                            : deployed != rules.tables().end() ? deployed->alias
                                                               : name;
  try {
    data.add_table(alias, job);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found || alias != name || deployed != rules.tables().end() ||
        rules.entities().empty())
      throw;
    std::vector<std::string> names;
    for (const Entity& each : rules.entities()) names.push_back(each.name);
    throw Error(error.code(), fmt::format("There is no entity or table named {}.", name),
                fmt::format("Did you mean {}?", nearest_name(name, names)));
  }
  return {data.table(alias).schema, entity != nullptr ? *entity : Entity{.name = "item"}};
}

void fill_in_captures(Expr& expr, const Entity& entity, const Scope& scope) {
  for (Expr& arg : expr.args) fill_in_captures(arg, entity, scope);
  if (expr.op == Op::path && expr.path.is_attribute() && std::ranges::contains(entity.captures, expr.path.root())) {
    expr = Expr::of(Value(scope.look_up(expr)));
  }
}

// A capture is text, so userId = 12 and userId = '12' mean the same.
Expr comparing_captures_as_text(Expr condition, const Entity& entity) {
  const bool tests_capture = (condition.op == Op::equal || condition.op == Op::not_equal || condition.op == Op::in) &&
                             condition.args[0].op == Op::path &&
                             std::ranges::contains(entity.captures, condition.args[0].path.root());
  for (Expr& arg : condition.args) {
    arg = tests_capture ? Expr::call(Op::text, std::move(arg)) : comparing_captures_as_text(std::move(arg), entity);
  }
  return condition;
}

// Removing or appending an element renumbers the list, so that is a change to the whole list.
Path changed_path(const Action& action, ItemView before, ItemView after) {
  const bool replaced =
      action.kind == Action::Kind::set && value_at(before, action.path) && value_at(after, action.path);
  return action.path.steps.back().kind == Step::Kind::index && !replaced ? action.path.parent() : action.path;
}

class StatementRun {
 public:
  StatementRun(Dataset& data, const Statement& statement, Edits& edits, const Job& job)
      : data_(&data),
        statement_(&statement),
        target_(find_target(data, statement.target, job)),
        edits_(&edits[target_.table->alias]),
        job_(&job) {}

  void run() {
    if (statement_->kind == Statement::Kind::insert) {
      insert();
      return;
    }
    std::map<Key, Item> fitting = stored_items(statement_->where, true);
    for (const auto& [key, edit] : *edits_) {
      if (fits(edit.after)) fitting.emplace(key, edit.after);
    }
    if (fitting.empty()) {
      throw Error(
          ErrorCode::not_found,
          fmt::format("No {} in {} fits the {}.", target_.entity.name, target_.table->name, keyword(statement_->kind)),
          where_hint());
    }
    if (statement_->where.always() && fitting.size() > 1) {
      job_->progress().note(fmt::format("The {} has no WHERE, so it applies to all {}.", keyword(statement_->kind),
                                        count_of(fitting.size(), target_.entity.name)));
    }
    note_new_attributes(fitting.begin()->second);
    for (const auto& [key, item] : fitting) change(edits_->try_emplace(key, item, item).first->second);
  }

 private:
  bool fits(ItemView item) { return member_.fits(target_.entity, item) && holds(filter_, member_.scope()); }

  // Those that no earlier statement has changed.
  std::map<Key, Item> stored_items(const Expr& condition, bool filter) {
    const TableSchema& table = *target_.table;
    std::map<Key, Item> items;
    const auto keep = [&](std::span<const ItemView> page) {
      for (const ItemView item : page) {
        if (examples_.size() < most_examples && member_.fits_patterns(target_.entity, item))
          examples_.emplace_back(item);
        const bool wanted = filter ? fits(item) : holds(condition, {.subject = item});
        if (Key key = table.key.key_of(item); wanted && !edits_->contains(key)) items.emplace(std::move(key), item);
      }
    };
    const Route route = choose_route(
        table, condition, {.entity = filter ? &target_.entity : nullptr, .needed = std::vector<std::string>()});
    read_route_consistently(
        data_->reader(), table, route, {}, [&](ItemView key) { return may_belong(target_.entity, key); }, keep, *job_);
    return items;
  }

  [[nodiscard]] std::string where_hint() const {
    std::string slip;
    statement_->where.walk([&](const Expr& node) {
      if (node.op != Op::path || !slip.empty()) return;
      Candidates names;
      for (const std::string& capture : target_.entity.captures) names.add(capture);
      for (const Item& example : examples_) names.add_paths(example, node.path);
      if (const std::string nearest = names.near_miss(node.path.text()); !nearest.empty())
        slip = fmt::format("Its WHERE names {}. Did you mean {}?", node.path.text(), nearest);
    });
    if (!slip.empty()) return slip;
    std::string hint = "Check the names and values in its WHERE, whose types must agree too.";
    if (target_.entity.captures.empty()) return hint;
    return fmt::format("{} Besides attributes, it can name {}.", hint, fmt::join(target_.entity.captures, ", "));
  }

  // Adding an attribute is fine, but it is also what a typing slip looks like.
  void note_new_attributes(ItemView item) const {
    std::vector<std::string> names;
    for (const Field field : item.fields()) names.emplace_back(field.name);
    for (const Action& action : statement_->actions) {
      if (action.kind != Action::Kind::set || item[action.path.root()]) continue;
      job_->progress().note(fmt::format("{} has no {} yet, so this adds it. Its nearest attribute is {}.",
                                        key_text(target_.table->key.key_of(item)), action.path.root(),
                                        nearest_name(action.path.root(), names)));
    }
  }

  void insert() {
    const Item item = new_member(statement_->item, target_.entity, *target_.table);
    check_storable(item);
    const Key key = target_.table->key.key_of(item);
    std::vector<Expr> same_key;
    for (const Field field : key->fields()) same_key.push_back(Expr::holds(Path::attribute(field.name), field.value));
    const auto earlier = edits_->find(key);
    if (earlier != edits_->end() ? static_cast<bool>(earlier->second.after)
                                 : !stored_items(Expr::all_of(std::move(same_key)), false).empty()) {
      throw Error(ErrorCode::refused, fmt::format("{} exists already.", key_text(key)), "Use UPDATE to change it.");
    }
    ItemEdit& edit = (*edits_)[key];
    edit.after = item;
    // Deleted and added again, it is an update of every attribute.
    edit.paths.assign(edit.before ? 0 : 1, Path());
    for (const ItemView version : {edit.before.view(), edit.before ? item.view() : ItemView()}) {
      for (const Field field : version.fields()) edit.paths.push_back(Path::attribute(field.name));
    }
  }

  void change(ItemEdit& edit) {
    note_reads(edit, statement_->where);
    if (statement_->kind == Statement::Kind::remove) {
      edit.after = {};
      edit.paths.emplace_back();
      return;
    }
    member_.fits(target_.entity, edit.after);
    std::vector<Action> actions = statement_->actions;
    for (Action& action : actions) {
      const bool in_capture =
          action.path.is_attribute() && std::ranges::contains(target_.entity.captures, action.path.root());
      if (target_.table->key.has(action.path.root()) || in_capture) {
        throw bad_input(fmt::format("{} is part of a key, which an UPDATE cannot change.", action.path.text()),
                        "DELETE the item, and INSERT it under the new key.");
      }
      note_reads(edit, action.value);
      fill_in_captures(action.value, target_.entity, member_.scope());
    }
    Item after;
    try {
      after = apply_actions(edit.after, actions);
    } catch (const Error& error) {
      throw error.at(key_text(target_.table->key.key_of(edit.after)));
    }
    check_storable(after);
    for (const Action& action : actions) edit.paths.push_back(changed_path(action, edit.after, after));
    edit.after = std::move(after);
  }

  void note_reads(ItemEdit& edit, const Expr& expr) const {
    edit.reads.insert(edit.reads.end(), target_.entity.reads.begin(), target_.entity.reads.end());
    expr.walk([&](const Expr& node) {
      if (node.op != Op::path || std::ranges::contains(target_.entity.captures, node.path.root())) return;
      edit.reads.push_back(node.path.has_wildcard() ? node.path.prefix(1) : node.path);
    });
  }

  void check_storable(ItemView item) const {
    const std::string refusal = target_.table->refusal(item);
    if (!refusal.empty())
      throw bad_input(fmt::format("DynamoDB would refuse this {}: {}.", keyword(statement_->kind), refusal),
                      "Correct the statement.");
  }

  Dataset* data_;
  const Statement* statement_;
  EditTarget target_;
  std::map<Key, ItemEdit>* edits_;
  const Job* job_;
  Expr filter_ = comparing_captures_as_text(statement_->where, target_.entity);
  Member member_;
  std::vector<Item> examples_;  // the first of the entity that were read, for a hint
};

}  // namespace

const TableSchema& table_edited_by(const Statement& statement, Dataset& data, const Job& job) {
  return *find_target(data, statement.target, job).table;
}

std::vector<Finding> ItemEdit::changes() const {
  std::vector<Path> written = paths;
  keep_outermost(written);
  // An item's edits stand or fall together.
  std::vector<Path> guarded = reads;
  guarded.insert(guarded.end(), written.begin(), written.end());
  std::erase(guarded, Path());
  keep_outermost(guarded);
  std::vector<Finding> findings;
  for (const Path& path : written) {
    const ValueView found = value_at(before, path);
    const ValueView expected = value_at(after, path);
    if (found == expected) continue;
    findings.push_back({.kind = Kind::edit,
                        .path = path,
                        .found = Value(found),
                        .expected = Value(expected),
                        .reads = guarded,
                        .repairable = true});
  }
  return findings;
}

Edits edits_of(Dataset& data, const std::string& statements, const Job& job) {
  Edits edits;
  for (const Statement& statement : parse_statements(statements)) {
    if (statement.kind == Statement::Kind::select) {
      throw bad_input("A SELECT changes nothing, so there is nothing to plan.",
                      "Use UPDATE, INSERT or DELETE, or run it with `prejoin sql`.");
    }
    StatementRun(data, statement, edits, job).run();
  }
  return edits;
}

}  // namespace prejoin
