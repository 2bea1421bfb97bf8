#include <algorithm>

#include "support/simulation/judge.h"
#include "support/simulation/statements.h"

namespace prejoin::sim {
namespace {

class StatementDraw {
 public:
  StatementDraw(const Model& model, Items items, Dice& dice) : model_(&model), items_(std::move(items)), dice_(&dice) {}

  Statements draw() {
    const std::size_t last = model_->entities.size() - 1;
    if (model_->is_crowded()) {
      add({StatementModel::Kind::update, last, {}, {{Assignment::Kind::plus, "likes", "+1"}}});
      if (dice_->chance(0.7)) replace(draw_item(*model_, dice_->below(last + 1), *dice_));
    }
    if (statements_.empty() && dice_->chance(0.15)) migrate(draw_item(*model_, dice_->below(last + 1), *dice_));
    const std::size_t count = dice_->chance(0.55) ? 1 : 2 + dice_->below(2);
    while (statements_.size() < count) {
      const ItemId item = draw_item(*model_, dice_->below(last + 1), *dice_);
      const std::size_t roll = dice_->below(10);
      if (item == vacated_) continue;
      if (!items_.contains(item)) {
        if (roll < 7) insert(item);
      } else if (roll < 1) {
        add({StatementModel::Kind::remove, item.entity, where_for(item)});
      } else if (roll < 2) {
        replace(item);
      } else {
        update(item);
      }
    }
    return std::move(statements_);
  }

 private:
  // Each query starts a DuckDB, so they are few.
  StatementModel::Feed draw_feed(const StatementModel& statement) {
    using enum StatementModel::Feed;
    if (statement.kind == StatementModel::Kind::insert) return statement.original.empty() ? none : query;
    if (!statement.where.empty() && statement.where.front().path == "id" && dice_->chance(0.02))
      return dice_->chance(0.5) ? csv : json;
    // SQL counts a list from 1.
    const auto is_in_list = [](const auto& part) { return part.path.contains('['); };
    const bool fits =
        std::ranges::none_of(statement.where, is_in_list) && std::ranges::none_of(statement.assignments, is_in_list);
    return fits && dice_->chance(0.03) ? query : none;
  }

  void add(StatementModel statement) {
    statement.feed = draw_feed(statement);
    items_ = run_statements({statement}, items_).value_or(items_);
    statements_.push_back(std::move(statement));
  }

  void insert(const ItemId& item) {
    Record record = draw_record(*model_, item, *dice_);
    if (is_unreadable(*model_, item.entity, record)) record["code"] = "'1'";
    if (dice_->chance(0.4)) record = with_right_copies(*model_, item.entity, std::move(record), items_);
    add({.kind = StatementModel::Kind::insert, .entity = item.entity, .inserted = std::move(record)});
  }

  // One that is free at first.
  [[nodiscard]] ItemId successor_of(const ItemId& item) const {
    return {item.entity, text_scalar(std::to_string(model_->entities[item.entity].population))};
  }

  // Moves the item to a new key, or copies it there by a query.
  void migrate(const ItemId& item) {
    const ItemId successor = successor_of(item);
    if (!items_.contains(item) || items_.contains(successor)) return;
    if (dice_->chance(0.2)) {
      StatementModel copy{.kind = StatementModel::Kind::insert,
                          .entity = item.entity,
                          .inserted = {{"id", successor.id}},
                          .original = item.id};
      read_original(copy, items_);
      add(std::move(copy));
      return;
    }
    StatementModel move{StatementModel::Kind::update,
                        item.entity,
                        {{Comparison::Kind::equals, "id", item.id}},
                        {{Assignment::Kind::constant, "id", successor.id}}};
    if (dice_->chance(0.3)) {
      const Column& column = draw_column(*model_, item.entity, *dice_);
      move.assignments.push_back(assignment_to(column, column.name));
    }
    add(std::move(move));
    vacated_ = item;
    if (dice_->chance(0.4)) take_references_along(item, successor);
  }

  void take_references_along(const ItemId& from, const ItemId& to) {
    for (const RuleModel& rule : model_->rules) {
      if (rule.source != from.entity || rule.searches() || rule.each || rule.holder_key == "id" ||
          is_copy(rule.holder_key))
        continue;
      const StatementModel repoint{StatementModel::Kind::update,
                                   rule.holder,
                                   {{Comparison::Kind::equals, rule.holder_key, from.id}},
                                   {{Assignment::Kind::constant, rule.holder_key, to.id}}};
      if (run_statements({repoint}, items_)) add(repoint);
    }
  }

  // As a user changes a key by hand: DELETE and INSERT, in either order.
  void replace(const ItemId& item) {
    const ItemId successor = successor_of(item);
    if (!items_.contains(item) || items_.contains(successor) || successor == vacated_) return;
    const bool inserts_first = dice_->chance(0.5);
    if (inserts_first) insert(successor);
    add({StatementModel::Kind::remove, item.entity, {{Comparison::Kind::equals, "id", item.id}}});
    if (!inserts_first) insert(successor);
  }

  // One that holds of this item, and perhaps of others.
  std::vector<Comparison> where_for(const ItemId& item) {
    std::vector<Comparison> where;
    if (dice_->chance(0.7)) where.push_back({Comparison::Kind::equals, "id", item.id});
    if (dice_->chance(where.empty() ? 0.1 : 0.7)) return where;
    const Column& column = dice_->pick(model_->entities[item.entity].columns);
    const Scalar& value = get(record_of(items_, item), column.name);
    const bool ordered = column.sort == Column::Sort::number && dice_->chance(0.5);
    if (!value.empty())
      where.push_back({ordered ? Comparison::Kind::at_least : Comparison::Kind::equals, column.name, value});
    return where;
  }

  void update(const ItemId& item) {
    StatementModel statement{StatementModel::Kind::update, item.entity, where_for(item)};
    const Record& record = record_of(items_, item);
    if (record.contains("name") && dice_->chance(0.08)) {
      statement.where.push_back({Comparison::Kind::exists, "name"});
      statement.assignments = {{Assignment::Kind::from_path, "alias", "name"}, {Assignment::Kind::remove, "name"}};
    } else if (!model_->entities[item.entity].line_columns.empty() && dice_->chance(0.5)) {
      change_lines(statement, record);
    }
    while (statement.assignments.empty() || dice_->chance(0.2)) {
      const Column& column = draw_column(*model_, item.entity, *dice_);
      if (std::ranges::contains(statement.assignments, column.name, &Assignment::path)) break;
      statement.assignments.push_back(assignment_to(column, column.name));
    }
    add(std::move(statement));
  }

  Assignment assignment_to(const Column& column, const std::string& path) {
    if (column.sort == Column::Sort::number && dice_->chance(0.75))
      return {Assignment::Kind::plus, path, dice_->pick(std::array{"+1", "-1", "+2"})};
    const bool removable = column.sort == Column::Sort::text || column.sort == Column::Sort::reference;
    if (removable && dice_->chance(0.1)) return {Assignment::Kind::remove, path};
    return {Assignment::Kind::constant, path, draw_value(*model_, column, *dice_)};
  }

  void change_lines(StatementModel& statement, const Record& record) {
    const std::size_t roll = dice_->below(10);
    const std::size_t line = roll < 4 ? 0 : dice_->below(2);
    const Scalar& sku = get(record, line_path(line, "sku"));
    if (roll < 2 || sku.empty()) {
      statement.assignments.push_back(
          {Assignment::Kind::append_line, "lines", "", draw_line(*model_, statement.entity, *dice_)});
      return;
    }
    statement.where.push_back({Comparison::Kind::equals, line_path(line, "sku"), sku});
    const Column& column = model_->entities[statement.entity].line_columns[dice_->below(2)];
    statement.assignments.push_back(roll < 4 ? Assignment{Assignment::Kind::remove_first_line, "lines"}
                                             : assignment_to(column, line_path(line, column.name)));
  }

  const Model* model_;
  Items items_;  // as the statements so far leave them
  Dice* dice_;
  Statements statements_;
  std::optional<ItemId> vacated_;  // a key that a move gives up is free only for a later plan
};

}  // namespace

Statements draw_statements(const Model& model, const Items& items, Dice& dice) {
  return StatementDraw(model, items, dice).draw();
}

}  // namespace prejoin::sim
