#pragma once
#include <span>

#include "support/simulation/trial.h"

// Checks of a plan before any of it is written. Each throws Broken.
namespace prejoin::sim {

// `before` is the tables as the planning began. A fault in the data is no reason to refuse (promise 5).
void check_refusal(const Trial& trial, const Items& before, const std::string& refusal);

// The plan holds what the statements do and all that follows from that, or all drift, and nothing else. Only as much
// is asked as the planning could see: less where the application wrote meanwhile, or an index was behind.
void check_plan(const Trial& trial, const Items& before);

// The chosen changes are rejected, and a statement's changes to one item go together (promise 4).
void check_rejection(const Trial& trial, std::span<const std::int64_t> chosen);

// With every change that may be written.
[[nodiscard]] Items as_planned(const Trial& trial, const Items& before);

}  // namespace prejoin::sim
