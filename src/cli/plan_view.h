#pragma once
#include <cstdint>
#include <string>

#include "cli/command.h"
#include "cli/command_line.h"
#include "plan/plan.h"

namespace prejoin::cli {

// How many groups of identical changes a summary shows.
constexpr std::uint64_t summary_groups = 20;

// The changes, with identical ones grouped and the largest groups first.
void print_groups(const Plan& plan, std::uint64_t limit);
// Item by item, with each change's id and state.
void print_items(const Plan& plan, const ChangeFilter& filter);
// The count of changes in each state, and the units and dollars of what is left to write.
void print_foot(const Plan& plan, const WorkspaceOptions& options);
// For a plan that can write nothing because its rules have `repair: false`, as `discover` drafts them.
void print_repair_false_hint(const Plan& plan);
// All that a command says of the plan that it has just written, as a table or as JSON.
void print_staged(const Invocation& invocation, const std::string& path);

}  // namespace prejoin::cli
