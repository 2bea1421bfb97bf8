#pragma once
#include <string>
#include <string_view>

#include "cli/command.h"

namespace prejoin::cli {

constexpr std::string_view program_summary = "find and repair stale copies in DynamoDB";
constexpr std::string_view program_details =
    "Declare the values that your items copy from each other once, in prejoin.yaml. prejoin finds the copies that "
    "have gone stale, shows the repair as a priced diff, applies it beside live traffic, and keeps them right from "
    "the stream.";
constexpr std::string_view exit_statuses =
    "0 when done and nothing is left, 2 when drift was found or changes are left unapplied, 1 on an error.";

[[nodiscard]] std::string program_help();
[[nodiscard]] std::string command_help(const Command& command);

// "-o, --output FILE", or "PLAN" for a positional one.
[[nodiscard]] std::string usage_of(const Option& option);
// "prejoin show PLAN [flags]"
[[nodiscard]] std::string usage_of(const Command& command);
// The option's help, with its choices and whether it repeats.
[[nodiscard]] std::string explanation_of(const Option& option);

}  // namespace prejoin::cli
