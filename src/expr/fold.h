#pragma once
#include <string>

#include "expr/evaluate.h"

namespace prejoin {

// An aggregate part-way through. Merging gives the same state in any order and grouping, so that workers, shards and
// recounts agree.
struct Fold {
  Value value{};  // a sum may be wider than DynamoDB allows until the end
  Value rank{};   // latest: `by`
  Value tie{};    // latest: a key or position, which settles equal ranks
  std::string fault{};

  // The state after one row.
  [[nodiscard]] static Fold of(const Expr& aggregate, const Scope& row, ValueView tie);
  // The value of any expression, or why it has none.
  [[nodiscard]] static Fold of_value(const Expr& expr, const Scope& scope);
  void merge(Op op, const Fold& other);
  // Throws Error if the value cannot be computed.
  [[nodiscard]] Value result(Op op) const;
};

}  // namespace prejoin
