#pragma once
#include <string>

#include "sql/database.h"
#include "sql/relation.h"

namespace prejoin::sql {

// Lets the database read these relations, on all its threads. They must last as long as any query that names them.
void register_relations(const Database& database, const Relations& relations);
// What stands for a relation after FROM.
[[nodiscard]] std::string relation_call(std::size_t index);

}  // namespace prejoin::sql
