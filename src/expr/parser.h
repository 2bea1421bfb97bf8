#pragma once
#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.h"
#include "expr/expr.h"

namespace prejoin {

constexpr int max_expression_depth = 64;
constexpr std::size_t max_expression_bytes = 1 << 20;

// Each takes the whole text, or throws Error with the column.
[[nodiscard]] Path parse_path(std::string_view text);
[[nodiscard]] Expr parse_condition(std::string_view text);
// An expression or, if the text holds "${", a template.
[[nodiscard]] Expr parse_value(std::string_view text);
// Always Op::concat, of text literals and the expressions in ${...}.
[[nodiscard]] Expr parse_template(std::string_view text);

// The grammar piece by piece, for statements to build on. Keywords match in any letter case.
// Literals: 'text', "text", 1.5, true, false, null, b'AQID', [1, 'a'], {'k': 1} and the set <<1, 2>>.
class Parser {
 public:
  explicit Parser(std::string_view text);

  Path path();
  // A bare word, or a name in backticks or double quotes.
  std::string name();
  Expr value();
  Expr condition();

  // A keyword or a symbol.
  [[nodiscard]] bool sees(std::string_view token);
  bool accept(std::string_view token);
  void expect(std::string_view token);
  [[nodiscard]] bool at_end();
  void expect_end();
  // "Expected <what>, but found ... at column N".
  [[nodiscard]] Error expected(std::string_view what);

 private:
  friend Expr parse_template(std::string_view text);
  class Nesting;

  void skip_space();
  [[nodiscard]] char peek();
  [[nodiscard]] std::string_view next_word();
  bool accept_operator(char symbol);
  std::string quoted();
  Path path_from(std::string first);
  Expr disjunction();
  Expr conjunction();
  Expr negation();
  Expr comparison();
  Expr sum();
  Expr product();
  Expr primary();
  Expr function(std::string_view word);
  Value literal();
  Value number();
  Expr checked(Expr expr, bool want_condition);

  std::string_view text_;
  std::size_t position_ = 0;
  int depth_ = 0;
  bool quotes_are_names_ = false;  // at the left of a comparison
};

}  // namespace prejoin
