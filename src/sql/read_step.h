#pragma once
#include <cstdint>
#include <optional>
#include <string>

#include "value/projection.h"

namespace prejoin::sql {

// One read of a table, as planned or as done.
struct ReadStep {
  std::string source;    // as the query names it: "post AS p"; several when they share a scan
  std::string table;     // alias
  std::string route;     // "GetItem", "Query on byAuthor", "Scan"
  std::string detail{};  // "1 key", "authorId from u; a Scan past 1,000 keys", "stops after 10 rows"
  Projection attributes{};
  std::optional<double> estimated_units{};  // a Query's is the least it can cost; unknown if the table has no size
  std::uint64_t items = 0;                  // read; 0 in a plan
};

}  // namespace prejoin::sql
