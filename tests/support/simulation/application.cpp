#include "support/simulation/application.h"

#include "support/simulation/judge.h"

namespace prejoin::sim {

Application::Application(const Model& model, Tables& tables, Dice& dice)
    : model_(&model), tables_(&tables), dice_(&dice) {
  Items items;
  for (std::size_t entity = 0; entity < model.entities.size(); ++entity) {
    for (std::size_t id = 1; id < model.entities[entity].population; ++id) {
      const ItemId item{entity, text_scalar(std::to_string(id))};
      Record record = draw_record(model, item, dice);
      if (model.entities[entity].touched && dice.chance(0.8)) record[version_path] = "1";
      set_record(items, item, std::move(record));
    }
  }
  for (const auto& [item, record] : with_right_copies(model, std::move(items))) tables.put(item, *record);
}

void Application::compete_with(const Statements& statements) {
  rivals_ = statements;
  const Items& items = tables_->timeline().items();
  contested_.assign_range(differing_items(items, run_statements(statements, items).value_or(items)));
}

void Application::write(const ItemId& item, Record record) {
  const Scalar& version = get(record_of(tables_->timeline().items(), item), version_path);
  if (!record.empty() && !version.empty()) record[version_path] = std::to_string(std::stoll(version) + 1);
  tables_->put(item, record);
}

void Application::write_copies(const Items& wanted) {
  for (const auto& [item, stored] : Items(tables_->timeline().items())) {
    const Record& record = record_of(wanted, item);
    if (record != *stored && facts_of(record) == facts_of(*stored)) write(item, record);
  }
}

void Application::step() {
  if (dice_->chance(0.08)) {
    reverse_a_write();
    return;
  }
  const bool competes = !contested_.empty() && dice_->chance(0.3);
  const ItemId item =
      competes ? dice_->pick(contested_) : draw_item(*model_, dice_->below(model_->entities.size()), *dice_);
  Record record = record_of(tables_->timeline().items(), item);
  if (competes && dice_->chance(0.3)) {
    for (const StatementModel& statement : rivals_) record = statement.run(item, record).value_or(record);
    const ItemId home = record.empty() ? item : ItemId{item.entity, get(record, "id")};
    write(home, std::move(record));
    if (home != item) write(item, {});
  } else if (!record.empty() && dice_->chance(0.07)) {
    write(item, {});
  } else {
    change(item, std::move(record));
  }
}

void Application::change(const ItemId& item, Record record) {
  const EntityModel& entity = model_->entities[item.entity];
  const std::size_t roll = dice_->below(20);
  if (record.empty()) {
    record = draw_record(*model_, item, *dice_);
  } else if (roll < 1) {
    record["bio"] = std::to_string(++edits_);
  } else if (roll < 2) {
    record.erase("name");
  } else if (roll < 4) {
    record["likes"] = std::to_string(std::stoll(record["likes"]) + (dice_->chance(0.7) ? 1 : -1));
  } else if (roll < 6) {
    spoil_a_copy(item.entity, record);
    write(item, std::move(record));
    return;
  } else if (roll < 12 && !entity.line_columns.empty()) {
    change_lines(item.entity, record);
  } else {
    const Column& column = draw_column(*model_, item.entity, *dice_);
    record[column.name] = draw_value(*model_, column, *dice_);
  }
  if (dice_->chance(0.4)) record = with_right_copies(*model_, item.entity, record, tables_->timeline().items());
  write(item, std::move(record));
}

void Application::change_lines(std::size_t entity, Record& record) {
  const std::vector<Record> before = lines_of(record);
  std::vector<Record> lines;
  for (const std::size_t line : dice_->order(before.size())) lines.push_back(before[line]);
  if (!lines.empty() && dice_->chance(0.25)) lines.pop_back();
  if (lines.size() < 4 && dice_->chance(0.4))
    lines.insert(dice_->chance(0.5) ? lines.begin() : lines.end(), draw_line(*model_, entity, *dice_));
  set_lines(record, lines);
}

void Application::spoil_a_copy(std::size_t entity, Record& record) {
  for (const Column& column : model_->entities[entity].columns) {
    if (is_copy(column.name) && dice_->chance(0.5)) record[column.name] = draw_value(*model_, column, *dice_);
  }
  for (const Column& column : model_->entities[entity].line_columns) {
    if (is_copy(column.name) && line_count(record) > 0 && dice_->chance(0.5))
      record[line_path(dice_->below(line_count(record)), column.name)] = draw_value(*model_, column, *dice_);
  }
}

void Application::reverse_a_write() {
  const Timeline& timeline = tables_->timeline();
  const Event event = timeline.since(timeline.now() - 1 - dice_->below(3)).front();
  write(event.item, *event.before);
}

}  // namespace prejoin::sim
