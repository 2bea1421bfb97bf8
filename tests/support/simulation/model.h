#pragma once
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/dice.h"
#include "support/simulation/record.h"

// The oracle's own picture of a rules file, and of the tables under it.
namespace prejoin::sim {

struct Column {
  // `digits` is text for number() to read, and is where the faults in the data are.
  enum class Sort { text, status, number, digits, reference };
  std::string name;
  Sort sort = Sort::text;
  std::size_t target = 0;  // the entity that a reference names
};

constexpr const char* unreadable_code = "'2 '";

struct EntityModel {
  bool own_table = false;      // keyed by `id`. The others share a table, and `id` is a capture of its key
  bool touched = false;        // has `touch`
  bool checks_code = false;    // has a `where` that holds of every item on which it does not fail
  std::size_t population = 0;  // its ids run from 1 to this; the last is free at first
  std::vector<Column> columns{};
  std::vector<Column> line_columns{};  // none if it has no list

  [[nodiscard]] const char* table() const { return own_table ? "side" : "main"; }
};

struct CopyModel {
  enum class Formula { same, tagged, doubled, parsed, if_on, line_sum, count, sum, parsed_sum, max, latest };
  std::string path;
  Formula formula = Formula::same;
  std::string input{};
};

struct RuleModel {
  enum class Filter { none, is_on, code_above_zero };
  enum class Orphans { report, keep, remove, erase };
  // The others than the first are about whole items: see shop/shop.h.
  enum class Shape { copies, cascade, elements, marker, rank, mirror, tagged, total };
  std::string name;
  std::size_t holder = 0;
  std::optional<std::size_t> source{};
  bool each = false;
  bool aggregates = false;
  std::string holder_key{};
  std::string source_key{};
  Filter where = Filter::none;
  Filter source_where = Filter::none;
  Orphans orphans = Orphans::report;
  bool repair = true;
  std::vector<CopyModel> copies{};
  Shape shape = Shape::copies;
  bool create = false;
  bool unique = false;

  // Its sources are found by a Query or Scan, which is no snapshot.
  [[nodiscard]] bool searches() const { return source && source_key != "id"; }
};

struct Model {
  std::vector<EntityModel> entities;
  std::vector<RuleModel> rules;   // each reads only what those before it write
  std::set<std::string> indexed;  // the attributes that have a global index, in either table
  bool faulty_data = false;

  [[nodiscard]] bool is_crowded() const { return entities.back().population > 100; }
  [[nodiscard]] const RuleModel& rule_of_copy(std::string_view path) const;
  // Whether a rule takes a value or a reference from this column of the entity.
  [[nodiscard]] bool reads(std::size_t entity, const Column& column) const;
};

// Two to four entities and one to six rules: lookups, lists, aggregates and derived values. A rule may read, or join
// on, what earlier ones write, which makes chains and copied joins. `crowded` gives one entity over 100 items.
[[nodiscard]] Model draw_model(Dice& dice, bool crowded);

// With the rules in any order.
[[nodiscard]] std::string rules_yaml(const Model& model, Dice& dice);

// Never a copy, and mostly one that a rule reads.
[[nodiscard]] const Column& draw_column(const Model& model, std::size_t entity, Dice& dice);
// Values are few, so that collisions, and A to B to A, are likely.
[[nodiscard]] Scalar draw_value(const Model& model, const Column& column, Dice& dice);
// Neither has copies.
[[nodiscard]] Record draw_line(const Model& model, std::size_t entity, Dice& dice);
[[nodiscard]] Record draw_record(const Model& model, const ItemId& item, Dice& dice);
[[nodiscard]] ItemId draw_item(const Model& model, std::size_t entity, Dice& dice);

}  // namespace prejoin::sim
