#include "cli/shared_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "cost/quantity.h"

namespace prejoin::cli {
namespace {

// How each command stands to the shared flags. One set of them can serve every step of a script, so a command takes
// a flag that is moot for it, such as a limit on writes that it never makes; only its help leaves that out.
// A flag that would promise what the command does not do is refused.
struct Bearing {
  std::string_view commands;
  std::string_view moot;
  std::string_view refused{};
  std::string_view instead{};
};

constexpr Bearing bearings[] = {
    {"check,expr", "--max-rcu,--max-wcu,--max-cost,--prices,--settle,--memory,--yes"},
    {"discover,audit,merge,plan,sql,advise", "--max-wcu,--settle"},
    {"export", "--max-wcu,--settle,--memory"},
    {"import", "--settle,--memory", "--from", "Name the files after the command: prejoin import PATH"},
    {"show", "--rules,--profile,--from,--max-rcu,--max-wcu,--max-cost,--settle,--memory,--yes"},
    {"cost", "--rules,--endpoint-url,--local,--from,--table,--max-rcu,--max-wcu,--max-cost,--settle,--memory,--yes"},
    {"reject",
     "--rules,--profile,--endpoint-url,--local,--from,--table,--max-rcu,--max-wcu,--max-cost,--settle,--memory,--yes"},
    {"apply,undo", "--memory", "--from",
     "Files are read-only. Leave it out to write to DynamoDB, or rehearse with --local."},
    {"watch", "--from"},
    {"lambda", "--from,--prices,--memory,--yes", "--max-cost",
     "It has no end, and so no total. --max-rcu and --max-wcu limit what it spends each second."},
    {"mcp", "", "--yes", "Nobody is there to ask, so a costly call is refused. A higher --max-cost lets it through."},
    {"ui", "", "--yes", "The workbench asks in the browser. A higher --max-cost makes it ask less."},
};

bool is_listed(const std::string& name, std::string_view list) {
  return std::ranges::contains(split_at_commas(list), name);
}

Bearing bearing_of(const Command& command) {
  const auto* found =
      std::ranges::find_if(bearings, [&](const Bearing& row) { return is_listed(command.name, row.commands); });
  return found == std::end(bearings) ? Bearing() : *found;
}

Error bad_flag_value(std::string_view flag, std::string_view text, std::string_view wanted) {
  return bad_input(fmt::format("{} cannot be '{}'.", flag, text), fmt::format("Give {}.", wanted));
}

std::optional<double> quantity_in(std::string_view text, double (*parse)(std::string_view)) {
  try {
    return parse(text);
  } catch (const Error&) {
    return std::nullopt;  // the caller knows better what to suggest
  }
}

double parse_rate_limit(std::string_view flag, std::string_view text) {
  if (equal_ignoring_case(text, "unlimited")) return std::numeric_limits<double>::infinity();
  const double rate = quantity_in(text, parse_amount).value_or(0);
  if (rate == 0) throw bad_flag_value(flag, text, "capacity units a second, above 0, or `unlimited`");
  return rate;
}

double parse_dollars(std::string_view text) {
  if (const auto dollars = quantity_in(text, parse_amount)) return *dollars;
  throw bad_flag_value("--max-cost", text, "dollars, 0 or more, such as 20");
}

std::uint64_t parse_memory(std::string_view text) {
  const double bytes = quantity_in(text, parse_size).value_or(0);
  if (bytes < 1024 || bytes > bytes_per_gb * 1024 * 1024)
    throw bad_flag_value("--memory", text, "a size with its unit, such as 512MB or 4GB");
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace

std::uint64_t parse_count(std::string_view flag, std::string_view text) {
  std::uint64_t count = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), count);
  if (failure != std::errc() || rest != text.end()) throw bad_flag_value(flag, text, "a whole number, 0 or more");
  return count;
}

Seconds parse_duration(std::string_view flag, std::string_view text) {
  constexpr std::pair<std::string_view, Seconds> units[] = {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}};
  double number = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& [suffix, seconds] : units) {
    const bool fits = failure == std::errc() && equal_ignoring_case({rest, text.end()}, suffix);
    if (fits && number >= 0 && std::isfinite(number * seconds)) return number * seconds;
  }
  throw bad_flag_value(flag, text, "a time such as 200ms, 5s or 2m");
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == ',') {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

std::vector<Option> SharedFlags::data_options() {
  return {
      {"--rules", "The rules file (default: prejoin.yaml)", &workspace_.rules, "FILE"},
      {"--profile", "The AWS profile", &workspace_.profile, "NAME"},
      {"--region", "The AWS region", &workspace_.region, "NAME"},
      {"--endpoint-url", "Another address for DynamoDB and its streams", &workspace_.endpoint_url, "URL"},
      {"--local", "Use this embedded store, not DynamoDB", &workspace_.local, "FILE"},
      {"--from", "Read files or an s3:// export, not DynamoDB", &workspace_.from, "[TABLE=]PATH"},
      {"--table", "The deployed name of a table in the rules", &workspace_.tables, "ALIAS=NAME"},
      {"--max-rcu", "Read units a second, or `unlimited` (default: a quarter of capacity)", &max_rcu_, "N"},
      {"--max-wcu", "Write units a second, or `unlimited` (default: a quarter of capacity)", &max_wcu_, "N"},
      {"--max-cost", "Ask above this estimate; with --yes, stop (default: 5, which --yes waives)", &max_cost_,
       "DOLLARS"},
      {"--prices", "Prices to lay over the built-in ones", &workspace_.prices, "FILE"},
      {"--settle", "Time allowed for an index to catch up (default: 5s)", &settle_, "TIME"},
      {"--memory", "Memory to use before spilling to disk (default: 1GB)", &memory_, "SIZE"},
      {"-y,--yes", "Go ahead without asking, within any --max-cost given", &yes_},
  };
}

std::vector<Option> SharedFlags::bearing_on(const Command& command) {
  if (!command.uses_data) return {};
  const Bearing bearing = bearing_of(command);
  std::vector<Option> options = data_options();
  std::erase_if(options, [&](const Option& option) {
    const std::string flag = names_of(option).back();
    return flag == bearing.refused || is_listed(flag, bearing.moot);
  });
  return options;
}

void check_flag_applies(const Command& command, const std::string& flag) {
  const Bearing bearing = bearing_of(command);
  if (flag == bearing.refused)
    throw bad_input(fmt::format("`{}` does not take {}.", command.name, flag), std::string(bearing.instead));
}

Option SharedFlags::format_option(const std::vector<Format>& formats) {
  Option option{"--format", fmt::format("Output format (default: {})", format_name(formats.front())), &format_,
                "FORMAT"};
  for (const Format format : formats) option.choices.emplace_back(format_name(format));
  return option;
}

std::vector<Option> SharedFlags::options_of(const Command& command) {
  std::vector<Option> options = command.options;
  if (!command.formats.empty()) options.push_back(format_option(command.formats));
  return options;
}

Invocation SharedFlags::invocation(const Command& command, Job& job) const {
  Invocation invocation{.workspace = workspace_, .job = job, .yes = yes_, .max_cost_typed = !max_cost_.empty()};
  WorkspaceOptions& options = invocation.workspace;
  if (!max_rcu_.empty()) options.max_rcu = parse_rate_limit("--max-rcu", max_rcu_);
  if (!max_wcu_.empty()) options.max_wcu = parse_rate_limit("--max-wcu", max_wcu_);
  if (!max_cost_.empty()) options.max_cost = parse_dollars(max_cost_);
  if (!settle_.empty()) options.settle = parse_duration("--settle", settle_);
  if (!memory_.empty()) options.memory_bytes = parse_memory(memory_);
  for (const Format format : command.formats) {
    if (format == command.formats.front() || format_name(format) == format_) invocation.format = format;
  }
  return invocation;
}

}  // namespace prejoin::cli
