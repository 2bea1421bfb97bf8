#pragma once
#include <functional>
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
  // Edits to make in the same write, each only while its `found` value is still there.
  std::vector<Finding> edits{};
  // An earlier run may have written these; those found in place count as written, and are checked against the source.
  std::vector<Finding> in_doubt{};

  // Results.
  std::vector<Finding> written{};  // one for each path: `found` is what our first write replaced, `expected` our last
  std::vector<Finding> left{};     // what is still wrong as of the last decision
  std::string failure{};           // refused by the store, or still contended after the last round
  bool finished = false;           // false if a stop request came first
  std::size_t writes = 0;
  std::size_t conflicts = 0;  // guards that failed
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
  bool dry_run = false;  // decide only: what would be written stays in `left`, marked repairable
};

// Steps 1 to 4 of the repair protocol, for a batch of distinct items of one table. Every write to a copy comes through
// here. Sources count as stored, so the caller walks a chain link by link.
void repair(const Dataset& data, Store& store, const RuledTable& table, std::span<Repair> batch,
            const RepairOptions& options, const Job& job);

}  // namespace prejoin
