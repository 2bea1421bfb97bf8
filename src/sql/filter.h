#pragma once
#include <string>
#include <vector>

#include "expr/expr.h"

namespace prejoin::sql {

// A condition of the query on one attribute, in DynamoDB's terms. No row passes it with the attribute absent or NULL.
struct Test {
  std::string attribute;
  Op op = Op::equal;            // a comparison, between, in, begins_with, contains or attribute_exists
  std::vector<Value> values{};  // all of one type; for `in`, sorted and distinct

  [[nodiscard]] static Test one_of(std::string attribute, std::vector<Value> values);

  enum class Outcome {
    passes,
    fails,
    unsure,  // the types differ, where SQL may cast and DynamoDB would not
  };
  [[nodiscard]] Outcome outcome(ValueView value) const;
  [[nodiscard]] Expr condition() const;
};

}  // namespace prejoin::sql
