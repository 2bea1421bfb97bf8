#pragma once
#include <span>
#include <string>

#include "store/store.h"

// What DynamoDB does with a request, apart from where the items are kept.
namespace prejoin {

struct WriteEffect {
  WriteResult result;
  Item after;  // what the key holds afterwards
  double table_units = 0;
  double index_units = 0;
};

// `current` is what the write's key holds now.
[[nodiscard]] WriteEffect effect_of(const TableSchema& table, const Write& write, ItemView current);

// Why the table cannot have this key; empty if it can.
[[nodiscard]] std::string key_refusal(const TableSchema& table, ItemView key);

// Throws Error for too many writes or bytes, or two writes to one item.
void check_transaction(std::span<const TableWrite> writes);

// Null for the table itself. Throws Error for an unknown index, or a consistent read of a global one.
[[nodiscard]] const IndexSchema* index_to_read(const TableSchema& table, const std::string& index,
                                               const ReadOptions& options);

}  // namespace prejoin
