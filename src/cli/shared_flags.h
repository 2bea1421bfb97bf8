#pragma once
#include <string>
#include <vector>

#include "cli/command.h"

namespace prejoin::cli {

// The flags that commands have in common, as typed.
class SharedFlags {
 public:
  // These point into this object.
  [[nodiscard]] std::vector<Option> data_options();
  // Those of them that make a difference to the command, for its help.
  [[nodiscard]] std::vector<Option> bearing_on(const Command& command);
  [[nodiscard]] Option format_option(const std::vector<Format>& formats);
  // The command's own options, then --format, if it has formats.
  [[nodiscard]] std::vector<Option> options_of(const Command& command);

  // Throws Error for a value that makes no sense.
  [[nodiscard]] Invocation invocation(const Command& command, Job& job) const;

 private:
  WorkspaceOptions workspace_;
  std::string max_rcu_;
  std::string max_wcu_;
  std::string max_cost_;
  std::string settle_;
  std::string memory_;
  std::string format_;
  bool yes_ = false;
};

// Throws Error for a shared flag that the command could not honour.
void check_flag_applies(const Command& command, const std::string& flag);

// Values of flags. Each throws Error that names `flag`.
[[nodiscard]] std::uint64_t parse_count(std::string_view flag, std::string_view text);
[[nodiscard]] Seconds parse_duration(std::string_view flag, std::string_view text);  // 200ms, 5s, 2m, 1h

[[nodiscard]] std::vector<std::string> split_at_commas(std::string_view text);

[[nodiscard]] inline std::vector<std::string> names_of(const Option& option) { return split_at_commas(option.names); }
[[nodiscard]] inline bool is_positional(const Option& option) { return !option.names.starts_with('-'); }
[[nodiscard]] inline bool takes_value(const Option& option) { return !std::holds_alternative<bool*>(option.target); }
[[nodiscard]] inline bool repeats(const Option& option) {
  return std::holds_alternative<std::vector<std::string>*>(option.target);
}

}  // namespace prejoin::cli
