#pragma once
#include <span>
#include <string>

#include "expr/statement.h"

// Trees as the text that parses back to them.
namespace prejoin {

[[nodiscard]] std::string path_text(const Path& path);
[[nodiscard]] std::string literal_text(ValueView value);
[[nodiscard]] std::string expr_text(const Expr& expr);
[[nodiscard]] std::string statement_text(const Statement& statement);
// One on each line.
[[nodiscard]] std::string statements_text(std::span<const Statement> statements);

}  // namespace prejoin
