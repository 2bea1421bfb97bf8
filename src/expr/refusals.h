#pragma once
#include <span>

#include "expr/expr.h"
#include "value/schema.h"

// What DynamoDB refuses in an expression whatever the item holds. Each throws Error that says why.
namespace prejoin {

void check_condition(const Expr& condition);
void check_actions(std::span<const Action> actions, const TableSchema& table);
// Every comparison of one of these key attributes with a literal.
void check_key_types(const Expr& condition, const KeySchema& key);

}  // namespace prejoin
