#pragma once
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "expr/expr.h"

namespace prejoin {

constexpr std::size_t max_compiled_expression_bytes = 4096;
constexpr std::size_t max_update_operators = 300;

// Turns trees into the expression strings of one request, aliasing every name and value.
// Throws Error for what DynamoDB cannot evaluate, such as lower().
class ExpressionCompiler {
 public:
  // Empty for the condition that always holds.
  std::string condition(const Expr& expr);
  std::string update(std::span<const Action> actions);
  std::string projection(std::span<const Path> paths);

  // Placeholder and meaning, in order of first use.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& names() const { return names_; }
  [[nodiscard]] const std::vector<std::pair<std::string, Value>>& values() const { return values_; }
  // ExpressionAttributeNames and ExpressionAttributeValues, each left out when empty.
  void write_placeholders(JsonWriter& json) const;

 private:
  void append(std::string& out, const Expr& expr);
  void append_list(std::string& out, std::span<const Expr> args, std::string_view separator, Op parent);
  void append(std::string& out, const Path& path);

  std::vector<std::pair<std::string, std::string>> names_;
  std::vector<std::pair<std::string, Value>> values_;
};

}  // namespace prejoin
