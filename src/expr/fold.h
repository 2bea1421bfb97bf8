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

  // The state after one row. An expression that is no aggregate folds to its own value.
  [[nodiscard]] static Fold of(const Expr& aggregate, const Scope& row, ValueView tie);
  void merge(Op op, const Fold& other);
  // Throws Error if the value cannot be computed.
  [[nodiscard]] Value result(Op op) const;
};

}  // namespace prejoin
