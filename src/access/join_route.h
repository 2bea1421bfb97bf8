#pragma once
#include <functional>
#include <span>

#include "access/dataset.h"
#include "access/route.h"
#include "rules/finding.h"

namespace prejoin {

// The references that a whole item has as a holder, or stands behind as a source.
[[nodiscard]] std::vector<Ref> refs_on(const Rule& rule, Side side, ItemView item);

// How a rule finds the holders, or the sources, of some references.
[[nodiscard]] Route join_route(const Dataset& data, const Rule& rule, Side side, std::span<const Ref> refs);
// The kind and index of that route, whatever the reference.
[[nodiscard]] Route join_route(const Dataset& data, const Rule& rule, Side side);

// The `unindexed` finding for an item that the rule's `via`, or `source_via`, would miss.
[[nodiscard]] std::optional<Finding> check_via(const Dataset& data, const Rule& rule, Side side, ItemView item);

// An item that may need repair.
struct Candidate {
  Key key;
  Item item{};              // whole, or absent if only the key is known
  bool consistent = false;  // if not, `item` may be old: it can prompt a guarded write, but never excuse one
};

// How much to take from a global index, whose entries may be old.
enum class IndexEntries { whole, keys };

// Names the holders of these references, in bounded batches of distinct items. Calls never overlap; false ends the
// search.
void find_holders(const Dataset& data, const Rule& rule, std::span<const Ref> refs,
                  const std::function<bool(std::vector<Candidate>)>& sink, const Job& job,
                  IndexEntries entries = IndexEntries::whole);

}  // namespace prejoin
