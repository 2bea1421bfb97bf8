#include "plan/item_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "expr/print.h"
#include "rules/new_member.h"
#include "value/json.h"

namespace prejoin {
namespace {

// Removing or appending an element renumbers the list, so that is a change to the whole list.
Path changed_path(const Action& action, ItemView before, ItemView after) {
  const bool replaced =
      action.kind == Action::Kind::set && value_at(before, action.path) && value_at(after, action.path);
  return action.path.steps.back().kind == Step::Kind::index && !replaced ? action.path.parent() : action.path;
}

Error two_values(ItemView key, const FeedQuery& rows, const FeedRow& one, const FeedRow& other) {
  return bad_input(fmt::format("Two rows want different values for {}: {}, and {}.", key_text(key), rows.place(one),
                               rows.place(other)),
                   "Keep one row for each item, and pair them in the WHERE, as in id = s.id.");
}

// Empty unless the name is nearly that of an index key.
std::string index_hint(const TableSchema& table, const std::string& name) {
  const auto has_it = [&](const IndexSchema& index) { return index.key.has(name); };
  if (std::ranges::any_of(table.indexes, has_it)) return "";
  for (const IndexSchema& index : table.indexes) {
    if (const std::string near = near_name(name, index.key.names()); !near.empty())
      return fmt::format(" That is no index's key: {} has {}.", index.name, near);
  }
  return "";
}

}  // namespace

void check_storable(const TableSchema& table, ItemView item, std::string_view keyword) {
  if (const std::string refusal = table.refusal(item); !refusal.empty())
    throw bad_input(fmt::format("DynamoDB would refuse this {}: {}.", keyword, refusal), "Correct the statement.");
}

ItemUpdate::ItemUpdate(const Statement& statement, const EditTarget& target, const FeedQuery* rows, const Job& job)
    : target_(&target), rows_(rows), job_(&job), first_row_term_(statement.feeds.size()) {
  for (const Action& action : statement.actions) {
    (target.is_capture(action.path) ? of_captures_ : actions_).push_back(action);
    action.value.walk([&](const Expr& node) {
      if (node.op != Op::list && node.op != Op::map) return;
      for (const Expr& member : node.args) {
        if (member.op == Op::path && member.path.is_attribute()) unseen_members_.push_back(member.path);
      }
    });
  }
  for (const Match& match : target.entity.match) {
    const auto is_part = [&](const Action& action) { return is_part_of(match, action.path); };
    if (std::ranges::any_of(statement.actions, is_part) && !std::ranges::contains(actions_, match.path, &Action::path))
      patterns_.push_back(&match);
  }
}

void ItemUpdate::apply(const ChosenItem& item, std::uint32_t statement_number, ItemEdit& edit) {
  const ItemView before = item.scope.subject;
  if (std::exchange(is_first_, false)) note_new_attributes(before);
  std::erase_if(unseen_members_,
                [&](const Path& path) { return static_cast<bool>(item.scope.look_up(Expr::at(path))); });
  for (std::size_t row = 0; row < std::max<std::size_t>(item.rows.size(), 1); ++row) {
    Item after;
    try {
      if (rows_ != nullptr) item.bind(item.rows[row]);
      after = updated(item.scope);
    } catch (const Error& error) {
      throw error.at(key_text(item.key) + (rows_ == nullptr ? "" : ", with " + rows_->place(item.rows[row])));
    }
    if (row > 0 && after != edit.after) throw two_values(item.key, *rows_, item.rows.front(), item.rows[row]);
    edit.after = std::move(after);
  }
  for (const Action& action : actions_) {
    const Path path = changed_path(action, before, edit.after);
    const bool replaces = action.kind == Action::Kind::set || action.kind == Action::Kind::remove;
    if (!replaces || path != action.path) edit.reads.push_back(path);
    edit.note_write(path, statement_number);
  }
  for (const Action& action : of_captures_) edit.note_write(action.path, statement_number);
  for (const Match* match : patterns_) edit.note_write(match->path, statement_number);
}

Item ItemUpdate::updated(const Scope& scope) {
  if (rows_ != nullptr) check_types(scope);
  Item after = apply_actions_in(scope, actions_);
  if (!patterns_.empty()) after = with_new_captures(scope, std::move(after));
  check_storable(*target_->table, after, "UPDATE");
  return after;
}

// A capture that the item also stores as an attribute changes there too.
Item ItemUpdate::with_new_captures(const Scope& scope, Item item) {
  Item parts = Value::map({std::from_range, scope.captures});
  for (const Action& action : of_captures_) {
    std::string text;
    if (action.kind != Action::Kind::set || !append_text_form(text, evaluate(action.value, scope))) {
      throw bad_input(fmt::format("{} is part of a key, so it needs a value: text or a number.", action.path.text()),
                      "SET it to one.");
    }
    parts = with_value_at(parts, action.path, Value::string(text));
    if (const ValueView stored = value_at(item, action.path)) {
      const Value same_type = from_text_form(text, stored.type());
      item = with_value_at(item, action.path, same_type ? same_type : Value::string(text));
    }
  }
  std::vector<Field> captures;
  for (const Field part : parts->fields()) captures.push_back(part);
  for (const Match* match : patterns_) {
    const std::optional<std::string> text = match->pattern.fill({.subject = item, .captures = captures});
    if (!text)
      throw bad_input(fmt::format("{} is {}, and would lack a part.", match->path.text(), match->pattern.text()),
                      "Give it one.");
    item = with_value_at(item, match->path, stored_form(*target_->table, match->path, *text));
  }
  const auto reads_back = [&](const Action& action) {
    return value_named(member_.scope().captures, action.path.root()) == value_at(parts, action.path);
  };
  if (!member_.fits_patterns(target_->entity, item) || !std::ranges::all_of(of_captures_, reads_back)) {
    throw bad_input(fmt::format("The new {} would not be read back as it was given, by the pattern {}.",
                                patterns_.front()->path.text(), patterns_.front()->pattern.text()),
                    "Give a value that is not empty, and does not hold what follows it in the pattern.");
  }
  return item;
}

void ItemUpdate::check_types(const Scope& scope) {
  for (const Action& action : actions_) {
    if (action.kind != Action::Kind::set || action.value.op != Op::term) continue;
    const ValueView stored = value_at(scope.subject, action.path);
    const ValueView given = scope.look_up(action.value);
    if (stored.absent_or_null() || given.absent_or_null() || stored.type() == given.type()) continue;
    if (retyped_.contains(action.path) && !stored.is_set()) continue;
    if (rows_->is_of_file(action.value.position - first_row_term_) || (stored.is_set() && given.is(Type::list)))
      throw wrong_type(action.value.path, given, action.path, stored.type());
    if (!retyped_.insert(action.path).second) continue;
    job_->progress().note(fmt::format("This changes the type of {} from {} to {}.", action.path.text(),
                                      type_name(stored.type()), type_name(given.type())));
  }
}

// Adding an attribute is fine, but it is also what a typing slip looks like.
void ItemUpdate::note_new_attributes(ItemView item) const {
  std::vector<std::string> names;
  for (const Field field : item.fields()) names.emplace_back(field.name);
  for (const Action& action : actions_) {
    if (action.value.literal->is(Type::string) && action.value.literal->text().contains("${")) {
      job_->progress().note(fmt::format("{} gets the very text {}. To put a value in, write 'text' || name.",
                                        action.path.text(), literal_text(action.value.literal)));
    }
    if (action.kind != Action::Kind::set || item[action.path.root()]) continue;
    const std::string near = near_name(action.path.root(), names);
    const std::string hint = index_hint(*target_->table, action.path.root());
    job_->progress().note(fmt::format(
        "{} has no {} yet, so this adds it.{}", key_text(target_->table->key.key_of(item)), action.path.root(),
        hint.empty() && !near.empty() ? " Its nearest attribute is " + near + "." : hint));
  }
}

void ItemUpdate::refuse_unseen_members() const {
  if (is_first_ || unseen_members_.empty()) return;
  throw bad_input(fmt::format("None of the items has the attribute {}, so it would be left out of its list or map.",
                              unseen_members_.front().text()),
                  "If that is meant as text, put it in 'single quotes'.");
}

}  // namespace prejoin
