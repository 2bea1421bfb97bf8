#pragma once
#include "store/files/part_scan.h"

namespace prejoin::files {

// As scan_parts, but having read them all it throws Error if two items had the same key, which would have counted
// twice. Parts that DynamoDB exported have none, and are not checked among themselves.
void scan_distinct_items(Storage& storage, std::span<const Part* const> parts, const TableSchema& table,
                         const Changes& changes, const Projection& projection, const PageSink& sink, const Job& job);

}  // namespace prejoin::files
