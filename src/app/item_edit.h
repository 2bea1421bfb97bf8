#pragma once
#include <string>

#include "expr/expr.h"
#include "value/schema.h"

// An item as a form, and the statement that stages what was changed in it.
// Fields are the "item" of an INSERT in app/statement_form.h.
namespace prejoin {

// The key comes first. For an absent item, a blank key.
[[nodiscard]] std::string item_fields_json(const TableSchema& table, ItemView item);
[[nodiscard]] Item item_of_fields(const std::string& fields_json);

// The condition that only the item with this key fits.
[[nodiscard]] Expr key_condition(ItemView key);

// INSERT with no `before`, DELETE with no `after`, and otherwise an UPDATE of only what differs, down into maps.
// Throws Error if nothing differs, or the key does.
[[nodiscard]] std::string edit_statement(const TableSchema& table, ItemView before, ItemView after);

}  // namespace prejoin
