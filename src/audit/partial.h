#pragma once
#include <cstdint>
#include <span>
#include <string>

#include "audit/audit.h"

// An audit across machines: each shard saves what the rules need of its part of the tables, and one audit of all the
// saved parts (AuditOptions::partials) does the pairing.
namespace prejoin {

class Pairing;

struct ScanShard {
  std::size_t index = 0;
  std::size_t count = 1;
  std::string run{};  // the same for the shards of one audit, where a scheduler tells
};

struct PartialSummary {
  std::uint64_t items_read = 0;
  std::uint64_t items_kept = 0;
};

// Writes straight to the path; a file that it leaves unfinished is refused by the merge.
PartialSummary write_partial(const Dataset& data, const AuditOptions& options, const ScanShard& shard,
                             const std::string& path, const Job& job);

// Feeds the pairing, and returns when the earliest shard began. Throws Error unless the files are whole, and are every
// shard of one run over the same rules and data.
Seconds take_partials(Pairing& pairing, std::span<const std::string> paths, const Job& job);

}  // namespace prejoin
