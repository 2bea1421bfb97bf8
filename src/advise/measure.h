#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "access/dataset.h"
#include "advise/spread.h"

namespace prejoin {

struct ListMeasure {
  Distribution lengths;
  // The item in which it takes the most bytes.
  Key fullest_key{};
  std::uint64_t fullest_item_bytes = 0;
  std::uint64_t fullest_bytes = 0;
  std::uint64_t fullest_length = 0;
};

struct EntityMeasure {
  Distribution sizes;
  std::map<std::string, ListMeasure> lists{};  // and sets, by path
  std::map<std::string, Type> join_types{};    // of the attributes that rules join on
};

struct RuleMeasure {
  Spread fan_out;
  std::uint64_t holders = 0;     // that have a reference
  std::uint64_t references = 0;  // more than that under `each`
  std::uint64_t copy_bytes = 0;  // on all those holders
  double index_units = 0;        // to rewrite the copies of the average one
};

struct IndexMeasure {
  std::string table;
  std::string index;
  Spread partitions{};
};

// What one pass over the data says. Entities and rules are by name.
struct Measurements {
  std::map<std::string, EntityMeasure> entities;
  std::map<std::string, RuleMeasure> rules{};  // those with a source
  std::vector<IndexMeasure> indexes{};         // the global ones
  std::map<std::string, std::uint64_t> table_bytes{};
};

// Scans each table once, in about `memory_bytes`.
[[nodiscard]] Measurements measure(const Dataset& data, std::uint64_t memory_bytes, const Job& job);

}  // namespace prejoin
