#pragma once
#include "advise/discover/model.h"

// From bare items to keys, entities and columns.
namespace prejoin::discover {

// One or two attributes that tell all the items apart; empty if there are none. `tables` are all that are read.
[[nodiscard]] KeySchema infer_key(const TableData& table, const std::vector<std::string>& tables);

// Splits a table by its type attribute and the labels in its keys. The entities take over the table's rows.
void add_entities(TableData& table, std::deque<EntityData>& entities, std::set<std::string>& taken_names);

// Samples the entity, and finds its attributes and the lists and maps whose elements may hold copies.
void add_levels(EntityData& entity, std::size_t probes);

}  // namespace prejoin::discover
