#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "base/job.h"

namespace prejoin::cli {

struct PhaseState {
  std::string_view name;
  std::uint64_t done = 0;
  std::uint64_t total = 0;  // 0 if unknown; an estimate, which `done` may pass
  Seconds elapsed = 0;
};

// "Writing ██████░░░░ 60%  1,200 of 2,000, 400/s, 2s left", within `width` columns.
[[nodiscard]] std::string progress_bar(const PhaseState& phase, std::size_t width);
// The same for a log.
[[nodiscard]] std::string progress_sentence(const PhaseState& phase);

}  // namespace prejoin::cli
