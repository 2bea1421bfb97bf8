#pragma once
#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/simulation/model.h"

// The oracle's own picture of UPDATE, INSERT and DELETE.
namespace prejoin::sim {

struct Comparison {
  enum class Kind { equals, at_least, exists };
  Kind kind;
  std::string path;
  Scalar value{};
};

struct Assignment {
  enum class Kind { constant, plus, from_path, remove, append_line, remove_first_line };
  Kind kind;
  std::string path;
  std::string operand{};  // the constant, the amount or the other path
  Record line{};

  // The new value depends on the one that it replaces.
  [[nodiscard]] bool is_relative() const { return kind == Kind::plus || kind >= Kind::append_line; }
};

struct StatementModel {
  enum class Kind { update, insert, remove };
  // What chooses the items and gives their values: the statement itself, a query on the table, or a file.
  enum class Feed { none, query, csv, json };
  Kind kind;
  std::size_t entity;
  std::vector<Comparison> where{};
  std::vector<Assignment> assignments{};
  Record inserted{};
  Feed feed = Feed::none;
  Scalar original{};  // the id of the item that an INSERT's query copies

  [[nodiscard]] bool moves() const { return std::ranges::contains(assignments, "id", &Assignment::path); }
  // What it makes of the item; nothing if it does not choose it, or cannot insert it.
  [[nodiscard]] std::optional<Record> run(const ItemId& item, const Record& record) const;
};

using Statements = std::vector<StatementModel>;

// Saves a file, and returns its path.
using SaveFile = std::function<std::string(const std::string& name, const std::string& content)>;

[[nodiscard]] std::string statements_text(const Model& model, const Statements& statements, const SaveFile& save);

// An INSERT that is fed by a query takes what its original now holds. Only a first statement is one.
void read_original(StatementModel& statement, const Items& items);

// Nothing if one of them fits no item, or wants a key that is taken.
[[nodiscard]] std::optional<Items> run_statements(const Statements& statements, Items items);

// Each choice among the statements that, run in order, all choose the item and leave it with the facts of `after`.
[[nodiscard]] std::vector<std::vector<const StatementModel*>> explanations(const Statements& statements,
                                                                           const ItemId& item, const Record& before,
                                                                           const Record& after);

// One to four statements, which nearly always fit the items.
[[nodiscard]] Statements draw_statements(const Model& model, const Items& items, Dice& dice);

}  // namespace prejoin::sim
