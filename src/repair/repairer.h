#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "access/join_route.h"
#include "access/live_sources.h"

namespace prejoin {

// Steps 3 and 4 give up after this many rounds.
constexpr int max_repair_rounds = 5;

// One holder going through the repair protocol.
struct Repair {
  Candidate holder;  // afterwards, the item as last seen or written; absent if it is gone
  // Edits to make in the same write, each only while its `found` value is still there, and its `reads` are as they are
  // in `reviewed`.
  std::vector<Finding> edits{};
  Item reviewed{};
  double estimated_units = 0;  // needed when `holder` is not the whole item
  // An earlier run may have written these; those found in place count as written, and are checked against the source.
  std::vector<Finding> in_doubt{};

  // Results.
  std::vector<Finding> written{};  // by path: `found` is what our first write replaced, `expected` our last
  std::vector<Finding> left{};     // what is still wrong as of the last decision
  std::string failure{};           // refused by the store, or still contended after the last round
  bool finished = false;           // false if a stop request came first
  std::size_t writes = 0;
  std::size_t conflicts = 0;  // guards that failed

  [[nodiscard]] const Finding* written_at(const Path& path) const;
};

struct RepairOptions {
  // Whether a repair may be written; all may if this is empty. Asked again at every decision.
  std::function<bool(std::size_t repair, const Finding&)> permit{};
  // Called with what is about to be sent, by position in the batch, so that a journal can record it first.
  std::function<void(const std::vector<std::pair<std::size_t, std::vector<Finding>>>&)> before_send{};
  std::function<void(const RuledTable&, ItemView)> observe{};  // sees every item that is read
  std::span<const char> enabled{};                             // as in DecideOptions
  // Sources already read for step 1, which must be newer than whatever prompted the repair.
  LiveSources* sources = nullptr;
  // Only the permitted changes matter, so a write need not vouch for the rest of an item that may be old.
  bool only_permitted = false;
  // If set, an aggregate that moves after our write is followed only once two counts, this far apart, agree.
  std::optional<Seconds> recount_after{};
  bool dry_run = false;  // decide only: what would be written stays in `left`, marked repairable
};

// A global table settles conflicts by whole item, so a repair could erase another region's write. Throws
// ErrorCode::refused for one, unless the user has stated that the application writes in this region only.
void check_not_global(const TableSchema& table, bool single_region);

// The item with those of the edits that still apply, which are appended to `applied`. The rest go to `outdated`.
[[nodiscard]] Item with_edits(ItemView item, const Repair& repair, std::vector<Finding>& applied,
                              std::vector<Finding>& outdated);

// Steps 1 to 4 of the repair protocol, for a batch of distinct items of one table. Every write to a copy comes through
// here. Sources count as stored, so the caller walks a chain link by link.
void repair(const Dataset& data, Store& store, const RuledTable& table, std::span<Repair> batch,
            const RepairOptions& options, const Job& job);

}  // namespace prejoin
