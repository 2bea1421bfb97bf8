#pragma once
#include <string>

#include "store/store.h"

// Keys as bytes that sort as DynamoDB sorts the keys, so that a query is a range.
namespace prejoin {

// Appends the item's key. False if it lacks a key attribute.
bool append_ordered_key(std::string& out, const KeySchema& key, ItemView item);

struct ByteRange {
  std::string from;
  std::string until;  // exclusive

  [[nodiscard]] static ByteRange starting_with(const std::string& prefix);
};

// Where the items that fit the query lie, among ordered keys that start with `prefix` and may have anything after them.
// Throws Error for a query that DynamoDB would refuse.
[[nodiscard]] ByteRange query_range(std::string prefix, const KeySchema& key, const Query& query);

}  // namespace prejoin
