#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"

namespace prejoin {

struct Statement {
  enum class Kind { select, insert, update, remove };
  Kind kind = Kind::select;
  std::string target;             // a table or an entity
  std::string index{};            // FROM "blog"."byAuthor"
  std::vector<Path> columns{};    // SELECT; none for *
  Item item{};                    // INSERT
  std::vector<Action> actions{};  // UPDATE
  Expr where{};
  Path order_by{};  // SELECT
  bool descending = false;
  std::optional<std::uint64_t> limit{};  // SELECT
};

constexpr std::array statement_kinds{Statement::Kind::select, Statement::Kind::insert, Statement::Kind::update,
                                     Statement::Kind::remove};
constexpr std::array action_kinds{Action::Kind::set, Action::Kind::remove, Action::Kind::add,
                                  Action::Kind::delete_members};

// "SELECT", "DELETE"; "SET", "REMOVE"
[[nodiscard]] std::string_view keyword(Statement::Kind kind);
[[nodiscard]] std::string_view keyword(Action::Kind kind);

// Nothing unless it is a whole number that LIMIT can take.
[[nodiscard]] std::optional<std::uint64_t> parse_limit(std::string_view digits);

// SELECT, INSERT, UPDATE and DELETE, separated by semicolons. Throws Error with the place.
[[nodiscard]] std::vector<Statement> parse_statements(std::string_view text);

}  // namespace prejoin
