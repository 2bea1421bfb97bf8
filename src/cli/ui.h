#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace prejoin::cli {

struct UiOptions {
  std::optional<std::uint64_t> port{};
  bool no_open = false;
  bool allow_writes = false;
  bool retarget = false;
  bool single_region = false;
  std::string plans = ".";  // the folder
  std::vector<std::string> plan_files{};
};

// --port and --no-open.
[[nodiscard]] std::vector<Option> ui_options(UiOptions& options);

// Prints the workbench's address as the first line of standard output, and serves it until the job is stopped.
Exit serve_ui(const WorkspaceOptions& workspace, const UiOptions& options, Job& job);

}  // namespace prejoin::cli
