#include "cli/shared_flags.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace prejoin::cli {
namespace {

struct Unit {
  std::string_view suffix;
  double factor;
};

Error bad_flag_value(std::string_view flag, std::string_view text, std::string_view wanted) {
  return bad_input(fmt::format("{} cannot be '{}'.", flag, text), fmt::format("Give {}.", wanted));
}

// A finite number that is not negative, followed by one of the units.
std::optional<double> measure(std::string_view text, std::initializer_list<Unit> units) {
  double number = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc() || number < 0) return std::nullopt;
  for (const Unit& unit : units) {
    if (equal_ignoring_case({rest, text.end()}, unit.suffix) && std::isfinite(number * unit.factor)) {
      return number * unit.factor;
    }
  }
  return std::nullopt;
}

double parse_rate_limit(std::string_view flag, std::string_view text) {
  if (equal_ignoring_case(text, "unlimited")) return std::numeric_limits<double>::infinity();
  const double rate = measure(text, {{"", 1}}).value_or(0);
  if (rate == 0) throw bad_flag_value(flag, text, "capacity units a second, above 0, or `unlimited`");
  return rate;
}

std::uint64_t parse_memory(std::string_view text) {
  constexpr double kb = 1024;
  constexpr double mb = kb * kb;
  constexpr double gb = mb * kb;
  const double bytes =
      measure(
          text,
          {{"K", kb}, {"KB", kb}, {"KiB", kb}, {"M", mb}, {"MB", mb}, {"MiB", mb}, {"G", gb}, {"GB", gb}, {"GiB", gb}})
          .value_or(0);
  if (bytes < kb || bytes > gb * mb)
    throw bad_flag_value("--memory", text, "a size with its unit, such as 512MB or 4GB");
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace

double parse_amount(std::string_view flag, std::string_view text) {
  if (const auto amount = measure(text, {{"", 1}})) return *amount;
  throw bad_flag_value(flag, text, "a number, 0 or more");
}

std::uint64_t parse_count(std::string_view flag, std::string_view text) {
  std::uint64_t count = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), count);
  if (failure != std::errc() || rest != text.end()) throw bad_flag_value(flag, text, "a whole number, 0 or more");
  return count;
}

Seconds parse_duration(std::string_view flag, std::string_view text) {
  if (const auto time = measure(text, {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}})) return *time;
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
      {"--max-cost", "Ask before a run estimated above this (default: 5)", &max_cost_, "DOLLARS"},
      {"--prices", "Prices to use in place of the built-in ones", &workspace_.prices, "FILE"},
      {"--settle", "Time allowed for an index to catch up (default: 5s)", &settle_, "TIME"},
      {"--memory", "Memory to use before spilling to disk (default: 1GB)", &memory_, "SIZE"},
      {"-y,--yes", "Go ahead without asking", &yes_},
  };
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
  Invocation invocation{.workspace = workspace_, .job = job, .yes = yes_};
  WorkspaceOptions& options = invocation.workspace;
  if (!max_rcu_.empty()) options.max_rcu = parse_rate_limit("--max-rcu", max_rcu_);
  if (!max_wcu_.empty()) options.max_wcu = parse_rate_limit("--max-wcu", max_wcu_);
  if (max_cost_) options.max_cost = *max_cost_;
  if (!settle_.empty()) options.settle = parse_duration("--settle", settle_);
  if (!memory_.empty()) options.memory_bytes = parse_memory(memory_);
  for (const Format format : command.formats) {
    if (format == command.formats.front() || format_name(format) == format_) invocation.format = format;
  }
  return invocation;
}

}  // namespace prejoin::cli
