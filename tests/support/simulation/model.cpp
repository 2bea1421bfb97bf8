#include "support/simulation/model.h"

#include <fmt/format.h>

#include <algorithm>

namespace prejoin::sim {
namespace {

using Sort = Column::Sort;
using Formula = CopyModel::Formula;

class ModelDraw {
 public:
  explicit ModelDraw(Dice& dice) : dice_(&dice) {}

  Model draw(bool crowded) {
    model_.faulty_data = dice_->chance(0.25);
    model_.entities.resize(2 + dice_->below(3));
    for (std::size_t entity = 0; entity < model_.entities.size(); ++entity) draw_entity(entity);
    model_.entities.front().own_table = dice_->chance(0.5);
    if (crowded) model_.entities.back().population = 104 + dice_->below(10);
    for (const std::size_t count = 1 + dice_->below(6); model_.rules.size() < count;) draw_rule();
    draw_indexes();
    return std::move(model_);
  }

 private:
  void draw_entity(std::size_t number) {
    EntityModel& entity = model_.entities[number];
    entity.touched = dice_->chance(0.35);
    entity.checks_code = model_.faulty_data && dice_->chance(0.2);
    entity.population = 3 + dice_->below(number + 1);
    entity.columns = {{"name"}, {"alias"}, {"status", Sort::status}, {"likes", Sort::number}, {"code", Sort::digits}};
    if (dice_->chance(0.15)) entity.columns.push_back({"handle", Sort::reference, number});
    for (std::size_t target = 0; target < model_.entities.size(); ++target) {
      if (dice_->chance(target + 1 == number ? 1 : 0.2))
        entity.columns.push_back({fmt::format("{}Id", entity_names[target]), Sort::reference, target});
    }
    if (dice_->chance(0.35))
      entity.line_columns = {{"sku", Sort::reference, dice_->below(model_.entities.size())}, {"qty", Sort::number}};
  }

  // Copies are favoured, for the sake of chains.
  std::optional<Column> pick(const std::vector<Column>& columns, const auto& fits) {
    std::vector<const Column*> fitting;
    for (const Column& column : columns) {
      if (fits(column)) fitting.insert(fitting.end(), is_copy(column.name) ? 3 : 1, &column);
    }
    return fitting.empty() ? std::nullopt : std::optional(*dice_->pick(fitting));
  }

  static bool can_join(const Column& column) { return column.sort == Sort::reference && column.name != "handle"; }

  void draw_rule() {
    RuleModel rule{.name = fmt::format("r{}", model_.rules.size() + 1), .holder = dice_->below(model_.entities.size())};
    const std::size_t roll = dice_->below(10);
    rule.each = roll < 2;
    rule.aggregates = roll >= 2 && roll < 4;
    if (roll < 9 && !(rule.aggregates ? draw_aggregate_join(rule) : draw_lookup_join(rule))) return;
    if (dice_->chance(0.15)) rule.where = draw_filter();
    if (rule.source && dice_->chance(model_.faulty_data ? 0.5 : 0.15)) rule.source_where = draw_filter();
    if (rule.source && dice_->chance(0.45))
      rule.orphans = dice_->chance(0.7) ? RuleModel::Orphans::remove : RuleModel::Orphans::keep;
    rule.repair = dice_->chance(0.93);

    std::vector<Column> written;
    for (std::size_t count = 1 + dice_->below(2); count > 0; --count) {
      auto [copy, column] = rule.aggregates ? draw_aggregate(rule) : draw_plain_copy(rule);
      const std::size_t start = column.name.find('.') + 1;
      const std::string stem = column.name.substr(start, column.name.find_first_of("_T") - start);
      copy.path = column.name = fmt::format("{}{}{}_{}", !rule.each && dice_->chance(0.15) ? "info." : "", stem,
                                            written.empty() ? "" : "Too", rule.name);
      rule.copies.push_back(std::move(copy));
      written.push_back(std::move(column));
    }
    EntityModel& holder = model_.entities[rule.holder];
    std::ranges::move(written, std::back_inserter(rule.each ? holder.line_columns : holder.columns));
    model_.rules.push_back(std::move(rule));
  }

  RuleModel::Filter draw_filter() {
    return dice_->chance(model_.faulty_data ? 0.8 : 0.2) ? RuleModel::Filter::code_above_zero
                                                         : RuleModel::Filter::is_on;
  }

  bool draw_lookup_join(RuleModel& rule) {
    const EntityModel& holder = model_.entities[rule.holder];
    const auto key = pick(rule.each ? holder.line_columns : holder.columns, can_join);
    if (!key) return false;
    const bool by_handle = std::ranges::contains(model_.entities[key->target].columns, "handle", &Column::name);
    rule.source = key->target;
    rule.holder_key = key->name;
    rule.source_key = by_handle && dice_->chance(0.7) ? "handle" : "id";
    return true;
  }

  // Over the holder's children or, now and then, over those of something that it refers to.
  bool draw_aggregate_join(RuleModel& rule) {
    Column own{"id", Sort::reference, rule.holder};
    if (dice_->chance(0.15)) own = pick(model_.entities[rule.holder].columns, can_join).value_or(own);
    for (const std::size_t source : dice_->order(model_.entities.size())) {
      const auto key = pick(model_.entities[source].columns,
                            [&](const Column& column) { return can_join(column) && column.target == own.target; });
      if (!key) continue;
      rule.source = source;
      rule.holder_key = own.name;
      rule.source_key = key->name;
      return true;
    }
    return false;
  }

  std::pair<CopyModel, Column> draw_aggregate(const RuleModel& rule) {
    const std::vector<Column>& columns = model_.entities[*rule.source].columns;
    const std::size_t roll = dice_->below(10);
    if (roll < 4) return {{.formula = Formula::count}, {"count", Sort::number}};
    if (roll < 5) return {{.formula = Formula::latest, .input = "status"}, {"latest", Sort::status}};
    if (roll < 6) {
      const Column input = *pick(columns, [](const Column& column) { return column.sort != Sort::digits; });
      return {{.formula = Formula::max, .input = input.name}, {"max", input.sort, input.target}};
    }
    if (model_.faulty_data && roll < 8)
      return {{.formula = Formula::parsed_sum, .input = "code"}, {"sum", Sort::number}};
    const Column input = *pick(columns, [](const Column& column) { return column.sort == Sort::number; });
    return {{.formula = Formula::sum, .input = input.name}, {"sum", Sort::number}};
  }

  std::pair<CopyModel, Column> draw_plain_copy(const RuleModel& rule) {
    const EntityModel& from = model_.entities[rule.source.value_or(rule.holder)];
    if (!rule.source && !from.line_columns.empty() && dice_->chance(0.6)) {
      const Column input = *pick(from.line_columns, [](const Column& column) { return column.sort == Sort::number; });
      return {{.formula = Formula::line_sum, .input = input.name}, {"total", Sort::number}};
    }
    const bool any = dice_->chance(0.7);
    Column input = *pick(from.columns, [&](const Column& column) { return any || column.name == "name"; });
    Formula formula = Formula::same;
    if (input.sort == Sort::digits) {
      formula = Formula::parsed;
      input.sort = Sort::number;
    } else if (dice_->chance(rule.source ? 0.2 : 0.8)) {
      formula = input.sort == Sort::number ? Formula::doubled
                : input.sort == Sort::text ? Formula::tagged
                                           : Formula::if_on;
    }
    return {{.formula = formula, .input = input.name}, input};
  }

  void draw_indexes() {
    const double share = dice_->pick(std::array{0.0, 0.5, 1.0});
    for (const EntityModel& entity : model_.entities) {
      for (const Column& column : entity.columns) {
        const bool can_be_key = column.sort == Sort::reference || (column.sort == Sort::text && is_copy(column.name));
        if (can_be_key && !column.name.contains('.') && dice_->chance(share)) model_.indexed.insert(column.name);
      }
    }
  }

  Dice* dice_;
  Model model_;
};

}  // namespace

const RuleModel& Model::rule_of_copy(std::string_view path) const { return rules.at(path.back() - '1'); }

bool Model::reads(std::size_t entity, const Column& column) const {
  return std::ranges::any_of(rules, [&](const RuleModel& rule) {
    return (rule.holder == entity && rule.holder_key == column.name) ||
           (rule.source.value_or(rule.holder) == entity &&
            (rule.source_key == column.name || std::ranges::contains(rule.copies, column.name, &CopyModel::input)));
  });
}

Model draw_model(Dice& dice, bool crowded) { return ModelDraw(dice).draw(crowded); }

ItemId draw_item(const Model& model, std::size_t entity, Dice& dice) {
  return {entity, text_scalar(std::to_string(1 + dice.below(model.entities[entity].population)))};
}

const Column& draw_column(const Model& model, std::size_t entity, Dice& dice) {
  while (true) {
    const Column& column = dice.pick(model.entities[entity].columns);
    if (!is_copy(column.name) && (model.reads(entity, column) || dice.chance(0.25))) return column;
  }
}

Scalar draw_value(const Model& model, const Column& column, Dice& dice) {
  switch (column.sort) {
    case Sort::text:
      return dice.pick(std::array{"'Ada'", "'Bo'", "'Cy'"});
    case Sort::status:
      return dice.chance(0.75) ? "'on'" : "'off'";
    case Sort::number:
      return std::to_string(dice.below(3));
    case Sort::digits:
      return model.faulty_data && dice.chance(0.2) ? unreadable_code
                                                   : dice.pick(std::array{"'0'", "'1'", "'2'", "'3'"});
    case Sort::reference:
      // Seldom the id that is free at first.
      const std::size_t ids = std::min<std::size_t>(model.entities[column.target].population, 4);
      return text_scalar(std::to_string(1 + dice.below(dice.chance(0.2) ? ids : ids - 1)));
  }
  std::unreachable();
}

Record draw_line(const Model& model, std::size_t entity, Dice& dice) {
  Record line;
  for (const Column& column : model.entities[entity].line_columns) {
    if (!is_copy(column.name)) line[column.name] = draw_value(model, column, dice);
  }
  return line;
}

Record draw_record(const Model& model, const ItemId& item, Dice& dice) {
  const EntityModel& entity = model.entities[item.entity];
  Record record{{"id", item.id}};
  for (const Column& column : entity.columns) {
    if (is_copy(column.name) || (column.name == "alias" && dice.chance(0.5))) continue;
    record[column.name] = column.name == "handle" ? item.id : draw_value(model, column, dice);
  }
  std::vector<Record> lines(entity.line_columns.empty() ? 0 : dice.below(4));
  for (Record& line : lines) line = draw_line(model, item.entity, dice);
  set_lines(record, lines);
  return record;
}

}  // namespace prejoin::sim
