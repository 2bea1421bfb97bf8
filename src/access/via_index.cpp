#include "access/via_index.h"

#include <fmt/format.h>

#include "access/join_route.h"

namespace prejoin {

std::string via_advice(const Dataset& data, const Rule& rule, Side side) {
  const bool of_holders = side == Side::holder;
  const Entity& entity = of_holders ? *rule.holder : *rule.source;
  for (const IndexSchema& index : data.table_of(entity).schema->indexes) {
    Rule vouched = rule;
    (of_holders ? vouched.via : vouched.source_via) = index.name;
    if (join_route(data, vouched, side).kind == Route::Kind::scan) continue;
    // One that can be queried without the join would list every item for each reference.
    vouched.joins.clear();
    if (join_route(data, vouched, side).kind != Route::Kind::scan) continue;
    return fmt::format("Index {0} can find them: if it holds every {1}, add `{2}: {0}` to the rule.", index.name,
                       entity.name, of_holders ? "via" : "source_via");
  }
  return "";
}

}  // namespace prejoin
