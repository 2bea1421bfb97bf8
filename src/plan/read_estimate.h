#pragma once
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "access/dataset.h"

namespace prejoin {

struct StagedForRule {
  std::uint64_t changes = 0;
  std::uint64_t references = 0;  // distinct
  std::uint64_t sources = 0;     // summed over the changes
  bool fans_out = false;         // apply sweeps for its holders
};

struct ApplyReads {
  double units = 0;
  std::map<std::string, std::uint64_t> scans{};  // as in PlanInfo
};

// Sources are read before and after the writes, and aggregates once more. `staged` is by Rule::index.
[[nodiscard]] ApplyReads estimate_apply_reads(const Dataset& data, std::span<const StagedForRule> staged);

}  // namespace prejoin
