#pragma once
#include "advise/discover/model.h"

namespace prejoin::discover {

// A column's value, or a template of several, as a rule could compute it.
struct Formula {
  enum class Change { none, lower, upper, pad, to_number };
  struct Piece {
    std::string before;  // literal text
    const Column* column;
    Change change = Change::none;
    std::size_t width = 0;  // for pad
    bool operator==(const Piece&) const = default;
  };
  std::vector<Piece> pieces{};
  std::string after{};
  bool as_text = false;  // a template; otherwise one piece that keeps its type

  // The result may point into `buffer`.
  [[nodiscard]] Cell evaluate(const Subject& subject, std::string& buffer) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool changes_value() const { return as_text || pieces.front().change != Change::none; }
  bool operator==(const Formula&) const = default;
};

// One subject's values, ready to be looked for in many targets.
class Ingredients {
 public:
  Ingredients(const std::vector<const Column*>& columns, const Subject& subject);

  // The formulas that give `target` for this subject, without reading `except`. One example proves nothing.
  [[nodiscard]] std::vector<Formula> explain(Cell target, const Column& except) const;

 private:
  struct Ingredient {
    const Column* column;
    Formula::Change change;
    Type type;
    std::string text;
  };
  void cover(std::string_view rest, Formula start, const Column& except, std::vector<Formula>& found) const;

  std::vector<Ingredient> ingredients_;
};

}  // namespace prejoin::discover
